import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { isValues } from "../base/data.ts";
import type { Rules } from "../room/api/define-room.ts";
import type { Hook } from "../room/core/config.ts";

/** How long the virtual clock waits for one task, over all of its attempts. */
const PATIENCE_MS = 2000;
/** What Node runs without waiting for anything outside. */
const IMMEDIATE_KINDS = ["PROMISE", "Microtask", "TickObject"];

interface Attempt {
  readonly untilMs: number;
  waitsForWorld: boolean;
  ended?: Promise<unknown>;
}

const attemptInHand = new AsyncLocalStorage<Attempt>();
/** The hook slows every promise in the process, so it is on only while there is an attempt to watch. */
let watched = 0;
const hook = createHook({
  init(_id, kind) {
    const attempt = IMMEDIATE_KINDS.includes(kind) ? undefined : attemptInHand.getStore();
    if (attempt) attempt.waitsForWorld = true;
  },
});

/**
 * Tells which tasks have started a real timer, request or file operation, so that virtual time can stand still for them.
 * It would otherwise pass their deadlines in no time. One that only awaits a promise of the test's is not waited for.
 */
export class RealWork {
  readonly #attempts = new Set<Attempt>();
  readonly #deadlines = new Map<unknown, number>();

  get isPending(): boolean {
    return this.#attempts.size > 0 && this.#awaited().length > 0;
  }

  /** The same rules, with their tasks watched. */
  watch(rules: Rules): Rules {
    const tasks = Array.from(
      rules.$.tasks,
      ([name, rule]) => [name, { ...rule, run: this.#watched(rule.run) }] as const,
    );
    return tasks.length === 0 ? rules : { ...rules, $: { ...rules.$, tasks: new Map(tasks) } };
  }

  async settled(): Promise<void> {
    for (const attempt of this.#awaited()) {
      const timer = new AbortController();
      const timeOut = sleep(attempt.untilMs - performance.now(), undefined, timer).catch(() => {});
      await Promise.race([attempt.ended, timeOut]);
      timer.abort();
      this.#forget(attempt);
    }
  }

  #awaited(): Attempt[] {
    for (const attempt of this.#attempts) if (attempt.untilMs <= performance.now()) this.#forget(attempt);
    return [...this.#attempts].filter(({ waitsForWorld }) => waitsForWorld);
  }

  #forget(attempt: Attempt): void {
    if (this.#attempts.delete(attempt) && --watched === 0) hook.disable();
  }

  #watched(run: Hook): Hook {
    return (args, context) => {
      const id = isValues(context) && context.id;
      const untilMs = this.#deadlines.get(id) ?? performance.now() + PATIENCE_MS;
      const attempt: Attempt = { untilMs, waitsForWorld: false };
      this.#deadlines.set(id, untilMs);
      this.#attempts.add(attempt);
      if (watched++ === 0) hook.enable();
      const result = attemptInHand.run(attempt, () => run(args, context));
      const end = () => this.#forget(attempt);
      attempt.ended = Promise.resolve(result).then(end, end);
      return result;
    };
  }
}
