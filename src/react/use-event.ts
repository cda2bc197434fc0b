import { useEffect } from "react";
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
  useEffect(
    () => room && relayOf(trusted(room), name).add((payload) => latest.current(trusted(payload))),
    [room, name, latest],
  );
}
