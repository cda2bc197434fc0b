// Durable events may reach a seat no faster than one full backlog in `stallMs` (FL7): a quarter of it at once, and the
// other three quarters evenly. The pace is reckoned from what was addressed to each seat, never from what the seat has
// acknowledged, so a slow player slows nobody. An event costs its sender only what it adds to the busiest seat's load:
// a hundred private events to a hundred players cost as much as one event to all.
import type { Limits } from "../../base/limits.ts";
import { type Claimant, Debts, RESERVE } from "./debts.ts";

/** The part of a backlog that may come at once. Debts are fractions of this burst. */
const BURST = 1 / 4;
/** Hooks cannot wait, so they may go past any load. A seat is held to have at most this many bursts coming. */
const MOST_BURSTS = 2;
const HOOKS = Symbol("hooks");

export class EventPace {
  private readonly debts = new Debts();
  /** How much has been paid back since the boot, in bursts. It is the clock that the loads are kept on. */
  private repaid = 0;
  /** What `repaid` will be when each seat, and the busiest, has had time for all of its events. */
  private readonly clearAt = new WeakMap<object, number>();
  private busiestClearAt = 0;
  private readonly limits: Limits;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  admits(claimant: Claimant): boolean {
    return !this.debts.exhausted && this.debts.leavesRoomFor(claimant);
  }

  debtOf(claimant: Claimant): number {
    return this.debts.of(claimant);
  }

  /** An event without a sender comes from a hook. */
  charge(sender: Claimant | undefined, seats: readonly object[], bytes: number): void {
    const { debts, repaid, limits } = this;
    const load = Math.max(1 / limits.eventBacklog, bytes / limits.eventBacklogBytes) / BURST;
    const before = Math.max(this.busiestClearAt, repaid);
    let busiest = before;
    for (const seat of seats) {
      const clearAt = Math.max(this.clearAt.get(seat) ?? 0, repaid) + load;
      this.clearAt.set(seat, Math.min(clearAt, repaid + MOST_BURSTS));
      busiest = Math.max(busiest, clearAt);
    }
    this.busiestClearAt = Math.min(busiest, repaid + MOST_BURSTS);
    // However much the hooks emit, they leave the reserve alone, so that commands and timers still move.
    if (sender === undefined) debts.add(HOOKS, Math.min(busiest - before, 1 - RESERVE - debts.of(HOOKS)));
    else debts.add(sender, busiest - before);
  }

  /** The hooks are paid back first, since it is the others that can be made to wait. */
  pass(elapsedMs: number): void {
    const bursts = (elapsedMs / this.limits.stallMs) * ((1 - BURST) / BURST);
    const forHooks = Math.min(this.debts.of(HOOKS), bursts * (1 - RESERVE));
    this.repaid += bursts;
    this.debts.add(HOOKS, -forHooks);
    this.debts.repay(bursts - forHooks);
  }
}
