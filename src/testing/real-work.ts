import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import { isValues } from "../base/data.ts";
import type { Rules } from "../room/api/define-room.ts";
import type { Hook } from "../room/core/config.ts";

/** How long the virtual clock waits for one task, over all of its attempts. */
const PATIENCE_MS = 2000;
/** What Node runs without waiting for anything outside. */
const IMMEDIATE_KINDS = ["PROMISE", "Microtask", "TickObject"];

interface Attempt {
  /** What is left of its task's patience. */
  readonly patience: { leftMs: number };
  waitsForWorld: boolean;
  ended?: Promise<unknown>;
}

const attemptInHand = new AsyncLocalStorage<Attempt>();
/** The hook slows every promise in the process, so it is on only while there is an attempt to watch. */
let watched = 0;
const hook = createHook({ init: (_id, kind) => IMMEDIATE_KINDS.includes(kind) || noteRealWork() });
// A request on a connection that is kept alive starts nothing that the hook sees.
for (const channel of ["undici:request:create", "http.client.request.created"]) subscribe(channel, noteRealWork);

function noteRealWork(): void {
  const attempt = attemptInHand.getStore();
  if (attempt) attempt.waitsForWorld = true;
}

/**
 * Tells which tasks have started a real timer, request or file operation, so that virtual time can stand still for them.
 * It would otherwise pass their deadlines in no time. One that only awaits a promise of the test's is not waited for.
 */
export class RealWork {
  readonly #attempts = new Set<Attempt>();
  readonly #patience = new Map<unknown, Attempt["patience"]>();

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

  /** Waits for all of them together. */
  async settled(): Promise<void> {
    const startMs = performance.now();
    const waitFor = async (attempt: Attempt) => {
      const timer = new AbortController();
      await Promise.race([attempt.ended, sleep(attempt.patience.leftMs, undefined, timer).catch(() => {})]);
      timer.abort();
      attempt.patience.leftMs -= performance.now() - startMs;
      this.#forget(attempt);
    };
    await Promise.all(this.#awaited().map(waitFor));
  }

  #awaited(): Attempt[] {
    return [...this.#attempts].filter(({ waitsForWorld, patience }) => waitsForWorld && patience.leftMs > 0);
  }

  #forget(attempt: Attempt): void {
    if (this.#attempts.delete(attempt) && --watched === 0) hook.disable();
  }

  #watched(run: Hook): Hook {
    return (args, context) => {
      const id = isValues(context) && context.id;
      const patience = this.#patience.get(id) ?? { leftMs: PATIENCE_MS };
      const attempt: Attempt = { patience, waitsForWorld: false };
      this.#patience.set(id, patience);
      this.#attempts.add(attempt);
      if (watched++ === 0) hook.enable();
      const result = attemptInHand.run(attempt, () => run(args, context));
      const end = () => this.#forget(attempt);
      if (isValues(context) && context.signal instanceof AbortSignal) context.signal.addEventListener("abort", end);
      attempt.ended = Promise.resolve(result).then(end, end);
      return result;
    };
  }
}
