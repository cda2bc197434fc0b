import FlatQueue from "flatqueue";
import type { RoomError } from "../../base/errors.ts";
import type { CrashGuard } from "./crash-guard.ts";
import type { Spender } from "./debts.ts";
import type { LimitName, RoomLog } from "./log.ts";
import type { TickBudget } from "./tick-budget.ts";

export interface Job {
  readonly spender: Spender;
  /** The same for the same job after a boot, and for no other. */
  name(): string;
  /** Given a refusal, it ends as if its handler had thrown that, without running it. */
  run(refusal?: RoomError): void;
  /** A limit of its own that it waits for, if there is one. */
  heldBy?(): LimitName | undefined;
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
  private readonly guard: CrashGuard;
  private readonly log: RoomLog;

  constructor(budget: TickBudget, guard: CrashGuard, log: RoomLog) {
    this.budget = budget;
    this.guard = guard;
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
    else if (this.isEmpty && !this.guard.isCareful && this.admits(job)) this.budget.spend(job.spender, job.run);
    else this.lines.set(line, [job]);
  }

  /** For jobs that have had a turn and were put off. They run in a later `runWaiting`. */
  putFirst(line: string, jobs: readonly Job[]): void {
    if (jobs.length > 0) this.lines.set(line, [...jobs, ...(this.lines.get(line) ?? [])]);
  }

  /** Runs as many of the waiting jobs as this tick can afford. */
  runWaiting(): void {
    const { lines, budget, guard, log } = this;
    if (guard.isCareful) this.runMarked();
    else if (!this.isEmpty) this.runByDebt();
    if (this.isEmpty) return;
    // One job may have made others free, by closing the room or kicking a player, and their refusals are due now.
    for (const line of [...lines.keys()]) while (this.runNext(line, !guard.isCareful));
    if (guard.isCareful) this.markNext();
    for (const [job] of lines.values()) {
      if (!this.admits(job)) log.limitMet(job.heldBy?.() ?? budget.obstacleFor(job.spender), playerOf(job.spender));
    }
  }

  private runByDebt(): void {
    const { lines, budget } = this;
    const turns = new FlatQueue<string>();
    let lined = 0;
    const lineUp = (line: string) => {
      const next = lines.get(line)?.[0];
      if (next) turns.push(line, budget.debtOf(next.spender.claimant) + lined++ * TIE_BREAK);
    };
    for (const line of lines.keys()) lineUp(line);
    for (let line = turns.pop(); line !== undefined; line = turns.pop()) if (this.runNext(line, true)) lineUp(line);
  }

  /** While the room looks for what kills it, the only handler of a tick is the one that the last tick marked (FL6). */
  private runMarked(): void {
    const marked = this.guard.takeMarked();
    const [line] = this.lines.entries().find(([, [job]]) => job.name() === marked) ?? [];
    if (line !== undefined) this.runNext(line, true);
  }

  /** Marks the next job in the line that has gone longest without a turn, unless that job has to be refused. */
  private markNext(): void {
    for (const [line, [job]] of this.lines) {
      if (!this.admits(job)) continue;
      const refusal = this.guard.verdict(job.name(), { handler: job.spender.handler, playerId: playerOf(job.spender) });
      if (refusal) this.shift(line).run(refusal);
      else this.guard.mark(job.name());
      return;
    }
  }

  /** Returns whether there was a job that could run. Without `mayCost`, only a free one can. */
  private runNext(line: string, mayCost: boolean): boolean {
    const job = this.lines.get(line)?.[0];
    if (job?.isFree()) this.shift(line).run();
    else if (job && mayCost && this.admits(job)) this.budget.spend(job.spender, this.shift(line).run);
    else return false;
    return true;
  }

  private admits(job: Job): boolean {
    return this.budget.admits(job.spender) && job.heldBy?.() === undefined;
  }

  /** Takes the first job of a line that has one, and moves the line to the back. */
  private shift(line: string): Job {
    const jobs = this.lines.get(line) ?? [];
    const [job] = jobs;
    jobs.shift();
    this.lines.delete(line);
    if (jobs.length > 0) this.lines.set(line, jobs);
    return job;
  }
}

function playerOf({ claimant }: Spender): string | undefined {
  return typeof claimant === "string" ? claimant : undefined;
}
