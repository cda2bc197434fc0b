import { RoomError } from "../base/errors.ts";
import { roomNameFromSegment } from "../base/room-name.ts";

/** Text that can only be meant as an address: it has a scheme, or starts as a local server's or at the root. */
const ADDRESS = /^((http|ws)s?:\/\/|(localhost|[\w.-]+:\d+)?\/rooms\/)/i;

/** A room's URL as `join` takes it. What comes before `/rooms/` is where the app is mounted. */
export function parseRoomUrl(text: string): { base: string; name: string } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const path = url?.pathname.match(/^(.*)\/rooms\/([^/]+)\/?$/);
  if (!url || !path || !/^(http|ws)s?:$/.test(url.protocol)) {
    const order = /^[^/:]+\.\w+$/.test(text) ? " That looks like a file: --help shows the order of the arguments." : "";
    throw new RoomError("invalid_value", `A room's URL looks like http://localhost:8787/rooms/lobby.${order}`);
  }
  return { base: url.origin.replace(/^ws/, "http") + path[1], name: roomNameFromSegment(path[2]) };
}

/** The name of a room that is given by its name or by its URL. */
export function roomNameIn(text: string): string {
  return ADDRESS.test(text) ? parseRoomUrl(text).name : text;
}
