// Tasks are the way out of the room. An attempt is stored before it starts, so a crash cannot forget that it may have
// had effects. It runs between ticks, and its outcome comes back through the inbox, where the task is removed in the
// same commit as whatever `done` or `failed` writes. So a task runs at least once, and ends exactly once (CM7).
import * as v from "valibot";
import type { Values } from "../../base/data.ts";
import { Fault, messageOf, RoomError, show } from "../../base/errors.ts";
import { countShape, finiteShape } from "../../storage/shapes.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Spender } from "../core/debts.ts";
import type { Committed, DurablePart, StoredForm } from "../core/durable.ts";
import type { FairQueue } from "../core/fair-queue.ts";
import type { InboxSlot } from "../core/inbox.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { Serials } from "../core/serials.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import { Attempts, overdue, type TaskAttempt, type TaskOutcome } from "./attempts.ts";
import { DueQueue } from "./due-queue.ts";
import type { Handlers } from "./handlers.ts";
import { STORED_WORK_SHAPES, type StoredArguments, type StoredWork } from "./stored-arguments.ts";

const FIRST_RETRY_MS = 1000;
const TASKS = Symbol("tasks");

interface Task extends StoredWork {
  readonly name: string;
  /** The instance of the room that started it, which its id comes from (DP3). */
  readonly instance: string;
  readonly attempts: number;
  /** While it runs, `dueAtMs` is when the attempt counts as failed. Otherwise it is when the next one starts. */
  readonly running: boolean;
  readonly dueAtMs: number;
  /** The player whose command started it, who pays for its end. It is not stored. */
  readonly spender?: Spender;
}

export interface TaskCallbacks {
  taskDone(name: string, result: unknown, args: Values): unknown;
  taskFailed(name: string, error: Error, args: Values): unknown;
}

interface Needs {
  config: Config;
  instance: string;
  /** The Worker's bindings. */
  env: unknown;
  replay(options?: unknown): Promise<Uint8Array>;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction;
  state: StateBudget;
  serials: Serials;
  metadata: RoomMetadata;
  jobs: FairQueue;
  handlers: Handlers;
  storedArguments: StoredArguments;
  inbox: InboxSlot<TaskOutcome>;
  game: TaskCallbacks;
}

const taskShape = v.object({
  name: v.string(),
  ...STORED_WORK_SHAPES,
  instance: v.string(),
  attempts: countShape,
  running: v.boolean(),
  dueAtMs: finiteShape,
});

function taskForm(clock: Clock): StoredForm<Task, v.InferOutput<typeof taskShape>> {
  return {
    shape: taskShape,
    store: ({ name, args, defaulted, version, instance, attempts, running, dueAtMs }) => {
      return { name, args, defaulted, version, instance, attempts, running, dueAtMs };
    },
    // An attempt does not outlive its boot, so one that is stored as running has failed by now.
    load: (stored) => ({ ...stored, dueAtMs: stored.running ? clock.nowMs : stored.dueAtMs }),
  };
}

/** The owner of the unfinished tasks, and of when each is tried. */
export class Tasks {
  readonly part: DurablePart<unknown>;
  private readonly queue;
  private readonly attempts: Attempts;
  /** By serial, the attempts of this boot that have been neither concluded nor given up. */
  private readonly current = new Map<number, TaskAttempt>();
  /** The tasks whose outcome has come and waits for the budget. They are not overdue. */
  private readonly concluding = new Set<number>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.part = this.queue = new DueQueue("tasks", taskForm(needs.clock), needs);
    this.attempts = new Attempts({ env: needs.env, replay: needs.replay }, needs.inbox);
  }

  get unfinished(): number {
    return this.queue.items.size;
  }

  get anyRunning(): boolean {
    return this.current.size > 0 || this.concluding.size > 0;
  }

  get nextDueMs(): number {
    const { config, metadata } = this.needs;
    if (metadata.isProvisional) return Infinity;
    if (this.current.size < config.limits.runningTasks) return this.queue.nextDueMs;
    return Math.min(...this.current.keys().map((serial) => this.queue.items.get(serial)?.dueAtMs ?? 0));
  }

  /** Returns the task's id. */
  add(name: string, given: unknown): string {
    const { config, instance, clock, serials, jobs } = this.needs;
    const rule = config.tasks.get(name);
    if (!rule) throw new Fault("unknown_task", `The rules have no task ${show(name)}.`);
    const work = this.needs.storedArguments.store(rule.args, given, name);
    if (this.unfinished >= config.limits.tasks) {
      throw new Fault("too_many_tasks", `A room holds at most ${config.limits.tasks} unfinished tasks.`);
    }
    this.queue.charge(work.args);
    const serial = serials.next();
    const start = { attempts: 0, running: false, dueAtMs: clock.nowMs };
    this.queue.set(serial, { name, ...work, instance, ...start, spender: jobs.playerInHand });
    return `${instance}:${serial}`;
  }

  /** Gives up on the attempts that are overdue, and stores one for each task that is due and has a place. Returns the new ones. */
  planAttempts(): TaskAttempt[] {
    const { config, clock, metadata } = this.needs;
    const { queue, current } = this;
    if (metadata.isProvisional) return [];
    const planned: TaskAttempt[] = [];
    const due = queue.due(clock.nowMs, this.concluding);
    for (const serial of due) {
      const attempt = queue.items.get(serial)?.running && (current.get(serial) ?? this.attemptAt(serial, 0));
      if (attempt) this.submit({ kind: "task_failed", attempt, error: overdue() });
    }
    for (const serial of due) {
      const task = queue.items.get(serial);
      if (!task || task.running || task.dueAtMs > clock.nowMs) continue;
      if (current.size >= config.limits.runningTasks) break;
      const attempt = this.attemptAt(serial, 1);
      if (!attempt) continue;
      const dueAtMs = clock.nowMs + config.limits.taskTimeoutMs;
      queue.set(serial, { ...task, attempts: attempt.number, running: true, dueAtMs });
      current.set(serial, attempt);
      planned.push(attempt);
    }
    return planned;
  }

  /** A task's last attempt, or with `ahead` its next. Undefined once it has been dropped or set aside for its arguments. */
  private attemptAt(serial: number, ahead: 0 | 1): TaskAttempt | undefined {
    const { config, storedArguments } = this.needs;
    const task = this.queue.items.get(serial);
    if (!task) return undefined;
    const { name, instance, attempts } = task;
    const rule = config.tasks.get(name);
    const args = storedArguments.fit("task", name, task, rule?.args);
    if (args === "dropped") this.queue.set(serial, undefined);
    if (args === "stranded") this.queue.setAside(serial);
    if (typeof args === "string" || !rule) return undefined;
    return { serial, number: attempts + ahead, id: `${instance}:${serial}`, name, rule, args };
  }

  start({ attempts }: Committed<{ attempts: readonly TaskAttempt[] }>): void {
    this.attempts.abortUnless((attempt) => this.current.get(attempt.serial) === attempt);
    for (const attempt of attempts) void this.attempts.run(attempt);
  }

  /** Aborts every running attempt, since the boot has ended. */
  abandon(): void {
    this.attempts.abortUnless(() => false);
  }

  submit(outcome: TaskOutcome): void {
    const { serial, number, name } = outcome.attempt;
    const task = this.queue.items.get(serial);
    // A success counts even from an attempt that was given up on, as long as it is the first. A failure does not.
    const counts = () => {
      const now = this.queue.items.get(serial);
      return now !== undefined && (outcome.kind === "task_succeeded" || (now.running && now.attempts === number));
    };
    if (!task || !counts()) return;
    const spender = task.spender ?? { claimant: TASKS, handler: `tasks.${name}` };
    this.concluding.add(serial);
    this.needs.jobs.submit(`tasks ${String(spender.claimant)}`, {
      spender,
      name: () => `task ${serial}.${number} ${outcome.kind}`,
      run: (refusal) => {
        this.concluding.delete(serial);
        if (counts()) this.conclude(outcome, refusal);
      },
      isFree: () => !counts(),
    });
  }

  private conclude(outcome: TaskOutcome, refusal: RoomError | undefined): void {
    const { serial, name, args } = outcome.attempt;
    this.current.delete(serial);
    if (refusal) {
      this.queue.set(serial, undefined);
    } else if (outcome.kind === "task_succeeded") {
      this.finish(outcome.attempt, "done", () => this.needs.game.taskDone(name, outcome.result, args));
    } else {
      this.fail(outcome.attempt, outcome.error);
    }
  }

  private fail(attempt: TaskAttempt, cause: unknown): void {
    const { serial, number, name, rule, args } = attempt;
    const { config, clock, log, game } = this.needs;
    const task = this.queue.items.get(serial);
    const final = cause instanceof RoomError && cause.final;
    // A final error that `failed` is given is an answer, as a command's refusal is.
    if (!(final && rule.failed)) log.report(`tasks.${name}`, cause);
    if (task && number < config.limits.taskAttempts && !final) {
      this.queue.set(serial, { ...task, running: false, dueAtMs: clock.nowMs + FIRST_RETRY_MS * 2 ** (number - 1) });
      return;
    }
    const error = cause instanceof Error ? cause : new Error(messageOf(cause));
    this.finish(attempt, "failed", () => game.taskFailed(name, error, args));
  }

  private finish({ serial, name, args }: TaskAttempt, outcome: "done" | "failed", handler: () => unknown): void {
    const { clock, handlers } = this.needs;
    const task = this.queue.items.get(serial);
    this.queue.set(serial, undefined);
    const error = handlers.runUnattended(`tasks.${name}.${outcome}`, handler, { kind: "task", name, args });
    if (!task) return;
    // The outcome is not stored, so a task that waits runs again to give one. A success gives it all its attempts back.
    const attempts = outcome === "done" ? 0 : task.attempts;
    this.queue.keepIfWaiting(serial, { ...task, attempts, running: false, dueAtMs: clock.nowMs }, error, clock.nowMs);
  }
}
