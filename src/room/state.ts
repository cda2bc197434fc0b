import { isCount, isValues, trusted, type Values } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";
import type { Tags } from "../protocol/listing.ts";
import { checkSomeFields, invalidValue } from "../schema/values.ts";
import type { Boot, Store } from "../storage/store.ts";
import { Changes } from "./changes.ts";
import { type Handle, staleEntity } from "./entities/handle.ts";
import { Registry } from "./entities/registry.ts";
import { Tagging } from "./entities/tagging.ts";
import { RoomFacade } from "./facade.ts";
import { Ledger } from "./ledger.ts";
import type { LogEntry, Platform, Socket } from "./platform.ts";
import type { Connection } from "./players/connection.ts";
import { Seats } from "./players/seats.ts";
import { Disclosure } from "./replication/disclosure.ts";
import { Interest } from "./replication/interest.ts";
import { Records } from "./replication/records.ts";
import { Sheets } from "./replication/sheets.ts";
import type { Config } from "./rules.ts";
import type { Task } from "./tasks.ts";
import { Terrain } from "./terrain/terrain.ts";
import type { Timer } from "./timers.ts";

/** The same fault is logged this many times, and after that at each doubling. */
const REPORTS_IN_FULL = 16;
const COUNTED_KINDS = 256;

/** All that one boot of a room holds in memory. The phases of the tick are functions of it. */
export class RoomState {
  readonly config: Config;
  readonly platform: Platform;
  readonly store: Store;
  readonly instance: string;
  readonly epoch: number;

  tick = 0;
  nowMs: number;
  /** The time of tick 0, had the room never rested or run late. */
  originMs = 0;
  /** The last number given to a client, a connection, a timer or a task. */
  serial = 0;
  seed = 0;
  settings: Values = {};
  /** `open` is null until the room is offered to the directory, so that one known only by its URL stays private. */
  listing: { open: boolean | null; tags: Tags } = { open: null, tags: {} };
  /** `told` once `onClose` has run and the connections have had their last frames. */
  closing: { reason: string; told: boolean } | undefined;

  readonly changes = new Changes();
  readonly registry: Registry;
  readonly tagging = new Tagging(this);
  /** The entities destroyed in this tick. */
  readonly destroyed: Handle[] = [];
  readonly seats = new Seats();
  readonly connections = new Map<Socket, Connection>();
  readonly timers = new Ledger<Timer>(this.changes);
  readonly tasks = new Ledger<Task>(this.changes);
  readonly terrain: Terrain;
  readonly interest: Interest;
  readonly disclosure = new Disclosure(this);
  readonly sheets: Sheets;
  readonly records = new Records(this);
  readonly defaultInput: Values;
  /** What the game's code is given as `room`. */
  readonly room: RoomFacade;

  /** What has arrived for the next tick, in order, and what waits for this tick's commit. */
  readonly inbox: (() => unknown)[] = [];
  readonly afterCommit: (() => void)[] = [];
  /** Asks for a tick, and for `idleMs` more. */
  stir: () => void = () => {};
  /** Since this boot. */
  readonly counters = { bytesSent: 0, framesSent: 0, messagesReceived: 0, rejected: new Map<string, number>() };
  private readonly reports = new Map<string, number>();

  constructor(config: Config, platform: Platform, store: Store, { instance, epoch }: Boot) {
    this.config = config;
    this.platform = platform;
    this.store = store;
    this.instance = instance;
    this.epoch = epoch;
    this.nowMs = platform.now();
    this.registry = new Registry(config, this.changes);
    this.terrain = new Terrain(this);
    this.interest = new Interest(this);
    this.sheets = new Sheets(this);
    this.defaultInput = checkSomeFields(config.schema.input, {}, "input");
    this.room = new RoomFacade(this);
  }

  /** When this tick was due, which is steadier than when it ran. */
  get tickAtMs(): number {
    return this.originMs + this.tick * this.config.tickMs;
  }

  nextSerial(): number {
    return ++this.serial;
  }

  post(job: () => unknown): void {
    this.inbox.push(job);
    this.stir();
  }

  /** The live entity for what a game passed as one. */
  find(entity: unknown, where: string): Handle | undefined {
    if (isValues(entity) && isCount(entity.id) && isCount(entity.generation)) return this.registry.get(trusted(entity));
    throw invalidValue(`The entity given to ${where}`, "an entity or a reference", entity);
  }

  require(entity: unknown, where: string): Handle {
    const handle = this.find(entity, where);
    if (!handle) throw staleEntity(where);
    return handle;
  }

  closedError(): RoomError {
    return new RoomError("room_closed", this.closing?.reason);
  }

  /** Counts something that was dropped or refused. */
  reject(reason: string): void {
    count(this.counters.rejected, reason);
  }

  log(level: LogEntry["level"], event: string, details: Values = {}): void {
    this.platform.log({ event, level, epoch: this.epoch, tick: this.tick, ...details });
  }

  /** Logs an exception that the room survives. One in `move` or `visible` would otherwise be logged thousands of times. */
  report(where: string, error: unknown, details?: Values): void {
    const times = count(this.reports, where);
    if (times > REPORTS_IN_FULL && (times & (times - 1)) !== 0) return;
    const code = error instanceof RoomError ? error.code : undefined;
    const stack = error instanceof Error ? error.stack : undefined;
    this.log("error", "error", { where, ...details, times, code, message: messageOf(error), stack });
  }
}

function count(counts: Map<string, number>, kind: string): number {
  const key = counts.has(kind) || counts.size < COUNTED_KINDS ? kind : "other";
  const times = (counts.get(key) ?? 0) + 1;
  counts.set(key, times);
  return times;
}
