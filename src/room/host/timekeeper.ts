// In production the clock stands still while code runs, reads the scheduled time inside a timer, and never passes the
// next pending timer. So after a slow tick it is behind, each next tick seems to be on time, and they fire in a burst
// until it has caught up. Only an incoming event moves it to the true time, and only if no overdue timer holds it back.
import type { Platform } from "../core/platform.ts";

interface Timer {
  readonly run: () => void;
  /** Infinity once it has been set again, which happens only once, so that a stream of events cannot put it off. */
  dueAtMs: number;
  cancel(): void;
}

type Time = Pick<Platform, "now" | "setTimer">;

/** An object's timers, kept so that an incoming event can tell the true time. */
export class Timekeeper {
  private readonly pending = new Set<Timer>();
  /** No timer is due before this. */
  private soonestMs = Infinity;
  private readonly time: Time;

  constructor(time: Time) {
    this.time = time;
  }

  setTimer(run: () => void, delayMs: number): () => void {
    const timer: Timer = { run, dueAtMs: this.time.now() + delayMs, cancel() {} };
    this.arm(timer, delayMs);
    this.soonestMs = Math.min(this.soonestMs, timer.dueAtMs);
    return () => {
      this.pending.delete(timer);
      timer.cancel();
    };
  }

  /** Comes first in every incoming event. It takes the overdue timers out of the clock's way, and sets them for now. */
  catchUp(): void {
    if (this.time.now() < this.soonestMs) return;
    const overdue: Timer[] = [];
    for (const timer of [...this.pending].sort((a, b) => a.dueAtMs - b.dueAtMs)) {
      this.soonestMs = timer.dueAtMs;
      if (this.time.now() < timer.dueAtMs) break;
      this.soonestMs = timer.dueAtMs = Infinity;
      timer.cancel();
      overdue.push(timer);
    }
    for (const timer of overdue) this.arm(timer, 0);
  }

  private arm(timer: Timer, delayMs: number): void {
    this.pending.add(timer);
    timer.cancel = this.time.setTimer(() => {
      this.pending.delete(timer);
      timer.run();
    }, delayMs);
  }
}
