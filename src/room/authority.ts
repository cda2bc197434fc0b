import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Booted } from "./boot.ts";
import { expireTombstones } from "./entities/lives.ts";
import { refusal, runHandler } from "./handlers.ts";
import type { Archive } from "./persistence/archive.ts";
import { writeParked } from "./persistence/parking.ts";
import type { Listing } from "./platform.ts";
import type { RoomState } from "./state.ts";
import { nextDueMs, runTick } from "./tick.ts";
import { alarmTime } from "./watchdog.ts";

const PARK_AFTER_MS = 5000;
/** While the room is awake its own timer keeps time, and the alarm is only for a crash. Setting it costs a row. */
const BACKSTOP_MS = 1000;

export type Phase = "ticking" | "resting" | "parked" | "gone";

/** One boot of a room, and its pace: it ticks while there is work, then rests, and then parks and holds no timer (HB1). */
export class Authority {
  readonly state: RoomState;
  readonly archive: Archive;
  phase: Phase = "resting";
  private inTick = false;
  private rested = true;
  private busyAtMs = -Infinity;
  private tickedAtMs = -Infinity;
  private alarmAtMs: number | undefined;
  private listed = "";
  private cancelTimer: (() => void) | undefined;
  /** How to reject each action that waits for its commit. */
  private readonly waiting = new Set<(error: RoomError) => void>();
  /** Called when this authority has ended by itself: with the cause if it failed, and with none if the room closed. */
  private readonly onEnd: (cause?: unknown) => void;

  constructor({ state, archive }: Booted, onEnd: (cause?: unknown) => void) {
    this.state = state;
    this.archive = archive;
    this.onEnd = onEnd;
    state.changes.onChange = () => this.wake();
    state.stir = () => {
      this.busyAtMs = state.platform.now();
      this.wake();
    };
    this.wake();
    this.setAlarm();
  }

  /** Has a tick run at once, though never sooner than a tick's length after the last. */
  wake(): void {
    if (this.inTick || this.phase === "ticking" || this.phase === "gone") return;
    this.guard(() => {
      if (this.phase === "parked") this.markParked(false);
      this.phase = "ticking";
      this.rested = true;
      this.setTimer(this.tickedAtMs + this.state.config.tickMs, () => this.tick());
    });
  }

  /** Runs a handler in the next tick, and settles after that tick's commit. */
  perform<T>(run: (state: RoomState) => T): Promise<T> {
    const { state, waiting } = this;
    if (waiting.size >= LIMITS.waitingActions) throw new RoomError("overloaded", "Too many actions are waiting.");
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    waiting.add(reject);
    state.post(() => {
      state.afterCommit.push(() => waiting.delete(reject));
      try {
        if (state.closing) throw state.closedError();
        const value = runHandler(state, () => run(state));
        state.afterCommit.push(() => resolve(value));
      } catch (error) {
        const refused = refusal(state, "action", error);
        state.afterCommit.push(() => reject(refused));
      }
    });
    return promise;
  }

  /** Runs a handler now, between ticks. Its changes are committed and sent by the next. */
  runNow<T>(run: (state: RoomState) => T): T {
    const { state } = this;
    state.nowMs = state.platform.now();
    expireTombstones(state);
    const value = runHandler(state, () => run(state));
    if (this.archive.hasUnsavedChunks) this.wake();
    return value;
  }

  /** The alarm has gone off while the room is in memory. */
  alarm(): void {
    this.alarmAtMs = undefined;
    if (nextDueMs(this.state) <= this.state.platform.now()) this.wake();
    this.setAlarm();
  }

  listing(): Listing {
    const { instance, listing, seats, config, closing } = this.state;
    const playerIds = [...seats.keys()];
    const open = listing.open === true;
    return {
      instance,
      open,
      tags: listing.tags,
      players: seats.size,
      maxPlayers: config.maxPlayers,
      playerIds,
      closed: !!closing,
    };
  }

  private tick(): void {
    const { state } = this;
    const { config, platform, connections, changes } = state;
    const seating = changes.durable || state.inbox.length > 0 || this.listed === "";
    this.advanceClock(platform.now());
    const journalled = state.store.journal.last;
    this.inTick = true;
    const busy = runTick(state, this.archive);
    this.inTick = false;
    this.tickedAtMs = state.nowMs;
    if (busy || connections.values().some(({ input }) => input.unsettled)) this.busyAtMs = state.nowMs;
    if (seating || state.store.journal.last !== journalled) {
      this.setAlarm();
      this.list();
    }
    if (state.closing?.told && state.seats.size === 0 && state.tasks.items.size === 0) {
      this.finish();
    } else if (state.inbox.length > 0 || (connections.size > 0 && !this.isIdle())) {
      // Aiming at deadlines, rather than waiting a tick's length, keeps the work from slowing the rate.
      this.setTimer(state.tickAtMs + config.tickMs, () => this.tick());
    } else {
      this.rest();
    }
  }

  private isIdle(): boolean {
    const { nowMs, config } = this.state;
    return config.idleMs < Infinity && nowMs > this.busyAtMs && nowMs - this.busyAtMs >= config.idleMs;
  }

  /** Time that was slept or lost is not made up with a burst of ticks. The timeline is moved instead. */
  private advanceClock(nowMs: number): void {
    const { state } = this;
    const { tickMs } = state.config;
    state.nowMs = nowMs;
    state.tick++;
    if (this.rested || Math.abs(nowMs - state.tickAtMs) > 2 * tickMs) state.originMs = nowMs - state.tick * tickMs;
    this.rested = false;
  }

  private rest(): void {
    const { state, archive } = this;
    const { connections, tasks, platform } = state;
    const nowMs = platform.now();
    const stallMs = connections.values().reduce((soonest, { flow }) => Math.min(soonest, flow.deadlineMs), Infinity);
    const dueMs = Math.min(nextDueMs(state), stallMs);
    const parkAtMs = this.tickedAtMs + PARK_AFTER_MS;
    const expecting = stallMs < Infinity || tasks.items.values().some((task) => task.running);
    this.phase = "resting";
    state.nowMs = nowMs;
    if (dueMs <= nowMs) {
      this.wake();
    } else if (nowMs >= parkAtMs && !expecting) {
      this.park();
    } else {
      archive.checkpointIfDue();
      const lookAgainMs = nowMs < parkAtMs ? parkAtMs : nowMs + BACKSTOP_MS;
      this.setTimer(Math.min(dueMs, archive.checkpointAtMs, lookAgainMs), () => this.rest());
    }
  }

  /** Stores all that a later boot needs to go on as if the room had never left memory (HB2). */
  park(): void {
    const { state, archive } = this;
    const summary = {
      tick: state.tick,
      dueAtMs: nextDueMs(state),
      connected: state.connections.size,
      listing: this.listing(),
    };
    this.cancelTimer?.();
    this.markParked(true, () => {
      if (archive.behind) archive.writeCheckpoint();
      writeParked(state, summary);
    });
    this.phase = "parked";
    this.setAlarm();
  }

  private markParked(parked: boolean, alsoWrite?: () => void): void {
    const { store } = this.state;
    store.commit(() => {
      alsoWrite?.();
      if (store.boot) store.writeBoot({ ...store.boot, parked });
    });
  }

  private setAlarm(): void {
    const { platform, connections } = this.state;
    if (this.phase === "gone") return;
    const nowMs = platform.now();
    const exactMs = alarmTime(nextDueMs(this.state), connections.size, nowMs);
    const parked = this.phase === "parked";
    const wantedMs = parked ? exactMs : Math.max(exactMs, nowMs + BACKSTOP_MS);
    // An alarm that comes too early does no harm, so an awake room only ever brings it forward.
    if (parked ? wantedMs === this.alarmAtMs : wantedMs >= (this.alarmAtMs ?? Infinity)) return;
    this.alarmAtMs = wantedMs;
    platform.setAlarm(wantedMs < Infinity ? wantedMs : undefined);
  }

  private list(): void {
    const { platform, seats, listing, closing } = this.state;
    const listed = JSON.stringify([listing, !closing, platform.list && [...seats.keys()]]);
    if (listed !== this.listed) platform.list?.(this.listing());
    this.listed = listed;
  }

  private setTimer(atMs: number, run: () => void): void {
    const { platform } = this.state;
    this.cancelTimer?.();
    this.cancelTimer = platform.setTimer(() => this.guard(run), Math.max(0, atMs - platform.now()));
  }

  /** After a failed commit memory is ahead of storage, and the only safe thing to do with it is to drop it (ST4). */
  private guard(work: () => void): void {
    try {
      work();
    } catch (cause) {
      this.onEnd(cause ?? new Error("The room failed."));
    }
  }

  private finish(): void {
    this.state.store.erase();
    this.state.log("info", "closed");
    this.onEnd();
  }

  /** Stops for good, without writing. */
  stop(error: RoomError): void {
    this.phase = "gone";
    this.cancelTimer?.();
    this.state.changes.allow("gone");
    for (const reject of this.waiting) reject(error);
    this.waiting.clear();
  }
}
