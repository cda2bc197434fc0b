// Tasks: the way out of the room. An attempt is stored before it starts, and its outcome comes back in a later tick.
import type { Values } from "../base/data.ts";
import { messageOf, RoomError, show } from "../base/errors.ts";
import { pack } from "../base/msgpack.ts";
import { carryFields } from "../schema/compatibility.ts";
import { checkFields, checkValue } from "../schema/values.ts";
import { runUnattended } from "./handlers.ts";
import type { RoomState } from "./state.ts";

export interface Task {
  name: string;
  args: Values;
  attempts: number;
  /** While it runs, `dueAtMs` is when the attempt counts as failed. Otherwise it is when the next one starts. */
  running: boolean;
  dueAtMs: number;
}

const FIRST_RETRY_MS = 1000;

function taskRule({ config }: RoomState, name: string) {
  const rule = config.tasks.get(name);
  if (!rule) throw new RoomError("unknown_task", `The rules have no task ${show(name)}.`);
  return rule;
}

function taskId({ instance }: RoomState, serial: number): string {
  return `${instance}:${serial}`;
}

export function startTask(state: RoomState, name: string, given: unknown): string {
  const { tasks, config } = state;
  const args = checkFields(taskRule(state, name).args, given ?? {}, name);
  if (tasks.items.size >= config.limits.tasks) {
    throw new RoomError("too_many_tasks", `A room holds at most ${config.limits.tasks} unfinished tasks.`);
  }
  const serial = state.nextSerial();
  tasks.set(serial, { name, args, attempts: 0, running: false, dueAtMs: state.nowMs });
  state.changes.bytes += pack(args).length;
  return taskId(state, serial);
}

/** Stores an attempt for each task that is due, and has it start after the commit. */
export function attemptTasks(state: RoomState): void {
  const { tasks, config, nowMs } = state;
  for (const serial of tasks.due(nowMs)) {
    const task = tasks.items.get(serial);
    if (task?.running) {
      fail(state, serial, task, new RoomError("timed_out", "The attempt ran too long, or was cut off by a restart."));
    } else if (task) {
      const attempt = {
        ...task,
        attempts: task.attempts + 1,
        running: true,
        dueAtMs: nowMs + config.limits.taskTimeoutMs,
      };
      tasks.set(serial, attempt);
      state.afterCommit.push(() => void run(state, serial, attempt));
    }
  }
}

async function run(state: RoomState, serial: number, attempt: Task): Promise<void> {
  const { name } = attempt;
  try {
    const { run, args: fields, returns, done } = taskRule(state, name);
    const args = carryFields(fields, attempt.args, name);
    const returned = await run(args, { env: state.platform.env, id: taskId(state, serial) });
    const result = returns ? checkValue(returns, returned, `The result of ${name}`) : returned;
    // A success counts even from an attempt that was given up on, as long as it is the first.
    state.post(() => finish(state, serial, `tasks.${name}.done`, () => done?.(state.room, result, args)));
  } catch (error) {
    state.post(() => state.tasks.items.get(serial) === attempt && fail(state, serial, attempt, error));
  }
}

function fail(state: RoomState, serial: number, task: Task, cause: unknown): void {
  const { name, attempts } = task;
  state.report(`tasks.${name}`, cause);
  if (attempts < state.config.limits.taskAttempts) {
    state.tasks.set(serial, { ...task, running: false, dueAtMs: state.nowMs + FIRST_RETRY_MS * 2 ** (attempts - 1) });
    return;
  }
  const error = cause instanceof Error ? cause : new Error(messageOf(cause));
  finish(state, serial, `tasks.${name}.failed`, () => {
    const rule = taskRule(state, name);
    return rule.failed?.(state.room, error, carryFields(rule.args, task.args, name));
  });
}

function finish(state: RoomState, serial: number, where: string, handler: () => unknown): void {
  if (!state.tasks.items.has(serial)) return;
  state.tasks.set(serial, null);
  runUnattended(state, where, handler);
}

/** After a boot, no stored attempt is really running. */
export function abandonAttempts({ tasks, nowMs }: RoomState): void {
  for (const [serial, task] of tasks.items) if (task.running) tasks.apply([[serial, { ...task, dueAtMs: nowMs }]]);
}
