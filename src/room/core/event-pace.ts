// Durable events may reach a seat no faster than one full backlog in `stallMs` (FL7): a quarter of it at once, and the
// other three quarters evenly. The pace is reckoned from what was addressed to each seat, never from what the seat has
// acknowledged, so a slow player slows nobody. An event costs its sender only what it adds to the busiest seat's load:
// a hundred private events to a hundred players cost as much as one event to all.
import type { Limits } from "../../base/limits.ts";
import { type Claimant, Debts, RESERVE, type Spender } from "./debts.ts";

/** The part of a backlog that may come at once. Debts are fractions of this burst. */
const BURST = 1 / 4;
/** Hooks cannot wait, so they may go past any load. A seat is held to have at most this many bursts coming. */
const MOST_BURSTS = 2;
/** A whole backlog. A seat that gets more at once has ended, so the rest is no reason for anyone to wait. */
const MOST_DEBT = 1 / BURST;

/** Keeps jobs waiting while their events would reach some seat too fast. */
export class EventPace {
  private readonly debts = new Debts();
  /** Hooks cannot wait, so what they owe only takes from what the others are paid back. */
  private hooksDebt = 0;
  /** The handlers that have emitted in this boot, and to whom. No other is kept waiting. */
  private readonly emitters = new Map<string, "sender" | "others">();
  /** How much has been paid back since the boot, in bursts. It is the clock that the loads are kept on. */
  private repaid = 0;
  /** What `repaid` will be when each seat, and the busiest, has had time for all of its events. */
  private readonly clearAt = new WeakMap<object, number>();
  private busiestClearAt = 0;
  private readonly limits: Limits;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  admits({ claimant, handler }: Spender): boolean {
    const reach = this.emitters.get(handler);
    if (reach === "others" && this.debts.exhausted) return false;
    return reach === undefined || this.debts.leavesRoomFor(claimant);
  }

  debtOf(claimant: Claimant): number {
    return this.debts.of(claimant);
  }

  /** An event without a sender comes from a hook. */
  charge(sender: Spender | undefined, seats: readonly { id: string }[], bytes: number): void {
    const { debts, emitters, repaid, limits } = this;
    const load = Math.max(1 / limits.eventBacklog, bytes / limits.eventBacklogBytes) / BURST;
    const before = Math.max(this.busiestClearAt, repaid);
    let busiest = before;
    for (const seat of seats) {
      const clearAt = Math.max(this.clearAt.get(seat) ?? 0, repaid) + load;
      this.clearAt.set(seat, Math.min(clearAt, repaid + MOST_BURSTS));
      busiest = Math.max(busiest, clearAt);
    }
    this.busiestClearAt = Math.min(busiest, repaid + MOST_BURSTS);
    if (sender) {
      const { handler, claimant } = sender;
      const toOthers = emitters.get(handler) === "others" || seats.some(({ id }) => id !== claimant);
      emitters.set(handler, toOthers ? "others" : "sender");
      debts.add(claimant, Math.min(busiest - before, MOST_DEBT - debts.of(claimant)));
    } else {
      this.hooksDebt = Math.min(this.hooksDebt + busiest - before, MOST_BURSTS);
    }
  }

  /** The hooks are paid back first, but never with all that there is, so that commands and timers still move. */
  pass(elapsedMs: number): void {
    const bursts = (elapsedMs / this.limits.stallMs) * ((1 - BURST) / BURST);
    const forHooks = Math.min(this.hooksDebt, bursts * (1 - RESERVE));
    this.repaid += bursts;
    this.hooksDebt -= forHooks;
    this.debts.repay(bursts - forHooks);
  }
}
