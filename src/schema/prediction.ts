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

/** What `motion` is given beside its entity. */
export interface MotionContext<M extends string = string> {
  /** The length of a tick in seconds. */
  readonly dt: number;
  /** The tick that is being run, or on a client the one that is being predicted. */
  readonly tick: number;
  /** The voxel world, to collide with. */
  readonly world: ReadonlyWorld<M>;
}

/**
 * What `move` is given beside the avatar. It may write the volatile fields of what its player owns, and only read the
 * rest.
 */
export interface MoveContext<M extends string = string, G extends Game = Game> extends MotionContext<M> {
  /** The entity that a reference names. Undefined for null, and for an entity that is gone. */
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

/** A player, as a command from `defineCommands` has it: only what that player's own client knows. */
export interface SharedPlayer<G extends Game = Game> {
  /** The id from the player's token, or a guest's id. */
  readonly id: string;
  /** The player's input in this step. */
  readonly input: Input<G>;
  /** The entity that `move` steers, if there is one. */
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

/**
 * The part of a room that a command from `defineCommands` can use. When a client runs the command, it finds only the
 * entities that this client can see. `P` is the type of its players.
 */
export interface SharedRoom<G extends Game = Game, P = SharedPlayer<G>> {
  /** The voxel world. It has cells only if the rules have `world`. */
  readonly world: World<MaterialName<G>>;
  /**
   * Makes an entity. Fields that are left out take their defaults.
   *
   * @example player.avatar = room.spawn("hero", { x: 8, y: 20 }, { owner: player });
   */
  spawn<K extends TypeName<G>>(
    type: K,
    values?: Partial<AcceptedAll<FieldsOf<G, K>>>,
    options?: { owner?: P | string | null; team?: string | null },
  ): Entity<G, K>;
  /** Removes an entity. It does nothing to one that is already gone. */
  destroy(entity: Ref): void;
  /** The entity that a reference names. Undefined for null, and for an entity that is gone. */
  get<K extends TypeName<G>>(ref: Ref<K> | null | undefined): Entity<G, K> | undefined;
  /** Every entity of a type, in a new array, so it is safe to spawn and destroy while going through it. */
  all<K extends TypeName<G>>(type: K): Entity<G, K>[];
  /** Any one entity of a type. It suits a type that has only one, such as a scoreboard. */
  first<K extends TypeName<G>>(type: K): Entity<G, K> | undefined;
  /**
   * The entities within `radius` of a point, in three dimensions, nearest first.
   *
   * @example const [coin] = room.near([hero.x, hero.y, hero.z], 2, "coin");
   */
  near<K extends TypeName<G> = TypeName<G>>(point: Point, radius: number, type?: K): Entity<G, K>[];
  /** The entities that a player owns, of one type or of all. */
  owned<K extends TypeName<G> = TypeName<G>>(playerId: string, type?: K): Entity<G, K>[];
  /**
   * Sends an event to players, with this tick's frame. On a client it does nothing.
   *
   * @example room.emit("chat", { text }, { team: "red" });
   */
  emit<K extends keyof PartOf<G, "events"> & string>(
    name: K,
    payload: Given<PartOf<G, "events">[K]>,
    options?: EmitOptions<P>,
  ): void;
}

export type SharedCommands<G extends Game> = CommandHandlers<G, SharedRoom<G>, SharedPlayer<G>>;

/**
 * Defines how an avatar moves: once per tick in the room, and ahead of the room on that player's client. Give the
 * result to both `defineRoom` and `join`. A test that calls it directly may leave `get` and `near` out.
 *
 * @example
 * export const move = defineMove(game, (hero, input, { dt }) => {
 *   hero.x += input.dx * 5 * dt;
 * });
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

/**
 * Defines how entities move by themselves: once per tick in the room, and ahead of the room on every client. Each
 * function may write only the volatile fields of the entity that it is given.
 *
 * @example
 * export const motion = defineMotion(game, {
 *   arrow(arrow, { dt }) {
 *     arrow.x += arrow.vx * dt;
 *   },
 * });
 */
export function defineMotion<G extends Game>(game: G, motion: Motion<NoInfer<G>>): Motion<G> {
  demandGame(game, "defineMotion");
  checkMotion(game.$, motion);
  return motion;
}

/**
 * Defines the commands that a client can run too, to show their effects before the room has answered.
 *
 * @example
 * export const shared = defineCommands(game, {
 *   shoot(room, player, { vx }) {
 *     room.spawn("arrow", { vx }, { owner: player });
 *   },
 * });
 * defineRoom(game, { commands: { ...shared } });
 * await join(game, url, { predict: shared });
 */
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
