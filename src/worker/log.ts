import type { LogEntry } from "../room/core/platform.ts";

/** Writes one event as one line of JSON, in which a player's text cannot start another line. */
export function log({ event, level, ...details }: LogEntry): void {
  console[level](JSON.stringify({ event, level, ...details }, showErrors));
}

/**
 * Writes an exception's stack as lines of their own too, since source maps are applied only to those. The message is
 * left out, as it may hold a player's text.
 */
export function logFrames(where: unknown, error: unknown): void {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  const frames = stack.startsWith(String(error)) ? stack.slice(String(error).length) : "";
  if (frames.startsWith("\n")) console.error(`Thrown in ${JSON.stringify(where)}:${frames}`);
}

function showErrors(_key: string, value: unknown): unknown {
  if (value instanceof Error) return value.stack ?? value.message;
  return typeof value === "bigint" ? String(value) : value;
}
