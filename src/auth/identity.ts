import { isText, isValues } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Identity } from "../protocol/handshake.ts";

const GUEST_PREFIX = "guest:";
const encoder = new TextEncoder();

/** Checks who a token or `authenticate` says a player is. A failure has the given code. */
export function checkIdentity(
  claimed: { playerId?: unknown; name?: unknown; claims?: unknown },
  code: string,
): Identity {
  const { playerId, name, claims } = claimed;
  if (!isText(playerId, LIMITS.idLength) || playerId === "") {
    throw new RoomError(code, `playerId must be text of 1 to ${LIMITS.idLength} characters, not ${show(playerId)}.`);
  }
  if (playerId.startsWith(GUEST_PREFIX)) throw new RoomError(code, `Only a guest's id starts with ${GUEST_PREFIX}`);
  const identity: Identity = { playerId };
  if (name !== undefined && name !== null) {
    if (!isText(name, LIMITS.nameLength)) {
      throw new RoomError(code, `name must be text of at most ${LIMITS.nameLength} characters.`);
    }
    identity.name = name;
  }
  if (claims !== undefined && claims !== null) {
    if (!isValues(claims) || encoder.encode(JSON.stringify(claims)).length > LIMITS.claimsBytes) {
      throw new RoomError(code, `claims must be an object of at most ${LIMITS.claimsBytes} bytes as JSON.`);
    }
    identity.claims = claims;
  }
  return identity;
}

/** Other players see a guest's id, so it is a hash from which the key cannot be recovered. */
export async function guestIdentity(guestKey: string | undefined): Promise<Identity> {
  if (!guestKey) throw new RoomError("unauthorized", "A guest needs a guest key that is not empty.");
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(guestKey)), 0, 16);
  return { playerId: GUEST_PREFIX + Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("") };
}
