import type { Game } from "../../schema/infer.ts";
import { unlessAborted } from "../connection/abort.ts";
import { realHost, socketUrl } from "../connection/host.ts";
import { defaultGuestKey } from "./guest.ts";
import { checkJoinOptions } from "./options.ts";
import { joinThrough } from "./room.ts";
import type { ClientRoom, JoinOptions } from "./types.ts";

/**
 * Joins the room at a URL, and resolves when the client has its whole view. From then on it reconnects by itself, until
 * it leaves or is told `replaced`, `kicked`, `seat_expired` or `room_closed`.
 *
 * @example
 * const room = await join(game, "/rooms/lobby", { name: "Ann", move });
 */
export async function join<G extends Game>(
  game: G,
  url: string | URL,
  options: JoinOptions<NoInfer<G>> = {},
): Promise<ClientRoom<G>> {
  const host = realHost(socketUrl(url));
  checkJoinOptions(game, options);
  return joinThrough(game, host, { ...options, guestKey: await guestKeyOf(options) });
}

/** Undefined for a player with a token. */
export function guestKeyOf(options: Pick<JoinOptions, "token" | "guestKey" | "signal">): Promise<string | undefined> {
  const { token, guestKey, signal } = options;
  return unlessAborted(signal, () => (token === undefined ? (guestKey ?? defaultGuestKey()) : undefined));
}
