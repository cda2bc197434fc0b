import * as v from "valibot";
import { isFiniteNumber, type Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { carryFields } from "../../schema/compatibility.ts";
import { checkFields, invalidValue } from "../../schema/values.ts";
import { finiteShape, valuesShape } from "../../storage/shapes.ts";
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

const TIMERS = Symbol("timers");

interface Timer {
  readonly dueAtMs: number;
  readonly action: string;
  readonly args: Values;
  /** The player whose command set it, who pays for it, so that nobody can fill the room's own line. It is not stored. */
  readonly spender?: Spender;
}

const timerShape = v.object({ dueAtMs: finiteShape, action: v.string(), args: valuesShape });
const TIMER: StoredForm<Timer, v.InferOutput<typeof timerShape>> = {
  shape: timerShape,
  store: ({ dueAtMs, action, args }) => ({ dueAtMs, action, args }),
  load: ({ dueAtMs, action, args }) => ({ dueAtMs, action, args }),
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
    const args = checkFields(actionFields(config, action), given ?? {}, action);
    if (this.waiting.size >= config.limits.timers) {
      throw new RoomError("too_many_timers", `A room holds at most ${config.limits.timers} timers.`);
    }
    this.queue.charge(args);
    const id = serials.next();
    this.queue.set(id, { dueAtMs: clock.nowMs + Math.max(0, delayMs), action, args, spender: jobs.playerInHand });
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

  /** A timer is removed outside its action's transaction, so one that throws is spent, and in its commit, so it runs once. */
  private fire(id: number, refusal: RoomError | undefined): void {
    const timer = this.toFire(id);
    this.submitted.delete(id);
    if (!timer) return;
    this.queue.set(id, undefined);
    if (refusal) return;
    this.needs.handlers.runUnattended(`actions.${timer.action}`, () => {
      const args = this.argumentsUnlessStale(timer);
      return args && this.needs.game.action(timer.action, args);
    });
  }

  private argumentsUnlessStale({ action, args }: Timer): Values | undefined {
    const { config, handlers } = this.needs;
    const fields = actionFields(config, action);
    try {
      // A deploy may have changed the action since the timer was set.
      return handlers.liveArguments(fields, carryFields(fields, args, action), action);
    } catch (error) {
      if (error instanceof RoomError && error.code === "stale_entity") return undefined;
      throw error;
    }
  }
}
