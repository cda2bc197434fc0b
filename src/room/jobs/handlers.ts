import { ByteWriter } from "../../base/bytes.ts";
import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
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

/** Throws if a handler has returned a promise. */
export function refusePromise(returned: unknown): void {
  if (!(returned instanceof Promise)) return;
  returned.catch(() => {});
  throw new TypeError("A handler returned a promise, but a tick is synchronous. Use a task.");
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
    return state.atomically(() =>
      transaction.atomically((running) => {
        const value = handler(running);
        refusePromise(value);
        this.chargeForWrites(running);
        return value;
      }),
    );
  }

  /** Settles what is owed. Rows and chunks are charged only now, since a handler may write each of them many times. */
  private chargeForWrites({ rows, chunks, budget }: RunningHandler<Handle>): void {
    const { writer } = this;
    budget.spendBytes(0);
    for (const key of chunks) budget.spendBytes(this.needs.terrain.blockAt(key)?.byteLength ?? 0);
    for (const { $table, $row } of rows) {
      if ($row < 0) continue;
      writer.clear();
      for (const column of $table.columns) if (column.isUnjournalled($row)) column.encode(writer, $row);
      budget.spendBytes(writer.length);
    }
  }

  /** Runs a handler that has no caller to answer. */
  runUnattended(where: string, handler: () => unknown): void {
    this.runHook(where, () => this.run(handler));
  }

  /** Runs code that is not rolled back: if it throws, that is logged and the room goes on. */
  runHook(where: string, hook: () => unknown): void {
    try {
      hook();
    } catch (error) {
      this.needs.log.report(where, error);
    }
  }

  /** What a caller is told of a handler's exception. Only a `RoomError` is meant for it: anything else is logged. */
  refusal(where: string, error: unknown): RoomError {
    if (error instanceof RoomError) return error;
    this.needs.log.report(where, error);
    return new RoomError("internal", "The room's code failed. Its log has the cause.");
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
