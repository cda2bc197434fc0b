// What Edgeroom's own tests, simulator and benchmarks may use beyond `TestRoom`. It is not exported from the package.
// The classes that implement it keep everything else in private fields, so a test cannot come to depend on more.
import type { Host } from "../client/connection/host.ts";
import type { RoomStatus } from "../protocol/inspection.ts";
import type { Rules } from "../room/api/define-room.ts";
import type { RoomFacade } from "../room/api/room.ts";
import type { LogEntry, Socket } from "../room/core/platform.ts";
import type { Lifecycle } from "../room/host/lifecycle.ts";
import type { History } from "../room/persistence/history/history.ts";
import type { JoinTerms } from "../room/players/sockets.ts";
import type { EncodedChunk } from "../room/world/terrain.ts";
import type { Tombstone } from "../room/world/tombstones.ts";
import type { MemorySql } from "./sqlite.ts";
import type { Tamper } from "./wire.ts";

/** A socket as the object has it. */
export interface RoomEnd extends Socket {
  /** Ends it without a close frame, and without telling the room. */
  sever(): void;
}

/** What the platform calls an object for, and what the object does to the world in return, apart from SQL. */
export type Turn = "accept" | "message" | "close" | "alarm" | "timer" | "mail";
export type Effect = "send" | "close" | "attach" | "alarm" | "free" | "reset" | "post";

/** What the platform and the Worker can ask of a room. */
export type EntryPoints = Pick<
  Lifecycle,
  "accept" | "message" | "closed" | "alarm" | "create" | "keep" | "hold" | "act" | "listing" | "inspect" | "deliver"
>;

/** One boot of a room, from the inside. Looking wakes nothing. */
export interface RoomProbe {
  readonly history: Pick<History, "page" | "replayNow">;
  /** As the rules are handed it. */
  readonly room: RoomFacade;
  readonly phase: string;
  readonly closing: boolean;
  /** Whether it has changes or arrivals that no tick has taken yet, and whether any connection is owed something. */
  readonly hasUncommitted: boolean;
  readonly owesFrames: boolean;
  /** Units of work since the boot, as src/base/work.ts prices them. */
  readonly workDone: number;
  /** The same for the bytes that handlers have added to the journal. */
  readonly bytesCharged: number;
  readonly stateBytes: number;
  /** Slots ever used. */
  readonly slotCount: number;
  /** As the admin API gives it. */
  status(): RoomStatus;
  tombstones(): Tombstone[];
  timers(): unknown[];
  /** A chunk as the last checkpoint has it. */
  savedChunk(cx: number, cy: number, cz: number): EncodedChunk | undefined;
  /** Runs a handler at once, between ticks. */
  run<T>(handler: (room: RoomFacade) => T): T;
  /** Parks it now, unless it is parked. */
  park(): void;
  /** Sends every connection a snapshot, as if it had asked. */
  resyncAll(): void;
}

/** One room's Durable Object, for a test to call, watch and break. */
export interface ObjectControls {
  readonly name: string;
  /** What the next wake runs. Undefined for a name that has no rules. */
  rules: Rules | undefined;
  readonly tickMs: number;
  /** Whether a room of its name has ever closed. */
  readonly hasClosed: boolean;
  readonly sql: MemorySql;
  readonly sockets: Set<RoomEnd>;
  /** Unix milliseconds. */
  readonly nowMs: number;
  readonly alarmAtMs: number | undefined;
  readonly timerCount: number;
  /** Constructs the object if need be, as the platform does. */
  readonly lifecycle: EntryPoints;
  /** The same object for as long as one boot is in memory, and undefined while none is. */
  readonly loaded: RoomProbe | undefined;
  /** What the next wake's clock behaves as: the true time, or Cloudflare's. */
  clock: "steady" | "production";
  onLog(entry: LogEntry): void;
  /** Is also given each entry that is an error, with the exception behind it. */
  onError(entry: LogEntry, thrown: unknown): void;
  /** Has true time pass with nothing running, as it does in a slow tick. */
  stall(ms: number): void;
  /** Every call from the platform goes through `turn`, and every effect asks `allows`, so a test can stop it anywhere. */
  turn(turn: Turn, run: () => void, data?: Uint8Array | string): void;
  allows(effect: Effect): boolean;
  /** Loads the room if need be. */
  load(): RoomProbe;
  /** Throws the object's memory away, and leaves its sockets open. */
  evict(): void;
  /** The same, and drops its sockets. */
  crash(): void;
  /** Boots a second copy from the same storage, with no sockets or timers, while the first stays in memory. */
  bootRival(): void;
}

/** One client's network, beyond `TestLink`. As a `Host`, a client can be joined through it or sockets opened by hand. */
export interface LinkControls extends Host {
  /** What the Worker says of its joins. */
  terms: JoinTerms;
  tamperDown: Tamper | undefined;
  tamperUp: Tamper | undefined;
  /** The room's end of the newest socket. */
  readonly socket: RoomEnd | undefined;
}

/** The way between two rooms, beyond `TestRoomLink`. */
export interface RoomLinkControls {
  /** Gives the further delay of each copy of a batch or of its reply that is to arrive: none to lose it without a word. */
  tamper: ((what: "batch" | "reply", batch: unknown) => number[]) | undefined;
  /** Is shown each copy of a batch just before its receiver is. */
  onArrival: ((batch: unknown) => void) | undefined;
}

/** What `testRoom` gives, beyond `TestRoom`. */
export interface RoomControls {
  readonly object: ObjectControls;
  /** On the virtual clock, from 0. */
  readonly elapsedMs: number;
  /** A network for one client, whom the room will know by this id. */
  network(playerId: string, claims?: Record<string, unknown>): LinkControls;
  link(client: object): LinkControls;
}
