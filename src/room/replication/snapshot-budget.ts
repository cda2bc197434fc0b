// How fast snapshots go (FL4). Three things hold them back. The room has `tickBytes` in each tick for all of them, so
// that a restart does not queue every player's view at once. Each link has its window. And a snapshot that a client has
// brought on itself is metered: it is paid for from that client's `bytesPerSecond`, as a large record is.
import { WORK } from "../../base/work.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { LimitName } from "../core/log.ts";
import type { Seat } from "../players/seat.ts";
import type { Viewer } from "./viewer.ts";

/** A seat may connect this many times before it has paid for any of those snapshots. The next is metered. */
const FREE_SNAPSHOTS = 3;

/** What a seat has had of snapshots, over all of its connections. */
interface Account {
  /** When `bytesPerSecond` will have paid for all of them, and for the parts of the last that no meter held back. */
  paidAtMs: number;
  unpacedPaidAtMs: number;
  /** How many have begun since it last owed nothing. */
  unpaid: number;
}

export class SnapshotBudget {
  /** What is left of this tick: for first frames, for building the views behind them, and for the frames that follow. */
  private firstBytes = 0;
  private work = 0;
  private laterBytes = 0;
  /** The streams that can use a share of `laterBytes`, and have not had it yet. */
  private streams = 0;
  private readonly accounts = new WeakMap<Seat, Account>();
  private readonly config: Config;
  private readonly clock: Clock;

  constructor(config: Config, clock: Clock) {
    this.config = config;
    this.clock = clock;
  }

  beginTick(viewers: Iterable<Viewer>): void {
    const { tickBytes, tickWork } = this.config.limits;
    this.work = tickWork;
    this.firstBytes = tickBytes / 2;
    this.laterBytes = tickBytes;
    this.streams = 0;
    for (const viewer of viewers) {
      if (viewer.needsSnapshot) this.laterBytes = tickBytes / 2;
      else if (viewer.stream && viewer.flow.snapshotRoom(this.clock.nowMs) > 0) this.streams++;
    }
  }

  /** The limit that a viewer's snapshot has to wait for before it begins, if any. */
  obstacleFor(viewer: Viewer): LimitName | undefined {
    const paid = viewer.flow.takesSnapshot && this.clock.nowMs >= this.accountOf(viewer).unpacedPaidAtMs;
    if (!paid && this.meters(viewer)) return "bytesPerSecond";
    if (this.firstBytes <= 0) return "tickBytes";
    return this.work <= 0 ? "tickWork" : undefined;
  }

  /** Whether the snapshot that a viewer needs would be metered. */
  meters(viewer: Viewer): boolean {
    const { paidAtMs, unpaid } = this.accountOf(viewer);
    return viewer.askedForSnapshot || (unpaid >= FREE_SNAPSHOTS && this.clock.nowMs < paidAtMs);
  }

  chargeFirstFrame(viewer: Viewer, bytes: number): void {
    const { nowMs } = this.clock;
    const account = this.accountOf(viewer);
    account.unpaid = nowMs < account.paidAtMs ? account.unpaid + 1 : 1;
    account.unpacedPaidAtMs = nowMs + this.msToPay(bytes);
    this.firstBytes -= bytes;
    this.work -= viewer.view.size * WORK.viewEntry;
    this.charge(viewer, bytes);
  }

  /** Entities that a command or an event names go ahead of the stream, so the next snapshot has to wait for them. */
  chargeAhead(viewer: Viewer, bytes: number): void {
    const account = this.accountOf(viewer);
    account.unpacedPaidAtMs = Math.max(account.unpacedPaidAtMs, this.clock.nowMs) + this.msToPay(bytes);
    this.charge(viewer, bytes);
  }

  /** Runs a stream's turn, which takes about the bytes that it is allowed, and returns the limit that set those. */
  spendOnStream(viewer: Viewer, take: (allowance: number) => number): LimitName {
    const { flow } = viewer;
    const ofLink = flow.snapshotRoom(this.clock.nowMs);
    const ofRoom = ofLink > 0 ? this.laterBytes / Math.max(1, this.streams--) : Infinity;
    const ofMeter = viewer.isMetered ? (flow.takesSnapshot ? flow.bytesPerTick : 0) : Infinity;
    const allowance = Math.min(ofLink, ofRoom, ofMeter);
    const bytes = take(Math.max(0, allowance));
    this.laterBytes -= bytes;
    this.charge(viewer, bytes);
    return allowance === ofLink ? "unacknowledgedBytes" : allowance === ofRoom ? "tickBytes" : "bytesPerSecond";
  }

  private charge(viewer: Viewer, bytes: number): void {
    const account = this.accountOf(viewer);
    account.paidAtMs = Math.max(account.paidAtMs, this.clock.nowMs) + this.msToPay(bytes);
    if (viewer.isMetered) viewer.flow.spendOnSnapshot(bytes);
  }

  private msToPay(bytes: number): number {
    return (1000 * bytes) / this.config.bytesPerSecond;
  }

  private accountOf({ connection: { seat } }: Viewer): Account {
    const account = this.accounts.get(seat) ?? { paidAtMs: 0, unpacedPaidAtMs: 0, unpaid: 0 };
    this.accounts.set(seat, account);
    return account;
  }
}
