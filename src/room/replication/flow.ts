import { LIMITS } from "../../base/limits.ts";
import { ACKNOWLEDGE_MS } from "../../protocol/frames.ts";
import type { Receipt } from "../../protocol/messages.ts";
import { PIECE_BYTES } from "../../protocol/wire-2/frames.ts";
import type { Config } from "../core/config.ts";
import type { Socket } from "../core/platform.ts";
import { LEAST_WINDOW_BYTES, LinkWindow } from "./link-window.ts";

/** A connection is skipped while a frame has been in flight this long. With no sign of reading, its input lapses too. */
const LAPSE_MS = 2000;
/** A frame that has been in flight this long shows that the link carries less than the budget. */
const SLOW_MS = 1000;
/** A snapshot leaves the rest of `unacknowledgedBytes` to news, so that it never gets its own connection skipped. */
const SNAPSHOT_SHARE = 3 / 4;
/** How much of the budget can be saved up. */
const BURST_MS = 250;
/** The part of the budget that goes to debts even when small records could use it all. */
const DEBT_SHARE = 1 / 8;
/** However small the budget, a record up to this size is not a large one. */
const SMALL_BYTES = 256;

/** The acknowledgements a second that a full room aims at. Each costs it as much as sending a few frames. */
const ACKNOWLEDGEMENTS_PER_SECOND = 100;
const CROWD_ACKNOWLEDGEMENTS_PER_SECOND = 350;

/** How long clients may wait before they acknowledge. It never lets a client that keeps up reach a limit. */
export function acknowledgementInterval(connections: number, { bytesPerSecond, limits }: Config): number {
  const perConnectionMs = (rate: number) => (1000 * connections) / rate;
  const wantedMs = Math.max(
    Math.min(perConnectionMs(ACKNOWLEDGEMENTS_PER_SECOND), 2 * ACKNOWLEDGE_MS),
    perConnectionMs(CROWD_ACKNOWLEDGEMENTS_PER_SECOND),
  );
  const mostMs = Math.min((1000 * SNAPSHOT_SHARE * limits.unacknowledgedBytes) / bytesPerSecond, limits.stallMs / 4);
  return (
    ACKNOWLEDGE_MS * Math.max(1, Math.min(Math.ceil(wantedMs / ACKNOWLEDGE_MS), Math.floor(mostMs / ACKNOWLEDGE_MS)))
  );
}

/** One connection's frames in flight (FL1) and its byte budget (FL2). The platform never pushes back, so this has to. */
export class Flow {
  private lastNumber = 0;
  private unspent: number;
  /** What large records, and metered snapshots, have yet to pay for. They pay over time, so that small ones keep flowing (FL9). */
  private largeDebt = 0;
  private snapshotDebt = 0;
  /** When each unacknowledged frame was sent, and its size. */
  private readonly times: number[] = [];
  private readonly sizes: number[] = [];
  private bytes = 0;
  /** When the client last showed that it had read further, and its last receipt. */
  private progressAtMs = -Infinity;
  private hasNewClaim = false;
  private receipt: Receipt | undefined;
  /** The interval that the client has been asked to acknowledge at, and the frame that asked. */
  private asked = { intervalMs: ACKNOWLEDGE_MS, frame: 0 };
  /** How much later than usual an acknowledgement may come. It falls only once the client is known to have heard. */
  private slackMs = 0;
  private readonly window = new LinkWindow();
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

  /** The same, for what has been sent of metered snapshots. */
  get takesSnapshot(): boolean {
    return this.snapshotDebt < this.bytesPerTick;
  }

  isLarge(bytes: number): boolean {
    return bytes > Math.max(this.bytesPerTick, SMALL_BYTES);
  }

  /** The most that the budget ever allows in one tick. */
  get burstBytes(): number {
    return (this.config.bytesPerSecond * Math.max(BURST_MS, this.config.tickMs)) / 1000;
  }

  /** Since when the client has had something to read, and has shown no sign of reading it. */
  private get silentSinceMs(): number {
    return this.times.length > 0 ? Math.max(this.times[0], this.progressAtMs) : Infinity;
  }

  /** When the connection is closed as too slow, unless it reads on. */
  get deadlineMs(): number {
    return this.silentSinceMs + this.slackMs + this.config.limits.stallMs;
  }

  lapsed(nowMs: number): boolean {
    return nowMs - this.silentSinceMs >= LAPSE_MS + this.slackMs;
  }

  isSlow(nowMs: number): boolean {
    return this.times.length > 0 && nowMs - this.times[0] >= SLOW_MS + this.slackMs;
  }

  congested(nowMs: number): boolean {
    const late = this.times.length > 0 && nowMs - this.times[0] >= LAPSE_MS + this.slackMs;
    return late || this.bytes >= this.config.limits.unacknowledgedBytes;
  }

  /** Whether so much is in flight that not even a client which has lost a frame, and cannot acknowledge, gets more. */
  get flooded(): boolean {
    return this.bytes >= 2 * this.config.limits.unacknowledgedBytes;
  }

  /** What a snapshot may add in this tick. It is half a window at most, so that two frames are on their way at a time. */
  snapshotRoom(nowMs: number): number {
    const window = Math.min(this.window.bytesAt(nowMs), this.config.limits.unacknowledgedBytes * SNAPSHOT_SHARE);
    return Math.min(window - this.bytes, window / 2);
  }

  /** Whether the link may take long over a frame of this size. */
  isLong(bytes: number, nowMs: number): boolean {
    return bytes > LEAST_WINDOW_BYTES && bytes > this.window.bytesAt(nowMs);
  }

  /** Cuts this tick's allowance to what the link has room for, so that results do not queue behind the budget's bytes. */
  keepWithinWindow(nowMs: number): void {
    this.saveAtMost(Math.max(0, this.window.bytesAt(nowMs) - this.bytes));
  }

  /**
   * Frame numbers can be guessed, so a client could acknowledge without reading, and let its socket's queue grow. Only an
   * acknowledgement can make this true, so the socket is asked only after one.
   */
  overclaims(socket: Pick<Socket, "queuedBytes">): boolean {
    if (!this.hasNewClaim) return false;
    this.hasNewClaim = false;
    return (socket.queuedBytes?.() ?? 0) > this.bytes + LIMITS.unreadBytes;
  }

  /** Adds one tick's share to the budget. */
  earn(): void {
    const { bytesPerTick } = this;
    this.unspent += bytesPerTick - this.repay(bytesPerTick * DEBT_SHARE);
    this.saveAtMost(this.burstBytes);
  }

  /** Caps the unspent budget, and pays debts with what is over. */
  private saveAtMost(bytes: number): void {
    if (this.unspent <= bytes) return;
    this.repay(this.unspent - bytes);
    this.unspent = bytes;
  }

  /** Pays both debts alike, so that neither kind starves the other. Returns how much they took. */
  private repay(bytes: number): number {
    const forSnapshot = Math.min(this.snapshotDebt, Math.max(bytes / 2, bytes - this.largeDebt));
    const forLarge = Math.min(this.largeDebt, bytes - forSnapshot);
    this.snapshotDebt -= forSnapshot;
    this.largeDebt -= forLarge;
    return forSnapshot + forLarge;
  }

  spendOnLarge(bytes: number): void {
    this.largeDebt += bytes;
  }

  spendOnSnapshot(bytes: number): void {
    this.snapshotDebt += bytes;
  }

  spend(bytes: number): void {
    this.unspent -= bytes;
  }

  /** For the frame that is being planned. Returns whether it has to tell the client of this interval. */
  ask(intervalMs: number, isSnapshot: boolean): boolean {
    const known = isSnapshot ? ACKNOWLEDGE_MS : this.asked.intervalMs;
    if (intervalMs !== this.asked.intervalMs) this.asked = { intervalMs, frame: this.lastNumber + 1 };
    this.slackMs = Math.max(this.slackMs, intervalMs - ACKNOWLEDGE_MS);
    return intervalMs !== known;
  }

  /** Numbers the next frame after one that an earlier boot sent. A client forgets its interval with a new epoch. */
  resumeAfter(frame: number): void {
    this.lastNumber = frame;
  }

  send(size: number, nowMs: number): void {
    this.lastNumber++;
    this.times.push(nowMs);
    this.sizes.push(size);
    this.bytes += size;
  }

  acknowledge(frame: number, clientMs: number, nowMs: number): void {
    this.window.hearClock(clientMs, nowMs);
    const count = this.times.length - (this.lastNumber - frame);
    if (count <= 0) return;
    if (frame >= this.asked.frame) this.slackMs = this.asked.intervalMs - ACKNOWLEDGE_MS;
    const bytes = this.sizes.splice(0, count).reduce((sum, size) => sum + size);
    const times = this.times.splice(0, count);
    this.window.hearEcho(times[count - 1], nowMs);
    this.window.hearDelivery(bytes, times[0], nowMs);
    this.bytes -= bytes;
    this.hasNewClaim = true;
    this.progressAtMs = nowMs;
  }

  /** Only a receipt that goes further into a frame in flight counts, so that receipts cannot hold a socket for ever. */
  hearReceipt(receipt: Receipt, nowMs: number): void {
    const { frame, pieces } = receipt;
    const place = frame - 1 - (this.lastNumber - this.sizes.length);
    const further = this.receipt ? frame - this.receipt.frame || pieces - this.receipt.pieces : 1;
    if (further <= 0 || pieces === 0 || pieces * PIECE_BYTES >= (this.sizes[place] ?? 0)) return;
    this.window.hearEcho(this.times[place], nowMs);
    this.receipt = receipt;
    this.progressAtMs = nowMs;
  }
}
