import * as v from "valibot";
import { isFiniteNumber, type Values } from "../../base/data.ts";
import { Fault, RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { invalidValue } from "../../schema/values.ts";
import { finiteShape } from "../../storage/shapes.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Spender } from "../core/debts.ts";
import type { DurablePart, StoredForm } from "../core/durable.ts";
import type { FairQueue } from "../core/fair-queue.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { Serials } from "../core/serials.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import { type ActionCallbacks, actionFields } from "./actions.ts";
import { DueQueue } from "./due-queue.ts";
import type { Handlers } from "./handlers.ts";
import { STORED_WORK_SHAPES, type StoredArguments, type StoredWork } from "./stored-arguments.ts";

const TIMERS = Symbol("timers");

interface Timer extends StoredWork {
  readonly dueAtMs: number;
  readonly action: string;
  /** The player whose command set it, who pays for it, so that nobody can fill the room's own line. It is not stored. */
  readonly spender?: Spender;
}

const timerShape = v.object({ dueAtMs: finiteShape, action: v.string(), ...STORED_WORK_SHAPES });
const TIMER: StoredForm<Timer, v.InferOutput<typeof timerShape>> = {
  shape: timerShape,
  store: ({ dueAtMs, action, args, defaulted, version }) => ({ dueAtMs, action, args, defaulted, version }),
  load: (stored) => stored,
};

interface Needs {
  config: Config;
  clock: Clock;
  transaction: Transaction;
  state: StateBudget;
  serials: Serials;
  metadata: RoomMetadata;
  jobs: FairQueue;
  handlers: Handlers;
  storedArguments: StoredArguments;
  game: ActionCallbacks;
}

/** The stored timers, each of which runs an action once (CM7). */
export class Timers {
  readonly part: DurablePart<unknown>;
  private readonly queue;
  /** The timers that have fallen due and wait for the budget. */
  private readonly submitted = new Set<number>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.part = this.queue = new DueQueue("timers", TIMER, needs);
  }

  get waiting(): ReadonlyMap<number, Timer> {
    return this.queue.items;
  }

  /** How many have fallen due and wait for the budget. */
  get linedUp(): number {
    return this.submitted.size;
  }

  get nextDueMs(): number {
    return this.queue.nextDueMs;
  }

  schedule(delayMs: number, action: string, given: unknown): number {
    const { config, clock, serials, jobs } = this.needs;
    if (!isFiniteNumber(delayMs) || delayMs > LIMITS.delayMs) {
      throw invalidValue("A timer's delay", `at most ${LIMITS.delayMs} ms`, delayMs);
    }
    const work = this.needs.storedArguments.store(actionFields(config, action), given, action);
    if (this.waiting.size >= config.limits.timers) {
      throw new Fault("too_many_timers", `A room holds at most ${config.limits.timers} timers.`);
    }
    this.queue.charge(work.args);
    const id = serials.next();
    const dueAtMs = clock.nowMs + Math.max(0, delayMs);
    this.queue.set(id, { dueAtMs, action, ...work, spender: jobs.playerInHand });
    return id;
  }

  unschedule(id: number): boolean {
    const waiting = this.waiting.has(id);
    if (waiting) this.queue.set(id, undefined);
    return waiting;
  }

  /** Lines up the timers that are due. Each stays stored until its turn. */
  submitDue(): void {
    const { clock, jobs } = this.needs;
    for (const id of this.queue.due(clock.nowMs, this.submitted, LIMITS.timersPerTick)) {
      const timer = this.toFire(id);
      if (!timer) continue;
      const spender = timer.spender ?? { claimant: TIMERS, handler: `actions.${timer.action}` };
      this.submitted.add(id);
      jobs.submit(`timers ${String(spender.claimant)}`, {
        spender,
        name: () => `timer ${id}`,
        run: (refusal) => this.fire(id, refusal),
        isFree: () => !this.toFire(id),
      });
    }
  }

  private toFire(id: number): Timer | undefined {
    return this.needs.metadata.closing ? undefined : this.waiting.get(id);
  }

  /**
   * The timer is removed outside its action's transaction, so an action that throws is not run again. Both are in one
   * commit, so it runs exactly once.
   */
  private fire(id: number, refusal: RoomError | undefined): void {
    const timer = this.toFire(id);
    this.submitted.delete(id);
    if (!timer) return;
    const { config, clock, handlers, storedArguments, game } = this.needs;
    const { action } = timer;
    const fitted = refusal ? "dropped" : storedArguments.fit("timer", action, timer, config.actions.get(action)?.args);
    if (fitted === "stranded") this.queue.setAside(id);
    else this.queue.set(id, undefined);
    if (typeof fitted === "string") return;
    const error = handlers.runUnattended(
      `actions.${action}`,
      () => {
        const args = this.argumentsUnlessStale(action, fitted);
        return args && game.action(action, args);
      },
      { kind: "timer", name: action, args: fitted },
    );
    this.queue.keepIfWaiting(id, timer, error, clock.nowMs);
  }

  private argumentsUnlessStale(action: string, args: Values): Values | undefined {
    const { config, handlers } = this.needs;
    try {
      return handlers.liveArguments(actionFields(config, action), args, action);
    } catch (error) {
      if (error instanceof RoomError && error.code === "stale_entity") return undefined;
      throw error;
    }
  }
}
