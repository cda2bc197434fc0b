// How much memory a room's state takes: its entities, timers, tasks, letters and unacknowledged events (FL8). Growth cannot wait
// as work can, so past `limits.stateBytes` it is refused, before the room keeps any of it.
import { Fault, type RoomError } from "../../base/errors.ts";
import type { Limits } from "../../base/limits.ts";
import { countShape } from "../../storage/shapes.ts";
import { type DurablePart, DurableValue, type StoredForm } from "./durable.ts";
import type { RoomLog } from "./log.ts";
import type { Transaction } from "./transaction.ts";

const WARNING_SHARE = 3 / 4;
/** Beyond the limit, for what keeps a full room playable: joins, and with half of it timers, tasks and events. */
const RESERVE_SHARE = 1 / 16;

const BYTES: StoredForm<number, number> = { shape: countShape, store: (bytes) => bytes, load: (bytes) => bytes };

/** Counts the memory of a room's state, and refuses growth past the limit. */
export class StateBudget {
  readonly part: DurablePart<unknown>;
  private held = 0;
  /** Values that this tick has replaced or destroyed. They stay in memory until its end, for a rollback. */
  private outgoing = 0;
  /** The size at which a room was found to be past its limit, or 0. It is stored, or each boot would add a new reserve. */
  private readonly oversize;
  private joining = false;
  private exempting = false;
  private warned = false;
  private readonly limits: Limits;
  private readonly log: RoomLog;

  constructor(limits: Limits, transaction: Transaction, log: RoomLog) {
    this.limits = limits;
    this.log = log;
    this.part = this.oversize = new DurableValue(transaction, BYTES, 0);
  }

  get bytes(): number {
    return this.held;
  }

  /** What the tick may still take for itself, and give back at its end. */
  get headroom(): number {
    return this.full + this.limits.handlerBytes - this.held - this.outgoing;
  }

  /** Counts a change that cannot be refused: what is loaded, and with a negative number what is freed. */
  count(bytes: number): void {
    this.held += bytes;
  }

  /** Comes before an entity is spawned or written. `outgoing` is what the write replaces and a rollback would need. */
  grow(bytes: number, outgoing = 0): void {
    const most = this.joining ? this.full + this.reserve : this.limits.stateBytes;
    const fits = (bytes <= 0 || this.held + bytes <= most) && bytes + outgoing <= Math.max(0, this.headroom);
    if (!fits && !this.exempting) throw this.refusal();
    this.held += bytes;
    this.outgoing += outgoing;
  }

  /** Counts a destroyed entity's bytes as freed, though a rollback needs them until the tick ends. */
  shrink(bytes: number): void {
    this.held -= bytes;
    this.outgoing += bytes;
  }

  /** Comes before a timer, a task or an event is added. */
  checkReserve(bytes: number): void {
    if (this.held + bytes > this.full + (this.joining ? this.reserve : this.reserve / 2)) throw this.refusal();
  }

  /** Runs a player's `onJoin`, whose spawns may use the reserve. */
  admitting<T>(join: () => T): T {
    this.joining = true;
    try {
      return join();
    } finally {
      this.joining = false;
    }
  }

  get isExempt(): boolean {
    return this.exempting;
  }

  /** Runs code whose growth is counted and not refused. */
  exempt<T>(work: () => T): T {
    this.exempting = true;
    try {
      return work();
    } finally {
      this.exempting = false;
    }
  }

  /** Runs a handler that is rolled back if it throws, and the count with it. */
  atomically<T>(handler: () => T): T {
    const { held, outgoing } = this;
    try {
      return handler();
    } catch (error) {
      this.held = held;
      this.outgoing = outgoing;
      throw error;
    }
  }

  /** At boot, once all that is stored has been counted, notes whether the room is already past its limit. */
  start(): void {
    const { held, full, oversize } = this;
    const found = held > full + this.reserve ? held : Math.min(held, oversize.value);
    const bytes = found > this.limits.stateBytes ? found : 0;
    if (bytes !== oversize.value) oversize.set(bytes);
  }

  endTick(): void {
    const { stateBytes } = this.limits;
    this.outgoing = 0;
    if (this.warned || this.held < stateBytes * WARNING_SHARE) return;
    this.warned = true;
    const message = `The room's state takes ${this.held} bytes, and stops growing at limits.stateBytes, ${stateBytes}.`;
    this.log.write("warn", "state_nearly_full", { bytes: this.held, stateBytes, message });
  }

  /** Logs that the limit was met, and gives the error to throw. */
  refusal(): RoomError {
    this.log.limitMet("stateBytes");
    const problem = `The room's state may take ${this.limits.stateBytes} bytes.`;
    return new Fault("too_large", `${problem} Destroy something, or raise limits.stateBytes.`);
  }

  private get full(): number {
    return Math.max(this.limits.stateBytes, this.oversize.value);
  }

  private get reserve(): number {
    return this.limits.stateBytes * RESERVE_SHARE;
  }
}
