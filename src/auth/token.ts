import { sign, verify } from "hono/jwt";
import { JwtTokenExpired } from "hono/utils/jwt/types";
import { RoomError, show } from "../base/errors.ts";
import { canonicalRoomName } from "../base/room-name.ts";
import type { Identity } from "../protocol/handshake.ts";
import { checkIdentity } from "./identity.ts";

export interface TokenOptions {
  playerId: string;
  /** The one room that the token admits to. Left out, it admits to any. */
  room?: string;
  /** The player's name, which wins over the one that the client asks for. */
  name?: string;
  /** JSON that the room reads as `player.claims`. The player can read it too. */
  claims?: Record<string, unknown>;
  /** Seconds for which the token can be used to connect. A connection outlives it. */
  expiresInS: number;
}

/** Makes a token that `join` can present. `secret` is the Worker's `EDGEROOM_SECRET`, so call this on a server. */
export async function signToken(secret: string, options: TokenOptions): Promise<string> {
  if (typeof secret !== "string" || secret === "") {
    throw new RoomError("invalid_value", "signToken needs the secret, as text that is not empty.");
  }
  const { playerId, name, claims } = checkIdentity(options ?? {}, "invalid_value");
  if (!Number.isFinite(options.expiresInS)) {
    throw new RoomError("invalid_value", `expiresInS must be a number of seconds, not ${show(options.expiresInS)}.`);
  }
  const room = options.room === undefined ? undefined : canonicalRoomName(options.room);
  const exp = Math.floor(Date.now() / 1000) + Math.ceil(options.expiresInS);
  return sign({ sub: playerId, exp, room, name, claims }, await importSecret(secret), "HS256");
}

/** Who a token names. `room` is undefined for a match, to which a token bound to a room does not admit. */
export async function verifyToken(secret: string, token: string, room: string | undefined): Promise<Identity> {
  const payload = await verify(token, await importSecret(secret), { alg: "HS256", iat: false }).catch((error) => {
    // The library's messages quote the token, so none of them is passed on.
    throw new RoomError(
      "unauthorized",
      `The token ${error instanceof JwtTokenExpired ? "has expired" : "is not valid"}.`,
    );
  });
  if (payload.exp === undefined) throw new RoomError("unauthorized", "The token has no expiry.");
  const bound = typeof payload.room === "string" ? payload.room.normalize("NFC") : payload.room;
  if (bound !== undefined && bound !== room) throw new RoomError("unauthorized", "The token is for another room.");
  return checkIdentity({ playerId: payload.sub, name: payload.name, claims: payload.claims }, "unauthorized");
}

/** Given text, the library would take a secret that holds the word PRIVATE or PUBLIC for a PEM key. */
function importSecret(secret: string): Promise<CryptoKey> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  return crypto.subtle.importKey("raw", new TextEncoder().encode(secret), algorithm, false, ["sign", "verify"]);
}
