import { useEffect, useState, useSyncExternalStore } from "react";
import { trusted } from "../base/data.ts";
import type { Game } from "../schema/infer.ts";
import { HeldJoin, JOINING } from "./held-join.ts";
import { subscribeToNothing } from "./subscribers.ts";
import type { JoinState, UseRoomOptions } from "./types.ts";
import { useLatest } from "./use-latest.ts";

const IDLE: JoinState = Object.freeze({ status: "idle", room: undefined, error: undefined });

/**
 * Joins a room while the component is mounted, and leaves it afterwards. Without a `url` it waits, as `"idle"`.
 *
 * It joins again when the room or the player changes: `game`, `url`, `match`, `guestKey`, or a `token` that is a string.
 * The other options are read when a join starts, so they can be written inline.
 *
 * @example
 * const { room, status, error } = useRoom(game, "/rooms/lobby", { name: "Ann" });
 */
export function useRoom<G extends Game>(
  game: G,
  url: string | URL | null | undefined,
  options: UseRoomOptions<NoInfer<G>> = {},
): JoinState<G> {
  const latest = useLatest(trusted<UseRoomOptions>(options));
  const key = keyOf(url, trusted(options));
  const prepare = () => ({ game, key, join: url ? new HeldJoin(game, String(url), latest) : undefined });
  // This is state and not a memo, which React may forget and hot reloading always does.
  let [wanted, setWanted] = useState(prepare);
  if (wanted.game !== game || wanted.key !== key) {
    wanted = prepare();
    setWanted(wanted);
  }
  const { join } = wanted;
  useEffect(() => join?.hold(), [join]);
  const unjoined = join ? JOINING : IDLE;
  const read = () => join?.state ?? unjoined;
  return trusted(useSyncExternalStore(join?.subscribe ?? subscribeToNothing, read, () => unjoined));
}

/** The same for all renders that ask for the same room as the same player. */
function keyOf(url: string | URL | null | undefined, { match, token, guestKey }: UseRoomOptions): string {
  const tags = match && Object.entries(match).sort();
  return JSON.stringify([url, tags, typeof token === "function" || token, guestKey]);
}
