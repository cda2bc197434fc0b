// The one alarm: it keeps a sleeping room's deadlines (CM7), and notices the players whom no close event reports (CM6).
import { crc32 } from "../../base/checksum.ts";
import { RoomError } from "../../base/errors.ts";
import type { Platform, Socket } from "../core/platform.ts";
import { attachmentOf } from "../players/sockets.ts";

const WATCHDOG_MS = 30_000;
const encoder = new TextEncoder();
/** While the room is awake its own timer keeps time, and the alarm is only for a crash. Setting it costs a row. */
const BACKSTOP_MS = 1000;
const REFUSED_RETRY_MS = 3_600_000;

export const silence = () => new RoomError("timed_out", "The client has sent nothing, not even heartbeats.");

/** When a seated socket was last known to be there. Undefined for any other. */
export function heardAtMs(socket: Socket): number | undefined {
  const attachment = attachmentOf(socket);
  return attachment?.stage === "seated" ? Math.max(attachment.openedAtMs, socket.heartbeatAt()) : undefined;
}

/** When the alarm is wanted: for the room's own work, and while anyone is connected, to check on them. */
export function alarmTime(platform: Platform, dueAtMs: number, connected: number): number {
  const nowMs = platform.now();
  return Math.max(nowMs + 1, Math.min(dueAtMs, connected > 0 ? nextRoundMs(platform.name, nowMs) : Infinity));
}

/** Rounds fall at fixed times, so that a room which keeps waking does not keep putting them off. Its name staggers them. */
function nextRoundMs(roomName: string, nowMs: number): number {
  const offsetMs = crc32(encoder.encode(roomName)) % WATCHDOG_MS;
  return (Math.floor((nowMs - offsetMs) / WATCHDOG_MS) + 1) * WATCHDOG_MS + offsetMs;
}

/** When an alarm that could not load its room comes again. A refusal lasts until someone deploys or restores. */
export function retryTime({ code }: RoomError, nowMs: number): number {
  return nowMs + (code === "internal" ? WATCHDOG_MS : REFUSED_RETRY_MS);
}

/** What a room in memory has set the alarm to, so that it is written only when it has to move. */
export class Alarm {
  private atMs: number | undefined;

  wentOff(): void {
    this.atMs = undefined;
  }

  ring(platform: Platform): void {
    this.atMs = platform.now();
    platform.setAlarm(this.atMs);
  }

  set(platform: Platform, dueAtMs: number, connected: number, parked: boolean): void {
    const nowMs = platform.now();
    const exactMs = alarmTime(platform, dueAtMs, connected);
    const wantedMs = parked ? exactMs : Math.max(exactMs, nowMs + BACKSTOP_MS);
    // An alarm that comes too early does no harm, so an awake room only ever brings it forward.
    if (parked ? wantedMs === this.atMs : wantedMs >= (this.atMs ?? Infinity)) return;
    this.atMs = wantedMs;
    platform.setAlarm(wantedMs < Infinity ? wantedMs : undefined);
  }
}
