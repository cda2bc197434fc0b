import { isValues, trusted } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import type { RoomPage, Tags } from "../../protocol/listing.ts";
import type { Game } from "../../schema/infer.ts";
import { guestKeyFor, join } from "./join.ts";
import type { ClientRoom, JoinOptions } from "./types.ts";

/** A matched seat can be taken by URL, or its room can close, before the join arrives. Then another match is asked for. */
const LOST_MATCH = ["room_full", "room_closed", "not_found"];
const MATCH_ATTEMPTS = 5;
const ANSWER_MS = 30_000;

/** Joins the fullest open room that has these tags and a free seat, or a new one. `baseUrl` is where the app is mounted. */
export async function joinOrCreate<G extends Game>(
  game: G,
  baseUrl: string | URL,
  options: JoinOptions<NoInfer<G>> & { tags?: Tags } = {},
): Promise<ClientRoom<G>> {
  const { tags, ...joinOptions } = options;
  const guestKey = options.token === undefined ? (options.guestKey ?? guestKeyFor()) : undefined;
  for (let attempt = 1; ; attempt++) {
    const token = typeof options.token === "function" ? await options.token() : options.token;
    const body = JSON.stringify({ token, guestKey, tags, settings: options.settings });
    const { room } = await ask<{ room: string }>(routeAt(baseUrl, "/match"), "room", { method: "POST", body });
    try {
      return await join(game, routeAt(baseUrl, `/rooms/${encodeURIComponent(room)}`), { ...joinOptions, guestKey });
    } catch (error) {
      if (attempt === MATCH_ATTEMPTS || !(error instanceof RoomError && LOST_MATCH.includes(error.code))) throw error;
    }
  }
}

/** A page of the open rooms that have all of these tags. Pass its `cursor` back for the next. */
export async function listRooms(
  baseUrl: string | URL,
  { tags, cursor, limit }: { tags?: Tags; cursor?: string; limit?: number } = {},
): Promise<RoomPage> {
  const query = new URLSearchParams({ tags: JSON.stringify(tags ?? {}) });
  if (cursor !== undefined) query.set("cursor", cursor);
  if (limit !== undefined) query.set("limit", String(limit));
  return ask<RoomPage>(`${routeAt(baseUrl, "/rooms")}?${query}`, "rooms");
}

function routeAt(baseUrl: string | URL, route: string): string {
  const base = globalThis.location?.href;
  const url = URL.canParse(baseUrl, base) ? new URL(baseUrl, base) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) {
    throw new RoomError("invalid_value", `The server's URL looks like http://localhost:8787, not ${show(baseUrl)}.`);
  }
  return url.origin.replace(/^ws/, "http") + url.pathname.replace(/\/+$/, "") + route;
}

/** An answer's JSON, once it has shown the field that its route gives. */
async function ask<T>(url: string, field: keyof T & string, init?: RequestInit): Promise<T> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(ANSWER_MS) }).catch((cause) => {
    throw new RoomError("unreachable", `There is no answer from ${url}.`, { cause });
  });
  const answer: unknown = await response.json().catch(() => undefined);
  if (isValues(answer) && field in answer) return trusted(answer);
  if (isValues(answer) && isValues(answer.error)) {
    throw new RoomError(String(answer.error.code), String(answer.error.message));
  }
  throw new RoomError("unreachable", `${url} answered ${response.status}, and not as Edgeroom does.`);
}
