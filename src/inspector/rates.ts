import type { RoomStatus } from "../protocol/inspection.ts";

/** Cloudflare's list prices in dollars, December 2026. An object is billed as 128 MB, and 20 messages as a request. */
const AWAKE_SECOND = (12.5 / 1e6) * 0.128;
const MESSAGE = 0.15 / 1e6 / 20;
const ROW = 1 / 1e6;

/** Counts a second between two readings of the status. */
export interface Rates {
  atMs: number;
  bytes: number;
  messages: number;
  rows: number;
  awake: boolean;
}

/** Totals start again with each epoch, so there are no rates across two. */
export function ratesBetween(before: RoomStatus, after: RoomStatus): Rates | undefined {
  const seconds = (after.now - before.now) / 1000;
  if (after.epoch !== before.epoch || seconds <= 0) return undefined;
  return {
    atMs: after.now,
    bytes: (after.bytesSent - before.bytesSent) / seconds,
    messages: (after.messagesReceived - before.messagesReceived) / seconds,
    rows: (after.rowsWritten - before.rowsWritten) / seconds,
    awake: after.phase !== "parked",
  };
}

/** What an hour like these seconds would cost. A parked room counts as hibernated, as it would be if not watched. */
export function dollarsPerHour(recent: Rates[]): number {
  const perSecond = recent.map(
    ({ awake, messages, rows }) => (awake ? AWAKE_SECOND : 0) + messages * MESSAGE + rows * ROW,
  );
  return (3600 * perSecond.reduce((sum, dollars) => sum + dollars, 0)) / recent.length;
}
