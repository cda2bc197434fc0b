import { isValues } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { FIRST_SUBPROTOCOL, type Identity } from "../protocol/handshake.ts";
import type { Tags } from "../protocol/listing.ts";
import type { Match } from "../room/host/lifecycle.ts";

export type Env = Record<string, unknown>;

/** The names and fingerprints of the games that a Worker's own code has (DP1). */
export type KnownGames = [name: string, fingerprint: number][];

/** `declined` is about one player. `outdated` holds for everyone, until the room restarts. */
export type HoldAnswer = "held" | "declined" | "outdated";

/** What the Worker asks of a room's object. `shard` is the one that named the room, and is told how it stands. */
export interface RoomStub {
  fetch(request: Request): Promise<Response>;
  create(settings?: unknown, tags?: Tags): Promise<boolean>;
  hold(match: Match, games: KnownGames, shard: string): Promise<HoldAnswer>;
  relist(shard?: string): Promise<void>;
  /** From another room of the same class. No route leads here, so no client can send a letter. */
  deliver(batch: unknown): Promise<unknown>;
}

export interface Namespace<Stub> {
  idFromName(name: string): { toString(): string };
  getByName(name: string, options?: { locationHint?: string }): Stub;
  jurisdiction(name: string): Namespace<Stub>;
}

/** The host of the Worker's requests to a room. No client's request has it, should an app forward one as it came. */
export const ROOM_ORIGIN = "https://edgeroom.invalid";
/** Cloudflare's logs and Tail Workers are not shown a header with "auth" in its name. The first release used the other. */
const IDENTITY_HEADER = "Edgeroom-Auth";
const FIRST_IDENTITY_HEADER = "Edgeroom-Identity";
const TERMS_HEADER = "Edgeroom-Terms";
const PROTOCOLS_HEADER = "Edgeroom-Protocols";

/** A binding that has the given method. Its other methods are taken on trust, as an RPC stub's must be. */
export function binding<T>(env: Env, name: string, method: keyof T & string): T {
  const isBound = (value: unknown): value is T => isValues(value) && typeof value[method] === "function";
  const found = env[name];
  if (isBound(found)) return found;
  throw new RoomError("misconfigured", `The binding ${name} is missing or of another kind: check wrangler.toml.`);
}

export function namespace<Stub>(env: Env, name: string, jurisdiction: string | undefined): Namespace<Stub> {
  const whole = binding<Namespace<Stub>>(env, name, "getByName");
  return jurisdiction === undefined ? whole : whole.jurisdiction(jurisdiction);
}

/** A text secret, unless it is unset or empty. */
export function secret(env: Env, name: string): string | undefined {
  const value = env[name];
  return typeof value === "string" && value !== "" ? value : undefined;
}

interface Join {
  identity: Identity;
  /** The client's versions of the wire. The room picks among them, since during a deploy it may run other code. */
  offered: readonly string[];
  matched?: boolean;
  games?: KnownGames;
}

/** The upgrade that a room gets. It is built afresh, so nothing that the client sent reaches the room in it. */
export function joinRequest({ identity, offered, ...terms }: Join): Request {
  const headers = {
    Upgrade: "websocket",
    [IDENTITY_HEADER]: encodeURIComponent(JSON.stringify(identity)),
    [PROTOCOLS_HEADER]: offered.join(),
    [TERMS_HEADER]: encodeURIComponent(JSON.stringify(terms)),
  };
  return new Request(`${ROOM_ORIGIN}/join`, { headers });
}

/** Undefined for any other request. */
export function readJoinRequest({ headers }: Request): Join | undefined {
  const identity = headers.get(IDENTITY_HEADER) ?? headers.get(FIRST_IDENTITY_HEADER);
  if (identity === null) return undefined;
  return {
    ...JSON.parse(decodeURIComponent(headers.get(TERMS_HEADER) ?? "{}")),
    identity: JSON.parse(decodeURIComponent(identity)),
    offered: (headers.get(PROTOCOLS_HEADER) ?? FIRST_SUBPROTOCOL).split(","),
  };
}
