import { isValues } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { FIRST_SUBPROTOCOL, type Identity } from "../protocol/handshake.ts";
import type { Tags } from "../protocol/listing.ts";

export type Env = Record<string, unknown>;

/** What the Worker and the directory ask of a room's object. */
export interface RoomStub {
  fetch(request: Request): Promise<Response>;
  create(settings?: unknown, tags?: Tags): Promise<boolean>;
  holdSeat(playerId: string, tags?: Tags): Promise<boolean>;
  relist(shard?: string): Promise<void>;
}

export interface Namespace<Stub> {
  idFromName(name: string): { toString(): string };
  getByName(name: string): Stub;
}

/** The host of the Worker's requests to a room. No client's request has it, should an app forward one as it came. */
export const ROOM_ORIGIN = "https://edgeroom.invalid";
const IDENTITY_HEADER = "Edgeroom-Identity";
const PROTOCOLS_HEADER = "Edgeroom-Protocols";

/** A binding that has the given method. Its other methods are taken on trust, as an RPC stub's must be. */
export function binding<T>(env: Env, name: string, method: keyof T & string): T {
  const isBound = (value: unknown): value is T => isValues(value) && typeof value[method] === "function";
  const found = env[name];
  if (isBound(found)) return found;
  throw new RoomError("misconfigured", `The binding ${name} is missing or of another kind: check wrangler.toml.`);
}

export function roomStub(env: Env, namespace: string, name: string): RoomStub {
  return binding<Namespace<RoomStub>>(env, namespace, "getByName").getByName(name);
}

/** A text secret, unless it is unset or empty. */
export function secret(env: Env, name: string): string | undefined {
  const value = env[name];
  return typeof value === "string" && value !== "" ? value : undefined;
}

/**
 * The upgrade that a room gets. It is built afresh, so nothing that the client sent reaches the room in it. The room
 * picks among the client's versions of the wire itself, since during a deploy it may run other code than the Worker.
 */
export function joinRequest(identity: Identity, offered: readonly string[]): Request {
  const headers = {
    Upgrade: "websocket",
    [IDENTITY_HEADER]: encodeURIComponent(JSON.stringify(identity)),
    [PROTOCOLS_HEADER]: offered.join(),
  };
  return new Request(`${ROOM_ORIGIN}/join`, { headers });
}

/** Undefined for any other request. */
export function readJoinRequest({ headers }: Request): { identity: Identity; offered: string[] } | undefined {
  const identity = headers.get(IDENTITY_HEADER);
  const offered = headers.get(PROTOCOLS_HEADER) ?? FIRST_SUBPROTOCOL;
  return identity === null
    ? undefined
    : { identity: JSON.parse(decodeURIComponent(identity)), offered: offered.split(",") };
}
