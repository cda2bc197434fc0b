// The functions that both ends run: the room for real, and a client ahead of it. Within one step they run in the same
// order on both: the commands, then `motion`, then `move`.
import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { trusted, type Values } from "../base/data.ts";
import { show } from "../base/errors.ts";
import type { Point, ReadonlyWorld, World } from "../voxel/types.ts";
import { demand, demandKeys } from "./fields.ts";
import { demandGame } from "./game.ts";
import type {
  AcceptedAll,
  AvatarName,
  CommandHandlers,
  Entity,
  FieldsOf,
  Game,
  Given,
  Input,
  MaterialName,
  Mover,
  Nothing,
  PartOf,
  PublicMover,
  TypeName,
} from "./infer.ts";
import type { Ref } from "./spec.ts";

export interface MotionContext<M extends string = string> {
  /** The length of a tick in seconds. */
  readonly dt: number;
  readonly tick: number;
  readonly world: ReadonlyWorld<M>;
}

/** `move` may write the volatile fields of what its player owns, and only read the rest. */
export interface MoveContext<M extends string = string, G extends Game = Game> extends MotionContext<M> {
  /** Undefined for null and for an entity that is gone. */
  get<K extends TypeName<G>>(ref: Ref<K> | null | undefined): Mover<G, K> | undefined;
  /** The entities within `radius` of a point, nearest first. */
  near<K extends TypeName<G> = TypeName<G>>(point: Point, radius: number, type?: K): Mover<G, K>[];
}

/** One step of an avatar. It must be deterministic, since the room and the player's client both run it. */
export type Move<G extends Game, C = MoveContext<MaterialName<G>, G>> = (
  avatar: Mover<G>,
  input: Input<G>,
  context: C,
) => Nothing;

/** One step of an entity, by type. It must be deterministic, since the room and every client run it. */
export type Motion<G extends Game> = {
  [K in TypeName<G>]?: (entity: PublicMover<G, K>, context: MotionContext<MaterialName<G>>) => Nothing;
};

/** How `move` finds other entities, without a game's types. */
export interface Lookups<E> {
  get(ref: unknown): E | undefined;
  near(point: Point, radius: number, type?: string): E[];
}

export type AnyMove = (avatar: object, input: Values, context: MotionContext & Lookups<object>) => void;
export type AnyMotion = (entity: object, context: MotionContext) => void;

/** What a player's own client knows of that player. */
export interface SharedPlayer<G extends Game = Game> {
  readonly id: string;
  readonly input: Input<G>;
  readonly avatar: Entity<G, AvatarName<G>> | undefined;
}

/** Who gets an event. With several of these, those who meet them all. With none, everyone seated. */
export interface EmitOptions<P> {
  /** These players. If the key is there and its value is undefined, nobody. */
  to?: P | readonly P[];
  /** The players of this team. */
  team?: string;
  /** The players who can see this entity now. */
  about?: Ref;
  /** When true, the event is never stored, and is sent only to those who are connected and keeping up. */
  volatile?: boolean;
}

/** What a client knows of a room. Each of these is as in the room, and finds only what that client can see. */
export interface SharedRoom<G extends Game = Game, P = SharedPlayer<G>> {
  readonly world: World<MaterialName<G>>;
  spawn<K extends TypeName<G>>(
    type: K,
    values?: Partial<AcceptedAll<FieldsOf<G, K>>>,
    options?: { owner?: P | string | null; team?: string | null },
  ): Entity<G, K>;
  destroy(entity: Ref): void;
  get<K extends TypeName<G>>(ref: Ref<K> | null | undefined): Entity<G, K> | undefined;
  all<K extends TypeName<G>>(type: K): Entity<G, K>[];
  first<K extends TypeName<G>>(type: K): Entity<G, K> | undefined;
  near<K extends TypeName<G> = TypeName<G>>(point: Point, radius: number, type?: K): Entity<G, K>[];
  owned<K extends TypeName<G> = TypeName<G>>(playerId: string, type?: K): Entity<G, K>[];
  /** Does nothing on a client. */
  emit<K extends keyof PartOf<G, "events"> & string>(
    name: K,
    payload: Given<PartOf<G, "events">[K]>,
    options?: EmitOptions<P>,
  ): void;
}

export type SharedCommands<G extends Game> = CommandHandlers<G, SharedRoom<G>, SharedPlayer<G>>;

/**
 * Defines how an avatar moves: once a tick in the room, and ahead of it on that player's client. A test that calls the
 * result itself need not give a `get` or a `near` that it does not use.
 */
export function defineMove<G extends Game>(
  game: G,
  move: Move<G>,
): Move<G, MotionContext<MaterialName<G>> & Partial<MoveContext<MaterialName<G>, G>>> {
  demandGame(game, "defineMove");
  demand(game.$.avatar !== undefined, "defineMove needs a game that names its avatar type.");
  demand(typeof move === "function", `defineMove needs a function, not ${show(move)}.`);
  return trusted(move);
}

/** Defines how entities move by themselves: once a tick in the room, and ahead of it on every client. */
export function defineMotion<G extends Game>(game: G, motion: Motion<NoInfer<G>>): Motion<G> {
  demandGame(game, "defineMotion");
  checkMotion(game.$, motion);
  return motion;
}

/** Defines the commands that a client can run too, to show their effects before the room has answered. */
export function defineCommands<G extends Game, K extends keyof PartOf<G, "commands">>(
  game: G,
  commands: Record<K, unknown> & Partial<SharedCommands<NoInfer<G>>>,
): Pick<SharedCommands<G>, K> {
  demandGame(game, "defineCommands");
  checkFunctions(commands, game.$.schema.commands, "commands");
  return trusted(commands);
}

export function checkMotion({ schema }: Game["$"], given: unknown): Map<string, AnyMotion> {
  const { motionTypes } = CLIENT_LIMITS;
  const motion = checkFunctions<AnyMotion>(given, schema.entities, "motion");
  demand(motion.size <= motionTypes, `motion has more than ${motionTypes} types.`);
  return motion;
}

/** An object of functions, each named after one of `parts`. They come in the order of those, which both ends share. */
export function checkFunctions<F>(given: unknown, parts: readonly { name: string }[], where: string): Map<string, F> {
  const names = parts.map(({ name }) => name);
  demandKeys(given, names, where);
  const present = names.filter((name) => Object.hasOwn(given, name) && given[name] !== undefined);
  return new Map(present.map((name) => [name, checkSynchronous<F>(given[name], `${where}.${name}`)]));
}

export function checkSynchronous<F>(value: unknown, where: string): F {
  demand(typeof value === "function", `${where} must be a function, not ${show(value)}.`);
  demand(value.constructor.name !== "AsyncFunction", `${where} cannot be async: a tick is synchronous. Use a task.`);
  return trusted(value);
}
