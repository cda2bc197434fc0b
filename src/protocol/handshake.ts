import { RoomError } from "../base/errors.ts";

/** The versions of the wire, newest first, as WebSocket subprotocols. A room speaks the newest that its client offers. */
export const SUBPROTOCOLS = ["edgeroom.2", "edgeroom.1"] as const;
export type Subprotocol = (typeof SUBPROTOCOLS)[number];

/** What a socket or a join speaks if it does not say: the first release kept no note of it. */
export const FIRST_SUBPROTOCOL: Subprotocol = "edgeroom.1";

/** The heartbeat: a text message and its answer, which the platform gives without waking the room. */
export const PING = "ping";
export const PONG = "pong";

/** What a client proves itself with. It travels as a subprotocol, the one header that a browser lets a page set. */
export interface Credentials {
  token?: string;
  guestKey?: string;
}

/** Who a client has been found to be. */
export interface Identity {
  /** It becomes `player.id`. */
  playerId: string;
  /** A name from a token, which wins over the one that the client asks for. */
  name?: string;
  /** It becomes `player.claims`. */
  claims?: Record<string, unknown>;
}

const PREFIXES = { token: "token.", guestKey: "guest." };

/** The subprotocols that a client offers. */
export function offerProtocols({ token, guestKey }: Credentials): string[] {
  const offered: string[] = [...SUBPROTOCOLS];
  if (token !== undefined) offered.push(PREFIXES.token + toBase64Url(token));
  else if (guestKey !== undefined) offered.push(PREFIXES.guestKey + toBase64Url(guestKey));
  return offered;
}

/** The newest of some subprotocols that this Edgeroom speaks. */
export function negotiate(offered: readonly unknown[]): Subprotocol | undefined {
  return SUBPROTOCOLS.find((protocol) => offered.includes(protocol));
}

export function unsupportedProtocol(): RoomError {
  return new RoomError("unsupported_protocol", `Offer the subprotocol ${SUBPROTOCOLS.join(" or ")}.`);
}

/** The versions of the wire in a `Sec-WebSocket-Protocol` header, those of later releases included. */
export function offeredVersions(header: string): string[] {
  return splitOffer(header).filter((protocol) => /^edgeroom\.\d+$/.test(protocol));
}

function splitOffer(header: string): string[] {
  return header.split(",").map((protocol) => protocol.trim());
}

/** The credentials in a `Sec-WebSocket-Protocol` header. */
export function readCredentials(header: string): Credentials {
  const offered = splitOffer(header);
  const read = (prefix: string) => {
    const found = offered.find((protocol) => protocol.startsWith(prefix));
    return found === undefined ? undefined : fromBase64Url(found.slice(prefix.length));
  };
  return { token: read(PREFIXES.token), guestKey: read(PREFIXES.guestKey) };
}

function toBase64Url(text: string): string {
  const binary = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
  return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function fromBase64Url(encoded: string): string {
  try {
    const binary = atob(encoded.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new RoomError("unauthorized", "The credentials are not base64url of UTF-8.");
  }
}
