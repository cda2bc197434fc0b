// Joining the room that the address names, and telling the player how the connection stands.

import { RoomError } from "edgeroom";
import { type ClientRoom, join } from "edgeroom/client";
import { wordsFor } from "../error-words.ts";
import { game, type SandboxGame } from "../game.ts";
import { motion, move } from "../movement.ts";
import { shared } from "../predicted.ts";
import { find, leaveField, toast } from "./dom.ts";
import { lastingGuestKey } from "./guest-key.ts";
import { DelayedSocket } from "./latency.ts";
import { savedName } from "./name.ts";

export type JoinedRoom = ClientRoom<SandboxGame>;

const ENDINGS: Record<string, [title: string, advice: string]> = {
  room_full: ["This room is full", "Wait for a seat, or start a room of your own."],
  room_closed: ["This room has closed", "Joining again starts it afresh."],
  replaced: ["You are playing in another tab", "Joining here takes your seat back."],
  seat_expired: ["You were away too long", "Your seat was given up. Your gold and what you built are still there."],
  schema_mismatch: ["The game has been updated", "Join again to load the new version."],
  unreachable: ["The room cannot be reached", "Check your connection, and that the server is running."],
};

/** It stays the village's while the player is on the island: the village sends a reloaded page onward. */
export const roomUrl = location.origin + location.pathname;

/** Covers the game with the reason that it cannot go on. */
export function showEnding(title: string, advice: string): void {
  document.body.dataset.status = "closed";
  document.exitPointerLock?.();
  leaveField();
  find("curtain-title").textContent = title;
  find("curtain-text").textContent = advice;
}

function showRefusal(error: unknown): void {
  const known = wordsFor(error, ENDINGS);
  showEnding(...(known ?? ["You are not in this room", error instanceof Error ? error.message : ""]));
}

/** Joins the room. If that is refused, says why and gives undefined. */
export async function connect(): Promise<JoinedRoom | undefined> {
  globalThis.WebSocket = DelayedSocket;
  try {
    const guest = { name: savedName(), guestKey: await lastingGuestKey() };
    const room = await join(game, roomUrl, { ...guest, move, motion, predict: shared });
    document.body.dataset.status = room.status;
    room.on("status", (status, error) => {
      document.body.dataset.status = status;
      if (status === "closed") showRefusal(error);
    });
    return room;
  } catch (error) {
    showRefusal(error);
    return undefined;
  }
}

/** Tells an offline player so. The client would keep their command for the reconnect, when it would be a surprise. */
export function checkOnline(room: JoinedRoom): boolean {
  if (room.status !== "connected") toast("You are offline. Try again when you are back.");
  return room.status === "connected";
}

/** Shows the player why the room refused a command. */
export function explain(error: unknown): void {
  if (!(error instanceof RoomError)) throw error;
  // What a player was doing on the way into the portal is of no interest on the other side.
  if (error.code !== "travelled") toast(error.message);
}
