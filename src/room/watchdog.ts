// The slow alarm that notices the players whom no close event reports (CM6).
import { RoomError } from "../base/errors.ts";
import type { Socket } from "./platform.ts";
import { attachmentOf } from "./players/sockets.ts";

const WATCHDOG_MS = 30_000;

export const silence = () => new RoomError("timed_out", "The client has sent nothing, not even heartbeats.");

/** When a seated socket was last known to be there. Undefined for any other. */
export function heardAtMs(socket: Socket): number | undefined {
  const attachment = attachmentOf(socket);
  return attachment?.stage === "seated" ? Math.max(attachment.openedAtMs, socket.heartbeatAt()) : undefined;
}

/** When the alarm is wanted: for the room's own work, and while anyone is connected, to check on them. */
export function alarmTime(dueAtMs: number, connected: number, nowMs: number): number {
  return Math.max(nowMs + 1, Math.min(dueAtMs, connected > 0 ? nowMs + WATCHDOG_MS : Infinity));
}
