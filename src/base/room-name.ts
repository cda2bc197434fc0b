import { RoomError, show } from "./errors.ts";
import { LIMITS } from "./limits.ts";

/** The one spelling of a room's name that picks its object. Throws `invalid_room_name` for a name no URL can carry. */
export function canonicalRoomName(name: string): string {
  const refuse = (problem: string) => new RoomError("invalid_room_name", `A room's name ${problem}: ${show(name)}.`);
  if (typeof name !== "string" || name === "") throw refuse("must be text that is not empty");
  if (!name.isWellFormed() || /\p{Cc}/u.test(name)) throw refuse("cannot hold control characters");
  // URL parsers resolve these two as path steps, however they are escaped.
  if (name === "." || name === "..") throw refuse("cannot be . or ..");
  const canonical = name.normalize("NFC");
  if (new TextEncoder().encode(canonical).length > LIMITS.roomNameBytes) {
    throw refuse(`is at most ${LIMITS.roomNameBytes} bytes of UTF-8`);
  }
  return canonical;
}

/** The room that a URL's path segment names. A malformed escape is refused, or `%` and `%25` would be one name. */
export function roomNameFromSegment(segment: string): string {
  let name: string;
  try {
    name = decodeURIComponent(segment);
  } catch {
    throw new RoomError("invalid_room_name", `Escape the room's name with encodeURIComponent: ${show(segment)}.`);
  }
  return canonicalRoomName(name);
}
