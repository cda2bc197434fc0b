import { LIMITS } from "../../base/limits.ts";
import type { Config } from "../core/config.ts";

/** After this long without an acknowledgement a connection is skipped, and its input falls back to the defaults. */
const LAPSE_MS = 2000;
/** How much of the budget can be saved up. */
const BURST_MS = 250;
/** However small the budget, a record up to this size is not a large one. */
const SMALL_BYTES = 256;

/** One connection's frames in flight (FL1) and its byte budget (FL2). The platform never pushes back, so this has to. */
export class Flow {
  private lastNumber = 0;
  private unspent: number;
  /** What large records have taken and not yet paid for. They pay over time, so that small ones keep flowing (FL9). */
  private largeDebt = 0;
  /** When each unacknowledged frame was sent, and its size. */
  private readonly times: number[] = [];
  private readonly sizes: number[] = [];
  private bytes = 0;
  private readonly config: Config;

  constructor(config: Config) {
    this.config = config;
    this.unspent = this.burstBytes;
  }

  /** The number of the last frame. */
  get sent(): number {
    return this.lastNumber;
  }

  /** What may be spent in this tick. The last record can leave it a little in debt. */
  get allowance(): number {
    return this.unspent;
  }

  /** What each tick adds to the budget. */
  get bytesPerTick(): number {
    return this.config.bytesPerSecond / this.config.tickRate;
  }

  /** Whether the last large record is as good as paid for. */
  get takesLarge(): boolean {
    return this.largeDebt < this.bytesPerTick;
  }

  isLarge(bytes: number): boolean {
    return bytes > Math.max(this.bytesPerTick, SMALL_BYTES);
  }

  private get burstBytes(): number {
    return (this.config.bytesPerSecond * Math.max(BURST_MS, this.config.tickMs)) / 1000;
  }

  /** When the connection is closed as too slow, unless it acknowledges. */
  get deadlineMs(): number {
    return this.times.length > 0 ? this.times[0] + this.config.limits.stallMs : Infinity;
  }

  lapsed(nowMs: number): boolean {
    return this.times.length > 0 && nowMs - this.times[0] >= LAPSE_MS;
  }

  congested(nowMs: number): boolean {
    return this.lapsed(nowMs) || this.bytes >= this.config.limits.unacknowledgedBytes;
  }

  /** Frame numbers can be guessed, so a client could acknowledge without reading, and let its socket's queue grow. */
  overclaims(queuedBytes: number): boolean {
    return queuedBytes > this.bytes + LIMITS.unreadBytes;
  }

  /** Adds one tick's share to the budget. Large records are paid for with half of it, and with all that cannot be saved. */
  earn(): void {
    const { bytesPerTick, burstBytes } = this;
    const unspent = this.unspent + bytesPerTick;
    const paid = Math.min(this.largeDebt, Math.max(bytesPerTick / 2, unspent - burstBytes));
    this.largeDebt -= paid;
    this.unspent = Math.min(burstBytes, unspent - paid);
  }

  spendOnLarge(bytes: number): void {
    this.largeDebt += bytes;
  }

  spend(bytes: number): void {
    this.unspent -= bytes;
  }

  /** Numbers the next frame after one that an earlier boot sent. */
  resumeAfter(frame: number): void {
    this.lastNumber = frame;
  }

  send(size: number, nowMs: number): void {
    this.lastNumber++;
    this.times.push(nowMs);
    this.sizes.push(size);
    this.bytes += size;
  }

  acknowledge(frame: number): void {
    while (this.times.length > this.lastNumber - frame) {
      this.times.shift();
      this.bytes -= this.sizes.shift() ?? 0;
    }
  }
}
