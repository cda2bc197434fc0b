import type { LogEntry } from "../room/core/platform.ts";

/** Writes one event as one line of JSON, in which a player's text cannot start another line. */
export function log({ event, level, ...details }: LogEntry): void {
  console[level](JSON.stringify({ event, level, ...details }, showErrors));
}

function showErrors(_key: string, value: unknown): unknown {
  if (value instanceof Error) return value.stack ?? value.message;
  return typeof value === "bigint" ? String(value) : value;
}
