import { isValues, trusted } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import type { RoomPage, Tags } from "../../protocol/listing.ts";
import type { Game } from "../../schema/infer.ts";
import { unlessAborted } from "../connection/abort.ts";
import { serverUrl } from "../connection/host.ts";
import { onlyRising } from "../connection/progress.ts";
import { guestKeyOf, join } from "./join.ts";
import { checkJoinOptions, checkSignal } from "./options.ts";
import type { ClientRoom, JoinOptions } from "./types.ts";

/** A matched seat can be taken by URL, or its room can close, before the join arrives. Then another match is asked for. */
const LOST_MATCH = ["room_full", "room_closed", "not_found"];
const MATCH_ATTEMPTS = 5;
const ANSWER_MS = 30_000;

/**
 * Joins the fullest open room that has these tags and a free seat, or a new one. `baseUrl` is where the app is mounted.
 *
 * @example
 * const room = await joinOrCreate(game, "/", { tags: { mode: "duel" } });
 */
export async function joinOrCreate<G extends Game>(
  game: G,
  baseUrl: string | URL,
  options: JoinOptions<NoInfer<G>> & { tags?: Tags } = {},
): Promise<ClientRoom<G>> {
  const { tags, ...joinOptions } = options;
  checkJoinOptions(game, joinOptions);
  const { token, settings, signal } = options;
  const guestKey = await guestKeyOf(options);
  const onProgress = onlyRising(options.onProgress);
  for (let attempt = 1; ; attempt++) {
    const fresh = typeof token === "function" ? await unlessAborted(signal, () => token("")) : token;
    const body = JSON.stringify({ token: fresh, guestKey, tags, settings });
    // A socket takes its cookies to any origin, and a login that works for `join` has to work here too.
    const request = { method: "POST", body, credentials: "include" } as const;
    const { room } = await ask<{ room: string }>(routeAt(baseUrl, "/match"), "room", signal, request);
    // A join that is marked as matched creates no room, and is refused by one whose listing has closed (MM1).
    const url = routeAt(baseUrl, `/rooms/${encodeURIComponent(room)}?matched`);
    try {
      return await join(game, url, { ...joinOptions, guestKey, onProgress });
    } catch (error) {
      if (attempt === MATCH_ATTEMPTS || !(error instanceof RoomError && LOST_MATCH.includes(error.code))) throw error;
    }
  }
}

/** A page of the open rooms that have all of these tags. Pass its `cursor` back for the next. */
export async function listRooms(
  baseUrl: string | URL,
  { tags, cursor, limit, signal }: { tags?: Tags; cursor?: string; limit?: number; signal?: AbortSignal } = {},
): Promise<RoomPage> {
  checkSignal(signal);
  const query = new URLSearchParams({ tags: JSON.stringify(tags ?? {}) });
  if (cursor !== undefined) query.set("cursor", cursor);
  if (limit !== undefined) query.set("limit", String(limit));
  return ask<RoomPage>(`${routeAt(baseUrl, "/rooms")}?${query}`, "rooms", signal);
}

function routeAt(baseUrl: string | URL, route: string): string {
  const url = serverUrl(baseUrl);
  if (!url) {
    throw new RoomError("invalid_value", `The server's URL looks like http://localhost:8787, not ${show(baseUrl)}.`);
  }
  return url.origin.replace(/^ws/, "http") + url.pathname.replace(/\/+$/, "") + route;
}

/** An answer's JSON, once it has shown the field that its route gives. */
async function ask<T>(url: string, field: keyof T & string, signal?: AbortSignal, init?: RequestInit): Promise<T> {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), ANSWER_MS);
  try {
    return await unlessAborted(signal, () => fetchAnswer<T>(url, field, { ...init, signal: request.signal }));
  } finally {
    clearTimeout(timer);
    if (signal?.aborted) request.abort();
  }
}

async function fetchAnswer<T>(url: string, field: string, init: RequestInit): Promise<T> {
  const response = await fetch(url, init).catch((cause) => {
    throw new RoomError("unreachable", `There is no answer from ${url}.`, { cause });
  });
  const answer: unknown = await response.json().catch(() => undefined);
  if (isValues(answer) && field in answer) return trusted(answer);
  if (isValues(answer) && isValues(answer.error)) {
    throw new RoomError(String(answer.error.code), String(answer.error.message));
  }
  throw new RoomError("unreachable", `${url} answered ${response.status}, and not as Edgeroom does.`);
}
