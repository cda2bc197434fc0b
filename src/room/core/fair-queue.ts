import FlatQueue from "flatqueue";
import type { Spender } from "./debts.ts";
import type { RoomLog } from "./log.ts";
import type { TickBudget } from "./tick-budget.ts";

export interface Job {
  readonly spender: Spender;
  run(): void;
  /** True once it would run none of the game's handlers. It then waits only for the jobs before it in its line. */
  isFree(): boolean;
}

/** Far below any job's cost. It makes those with equal debts take their turns in the order in which they lined up. */
const TIE_BREAK = 1e-15;

/**
 * Runs jobs within the tick's budget (FL5). Each job joins a named line, which keeps its order. While nobody waits, a
 * job runs as it arrives. Otherwise it waits too, and the line whose claimant has the least debt goes first.
 */
export class FairQueue {
  /** No line is empty, and the one that has gone longest without a turn comes first. */
  private readonly lines = new Map<string, Job[]>();
  private readonly budget: TickBudget;
  private readonly log: RoomLog;

  constructor(budget: TickBudget, log: RoomLog) {
    this.budget = budget;
    this.log = log;
  }

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  get size(): number {
    return this.lines.values().reduce((sum, jobs) => sum + jobs.length, 0);
  }

  /** The player whose job is running, if it is a player's. Work that the job leaves for later is charged to the same. */
  get playerInHand(): Spender | undefined {
    const { spender } = this.budget;
    return typeof spender?.claimant === "string" ? spender : undefined;
  }

  submit(line: string, job: Job): void {
    const jobs = this.lines.get(line);
    if (jobs) jobs.push(job);
    else if (job.isFree()) job.run();
    else if (this.isEmpty && this.budget.admits(job.spender)) this.budget.spend(job.spender, job.run);
    else this.lines.set(line, [job]);
  }

  /** Runs as many of the waiting jobs as this tick can afford. */
  runWaiting(): void {
    if (this.isEmpty) return;
    const { lines, budget, log } = this;
    const turns = new FlatQueue<string>();
    let lined = 0;
    const lineUp = (line: string) => {
      const next = lines.get(line)?.[0];
      if (next) turns.push(line, budget.debtOf(next.spender.claimant) + lined++ * TIE_BREAK);
    };
    for (const line of lines.keys()) lineUp(line);
    for (let line = turns.pop(); line !== undefined; line = turns.pop()) if (this.runNext(line)) lineUp(line);
    // One job may have made others free, by closing the room or kicking a player, and their refusals are due now.
    for (const line of [...lines.keys()]) while (this.runNext(line));
    for (const [{ spender }] of lines.values()) {
      log.limitMet(budget.obstacleFor(spender), typeof spender.claimant === "string" ? spender.claimant : undefined);
    }
  }

  /** Returns whether there was a job that could run. */
  private runNext(line: string): boolean {
    const jobs = this.lines.get(line);
    if (!jobs) return false;
    const [job] = jobs;
    const free = job.isFree();
    if (!free && !this.budget.admits(job.spender)) return false;
    jobs.shift();
    this.lines.delete(line);
    if (jobs.length > 0) this.lines.set(line, jobs);
    if (free) job.run();
    else this.budget.spend(job.spender, job.run);
    return true;
  }
}
