import { ByteWriter } from "../../base/bytes.ts";
import type { Values } from "../../base/data.ts";
import { Fault, RoomError } from "../../base/errors.ts";
import type { Cause } from "../../protocol/history.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { checkFields, invalidValue, replaceRefs } from "../../schema/values.ts";
import type { RoomLog } from "../core/log.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { RunningHandler, Transaction } from "../core/transaction.ts";
import { type Handle, staleEntity } from "../world/handle.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { Terrain } from "../world/terrain.ts";

interface Needs {
  transaction: Transaction<Handle>;
  state: StateBudget;
  log: RoomLog;
  slots: ReadonlySlots;
  terrain: Terrain;
}

/** The faults whose words quote no field and no value, and so can be told to a player. */
const LIMIT_CODES = ["too_large", "too_many_entities", "too_many_timers", "too_many_tasks", "index_building"];

/** Which of the game's functions runs, and for whom. */
interface Call {
  where: string;
  playerId?: string;
  /** The caller is the Worker or an operator, from whom nothing is hidden. */
  trusted?: boolean;
  /** The cause that history records. The default is a hook named `where`. */
  cause?: Cause;
  /** Sees a fault before it loses its words, and may throw something else in its place. */
  onFault?(fault: Fault): void;
}

/** How the room calls a game's code, and what becomes of what that code throws. */
export class Handlers {
  private readonly writer = new ByteWriter();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Runs a handler whole or not at all, within the limits on what one may write. */
  run<T>(handler: (running: RunningHandler<Handle>) => T): T {
    const { state, transaction } = this.needs;
    const outermost = transaction.handler === undefined;
    const heldBefore = state.bytes;
    return state.atomically(() =>
      transaction.atomically((running) => {
        const value = handler(running);
        transaction.refusePromise(value);
        if (outermost) this.chargeForWrites(running);
        // History writes down what a handler takes away.
        if (outermost && transaction.witness) running.budget.spendBytes(Math.max(0, heldBefore - state.bytes));
        return value;
      }),
    );
  }

  runBecause<T>(cause: Cause, handler: (running: RunningHandler<Handle>) => T): T {
    return this.needs.transaction.because(cause, () => this.run(handler));
  }

  /**
   * Charges a handler for the bytes that it has written. Entities and chunks are charged only at its end, since it may
   * write each of them many times.
   */
  private chargeForWrites({ rows, chunks, budget }: RunningHandler<Handle>): void {
    const { writer } = this;
    budget.spendBytes(0);
    for (const key of chunks) budget.spendBytes(this.needs.terrain.blockAt(key)?.byteLength ?? 0);
    for (const { $table, $row } of rows.length > 1 ? new Set(rows) : rows) {
      if ($row < 0) continue;
      writer.clear();
      for (const column of $table.columns) if (column.isUnjournalled($row)) column.encode(writer, $row);
      budget.spendBytes(writer.length);
    }
  }

  /** Runs a handler whose caller waits for it. It throws only what that caller may be told (CM4, CM8). */
  runForCaller<T>(call: Call, handler: (running: RunningHandler<Handle>) => T): T {
    const { where, playerId, trusted, cause, onFault } = call;
    try {
      return this.runBecause(cause ?? { kind: "hook", name: where, playerId }, handler);
    } catch (error) {
      if (!(error instanceof Fault)) throw this.refusal(where, error, playerId);
      this.needs.log.report(where, error, { playerId });
      onFault?.(error);
      throw trusted || LIMIT_CODES.includes(error.code) ? error : failure(error.code);
    }
  }

  /** Runs a handler that has no caller to answer. Gives what it threw, which has been logged. */
  runUnattended(where: string, handler: () => unknown, cause: Cause = { kind: "hook", name: where }): unknown {
    return this.runHook(where, () => this.runBecause(cause, handler));
  }

  /** Runs code that is not rolled back: if it throws, that is logged and given back, and the room goes on. */
  runHook(where: string, hook: () => unknown, playerId?: string): unknown {
    const { transaction, log } = this.needs;
    try {
      transaction.refusePromise(transaction.because({ kind: "hook", name: where, playerId }, hook));
      return undefined;
    } catch (error) {
      log.report(where, error, { playerId });
      return error;
    }
  }

  /** What a caller is told of an exception. Only a `RoomError` is meant for it: anything else is logged. */
  refusal(where: string, error: unknown, playerId?: string): RoomError {
    if (error instanceof RoomError) return error;
    this.needs.log.report(where, error, { playerId });
    return failure("internal");
  }

  /** Checks arguments against their fields, and then swaps each reference for its live entity (CM3, EP6). */
  liveArguments(
    fields: readonly NamedSpec[],
    given: unknown,
    path: string,
    mayName: (handle: Handle) => boolean = () => true,
  ): Values {
    return replaceRefs(fields, checkFields(fields, given ?? {}, path), path, (ref, at) => {
      if (!ref) throw invalidValue(at, "an entity", ref);
      const handle = this.needs.slots.get(ref);
      if (!handle || !mayName(handle)) throw staleEntity(at);
      return handle;
    });
  }
}

function failure(code: string): RoomError {
  return new RoomError(code, "The room's code failed. Its log has the cause.");
}
