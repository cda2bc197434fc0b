// The types of what a game's rules are written against. Nothing here exists at run time.
import type { RoomError } from "../../base/errors.ts";
import type { Limits } from "../../base/limits.ts";
import type { ReplayOptions } from "../../protocol/history.ts";
import type {
  Accepted,
  AcceptedAll,
  AvatarName,
  CommandHandlers,
  Entity,
  Fields,
  FieldsOf,
  Game,
  Given,
  Input,
  KeysWith,
  Live,
  MaterialName,
  Nothing,
  PartOf,
  Pose,
  Read,
  ReadAll,
  Rest,
  TypeName,
  Writable,
} from "../../schema/infer.ts";
import type { Motion, Move } from "../../schema/prediction.ts";
import type { Ref } from "../../schema/spec.ts";
import type { ChunkDraft } from "../../voxel/generate.ts";
import type { Box, Point, World } from "../../voxel/types.ts";
import type { StoredData, StoredEntity } from "../core/config.ts";

/** A seated player. */
export interface Player<G extends Game = Game> {
  readonly id: string;
  readonly name: string;
  /** What the token, or `authenticate`, said of this player. */
  readonly claims: Readonly<Record<string, unknown>>;
  readonly args: ReadAll<PartOf<G, "joinArgs">>;
  /** False during the grace period after a dropped connection. */
  readonly connected: boolean;
  readonly input: Input<G>;
  /** The room that has yet to answer a `transfer`. Meanwhile the player has no avatar, input or commands here. */
  readonly travellingTo: string | undefined;
  team: string | null;
  /** The entity that `move` steers. Undefined once it is destroyed. */
  get avatar(): Entity<G, AvatarName<G>> | undefined;
  set avatar(entity: Entity<G, AvatarName<G>> | null | undefined);
  /** The centre of this player's view. Without one, it is the avatar. */
  get viewAt(): Point | Entity<G> | undefined;
  set viewAt(centre: Point | Entity<G> | null | undefined);
}

/** Who gets an event. With several of these, those who meet them all. With none, everyone seated. */
export interface EmitOptions<G extends Game = Game> {
  to?: Player<G> | readonly Player<G>[];
  team?: string;
  /** Those who can see this entity now. */
  about?: Ref;
  /** Never stored, and sent only to those who are connected and keeping up. */
  volatile?: boolean;
}

/** The fields of each action or task by name, where they are known. */
export type Names<A> = unknown extends A ? string : keyof A & string;
export type ArgsFor<A, K> = unknown extends A ? [args?: object] : Rest<A[K & keyof A]>;

type MessagesOf<G extends Game> = PartOf<G, "messages">;

interface MailOptions<G extends Game> {
  carry?: readonly Ref[];
  /** These count only if the letter creates its room. */
  settings?: Partial<AcceptedAll<PartOf<G, "settings">>>;
}

/** The room that a letter is from, and the entities that it has brought. */
interface Origin<G extends Game> {
  from: string;
  entities: Entity<G>[];
}

/** The room that has refused a letter, why, and the entities that are back. */
interface Refused<G extends Game> {
  to: string;
  error: RoomError;
  entities: Entity<G>[];
}

type Undelivered<G extends Game> = {
  [K in keyof MessagesOf<G>]: Refused<G> & { name: K; args: Live<G, MessagesOf<G>[K], null> };
}[keyof MessagesOf<G>];

/** Rows under string keys, kept on disk and never sent. They commit with the tick and roll back with the handler. */
export interface Table<F = Fields> {
  /** A frozen row. */
  get(key: string): ReadAll<F> | undefined;
  /** Merges into the row, or into the defaults if there is none. */
  set(key: string, values: Partial<AcceptedAll<F>>): void;
  /** Returns whether the row was there. */
  delete(key: string): boolean;
  /** A page of rows, in order of key or of an indexed field. */
  list(query?: {
    /** Only the keys that start with this. */
    prefix?: string;
    /** Rows that are equal in this field are in order of key. */
    by?: KeysWith<F, { index: true }> & string;
    /** Reverses the whole order. */
    descending?: boolean;
    /** The last pair of the page before. */
    after?: readonly [key: string, row: ReadAll<F>];
    /** 100, and at most 1,000. */
    limit?: number;
  }): [key: string, row: ReadAll<F>][];
}

/** A room as its rules see it. `M` is its memory, `A` and `T` are the arguments of its actions and tasks, and `B` is its tables. */
export interface Room<G extends Game = Game, M = unknown, A = unknown, T = unknown, B = unknown> {
  readonly name: string;
  /** Drawn when the room is created or restored. */
  readonly instance: string;
  /** Counts the boots of this instance. */
  readonly epoch: number;
  readonly settings: ReadAll<PartOf<G, "settings">>;
  /** Scratch that is lost at hibernation and never rolled back. Refill it in `onBoot`. */
  readonly memory: M;
  readonly world: World<MaterialName<G>>;
  readonly tables: { readonly [K in keyof B]: Table<B[K]> };
  /** Everyone seated, in order of joining. */
  readonly players: Player<G>[];
  /** Stands still while the room rests. */
  readonly tick: number;
  /** Unix milliseconds, the same throughout a tick. */
  readonly now: number;
  player(id: string | null | undefined): Player<G> | undefined;
  /** In [0, 1). Players cannot predict it. */
  random(): number;
  /** Runs a function whole or not at all: if it throws, all that it changed is undone, and the error is thrown on. */
  atomic<V>(change: () => V): V;
  /** A plain copy of an entity's fields, which `spawn` takes. */
  fields<K extends TypeName<G>>(entity: Ref<K>): Writable<FieldsOf<G, K>>;

  spawn<K extends TypeName<G>>(
    type: K,
    values?: Partial<AcceptedAll<FieldsOf<G, K>>>,
    options?: { owner?: Player<G> | string | null; team?: string | null },
  ): Entity<G, K>;
  /** Does nothing to an entity that is already gone. */
  destroy(entity: Ref): void;
  /** Undefined for null and for a dead generation. */
  get<K extends TypeName<G>>(ref: Ref<K> | null | undefined): Entity<G, K> | undefined;
  /** A new array, so it is safe to spawn and destroy while going through it. */
  all<K extends TypeName<G>>(type: K): Entity<G, K>[];
  first<K extends TypeName<G>>(type: K): Entity<G, K> | undefined;
  /** The entities within `radius` of a point, in three dimensions, nearest first. */
  near<K extends TypeName<G> = TypeName<G>>(point: Point, radius: number, type?: K): Entity<G, K>[];
  owned<K extends TypeName<G> = TypeName<G>>(playerId: string, type?: K): Entity<G, K>[];
  /** Moves an entity durably, and has clients snap to the new place. */
  teleport(entity: Ref, to: Point): void;
  /** Stores an entity as it is, and has clients snap to it: for a respawn or a change of form. */
  reset(entity: Ref): void;
  /** Keeps an entity at an offset from another, which turns with the parent's `yaw`. Writes to its position are then ignored. */
  attach(child: Ref, parent: Ref, offset?: Point): void;
  /** Leaves it where it is. Destroying or sending away its parent does the same. */
  detach(child: Ref): void;
  setOwner(entity: Ref, owner: Player<G> | string | null): void;
  /** With null, the entity follows its owner's team. */
  setTeam(entity: Ref, team: string | null): void;
  /** An entity's numbers as the player saw them when sending the input or command in hand. Undefined across a reset. */
  rewind<E extends Ref>(player: Player<G>, entity: E): Pose<E> | undefined;

  emit<K extends keyof PartOf<G, "events"> & string>(
    name: K,
    payload: Given<PartOf<G, "events">[K]>,
    options?: EmitOptions<G>,
  ): void;
  /** Stores a timer that runs an action, and returns its id. */
  schedule<K extends Names<A>>(delayMs: number, action: K, ...args: ArgsFor<A, K>): number;
  /** Returns whether the timer was still waiting. */
  unschedule(id: number): boolean;
  /** Starts a task after this tick's commit, and returns its id. */
  startTask<K extends Names<T>>(name: K, ...args: ArgsFor<T, K>): string;

  /** Sends a message to a room, which runs it exactly once. What is carried leaves now, and comes back if it is refused. */
  send<K extends keyof MessagesOf<G> & string>(
    to: string,
    name: K,
    args: Given<MessagesOf<G>[K]>,
    options?: MailOptions<G>,
  ): void;
  /** Moves a player to a room, with the avatar and whatever is carried. The client follows by itself. */
  transfer(
    player: Player<G> | string,
    to: string,
    options?: MailOptions<G> & { args?: Partial<AcceptedAll<PartOf<G, "joinArgs">>> },
  ): void;

  /** Changes what the directory says of this room. */
  setListing(listing: { open?: boolean; tags?: Record<string, string> }): void;
  /** Ends a seat at the end of this tick. */
  kick(player: Player<G> | string, reason?: string): void;
  /** Ends the room, and frees its storage once its tasks have finished. */
  close(reason?: string): void;
}

type CommandsOf<G extends Game> = PartOf<G, "commands">;

type Actions<G extends Game, A, R> = {
  [K in keyof A]: { args: A[K] & Fields; run(room: R, args: Live<G, NoInfer<A[K]>>): unknown };
};

type TaskResult<V, K> = K extends keyof V ? (unknown extends V[K] ? unknown : Read<V[K]>) : unknown;
type Tasks<T, V, R> = {
  [K in keyof T]: {
    args: T[K] & Fields;
    /** Runs outside the room, at least once. `id` is the same for every attempt, and `signal` aborts when one is given up. */
    run(
      args: ReadAll<NoInfer<T[K]>>,
      context: {
        env: Record<string, unknown>;
        id: string;
        signal: AbortSignal;
        replay(options?: ReplayOptions): Promise<Uint8Array<ArrayBuffer>>;
      },
    ): Promise<NoInfer<Accepted<TaskResult<V, K>>>>;
    done?(room: R, result: NoInfer<TaskResult<V, K>>, args: ReadAll<NoInfer<T[K]>>): Nothing;
    failed?(room: R, error: Error, args: ReadAll<NoInfer<T[K]>>): Nothing;
  };
} & { [K in keyof V]: { returns?: V[K] } };

export type RoomOptions<G extends Game, M, A, T, V, B, R = NoInfer<Room<G, M, A, T, B>>> = {
  /** Ticks a second: 20, and at most 60. */
  tickRate?: number;
  /** 100, and at most 1,000. */
  maxPlayers?: number;
  /** How long a dropped player keeps the seat: 30,000. */
  graceMs?: number;
  /** How long the tick goes on without a change: 1,000. `Infinity` ticks while anyone is connected. */
  idleMs?: number;
  /** When false, a join does not create the room. */
  autoCreate?: boolean;
  limits?: Partial<Limits>;
  /** What is near enough to be sent: within `radius` horizontally and `height` vertically, and kept for `margin` more. */
  interest?: { radius: number; margin?: number; height?: number };
  /** Permission to see an entity that is near enough, asked each tick. It may not write, and if it throws it denies. */
  visible?: { [K in TypeName<G>]?: (room: R, entity: Entity<G, K>, player: Player<G>) => boolean };
  /** Each type's claim on a connection's bytes when they run short: 1. */
  priority?: { [K in TypeName<G>]?: number };
  /** Each connection's budget for entities and chunks: 262,144. */
  bytesPerSecond?: number;
  /** How far back `rewind` reaches: 500. */
  maxRewindMs?: number;
  world?: {
    bounds: Box;
    /** How far from a player chunks are sent, in cells: the interest radius, or 64. */
    viewRadius?: number;
    /** Stored with each chunk that `generate` makes. */
    version?: number;
    generate?(chunk: ChunkDraft<MaterialName<G>, ReadAll<PartOf<G, "settings">>>): void;
  };
  move?: Move<G>;
  motion?: Motion<G>;
  memory?: () => M;
  onCreate?(room: R): Nothing;
  /** Runs whenever the room is loaded, after `onCreate` the first time. */
  onBoot?(room: R): Nothing;
  /** The room may now leave memory, so free what `memory` holds outside the heap. It may also tick again with no `onBoot`. This hook cannot write. */
  onPark?(room: R): Nothing;
  onClose?(room: R): Nothing;
  onTick?(room: R, dt: number): Nothing;
  /** Throw a `RoomError` to refuse the player. */
  onJoin?(room: R, player: Player<G>): Nothing;
  onDisconnect?(room: R, player: Player<G>): Nothing;
  onReconnect?(room: R, player: Player<G>): Nothing;
  /** `travelledTo` is the room that has taken the player, with the avatar and all that was carried. */
  onLeave?(room: R, player: Player<G>, about: { travelledTo: string | undefined }): Nothing;
  /** Runs in place of `onJoin` for a player who is transferred here. The avatar is first among the entities. Throw to refuse. */
  onArrive?(room: R, player: Player<G>, about: Origin<G>): Nothing;
  onTransferFailed?(room: R, player: Player<G>, about: Refused<G>): Nothing;
  /** A reference in the arguments is an entity that was carried, or null. Throw to refuse. */
  messages?: {
    [K in keyof MessagesOf<G>]?: (room: R, args: Live<G, MessagesOf<G>[K], null>, about: Origin<G>) => Nothing;
  };
  onUndelivered?(room: R, about: Undelivered<G>): Nothing;
  /** The fields of each table. */
  tables?: B;
  actions?: Actions<G, A, R>;
  tasks?: Tasks<T, V, R>;
  /** Keeps every durable change, for 7 days or up to 256 MiB. With `motion`, a replay also has each tick's volatile fields. */
  history?: { keepMs?: number; maxBytes?: number; motion?: boolean };
  /** The version of the stored state: 0. Raising it has `migrate` and `migrateData` called. */
  version?: number;
  /** Gives a stored entity's new type and fields, or null to destroy it. */
  migrate?(entity: StoredEntity, fromVersion: number): StoredEntity | null;
  /** Gives the new arguments of a timer, a task or a message, or the new fields of a row, that an earlier deploy stored, or null to drop it. */
  migrateData?(data: StoredData, fromVersion: number): Record<string, unknown> | null;
} & (keyof CommandsOf<G> extends never
  ? { commands?: Record<string, never>; partial?: boolean }
  : { commands?: Partial<CommandHandlers<G, R, Player<G>>> } & (
      | { partial?: false; commands: Record<keyof CommandsOf<G>, unknown> }
      | PartialRules
    ));

interface PartialRules {
  /** Lets these rules leave commands out, which are then refused as `unknown_command`. */
  partial: true;
}
