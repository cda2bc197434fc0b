/** The room's time, as everything but the pacer sees it. */
export interface Clock {
  readonly tick: number;
  /** Unix milliseconds, the same throughout a tick. */
  readonly nowMs: number;
  /** The time of tick 0, had the room never rested or run late. */
  readonly originMs: number;
  /** When this tick was due, which is steadier than when it ran. */
  readonly tickAtMs: number;
}

export class TickClock implements Clock {
  tick = 0;
  nowMs: number;
  originMs = 0;
  private readonly tickMs: number;

  constructor(tickMs: number, nowMs: number) {
    this.tickMs = tickMs;
    this.nowMs = nowMs;
  }

  get tickAtMs(): number {
    return this.originMs + this.tick * this.tickMs;
  }

  /** Starts the next tick. Time that was slept or lost is not made up with a burst of ticks: the origin moves instead. */
  advance(nowMs: number, rested: boolean): void {
    this.nowMs = nowMs;
    this.tick++;
    if (rested || Math.abs(nowMs - this.tickAtMs) > 2 * this.tickMs) this.originMs = nowMs - this.tick * this.tickMs;
  }

  /** Takes note of the time between ticks. */
  observe(nowMs: number): void {
    this.nowMs = nowMs;
  }

  /** At boot, goes on from the tick that was stored. */
  resumeAt(tick: number): void {
    this.tick = tick;
  }
}
