import FlatQueue from "flatqueue";
import type { Claimant } from "./debts.ts";
import type { RoomLog } from "./log.ts";
import type { TickBudget } from "./tick-budget.ts";

export interface Job {
  run(): void;
  /** True once it would run none of the game's handlers. It then waits only for its claimant's earlier jobs. */
  isFree(): boolean;
}

/** Far below any job's cost. It makes those with equal debts take their turns in the order in which they lined up. */
const TIE_BREAK = 1e-15;

/**
 * Runs jobs within the tick's budget, each claimant's in order (FL5). While nobody waits, a job runs as it arrives.
 * Otherwise it waits too, and the claimant with the least debt goes first.
 */
export class FairQueue {
  /** The claimant that has gone longest without a turn comes first. */
  private readonly waiting = new Map<Claimant, Job[]>();
  private readonly budget: TickBudget;
  private readonly log: RoomLog;

  constructor(budget: TickBudget, log: RoomLog) {
    this.log = log;
    this.budget = budget;
  }

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  has(claimant: Claimant): boolean {
    return this.waiting.has(claimant);
  }

  submit(claimant: Claimant, job: Job): void {
    const jobs = this.waiting.get(claimant);
    if (jobs) jobs.push(job);
    else if (job.isFree()) job.run();
    else if (this.isEmpty && this.budget.admits(claimant)) this.budget.spend(claimant, job.run);
    else this.waiting.set(claimant, [job]);
  }

  /** Runs as many of the waiting jobs as this tick can afford. */
  runWaiting(): void {
    if (this.isEmpty) return;
    const turns = new FlatQueue<Claimant>();
    let lined = 0;
    const lineUp = (claimant: Claimant) => turns.push(claimant, this.budget.debtOf(claimant) + lined++ * TIE_BREAK);
    for (const claimant of this.waiting.keys()) lineUp(claimant);
    for (let claimant = turns.pop(); claimant !== undefined; claimant = turns.pop()) {
      if (this.runNext(claimant)) lineUp(claimant);
    }
    // One job may have made others free, by closing the room or kicking a player, and their refusals are due now.
    for (const claimant of [...this.waiting.keys()]) while (this.runNext(claimant));
    for (const claimant of this.waiting.keys()) {
      this.log.limitMet(this.budget.obstacleFor(claimant), typeof claimant === "string" ? claimant : undefined);
    }
  }

  /** Returns whether there was a job that could run. */
  private runNext(claimant: Claimant): boolean {
    const jobs = this.waiting.get(claimant);
    if (!jobs) return false;
    const [job] = jobs;
    const free = job.isFree();
    if (!free && !this.budget.admits(claimant)) return false;
    jobs.shift();
    this.waiting.delete(claimant);
    if (jobs.length > 0) this.waiting.set(claimant, jobs);
    if (free) job.run();
    else this.budget.spend(claimant, job.run);
    return true;
  }
}
