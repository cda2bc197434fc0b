// Tasks are the way out of the room. An attempt is stored before it starts, so a crash cannot forget that it may have
// had effects. It runs between ticks, and its outcome comes back through the inbox, where the task is removed in the
// same commit as whatever `done` or `failed` writes. So a task runs at least once, and ends exactly once (CM7).
import * as v from "valibot";
import type { Values } from "../../base/data.ts";
import { messageOf, RoomError, show } from "../../base/errors.ts";
import { carryFields } from "../../schema/compatibility.ts";
import { checkFields, checkValue } from "../../schema/values.ts";
import { countShape, finiteShape, valuesShape } from "../../storage/shapes.ts";
import type { Clock } from "../core/clock.ts";
import type { Config, TaskRule } from "../core/config.ts";
import type { Spender } from "../core/debts.ts";
import type { Committed, DurablePart, StoredForm } from "../core/durable.ts";
import type { FairQueue } from "../core/fair-queue.ts";
import type { InboxSlot } from "../core/inbox.ts";
import type { RoomLog } from "../core/log.ts";
import type { Serials } from "../core/serials.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import { DueQueue } from "./due-queue.ts";
import type { Handlers } from "./handlers.ts";

const FIRST_RETRY_MS = 1000;
const TASKS = Symbol("tasks");

interface Task {
  readonly name: string;
  readonly args: Values;
  readonly attempts: number;
  /** While it runs, `dueAtMs` is when the attempt counts as failed. Otherwise it is when the next one starts. */
  readonly running: boolean;
  readonly dueAtMs: number;
  /** The player whose command started it, who pays for its end. It is not stored. */
  readonly spender?: Spender;
}

export interface TaskAttempt {
  readonly serial: number;
  readonly task: Task;
}

export type TaskOutcome =
  | { kind: "task_succeeded"; attempt: TaskAttempt; result: unknown; args: Values }
  | { kind: "task_failed"; attempt: TaskAttempt; error: unknown };

export interface TaskCallbacks {
  taskDone(name: string, result: unknown, args: Values): unknown;
  taskFailed(name: string, error: Error, args: Values): unknown;
}

interface Needs {
  config: Config;
  instance: string;
  /** The Worker's bindings. */
  env: unknown;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction;
  state: StateBudget;
  serials: Serials;
  jobs: FairQueue;
  handlers: Handlers;
  inbox: InboxSlot<TaskOutcome>;
  game: TaskCallbacks;
}

const taskShape = v.object({
  name: v.string(),
  args: valuesShape,
  attempts: countShape,
  running: v.boolean(),
  dueAtMs: finiteShape,
});

function taskForm(clock: Clock): StoredForm<Task, v.InferOutput<typeof taskShape>> {
  return {
    shape: taskShape,
    store: ({ name, args, attempts, running, dueAtMs }) => ({ name, args, attempts, running, dueAtMs }),
    // An attempt does not outlive its boot, so one that is stored as running has failed by now.
    load: (stored) => ({ ...stored, dueAtMs: stored.running ? clock.nowMs : stored.dueAtMs }),
  };
}

export class Tasks {
  readonly part: DurablePart<unknown>;
  private readonly queue;
  /** The tasks whose outcome has come and waits for the budget. They are not overdue. */
  private readonly concluding = new Set<number>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.part = this.queue = new DueQueue("tasks", taskForm(needs.clock), needs);
  }

  get unfinished(): number {
    return this.queue.items.size;
  }

  get anyRunning(): boolean {
    return this.queue.items.values().some((task) => task.running);
  }

  get nextDueMs(): number {
    return this.queue.nextDueMs;
  }

  /** Returns the task's id. */
  add(name: string, given: unknown): string {
    const { config, clock, serials, jobs } = this.needs;
    const args = checkFields(this.ruleOf(name).args, given ?? {}, name);
    if (this.unfinished >= config.limits.tasks) {
      throw new RoomError("too_many_tasks", `A room holds at most ${config.limits.tasks} unfinished tasks.`);
    }
    this.queue.charge(args);
    const serial = serials.next();
    this.queue.set(serial, {
      name,
      args,
      attempts: 0,
      running: false,
      dueAtMs: clock.nowMs,
      spender: jobs.playerInHand,
    });
    return this.idOf(serial);
  }

  /** Gives up on the attempts that are overdue, and stores one for each task that is due. Returns the new ones. */
  planAttempts(): TaskAttempt[] {
    const { config, clock } = this.needs;
    const attempts: TaskAttempt[] = [];
    for (const serial of this.queue.due(clock.nowMs, this.concluding)) {
      const due = this.queue.items.get(serial);
      if (due?.running) {
        const overdue = new RoomError("timed_out", "The attempt ran too long, or was cut off by a restart.");
        this.submit({ kind: "task_failed", attempt: { serial, task: due }, error: overdue });
      } else if (due) {
        const dueAtMs = clock.nowMs + config.limits.taskTimeoutMs;
        const task = { ...due, attempts: due.attempts + 1, running: true, dueAtMs };
        this.queue.set(serial, task);
        attempts.push({ serial, task });
      }
    }
    return attempts;
  }

  start({ attempts }: Committed<{ attempts: readonly TaskAttempt[] }>): void {
    for (const attempt of attempts) void this.run(attempt);
  }

  private async run(attempt: TaskAttempt): Promise<void> {
    const { env, inbox } = this.needs;
    const { serial, task } = attempt;
    try {
      const { run, args: fields, returns } = this.ruleOf(task.name);
      const args = carryFields(fields, task.args, task.name);
      const returned = await run(args, { env, id: this.idOf(serial) });
      const result = returns ? checkValue(returns, returned, `The result of ${task.name}`) : returned;
      inbox.post({ kind: "task_succeeded", attempt, result, args });
    } catch (error) {
      inbox.post({ kind: "task_failed", attempt, error });
    }
  }

  submit(outcome: TaskOutcome): void {
    const { serial, task } = outcome.attempt;
    const spender = task.spender ?? { claimant: TASKS, handler: `tasks.${task.name}` };
    this.concluding.add(serial);
    this.needs.jobs.submit(`tasks ${String(spender.claimant)}`, {
      spender,
      name: () => `task ${serial}.${task.attempts} ${outcome.kind}`,
      run: (refusal) => this.conclude(outcome, refusal),
      isFree: () => !this.queue.items.has(serial),
    });
  }

  /** A success counts even from an attempt that was given up on, as long as it is the first. A failure does not. */
  private conclude(outcome: TaskOutcome, refusal: RoomError | undefined): void {
    const { serial, task } = outcome.attempt;
    this.concluding.delete(serial);
    if (refusal) {
      this.queue.set(serial, undefined);
    } else if (outcome.kind === "task_succeeded") {
      const { result, args } = outcome;
      this.finish(serial, `tasks.${task.name}.done`, () => this.needs.game.taskDone(task.name, result, args));
    } else if (this.queue.items.get(serial) === task) {
      this.fail(outcome.attempt, outcome.error);
    }
  }

  private fail({ serial, task }: TaskAttempt, cause: unknown): void {
    const { config, clock, log, game } = this.needs;
    const { name, attempts } = task;
    log.report(`tasks.${name}`, cause);
    if (attempts < config.limits.taskAttempts) {
      this.queue.set(serial, { ...task, running: false, dueAtMs: clock.nowMs + FIRST_RETRY_MS * 2 ** (attempts - 1) });
      return;
    }
    const error = cause instanceof Error ? cause : new Error(messageOf(cause));
    this.finish(serial, `tasks.${name}.failed`, () => {
      const rule = this.ruleOf(name);
      return rule.failed && game.taskFailed(name, error, carryFields(rule.args, task.args, name));
    });
  }

  private finish(serial: number, where: string, handler: () => unknown): void {
    if (!this.queue.items.has(serial)) return;
    this.queue.set(serial, undefined);
    this.needs.handlers.runUnattended(where, handler);
  }

  private ruleOf(name: string): TaskRule {
    const rule = this.needs.config.tasks.get(name);
    if (!rule) throw new RoomError("unknown_task", `The rules have no task ${show(name)}.`);
    return rule;
  }

  private idOf(serial: number): string {
    return `${this.needs.instance}:${serial}`;
  }
}
