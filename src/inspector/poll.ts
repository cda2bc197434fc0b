// Every figure on the page comes from a poll. A poll that fails keeps its last answer, so nothing that the operator has
// chosen is lost, and the page's one warning says that the figures are old. A poll with no answer to keep gives an
// `error` instead, for its panel to show where the figures would be.
import { useEffect, useState } from "preact/hooks";
import { RoomError } from "../base/errors.ts";
import { type Api, failureOf } from "./api.ts";
import { useStaleWarning } from "./notices.tsx";

/** A request that takes longer is reported, and still awaited. */
const LATE_MS = 3000;

interface Polled<T> {
  /** The last answer to this very route. */
  value?: T;
  /** `value`, or while the first answer is on its way the one to the route before, so that the page does not jump. */
  shown?: T;
  /** Why there is no `value`. */
  error?: string;
  /** Why the last request failed, whether or not there is a `value`. */
  failure?: RoomError;
}

interface Reading<T> {
  url?: string;
  answer?: { value: T; atMs: number };
  failure?: RoomError;
}

/**
 * Asks again and again, one request at a time. It asks nothing without a route, or in a hidden tab, so a forgotten one
 * keeps no room awake.
 */
export function usePoll<T>(api: Api, route: string | undefined, everyMs: number): Polled<T> {
  const [reading, setReading] = useState<Reading<T>>({});
  const url = route === undefined ? undefined : api.path + route;
  useEffect(() => {
    if (route === undefined) return;
    const stop = new AbortController();
    let timer = 0;
    const update = (next: (before: Reading<T>) => Reading<T>) => {
      if (!stop.signal.aborted) setReading((before) => ({ ...next(before.url === url ? before : {}), url }));
    };
    const ask = async () => {
      const late = new RoomError("no_answer", "The server is slow to answer.");
      timer = window.setTimeout(() => update((before) => ({ failure: late, ...before })), LATE_MS);
      try {
        const value = await api.request<T>(route, undefined, stop.signal);
        update(() => ({ answer: { value, atMs: Date.now() } }));
      } catch (thrown) {
        update((before) => ({ ...before, failure: failureOf(thrown) }));
      }
      clearTimeout(timer);
    };
    const poll = async () => {
      if (!document.hidden) await ask();
      if (!stop.signal.aborted) timer = window.setTimeout(poll, everyMs);
    };
    void poll();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [api, route, everyMs]);

  const { answer, failure }: Reading<T> = reading.url === url ? reading : {};
  // What is not found has gone, and whoever shows it says so.
  useStaleWarning(failure?.code === "not_found" ? undefined : failure?.message, answer?.atMs);
  const shown = url === undefined ? undefined : reading.answer?.value;
  return { value: answer?.value, shown, error: answer ? undefined : failure?.message, failure };
}
