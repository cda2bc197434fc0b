// words.ts: what players read
import { RoomError } from "edgeroom";

const NAMES = ["Badger", "Crane", "Finch", "Gecko", "Heron", "Lynx", "Marten", "Newt", "Otter", "Puffin", "Wren"];

/** Edgeroom's own messages are written for you. These are for players, by the error's code. */
const PROBLEMS: Record<string, string> = {
  stale_entity: "Someone else got there first.",
  unreachable: "The server cannot be reached.",
  room_full: "This room is full.",
  room_closed: "This room has closed.",
  replaced: "You are playing somewhere else now.",
  kicked: "You were removed from this room.",
  seat_expired: "You were away for too long. Join again.",
  schema_mismatch: "The game has been updated. Reload the page.",
  invalid_room_name: "A room cannot have that name.",
};

export function randomName(): string {
  return NAMES[Math.floor(Math.random() * NAMES.length)];
}

/** A room that a match has made is named by a UUID, of which the start is enough. */
export function roomTitle(name: string): string {
  return name.replace(/^([\da-f]{8})-[\da-f-]{27}$/, "room-$1");
}

export function explain(error: Error): string {
  return (error instanceof RoomError && PROBLEMS[error.code]) || error.message;
}

/** Empty while all is well. */
export function describeStatus(status: string, error?: Error): string {
  if (status === "joining") return "Joining…";
  if (status === "reconnecting") return "The connection was lost. Trying again…";
  return error ? explain(error) : "";
}
