import { isValues } from "../../base/data.ts";
import { deferred } from "../../base/deferred.ts";
import { RoomError } from "../../base/errors.ts";

/** What a cancelled call rejects with. It is the signal's reason, as with `fetch`, in every browser that keeps one. */
function abortReason(signal: AbortSignal): unknown {
  return signal.reason ?? new RoomError("aborted", "The call was cancelled.");
}

/** `AbortSignal.timeout` is meant to limit the join, and not the game that follows. */
export function limitsOnlyTheJoin(reason: unknown): boolean {
  return isValues(reason) && reason.name === "TimeoutError";
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortReason(signal);
}

/** Returns the function that stops listening, so that a signal which outlives a call does not keep it in memory. */
export function onAbort(signal: AbortSignal | undefined, callback: (reason: unknown) => void): () => void {
  const listener = () => signal && callback(abortReason(signal));
  signal?.addEventListener("abort", listener);
  return () => signal?.removeEventListener("abort", listener);
}

/** Starts work that cannot itself be cancelled, and stops waiting for it at an abort. */
export async function unlessAborted<T>(signal: AbortSignal | undefined, work: () => T | Promise<T>): Promise<T> {
  throwIfAborted(signal);
  const aborted = deferred<never>();
  const stopListening = onAbort(signal, aborted.reject);
  try {
    return await Promise.race([work(), aborted.promise]);
  } finally {
    stopListening();
  }
}
