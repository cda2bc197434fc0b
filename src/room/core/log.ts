import type { Values } from "../../base/data.ts";
import { messageOf, RoomError } from "../../base/errors.ts";
import type { Limits } from "../../base/limits.ts";
import type { Clock } from "./clock.ts";
import type { LogEntry, Platform } from "./platform.ts";

/** The same fault is logged this many times, and after that at each doubling. */
const REPORTS_IN_FULL = 16;
const COUNTED_KINDS = 256;
const LIMIT_LOGGED_EVERY_MS = 60_000;

export type LimitName = keyof Limits | "bytesPerSecond" | "surgeBytes";

/** One boot's log lines, and its counts of what went wrong. */
export class RoomLog {
  private readonly rejections = new Map<string, number>();
  private readonly reports = new Map<string, number>();
  private readonly limitsMet = new Map<LimitName, { times: number; loggedAtMs: number }>();
  private readonly platform: Platform;
  private readonly clock: Clock;
  private readonly epoch: number;

  constructor(platform: Platform, clock: Clock, epoch: number) {
    this.platform = platform;
    this.clock = clock;
    this.epoch = epoch;
  }

  /** What has been dropped or refused, by reason. */
  get rejected(): Record<string, number> {
    return Object.fromEntries(this.rejections);
  }

  reject(reason: string): void {
    count(this.rejections, reason);
  }

  write(level: LogEntry["level"], event: string, details: Values = {}, error?: unknown): void {
    this.platform.log({ event, level, epoch: this.epoch, tick: this.clock.tick, ...details }, error);
  }

  /** A limit keeps something from a player, or from the room's own queues, and nobody is sent an error for it (FL9). */
  limitMet(limit: LimitName, playerId?: string): void {
    const { nowMs } = this.clock;
    const met = this.limitsMet.get(limit) ?? { times: 0, loggedAtMs: -Infinity };
    this.limitsMet.set(limit, met);
    met.times++;
    if (nowMs - met.loggedAtMs < LIMIT_LOGGED_EVERY_MS) return;
    met.loggedAtMs = nowMs;
    this.write("warn", "limit", { limit, playerId, times: met.times });
  }

  /** Logs an exception that the room survives. One in `move` or `visible` would otherwise be logged thousands of times. */
  report(where: string, error: unknown, details?: Values): void {
    const code = error instanceof RoomError ? error.code : undefined;
    const stack = error instanceof Error ? error.stack : undefined;
    // By the line that threw, so that a fault which players keep causing hides no other.
    const times = count(this.reports, `${where} ${stack?.slice(String(error).length).split("\n", 2)[1]}`);
    if (times > REPORTS_IN_FULL && (times & (times - 1)) !== 0) return;
    const cause = error instanceof Error && error.cause !== undefined ? messageOf(error.cause) : undefined;
    this.write("error", "error", { where, ...details, times, code, message: messageOf(error), cause, stack }, error);
  }
}

function count(counts: Map<string, number>, kind: string): number {
  const key = counts.has(kind) || counts.size < COUNTED_KINDS ? kind : "other";
  const times = (counts.get(key) ?? 0) + 1;
  counts.set(key, times);
  return times;
}
