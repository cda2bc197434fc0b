import { isText, isValues } from "../base/data.ts";
import { Fault, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";

/** What matches and searches find a room by, such as `{ mode: "duel" }`. */
export type Tags = Record<string, string>;

/** A room as the directory shows it. */
export interface ListedRoom {
  /** The name to join it by. */
  name: string;
  tags: Tags;
  /** Whether matches may be sent there. */
  open: boolean;
  /** Seats taken, those kept for dropped players included. */
  players: number;
  /** The number of seats. */
  maxPlayers: number;
}

/** What `listRooms` gives. */
export interface RoomPage {
  rooms: ListedRoom[];
  /** Pass it back for the next page. The last page has none. */
  cursor?: string;
}

/** A checked copy of tags that came from outside. Throws `invalid_value`. */
export function checkTags(tags: unknown = {}): Tags {
  if (!isValues(tags) || Object.keys(tags).length > LIMITS.tags) {
    throw new Fault("invalid_value", `tags must be an object of at most ${LIMITS.tags} texts.`);
  }
  const checked = Object.entries(tags).map(([name, value]) => {
    if (!isText(name, LIMITS.tagLength) || !isText(value, LIMITS.tagLength)) {
      const rule = `A tag's name and value are text of at most ${LIMITS.tagLength} characters`;
      throw new Fault("invalid_value", `${rule}: ${show(name)} is ${show(value)}.`);
    }
    return [name, value] as const;
  });
  return Object.fromEntries(checked.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Whether a room has every wanted tag. No tags ask for a room without any, not for a seat in some other mode's room. */
export function suits(tags: Tags, wanted: Tags): boolean {
  const asked = Object.entries(wanted);
  return asked.length > 0 ? asked.every(([name, value]) => tags[name] === value) : Object.keys(tags).length === 0;
}
