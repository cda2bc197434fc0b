/** Allows a sustained rate with bursts. Time is passed in, and may stand still. */
export class TokenBucket {
  private readonly perMs: number;
  private readonly burst: number;
  private tokens: number;
  private filledAt = Number.NEGATIVE_INFINITY;

  constructor(perSecond: number, burst: number) {
    this.perMs = perSecond / 1000;
    this.burst = burst;
    this.tokens = burst;
  }

  /** Takes a token and returns 0, or returns the milliseconds until there is one. */
  take(nowMs: number): number {
    this.tokens = Math.min(this.burst, this.tokens + Math.max(0, nowMs - this.filledAt) * this.perMs);
    this.filledAt = nowMs;
    if (this.tokens < 1) return Math.ceil((1 - this.tokens) / this.perMs);
    this.tokens--;
    return 0;
  }
}
