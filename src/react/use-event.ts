import { useEffect, useInsertionEffect, useRef } from "react";
import { trusted } from "../base/data.ts";
import type { ClientRoom } from "../client/api/types.ts";
import type { Game, PartOf, ReadAll } from "../schema/infer.ts";
import { relayOf } from "./event-relay.ts";
import { useLatest } from "./use-latest.ts";

/**
 * Calls `handler` once for each event of that name, while the component is mounted. Events that came while nothing was
 * listening are given first. The handler of the newest render is called, so it can be written inline.
 *
 * @example
 * useEvent(room, "rewarded", ({ gold }) => setTotal((total) => total + gold));
 */
export function useEvent<G extends Game, K extends keyof PartOf<G, "events"> & string>(
  room: ClientRoom<G> | undefined,
  name: K,
  handler: (payload: ReadAll<PartOf<G, "events">[K]>) => void,
): void {
  const latest = useLatest(handler);
  const stop = useRef<() => void>(undefined);
  useEffect(() => {
    stop.current = room && relayOf(trusted(room), name).add((payload) => latest.current(trusted(payload)));
    return stop.current;
  }, [room, name, latest]);
  // React may clean that effect up some time after the commit. An event meanwhile would be spent on a component that has
  // gone, or reach a handler that is meant for another room or name. This is cleaned up in the commit, and not by Suspense.
  useInsertionEffect(() => () => stop.current?.(), [room, name]);
}
