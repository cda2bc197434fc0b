import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { lend } from "../../schema/lend.ts";
import { checkValue } from "../../schema/values.ts";
import type { TaskRule } from "../core/config.ts";
import type { InboxSlot } from "../core/inbox.ts";

/** One run of a task. Its number and the task's serial name it. */
export interface TaskAttempt {
  readonly serial: number;
  readonly number: number;
  readonly id: string;
  readonly name: string;
  readonly rule: TaskRule;
  readonly args: Values;
}

export type TaskOutcome = { attempt: TaskAttempt } & (
  | { kind: "task_succeeded"; result: unknown }
  | { kind: "task_failed"; error: unknown }
);

export const overdue = () => new RoomError("timed_out", "The attempt ran too long, or was cut off by a restart.");

/** The part of tasks that is outside the tick: their running code, and the signals that stop it. */
export class Attempts {
  private readonly running = new Map<TaskAttempt, AbortController>();
  private readonly context: object;
  private readonly inbox: InboxSlot<TaskOutcome>;

  /** `context` is what every attempt is given, beside its own id and signal. */
  constructor(context: object, inbox: InboxSlot<TaskOutcome>) {
    this.context = context;
    this.inbox = inbox;
  }

  async run(attempt: TaskAttempt): Promise<void> {
    const { context, inbox, running } = this;
    const { id, name, rule, args } = attempt;
    const controller = new AbortController();
    running.set(attempt, controller);
    try {
      const returned = await rule.run(lend(args), { ...context, id, signal: controller.signal });
      const result = rule.returns ? checkValue(rule.returns, returned, `The result of ${name}`) : returned;
      inbox.post({ kind: "task_succeeded", attempt, result });
    } catch (error) {
      inbox.post({ kind: "task_failed", attempt, error });
    } finally {
      running.delete(attempt);
    }
  }

  /** Aborts the signals of those that are no longer wanted. */
  abortUnless(isWanted: (attempt: TaskAttempt) => boolean): void {
    for (const [attempt, controller] of this.running) {
      if (isWanted(attempt)) continue;
      this.running.delete(attempt);
      controller.abort(overdue());
    }
  }
}
