import { RoomError } from "../base/errors.ts";
import { Lifecycle } from "../room/lifecycle.ts";
import type { LogEntry, Platform, Socket } from "../room/platform.ts";
import type { Rules } from "../room/rules.ts";
import { ROOM, type Scheduler } from "./scheduler.ts";
import { MemorySql } from "./sqlite.ts";

/** The virtual clock's zero, as a Unix time. */
export const START_MS = Date.UTC(2030, 0, 1);

/** A socket as the object holds it. */
export interface HeldSocket extends Socket {
  /** Ends it without a close frame, and without telling the room. */
  sever(): void;
}

/** What the platform calls an object for, and what the object does to the world in return, apart from SQL. */
export type Turn = "accept" | "message" | "close" | "alarm" | "timer";
export type Effect = "send" | "close" | "attach" | "alarm" | "free" | "reset";

/** A Durable Object, simulated: storage, an alarm and sockets that last, around a `Lifecycle` that does not. */
export class VirtualObject {
  rules: Rules;
  readonly sql = new MemorySql();
  readonly sockets = new Set<HeldSocket>();
  alarmAtMs: number | undefined;
  onLog = ({ level, ...entry }: LogEntry) => (level === "info" ? undefined : console[level](entry));
  /** Every call into the room goes through `turn`, and every effect asks `allows`, so a test can stop it anywhere. */
  turn: (turn: Turn, run: () => void, data?: Uint8Array | string) => void = (_turn, run) => run();
  allows: (effect: Effect) => boolean = () => true;
  private loaded: Lifecycle | undefined;
  private readonly timers = new Set<() => void>();
  private cancelAlarm = () => {};
  private readonly scheduler: Scheduler;
  private readonly random: () => number;
  private readonly env: unknown;

  constructor(rules: Rules, scheduler: Scheduler, random: () => number, env: unknown) {
    this.rules = rules;
    this.scheduler = scheduler;
    this.random = random;
    this.env = env;
  }

  /** The entry points, constructed on demand as a real object is. */
  get lifecycle(): Lifecycle {
    this.loaded ??= this.construct();
    return this.loaded;
  }

  /** The room, if it is in memory. */
  get authority(): Lifecycle["authority"] {
    return this.loaded?.authority;
  }

  get nowMs(): number {
    return START_MS + this.scheduler.nowMs;
  }

  get timerCount(): number {
    return this.timers.size;
  }

  /** Throws the object's memory away, and leaves its sockets open. */
  evict(): void {
    this.loaded?.authority?.stop(new RoomError("restarted", "The room is restarting."));
    this.loaded = undefined;
    for (const cancel of this.timers) cancel();
  }

  crash(): void {
    this.evict();
    for (const socket of this.sockets) socket.sever();
  }

  /** The room's timers go off only at the end of a step, so that each step has exactly one tick. */
  private onStep(atMs: number, run: () => void): () => void {
    const { tickMs } = this.rules.$;
    const step = Math.max(Math.ceil(atMs / tickMs - 1e-3), Math.floor(this.scheduler.nowMs / tickMs + 1e-3) + 1);
    return this.scheduler.at(step * tickMs, ROOM, run);
  }

  private setAlarm(atMs: number | undefined): void {
    this.cancelAlarm();
    if (atMs !== undefined || this.alarmAtMs !== undefined) this.sql.rowsWritten++;
    this.alarmAtMs = atMs;
    if (atMs === undefined) return;
    this.cancelAlarm = this.onStep(atMs - START_MS, () => {
      this.alarmAtMs = undefined;
      this.turn("alarm", () => this.lifecycle.alarm());
    });
  }

  private construct(): Lifecycle {
    const { scheduler, timers } = this;
    const current = () => this.loaded === lifecycle;
    const platform: Platform = {
      name: "test",
      sql: this.sql,
      env: this.env,
      now: () => this.nowMs,
      random: this.random,
      setTimer: (run, delayMs) => {
        const cancel = () => {
          timers.delete(cancel);
          unschedule();
        };
        const unschedule = this.onStep(scheduler.nowMs + delayMs, () => {
          timers.delete(cancel);
          if (current()) this.turn("timer", run);
        });
        timers.add(cancel);
        return cancel;
      },
      setAlarm: (atMs) => current() && this.allows("alarm") && this.setAlarm(atMs),
      sockets: () => [...this.sockets],
      reset: () => current() && this.allows("reset") && this.crash(),
      freeStorage: () => current() && this.allows("free") && this.setAlarm(undefined),
      log: (entry) => this.onLog(entry),
    };
    const lifecycle: Lifecycle = new Lifecycle(this.rules, platform);
    return lifecycle;
  }
}
