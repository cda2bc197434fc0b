import { isValues, type Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import type { SpawnedKey } from "../../protocol/frames.ts";
import type { Command } from "../../protocol/messages.ts";
import { lend } from "../../schema/lend.ts";
import { byName, type Ref, type Schema } from "../../schema/spec.ts";
import { checkKeys, checkValue, defaultOf, isRefOrGuess, replaceRefs } from "../../schema/values.ts";
import type { Point } from "../../voxel/types.ts";
import { type EntityObject, newObject } from "../replica/entity.ts";
import type { ReplicaWorld } from "../replica/world.ts";
import type { Draft, Effects } from "./draft.ts";

export type SharedHandler = (room: object, player: object, args: Values) => unknown;

/** What a command is run on. */
export interface Scene {
  /** The game's own, with the fields that clients are not sent. */
  schema: Schema;
  draft: Draft;
  world: ReplicaWorld;
  playerId: string;
  avatar: EntityObject | undefined;
  input: Values;
}

/** One predicted call that has no answer yet. It is run again on top of each frame, and spawns the same objects each time. */
export class Guess {
  readonly command: Command<Values>;
  /** Set once it has thrown. It then shows nothing, though the room may still run it. */
  dropped = false;
  /** Those of its last whole run. */
  effects: Effects = new Map();
  /** Every object that it has spawned in any run, in order. */
  private readonly objects: EntityObject[] = [];
  private readonly handler: SharedHandler;
  private readonly nextId: () => number;

  constructor(command: Command<Values>, handler: SharedHandler, nextId: () => number) {
    this.command = command;
    this.handler = handler;
    this.nextId = nextId;
  }

  get step(): number {
    return this.command[4] ?? 0;
  }

  hasSpawned(id: number): boolean {
    return this.objects.some((object) => object.id === id);
  }

  /** Pairs each of its objects with the key that the room has for it, if any: by type, and then in order. */
  match(keys: readonly SpawnedKey[]): [EntityObject, Ref | undefined][] {
    const unused = keys.map(([type, id, generation]) => ({ type, id, generation }));
    return this.objects.map((object) => {
      const place = this.effects.has(object) ? unused.findIndex(({ type }) => type === object.type) : -1;
      return [object, place < 0 ? undefined : unused.splice(place, 1)[0]];
    });
  }

  /** If it throws, it has changed nothing. */
  run(scene: Scene): Effects {
    const { schema, draft, world, playerId: id, avatar, input } = scene;
    const [, name, args] = this.command;
    const spawned: EntityObject[] = [];
    const effects = world.guess(() =>
      draft.atomically(() => {
        const live = replaceRefs(byName(schema.commands, name)?.args ?? [], lend(args), name, (ref) => {
          const entity = draft.get(ref);
          if (!entity) throw new RoomError("stale_entity");
          return entity;
        });
        const player = {
          id,
          input: lend(input),
          get avatar() {
            return draft.get(avatar);
          },
        };
        const returned = this.handler(this.roomFor(scene, spawned), player, live);
        if (isValues(returned) && returned.then) throw new TypeError("A handler returned a promise.");
      }),
    );
    this.effects = effects;
    return effects;
  }

  private roomFor(scene: Scene, spawned: EntityObject[]): object {
    const { draft, world } = scene;
    return {
      world,
      get: (ref: unknown) => draft.get(ref),
      all: (type: string) => draft.find(type),
      first: (type: string) => draft.find(type)[0],
      near: (point: Point, radius: number, type?: string) => draft.near(point, radius, type),
      owned: (player: unknown, type?: string) => draft.find(type, ({ ownerId }) => ownerId === playerIdOf(player)),
      emit() {},
      spawn: (type: string, given: unknown, options?: SpawnOptions) => {
        const values = initialValues(scene, draft.typeNamed(type).name, given, options);
        const spare = this.objects.find((object) => object.type === type && !spawned.includes(object));
        const object = spare ?? newObject(type, this.nextId(), 0);
        if (!spare) this.objects.push(object);
        spawned.push(object);
        return draft.spawn(object, values);
      },
      destroy(ref: unknown) {
        const entity = draft.get(ref);
        if (!entity) return;
        world.vacate(entity);
        entity.alive = false;
      },
    };
  }
}

interface SpawnOptions {
  owner?: unknown;
  team?: string | null;
}

function playerIdOf(player: unknown): unknown {
  return isValues(player) ? player.id : (player ?? null);
}

/** A new entity's values, as far as the room will send them to this player. */
function initialValues(
  { schema, playerId, avatar }: Scene,
  type: string,
  given: unknown,
  options: SpawnOptions = {},
): Values {
  const ownerId = playerIdOf(options.owner);
  const owns = ownerId === playerId;
  const team = options.team ?? (owns ? (avatar?.team ?? null) : null);
  const sent = { everyone: true, team: owns || (team !== null && team === avatar?.team), owner: owns, server: false };
  const fields = byName(schema.entities, type)?.fields ?? [];
  const named = checkKeys(fields, given ?? {}, type);
  const values: Values = { ownerId, team };
  for (const field of fields) {
    const { name, kind, visibleTo = "everyone" } = field;
    if (!sent[visibleTo]) continue;
    const isGiven = named[name] !== undefined || (kind === "optional" && name in named);
    values[name] = isGiven ? checkValue(field, named[name], `${type}.${name}`, isRefOrGuess) : defaultOf(field);
  }
  return values;
}
