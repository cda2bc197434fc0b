// Actions, and the stored timers that run them.
import { isFiniteNumber, type Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { pack } from "../base/msgpack.ts";
import { carryFields } from "../schema/compatibility.ts";
import { checkFields, invalidValue } from "../schema/values.ts";
import { liveArguments, runUnattended } from "./handlers.ts";
import type { RoomState } from "./state.ts";

export interface Timer {
  dueAtMs: number;
  action: string;
  args: Values;
}

function actionRule({ config }: RoomState, name: string) {
  const rule = config.actions.get(name);
  if (!rule) throw new RoomError("unknown_action", `The rules have no action ${show(name)}.`);
  return rule;
}

/** Inside a handler, runs an action. */
export function runAction(state: RoomState, name: string, args: unknown): unknown {
  const rule = actionRule(state, name);
  return rule.run(state.room, liveArguments(state, rule.args, args, name));
}

export function schedule(state: RoomState, delayMs: number, action: string, given: unknown): number {
  const { timers, config } = state;
  if (!isFiniteNumber(delayMs) || delayMs > LIMITS.delayMs) {
    throw invalidValue("A timer's delay", `at most ${LIMITS.delayMs} ms`, delayMs);
  }
  const args = checkFields(actionRule(state, action).args, given ?? {}, action);
  if (timers.items.size >= config.limits.timers) {
    throw new RoomError("too_many_timers", `A room holds at most ${config.limits.timers} timers.`);
  }
  const id = state.nextSerial();
  timers.set(id, { dueAtMs: state.nowMs + Math.max(0, delayMs), action, args });
  state.changes.bytes += pack(args).length;
  return id;
}

export function unschedule({ timers }: RoomState, id: number): boolean {
  const waiting = timers.items.has(id);
  if (waiting) timers.set(id, null);
  return waiting;
}

/** A timer is removed outside its action's transaction, so one that throws is spent, and in its commit, so it runs once. */
export function fireTimers(state: RoomState): void {
  for (const id of state.timers.due(state.nowMs).slice(0, LIMITS.timersPerTick)) {
    const timer = state.timers.items.get(id);
    if (!timer || state.closing) continue;
    state.timers.set(id, null);
    runUnattended(state, `actions.${timer.action}`, () => {
      const rule = actionRule(state, timer.action);
      // A deploy may have changed the action since the timer was set.
      const stored = carryFields(rule.args, timer.args, timer.action);
      const args = argumentsUnlessStale(() => liveArguments(state, rule.args, stored, timer.action));
      return args && rule.run(state.room, args);
    });
  }
}

function argumentsUnlessStale(resolve: () => Values): Values | undefined {
  try {
    return resolve();
  } catch (error) {
    if (error instanceof RoomError && error.code === "stale_entity") return undefined;
    throw error;
  }
}
