import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { CrashGuard } from "../core/crash-guard.ts";
import type { Outbox } from "../jobs/mail/outbox.ts";
import type { Tasks } from "../jobs/tasks.ts";
import type { Timers } from "../jobs/timers.ts";
import type { Persister } from "../persistence/persister.ts";
import type { Connections } from "../players/connections.ts";
import type { Seat } from "../players/seat.ts";
import type { Seats } from "../players/seats.ts";
import type { Replicator } from "../replication/replicator.ts";

/** How long a client that has read its snapshot gets to send its unanswered commands again, and how long all of this may take. */
const RESEND_MS = 2000;
const PATIENCE_MS = 30_000;

interface Needs {
  config: Config;
  clock: Clock;
  guard: CrashGuard;
  timers: Timers;
  tasks: Tasks;
  outbox: Outbox;
  seats: Seats;
  connections: Connections;
  replicator: Replicator;
  persister: Persister;
}

/**
 * Tells when a room that has crashed is past whatever did it (FL6). A commit proves nothing, since the others play on
 * while the culprit reconnects. So it waits until the timers, tasks and letters that were due are done, and every client that was there is
 * back and has had its commands run.
 */
export class CrashProgress {
  /** Undefined unless the room is counting crashes. */
  private sinceMs: number | undefined;
  private readonly awaited = new Map<Seat, { client: number; sequence: number }>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** At a boot that counts one crash or more. */
  watch(): void {
    const { config, clock, seats } = this.needs;
    this.sinceMs = clock.nowMs;
    for (const seat of seats.all()) {
      const { client, sequence, expiresAtMs = Infinity } = seat;
      const longGone = expiresAtMs - config.graceMs < clock.nowMs - PATIENCE_MS;
      if (!longGone) this.awaited.set(seat, { client, sequence });
    }
  }

  /** After a tick's commit, and before parking. */
  check(): void {
    const { clock, guard, timers, tasks, outbox, persister } = this.needs;
    const { sinceMs, awaited } = this;
    if (sinceMs === undefined) return;
    for (const seat of awaited.keys()) if (this.isPast(seat)) awaited.delete(seat);
    const oldWork = Math.min(timers.nextDueMs, tasks.nextDueMs, outbox.oldestSentAtMs) <= sinceMs;
    if ((awaited.size > 0 || oldWork) && clock.nowMs - sinceMs < PATIENCE_MS) return;
    this.sinceMs = undefined;
    awaited.clear();
    persister.forgetCrashes();
    guard.relax();
  }

  private isPast(seat: Seat): boolean {
    const { clock, seats, connections, replicator } = this.needs;
    const before = this.awaited.get(seat);
    const connection = connections.of(seat);
    if (!before || !connection) return !seats.isCurrent(seat);
    const { readingSinceMs } = replicator.viewerOf(connection);
    const [lastRun = 0] = seat.results.at(-1) ?? [];
    const ran = lastRun > (seat.client === before.client ? before.sequence : 0);
    return connection.waiting.size === 0 && (ran || clock.nowMs - readingSinceMs >= RESEND_MS);
  }
}
