import type { RoomStatus } from "../protocol/inspection.ts";

/** Cloudflare's list prices in dollars, December 2026. An object is billed as 128 MB, and 20 messages as a request. */
const AWAKE_SECOND = (12.5 / 1e6) * 0.128;
const MESSAGE = 0.15 / 1e6 / 20;
const ROW = 1 / 1e6;
/** A request of this page is billed twice: at the Worker, and at the room. */
const REQUEST = (0.3 + 0.15) / 1e6;

/** A status, and the requests that this page had made when it came. */
type TrafficReading = RoomStatus & { requests: number };

/** Counts a second between two readings of the status. */
export interface Rates {
  atMs: number;
  bytes: number;
  messages: number;
  rows: number;
  requests: number;
  parked: boolean;
}

/** Totals start again with each epoch, so there are no rates across two. */
export function ratesBetween(before: TrafficReading, after: TrafficReading): Rates | undefined {
  const seconds = (after.now - before.now) / 1000;
  if (after.epoch !== before.epoch || seconds <= 0) return undefined;
  return {
    atMs: after.now,
    bytes: (after.bytesSent - before.bytesSent) / seconds,
    messages: (after.messagesReceived - before.messagesReceived) / seconds,
    rows: (after.rowsWritten - before.rowsWritten) / seconds,
    requests: (after.requests - before.requests) / seconds,
    parked: after.phase === "parked",
  };
}

/**
 * What an hour like these seconds would cost, and how much of that is due to watching: this page's requests, and the
 * time for which they keep a parked room in memory.
 */
export function dollarsPerHour(recent: Rates[]): { total: number; watching: number } {
  const hourly = (perSecond: (rates: Rates) => number) =>
    (3600 * recent.reduce((sum, rates) => sum + perSecond(rates), 0)) / recent.length;
  return {
    total: hourly(
      ({ messages, rows, requests }) => AWAKE_SECOND + messages * MESSAGE + rows * ROW + requests * REQUEST,
    ),
    watching: hourly(({ parked, requests }) => (parked ? AWAKE_SECOND : 0) + requests * REQUEST),
  };
}
