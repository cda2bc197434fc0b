// The types of what `defineRoom` is given. Nothing here exists at run time.

import type { RoomError } from "../../base/errors.ts";
import type { Limits } from "../../base/limits.ts";
import type { ReplayOptions } from "../../protocol/history.ts";
import type {
  Accepted,
  CommandHandlers,
  Entity,
  Fields,
  Game,
  Live,
  MaterialName,
  Nothing,
  PartOf,
  Read,
  ReadAll,
  TypeName,
} from "../../schema/infer.ts";
import type { Motion, Move } from "../../schema/prediction.ts";
import type { ChunkDraft } from "../../voxel/generate.ts";
import type { Box } from "../../voxel/types.ts";
import type { StoredData, StoredEntity } from "../core/config.ts";
import type { MessagesOf, Player, Room } from "./types.ts";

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
