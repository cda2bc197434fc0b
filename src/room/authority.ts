import type { RoomError } from "../base/errors.ts";
import { WaitingActions } from "./actions.ts";
import type { Booted } from "./boot.ts";
import { expireTombstones } from "./entities/lives.ts";
import { runHandler } from "./handlers.ts";
import { Lister, listingOf } from "./listing.ts";
import type { Archive } from "./persistence/archive.ts";
import { writeParked } from "./persistence/parking.ts";
import type { Listing } from "./platform.ts";
import type { RoomState } from "./state.ts";
import { nextDueMs, runTick } from "./tick.ts";
import { Alarm } from "./watchdog.ts";

const PARK_AFTER_MS = 5000;
/** How often a resting room that cannot park yet looks again. */
const LOOK_AGAIN_MS = 1000;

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
  private cancelTimer: (() => void) | undefined;
  private readonly backstop = new Alarm();
  private readonly lister = new Lister();
  private readonly actions = new WaitingActions();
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
    return this.actions.add(this.state, run);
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
    this.backstop.wentOff();
    if (nextDueMs(this.state) <= this.state.platform.now()) this.wake();
    this.setAlarm();
  }

  listing(): Listing {
    return listingOf(this.state);
  }

  private tick(): void {
    const { state } = this;
    const { config, platform, connections, changes } = state;
    const seating = changes.durable || state.inbox.length > 0 || !this.lister.hasListed;
    this.advanceClock(platform.now());
    const journalled = state.store.journal.last;
    this.inTick = true;
    const busy = runTick(state, this.archive);
    this.inTick = false;
    this.tickedAtMs = state.nowMs;
    if (busy || connections.values().some(({ input }) => input.unsettled)) this.busyAtMs = state.nowMs;
    if (seating || state.store.journal.last !== journalled) {
      this.setAlarm();
      this.lister.update(state);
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
      const lookAgainMs = nowMs < parkAtMs ? parkAtMs : nowMs + LOOK_AGAIN_MS;
      // Inside a timer the clock reads the scheduled time, so a wait that was rounded down to 0 would never end.
      const waitMs = Math.ceil(Math.min(dueMs, archive.checkpointAtMs, lookAgainMs) - nowMs);
      this.setTimer(nowMs + waitMs, () => this.rest());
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
    const { state, phase } = this;
    if (phase !== "gone")
      this.backstop.set(state.platform, nextDueMs(state), state.connections.size, phase === "parked");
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
    this.actions.abandon(error);
  }
}
