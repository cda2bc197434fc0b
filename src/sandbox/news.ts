import type { Sandbox } from "./types.ts";

/** A line for every player's chat log. It is volatile, so a player who is away misses it. */
export function announce(room: Sandbox, text: string): void {
  room.emit("news", { text }, { volatile: true });
}
