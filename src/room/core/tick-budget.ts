// What a tick may spend on the jobs that can wait: commands, timers, actions and the ends of tasks (FL5). A job's cost
// is known only once it has run, and a handler cannot be paused, so the budget decides whether a job may start. What
// it then costs is its claimant's debt, and time pays debts back in equal parts. One who overdraws thus waits in later
// ticks, while the others go on. Hooks cannot wait, and their work is not charged.
import type { Limits } from "../../base/limits.ts";
import { WORK, type WorkMeter } from "../../base/work.ts";
import { type Claimant, Debts, RESERVE, type Spender } from "./debts.ts";
import { EventPace } from "./event-pace.ts";

/** A whole budget is earned no faster than this, so that a room with short ticks is not kept busy all the time. */
const SHORTEST_PERIOD_MS = 50;

/** Decides whether a job may start in this tick, and charges its spender afterwards. */
export class TickBudget {
  /** What each claimant has spent of work and bytes: in this tick alone, and over the last few. */
  private readonly thisTick = new Debts();
  private readonly recent = new Debts();
  private readonly events: EventPace;
  private running: Spender | undefined;
  /**
   * How much more has been spent on bytes than on work since there were last no debts. It tells which limit to name in
   * the log.
   */
  private bytesLead = 0;
  private tickedAtMs = -Infinity;
  private readonly limits: Limits;
  private readonly periodMs: number;
  private readonly meter: WorkMeter;

  constructor({ limits, tickMs }: { limits: Limits; tickMs: number }, meter: WorkMeter) {
    this.limits = limits;
    this.periodMs = Math.max(tickMs, SHORTEST_PERIOD_MS);
    this.meter = meter;
    this.events = new EventPace(limits);
  }

  /** Who pays for the job that is running. */
  get spender(): Spender | undefined {
    return this.running;
  }

  beginTick(nowMs: number): void {
    const elapsedMs = this.tickedAtMs === -Infinity ? 0 : Math.max(0, nowMs - this.tickedAtMs);
    this.tickedAtMs = nowMs;
    this.thisTick.repay(Infinity);
    // Paying the reserve back as well would wipe out every overdraft, and so favour those whose jobs are large.
    this.recent.repay(((1 - RESERVE) * elapsedMs) / this.periodMs);
    if (this.recent.none) this.bytesLead = 0;
    this.events.pass(elapsedMs);
  }

  admits(spender: Spender): boolean {
    return !this.thisTick.exhausted && this.recent.leavesRoomFor(spender.claimant) && this.events.admits(spender);
  }

  /** The limit that a spender who is not admitted waits for. */
  obstacleFor(spender: Spender): keyof Limits {
    if (!this.events.admits(spender)) return "eventBacklog";
    return this.bytesLead > 0 ? "tickBytes" : "tickWork";
  }

  debtOf(claimant: Claimant): number {
    return this.recent.of(claimant) + this.events.debtOf(claimant);
  }

  /** Runs a job at its spender's cost. What is rolled back was work all the same. */
  spend(spender: Spender, job: () => void): void {
    const { meter, limits } = this;
    const { units, bytes } = meter;
    this.running = spender;
    job();
    this.running = undefined;
    const ofWork = (WORK.job + meter.units - units) / limits.tickWork;
    const ofBytes = (meter.bytes - bytes) / limits.tickBytes;
    const share = ofWork + ofBytes;
    this.bytesLead += ofBytes - ofWork;
    this.thisTick.add(spender.claimant, share);
    this.recent.add(spender.claimant, share);
  }

  chargeEvent(seats: readonly { id: string }[], bytes: number): void {
    this.events.charge(this.spender, seats, bytes);
  }
}
