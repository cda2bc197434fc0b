// When a room runs. A pending timer keeps a Durable Object in memory, and billed, so a room ticks only while it has
// work. Without any it rests, with one timer for its next deadline. After a few seconds of rest it parks: it stores
// everything and holds no timer, so that the platform may hibernate it, and leaves its deadlines to the alarm (HB1).
import type { TickClock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { Platform } from "../core/platform.ts";
import type { Courier } from "../jobs/mail/courier.ts";
import type { Parking } from "../persistence/parking.ts";
import type { Persister } from "../persistence/persister.ts";
import { Alarm } from "./alarm.ts";
import type { CrashProgress } from "./crash-progress.ts";
import type { Lister } from "./lister.ts";
import type { Tick } from "./tick.ts";
import type { Workload } from "./workload.ts";

const PARK_AFTER_MS = 5000;
/** How often a resting room that cannot park yet looks again. */
const LOOK_AGAIN_MS = 1000;
const WARN_EVERY_MS = 60_000;

type Phase = "booting" | "ticking" | "resting" | "parked" | "gone";

/** The two ways in which a boot ends by itself. */
export interface Endings {
  /** The room has closed or was never used, and nothing is left to do but to erase it. */
  finished(): void;
  /** After a failed commit memory is ahead of storage, and the only safe thing to do with it is to drop it (ST4). */
  failed(cause: unknown): void;
}

interface Needs {
  config: Config;
  platform: Platform;
  clock: TickClock;
  log: RoomLog;
  tick: Tick;
  workload: Workload;
  persister: Persister;
  parking: Parking;
  progress: CrashProgress;
  lister: Lister;
  courier: Pick<Courier, "alarmWentOff">;
  endings: Endings;
}

/** The owner of the phase, the clock, the timer and the alarm. */
export class Pacer {
  private current: Phase = "booting";
  private inTick = false;
  private rested = true;
  private busyAtMs = -Infinity;
  private tickedAtMs = -Infinity;
  private lostMs = 0;
  private warnedAtMs = -Infinity;
  private cancelTimer: (() => void) | undefined;
  private readonly alarm = new Alarm();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  get phase(): Phase {
    return this.current;
  }

  /** The time that this boot has skipped because its ticks ran late. */
  get behindMs(): number {
    return Math.round(this.lostMs);
  }

  /** Ends the boot, and runs the first tick at once. */
  start(): void {
    const { platform, workload } = this.needs;
    this.current = "resting";
    this.wake();
    // The join that made a provisional room is about to arrive. Should it crash first, the watchdog's round erases it.
    if (workload.isProvisional) this.alarm.set(platform, Infinity, 1, false);
    else this.setAlarm();
  }

  /** Has a tick run at once, though never sooner than a tick's length after the last. */
  wake(): void {
    if (this.inTick || (this.current !== "resting" && this.current !== "parked")) return;
    const { config, parking } = this.needs;
    this.guard(() => {
      if (this.current === "parked") parking.unpark();
      this.current = "ticking";
      this.rested = true;
      this.setTimer(this.tickedAtMs + config.tickMs, () => this.runTick());
    });
  }

  /** Wakes the room, and keeps it ticking for `idleMs` more. */
  requestTick(): void {
    this.busyAtMs = this.needs.platform.now();
    this.wake();
  }

  /** Chunks that were generated between ticks wait for a checkpoint, which a parked room would never come to. */
  wakeIfUnsaved(): void {
    if (this.needs.persister.hasUnsavedChunks) this.wake();
  }

  /** Runs a handler now, between ticks. */
  runNow<T>(handler: () => T): T {
    const { platform, clock, tick } = this.needs;
    clock.observe(platform.now());
    const value = tick.runBetween(handler);
    this.wakeIfUnsaved();
    return value;
  }

  /** The alarm has gone off while the room is in memory. */
  alarmWentOff(): void {
    const { platform, clock, workload, courier } = this.needs;
    this.alarm.wentOff();
    if (workload.nextDueMs <= platform.now()) this.wake();
    if (this.current === "resting" || this.current === "ticking") {
      clock.observe(platform.now());
      courier.alarmWentOff();
    }
    this.setAlarm();
  }

  /** Has the alarm go off at once. */
  ringAlarm(): void {
    this.alarm.ring(this.needs.platform);
  }

  private runTick(): void {
    const { config, platform, clock, tick, workload, lister, endings } = this.needs;
    this.noteLost(clock.advance(platform.now(), this.rested));
    this.rested = false;
    this.inTick = true;
    const { busy, eventful } = tick.run();
    this.inTick = false;
    this.tickedAtMs = clock.nowMs;
    if (busy || workload.hasInput) this.busyAtMs = clock.nowMs;
    if (eventful || !lister.hasListed) {
      this.setAlarm();
      lister.update();
    }
    if (workload.isFinished) {
      lister.withdraw();
      endings.finished();
    } else if (workload.hasJobs || (workload.connected > 0 && !this.isIdle())) {
      // Aiming at deadlines, rather than waiting a tick's length, keeps the work from slowing the rate.
      this.setTimer(clock.tickAtMs + config.tickMs, () => this.runTick());
    } else {
      this.rest();
    }
  }

  private noteLost(lostMs: number): void {
    if (lostMs === 0) return;
    const { clock, log } = this.needs;
    this.lostMs += lostMs;
    if (clock.nowMs - this.warnedAtMs < WARN_EVERY_MS) return;
    this.warnedAtMs = clock.nowMs;
    log.write("warn", "overloaded", { lateMs: Math.round(lostMs), behindMs: this.behindMs });
  }

  private isIdle(): boolean {
    const { idleMs } = this.needs.config;
    const { nowMs } = this.needs.clock;
    return idleMs < Infinity && nowMs > this.busyAtMs && nowMs - this.busyAtMs >= idleMs;
  }

  private rest(): void {
    const { platform, clock, workload, persister } = this.needs;
    const nowMs = platform.now();
    const dueMs = Math.min(workload.nextDueMs, workload.awakeDueMs);
    const parkAtMs = this.tickedAtMs + PARK_AFTER_MS;
    this.current = "resting";
    clock.observe(nowMs);
    if (dueMs <= nowMs) {
      this.wake();
      return;
    }
    persister.checkpointIfDue();
    if (nowMs >= parkAtMs && !workload.expectsReply && !persister.isCheckpointing) {
      this.park();
    } else {
      const lookAgainMs = nowMs < parkAtMs ? parkAtMs : nowMs + LOOK_AGAIN_MS;
      // Inside a timer the clock reads the scheduled time, so a wait that was rounded down to 0 would never end.
      const waitMs = Math.ceil(Math.min(dueMs, persister.checkpointAtMs, lookAgainMs) - nowMs);
      this.setTimer(nowMs + waitMs, () => this.rest());
    }
  }

  /** Stores all that a later boot needs to go on as if the room had never left memory (HB2). */
  park(): void {
    const { clock, tick, workload, parking, progress, lister } = this.needs;
    this.cancelTimer?.();
    progress.check();
    parking.park({
      tick: clock.tick,
      dueAtMs: workload.nextDueMs,
      connected: workload.connected,
      provisional: workload.isProvisional,
      listing: lister.listing,
    });
    this.current = "parked";
    tick.runOnPark();
    this.setAlarm();
  }

  /** Stops for good, without writing. */
  stop(): void {
    const wasTold = this.current === "parked" || this.current === "gone";
    this.current = "gone";
    this.cancelTimer?.();
    if (!wasTold) this.needs.tick.runOnPark();
  }

  private setAlarm(): void {
    const { platform, workload } = this.needs;
    if (this.current !== "gone")
      this.alarm.set(platform, workload.nextDueMs, workload.connected, this.current === "parked");
  }

  private setTimer(atMs: number, run: () => void): void {
    const { platform } = this.needs;
    this.cancelTimer?.();
    this.cancelTimer = platform.setTimer(() => this.guard(run), Math.max(0, atMs - platform.now()));
  }

  private guard(work: () => void): void {
    try {
      work();
    } catch (cause) {
      this.needs.endings.failed(cause ?? new Error("The room failed."));
    }
  }
}
