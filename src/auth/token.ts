import { sign, verify } from "hono/jwt";
import { JwtTokenExpired } from "hono/utils/jwt/types";
import { isValues, type Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { canonicalRoomName } from "../base/room-name.ts";
import type { Identity } from "../protocol/handshake.ts";
import { checkIdentity } from "./identity.ts";

/** What a token says. */
export interface TokenOptions {
  /** It becomes `player.id`: 1 to 128 characters. */
  playerId: string;
  /** The one room that the token admits to. Left out, it admits to any. */
  room?: string;
  /** The service that the token is for, as `createApp` was given it. It becomes the token's `aud`. */
  audience?: string;
  /** The player's name, which wins over the one that the client asks for. */
  name?: string;
  /** JSON that the room reads as `player.claims`. The player can read it too. */
  claims?: Record<string, unknown>;
  /** Seconds for which the token can be used to connect. A connection outlives it. */
  expiresInS: number;
}

/** What `verifyToken` checks beside the signature and the expiry. */
export interface VerifyOptions {
  /** Refuses a token whose `aud` does not name this. Left out, `aud` is not looked at. */
  audience?: string;
  /** Refuses a token that is bound to another room. Left out, a token passes whatever room it is bound to. */
  room?: string;
}

/**
 * Makes a token that `join` can present. `secret` is the Worker's `EDGEROOM_SECRET`, so call this on a server.
 *
 * @example const token = await signToken(env.EDGEROOM_SECRET, { playerId: user.id, expiresInS: 600 });
 */
export async function signToken(secret: string, options: TokenOptions): Promise<string> {
  const key = await importSecret(secret, "signToken");
  const { playerId, name, claims } = checkIdentity(options ?? {}, "invalid_value");
  if (!Number.isFinite(options.expiresInS)) {
    throw new RoomError("invalid_value", `expiresInS must be a number of seconds, not ${show(options.expiresInS)}.`);
  }
  const room = options.room === undefined ? undefined : canonicalRoomName(options.room);
  const aud = checkAudience(options.audience, "invalid_value");
  const exp = Math.floor(Date.now() / 1000) + Math.ceil(options.expiresInS);
  return sign({ sub: playerId, exp, aud, room, name, claims }, key, "HS256");
}

/**
 * Checks a token's signature and expiry, and gives the player that it names. A bad token throws `unauthorized`.
 *
 * @example const { playerId } = await verifyToken(env.EDGEROOM_SECRET, token, { audience: "vault" });
 */
export async function verifyToken(secret: string, token: string, options: VerifyOptions = {}): Promise<Identity> {
  checkVerifyOptions(options);
  const room = options.room === undefined ? undefined : canonicalRoomName(options.room);
  const payload = await readPayload(secret, token, checkAudience(options.audience, "invalid_value"));
  if (room !== undefined) checkRoom(payload, room);
  return identityIn(payload);
}

/** As `verifyToken`, for a player who asks for a match. That may lead to any room, so a token bound to one is refused. */
export async function verifyMatchToken(secret: string, token: string, audience: string | undefined): Promise<Identity> {
  const payload = await readPayload(secret, token, audience);
  checkRoom(payload, undefined);
  return identityIn(payload);
}

/** A failure has the given code. */
export function checkAudience(audience: unknown, code: string): string | undefined {
  if (audience === undefined || (typeof audience === "string" && audience !== "")) return audience;
  throw new RoomError(code, `audience must be text that is not empty, such as "vault", not ${show(audience)}.`);
}

/** An option that was passed over would be a check that the caller believes in and does not have. */
function checkVerifyOptions(options: unknown): void {
  const stranger = isValues(options)
    ? Object.keys(options).find((key) => key !== "audience" && key !== "room")
    : options;
  if (stranger === undefined) return;
  throw new RoomError("invalid_value", `verifyToken's options are { audience, room }, not ${show(stranger)}.`);
}

async function readPayload(secret: string, token: string, audience: string | undefined): Promise<Values> {
  const key = await importSecret(secret, "verifyToken");
  const payload = await verify(token, key, { alg: "HS256", iat: false }).catch((error) => {
    // The library's messages quote the token, so none of them is passed on.
    throw new RoomError(
      "unauthorized",
      `The token ${error instanceof JwtTokenExpired ? "has expired" : "is not valid"}.`,
    );
  });
  if (payload.exp === undefined) throw new RoomError("unauthorized", "The token has no expiry.");
  if (audience !== undefined && ![payload.aud].flat().includes(audience)) {
    const problem = payload.aud === undefined ? "names no audience" : "is for another audience";
    throw new RoomError("unauthorized", `The token ${problem}: sign it with this server's.`);
  }
  return payload;
}

function checkRoom(payload: Values, room: string | undefined): void {
  const bound = typeof payload.room === "string" ? payload.room.normalize("NFC") : payload.room;
  if (bound !== undefined && bound !== room) throw new RoomError("unauthorized", "The token is for another room.");
}

function identityIn({ sub, name, claims }: Values): Identity {
  return checkIdentity({ playerId: sub, name, claims }, "unauthorized");
}

/** Given text, the library would take a secret that holds the word PRIVATE or PUBLIC for a PEM key. */
function importSecret(secret: string, caller: string): Promise<CryptoKey> {
  if (typeof secret !== "string" || secret === "") {
    throw new RoomError("invalid_value", `${caller} needs the secret, as text that is not empty.`);
  }
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  return crypto.subtle.importKey("raw", new TextEncoder().encode(secret), algorithm, false, ["sign", "verify"]);
}
