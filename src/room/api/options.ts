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

/** Where a message or a player has come from. */
interface Origin<G extends Game> {
  /** The other room's name. */
  from: string;
  /** What was carried, as new entities of this room. */
  entities: Entity<G>[];
}

/** Another room has refused a message or a player. */
interface Refused<G extends Game> {
  /** The other room's name. */
  to: string;
  /** Why it refused. */
  error: RoomError;
  /** What was carried, which is back as new entities. */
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
    /** The fields of its arguments. */
    args: T[K] & Fields;
    /**
     * Runs outside the room, at least once. If it throws it is tried again, unless the error is a `final` `RoomError`.
     */
    run(
      args: ReadAll<NoInfer<T[K]>>,
      context: {
        /** The Worker's bindings. */
        env: Record<string, unknown>;
        /** The same for every attempt, so another service can use it to ignore a repeat. */
        id: string;
        /** Aborts when this attempt is given up. */
        signal: AbortSignal;
        /** Makes a replay of this room, if its rules have `history`. */
        replay(options?: ReplayOptions): Promise<Uint8Array<ArrayBuffer>>;
      },
    ): Promise<NoInfer<Accepted<TaskResult<V, K>>>>;
    /** Runs in the room, once, with the result. */
    done?(room: R, result: NoInfer<TaskResult<V, K>>, args: ReadAll<NoInfer<T[K]>>): Nothing;
    /** Runs in the room, once, when no attempt is left. */
    failed?(room: R, error: Error, args: ReadAll<NoInfer<T[K]>>): Nothing;
  };
} & { [K in keyof V]: { returns?: V[K] } };

export type RoomOptions<G extends Game, M, A, T, V, B, R = NoInfer<Room<G, M, A, T, B>>> = {
  /** Ticks per second: 20 by default, and at most 60. */
  tickRate?: number;
  /** The number of seats: 100 by default, and at most 1,000. */
  maxPlayers?: number;
  /** How long a player whose connection has dropped keeps the seat: 30,000 by default. */
  graceMs?: number;
  /**
   * How long the room goes on ticking without a change: 1,000 by default. With `Infinity` it ticks while anyone is
   * connected.
   */
  idleMs?: number;
  /** When false, a join does not create the room. */
  autoCreate?: boolean;
  /** Raises or lowers the limits on what players and rules may use. */
  limits?: Partial<Limits>;
  /**
   * What is near enough to be sent: within `radius` horizontally and `height` vertically. An entity stays in view for
   * `margin` more. Without `interest`, distance hides nothing.
   */
  interest?: { radius: number; margin?: number; height?: number };
  /**
   * By type: whether a player may see an entity that is near enough. It is asked in each tick and may not write. If it
   * throws, the entity is hidden.
   */
  visible?: { [K in TypeName<G>]?: (room: R, entity: Entity<G, K>, player: Player<G>) => boolean };
  /** By type: its share of a connection's bytes when they run short. The default is 1. */
  priority?: { [K in TypeName<G>]?: number };
  /** Each connection's budget for entities and chunks: 262,144 by default. */
  bytesPerSecond?: number;
  /** How far back `rewind` reaches: 500 by default, and at most 5,000. */
  maxRewindMs?: number;
  /** Gives the room a voxel world. */
  world?: {
    /** Its first and last cell. */
    bounds: Box;
    /** How far from a player chunks are sent, in cells. By default it is the interest radius, or else 64. */
    viewRadius?: number;
    /** Stored with each chunk that `generate` makes. */
    version?: number;
    /** Fills a chunk when it is first needed. Without it the world is all air. */
    generate?(chunk: ChunkDraft<MaterialName<G>, ReadAll<PartOf<G, "settings">>>): void;
  };
  /** How avatars move, from `defineMove`. */
  move?: Move<G>;
  /** How other entities move, from `defineMotion`. */
  motion?: Motion<G>;
  /** Makes `room.memory`, each time that the room is loaded. */
  memory?: () => M;
  /** Runs once, when the room is made. If it throws, there is no room. */
  onCreate?(room: R): Nothing;
  /** Runs whenever the room is loaded, after `onCreate` the first time. */
  onBoot?(room: R): Nothing;
  /**
   * The room may now leave memory, so free what `memory` holds outside the heap. This hook cannot write. The room may
   * also tick again with no `onBoot`.
   */
  onPark?(room: R): Nothing;
  /** Runs after `close`, before the players get their last frames. */
  onClose?(room: R): Nothing;
  /** Runs in each tick, after `motion` and `move`. `dt` is in seconds. If it throws, what it has written stays. */
  onTick?(room: R, dt: number): Nothing;
  /** A player takes a seat. Throw a `RoomError` to refuse them. */
  onJoin?(room: R, player: Player<G>): Nothing;
  /** A player's connection has dropped. They keep the seat for `graceMs`. */
  onDisconnect?(room: R, player: Player<G>): Nothing;
  /** A player is back within `graceMs`. */
  onReconnect?(room: R, player: Player<G>): Nothing;
  /**
   * A seat ends. After a transfer, `travelledTo` is the room that has taken the player, the avatar and all that was
   * carried.
   */
  onLeave?(room: R, player: Player<G>, about: { travelledTo: string | undefined }): Nothing;
  /** Runs in place of `onJoin` for a player who is transferred here. The avatar is first among the entities. Throw to refuse. */
  onArrive?(room: R, player: Player<G>, about: Origin<G>): Nothing;
  /** The other room has refused a `transfer`. The player stays, and has the avatar again. */
  onTransferFailed?(room: R, player: Player<G>, about: Refused<G>): Nothing;
  /**
   * Handlers for what other rooms `send`. A reference in the arguments is an entity that was carried, or null. Throw to
   * refuse.
   */
  messages?: {
    [K in keyof MessagesOf<G>]?: (room: R, args: Live<G, MessagesOf<G>[K], null>, about: Origin<G>) => Nothing;
  };
  /** The other room has refused a message from `send`. */
  onUndelivered?(room: R, about: Undelivered<G>): Nothing;
  /**
   * The fields of each table, whose rows stay on disk until they are asked for.
   *
   * @example tables: { profile: { kills: t.int({ index: true }) } }
   */
  tables?: B;
  /**
   * Handlers that timers, the Worker and the admin API can run, and players cannot.
   *
   * @example actions: { ripen: { args: { plot: t.ref("plot") }, run: (room, { plot }) => room.destroy(plot) } }
   */
  actions?: Actions<G, A, R>;
  /** Asynchronous work, such as a `fetch`, that `startTask` runs outside the tick. */
  tasks?: Tasks<T, V, R>;
  /** Keeps every durable change, for 7 days or up to 256 MiB. With `motion`, a replay also has each tick's volatile fields. */
  history?: { keepMs?: number; maxBytes?: number; motion?: boolean };
  /** The version of the stored state: 0 by default. Raising it has `migrate` and `migrateData` called. */
  version?: number;
  /** Gives a stored entity's new type and fields, or null to destroy it. */
  migrate?(entity: StoredEntity, fromVersion: number): StoredEntity | null;
  /**
   * Gives the new arguments of a timer, a task or a message, or the new fields of a row, that an earlier deploy stored.
   * Null drops it.
   */
  migrateData?(data: StoredData, fromVersion: number): Record<string, unknown> | null;
} & (keyof CommandsOf<G> extends never
  ? { commands?: Record<string, never>; partial?: boolean }
  : {
      /** A handler for each of the game's commands. It runs whole or not at all. Throw a `RoomError` to refuse. */
      commands?: Partial<CommandHandlers<G, R, Player<G>>>;
    } & ({ partial?: false; commands: Record<keyof CommandsOf<G>, unknown> } | PartialRules));

interface PartialRules {
  /** Lets these rules leave commands out, which are then refused as `unknown_command`. */
  partial: true;
}
