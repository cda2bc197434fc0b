// How the room calls a game's code, and what becomes of what that code throws.
import { ByteWriter } from "../base/bytes.ts";
import type { Values } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import type { NamedSpec } from "../schema/spec.ts";
import { checkFields, invalidValue, replaceRefs } from "../schema/values.ts";
import { type Handle, staleEntity } from "./entities/handle.ts";
import type { HookName } from "./rules.ts";
import type { RoomState } from "./state.ts";

const scales = new ByteWriter();

/** Runs a handler whole or not at all, within the limits on what one may write. */
export function runHandler<T>(state: RoomState, handler: () => T): T {
  const { changes, config, terrain } = state;
  return changes.transact(() => {
    terrain.beginHandler();
    const value = handler();
    if (value instanceof Promise) {
      value.catch(() => {});
      throw new TypeError("A handler returned a promise, but a tick is synchronous. Use a task.");
    }
    let bytes = changes.bytes + terrain.handlerBytes();
    for (const { $table, $row } of changes.written) {
      scales.length = 0;
      if ($row >= 0) for (const column of $table.columns) column.store(scales, $row);
      bytes += scales.length;
      if (bytes > config.limits.handlerBytes) break;
    }
    checkHandlerBytes(state, bytes);
    return value;
  });
}

export function checkHandlerBytes({ config, changes }: RoomState, bytes: number): void {
  if (!changes.inHandler || bytes <= config.limits.handlerBytes) return;
  throw new RoomError("too_large", `One handler may write ${config.limits.handlerBytes} bytes. Split the work.`);
}

/** What a caller is told of a handler's exception. Only a `RoomError` is meant for it: anything else is logged. */
export function refusal(state: RoomState, where: string, error: unknown): RoomError {
  if (error instanceof RoomError) return error;
  state.report(where, error);
  return new RoomError("internal", "The room's code failed. Its log has the cause.");
}

/** Runs a handler that has no caller to answer. */
export function runUnattended(state: RoomState, where: string, handler: () => unknown): void {
  try {
    runHandler(state, handler);
  } catch (error) {
    state.report(where, error);
  }
}

/** Calls a hook that is not rolled back: if it throws, that is logged and the room goes on. */
export function callHook(state: RoomState, name: HookName, argument?: unknown): void {
  try {
    state.config.hooks[name]?.(state.room, argument);
  } catch (error) {
    state.report(name, error);
  }
}

/** Checks arguments against their fields, and then swaps each reference for its live entity (CM3, EP6). */
export function liveArguments(
  { registry }: RoomState,
  fields: readonly NamedSpec[],
  given: unknown,
  path: string,
  mayName: (handle: Handle) => boolean = () => true,
): Values {
  return replaceRefs(fields, checkFields(fields, given ?? {}, path), path, (ref, at) => {
    if (!ref) throw invalidValue(at, "an entity", ref);
    const handle = registry.get(ref);
    if (!handle || !mayName(handle)) throw staleEntity(at);
    return handle;
  });
}
