// The page's address names the room that it shows.
import { textOfKey } from "./value-text.ts";

export function roomHash(name: string): string {
  return `#${new URLSearchParams({ room: name })}`;
}

export function roomInHash(hash: string): string | null {
  return new URLSearchParams(hash.slice(1)).get("room");
}

/** An unusual name is quoted, since a game can put a player's words into it. */
export function LinkToRoom({ name }: { name: string }) {
  return (
    <a class="value" href={roomHash(name)}>
      {textOfKey(name)}
    </a>
  );
}
