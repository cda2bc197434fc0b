import { Timekeeper } from "../room/host/timekeeper.ts";

/** The true time, and a way to run something at or soon after a true time. `atOnce` asks for no wait beyond that. */
interface TrueTime {
  nowMs(): number;
  at(atMs: number, run: () => void, atOnce: boolean): () => void;
}

/**
 * An object's clock as Cloudflare runs it, which local workerd does not. It reads whole milliseconds. A timer moves it to
 * the time that the timer was set for, however late that fires. An incoming event moves it to the true time. It never
 * passes the next pending timer.
 */
export class ProductionClock {
  readonly timekeeper = new Timekeeper({ now: () => this.now(), setTimer: (run, ms) => this.#setTimer(run, ms) });
  #readingMs: number;
  #catchingUp = false;
  readonly #pending = new Set<{ atMs: number }>();
  readonly #time: TrueTime;

  constructor(time: TrueTime) {
    this.#time = time;
    this.#readingMs = Math.floor(time.nowMs());
  }

  now(): number {
    return Math.min(this.#readingMs, ...this.#pending.values().map(({ atMs }) => atMs));
  }

  /** Does what the platform and `RoomHost` do when an event comes in. */
  hearEvent(): void {
    this.#readingMs = Math.max(this.#readingMs, Math.floor(this.#time.nowMs()));
    this.#catchingUp = true;
    this.timekeeper.catchUp();
    this.#catchingUp = false;
  }

  #setTimer(run: () => void, delayMs: number): () => void {
    const timer = { atMs: this.now() + Math.ceil(delayMs) };
    const fire = () => {
      this.#pending.delete(timer);
      this.#readingMs = Math.max(this.#readingMs, timer.atMs);
      run();
    };
    const cancel = this.#time.at(timer.atMs, fire, this.#catchingUp);
    this.#pending.add(timer);
    return () => {
      this.#pending.delete(timer);
      cancel();
    };
  }
}
