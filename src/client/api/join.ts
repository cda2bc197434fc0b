import type { Game } from "../../schema/infer.ts";
import { realHost, socketUrl } from "../connection/host.ts";
import { joinThrough } from "./room.ts";
import type { ClientRoom, JoinOptions } from "./types.ts";

const GUEST_KEY_ITEM = "edgeroom.guestKey";

/**
 * Joins the room at a URL, and resolves when its first snapshot is installed. From then on it reconnects by itself, until
 * it leaves or is told `replaced`, `kicked`, `seat_expired` or `room_closed`.
 */
export async function join<G extends Game>(
  game: G,
  url: string | URL,
  options: JoinOptions<NoInfer<G>> = {},
): Promise<ClientRoom<G>> {
  const guestKey = options.token === undefined ? (options.guestKey ?? guestKeyFor()) : undefined;
  return joinThrough(game, realHost(socketUrl(url)), { ...options, guestKey });
}

/** A browser keeps it for the tab, so that a reload is the same player. Anywhere else each call is a new one. */
export function guestKeyFor(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (!globalThis.document) return fresh;
  try {
    const key = sessionStorage.getItem(GUEST_KEY_ITEM) ?? fresh;
    sessionStorage.setItem(GUEST_KEY_ITEM, key);
    return key;
  } catch {
    // A sandboxed frame has no storage.
    return fresh;
  }
}
