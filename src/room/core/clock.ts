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

  /**
   * Starts the next tick, and gives the time by which the room has fallen behind, if it has. Neither that nor a rest is
   * made up with a burst of ticks: the origin moves instead.
   */
  advance(nowMs: number, rested: boolean): number {
    this.nowMs = nowMs;
    this.tick++;
    const lateMs = nowMs - this.tickAtMs;
    if (!rested && Math.abs(lateMs) <= 2 * this.tickMs) return 0;
    this.originMs = nowMs - this.tick * this.tickMs;
    return rested ? 0 : Math.max(0, lateMs);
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
