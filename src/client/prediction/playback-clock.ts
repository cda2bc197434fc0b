/** How many frames' transit times are remembered. */
const SAMPLES = 40;
const MOST_DELAY_MS = 500;
/** The drawn timeline runs at most this much faster or slower than real time while its delay changes. */
const SLEW = 0.1;
/** After a wake, a delay that is wrong by more than this is put right in one jump. */
const MOST_SLEWED_MS = 200;

/** The room's clock, and the tick to draw: far enough in the past that the frames on both sides of it have arrived. */
export class PlaybackClock {
  tickMs = 50;
  rttMs = 0;
  /** The tick that was last drawn. It never goes back, short of a snapshot, nor past the last frame. */
  drawnTick = 0;
  /** Whether the transit times are from before a wake. They serve until the next frame replaces them (CL2). */
  private doubted = false;
  private originMs = 0;
  private lastTick = 0;
  /** Local time of arrival minus the room's time of sending, for the latest frames. */
  private transits: number[] = [];
  /** Local time minus the room's time being drawn. */
  private lagMs = 0;
  private slewedAtMs = 0;
  private drawnAtMs = -Infinity;

  hear(tick: number, originMs: number | undefined, localMs: number): void {
    this.originMs = originMs ?? this.originMs;
    this.lastTick = tick;
    if (this.doubted) this.transits = [];
    if (this.transits.push(localMs - this.originMs - tick * this.tickMs) > SAMPLES) this.transits.shift();
    if (this.doubted && Math.abs(this.wantedLagMs() - this.lagMs) > MOST_SLEWED_MS) this.lagMs = this.wantedLagMs();
    this.doubted = false;
  }

  doubt(): void {
    this.doubted = true;
  }

  /** Hears a snapshot, before which the ticks and even the room's clock may have gone back. */
  restart(tickRate: number, tick: number, originMs: number | undefined, localMs: number): void {
    this.tickMs = 1000 / tickRate;
    this.transits = [];
    this.hear(tick, originMs, localMs);
    this.lagMs = this.wantedLagMs();
    this.drawnTick = tick;
    this.drawnAtMs = -Infinity;
  }

  hearRoundTrip(rttMs: number): void {
    this.rttMs = rttMs;
  }

  /** The fastest frame says most about the difference between the clocks. */
  roomMs(localMs: number): number {
    return localMs - Math.min(...this.transits) + this.rttMs / 2;
  }

  /** A tick and a half behind the slowest of the latest frames. */
  private wantedLagMs(): number {
    const slowest = Math.min(Math.max(...this.transits), Math.min(...this.transits) + MOST_DELAY_MS);
    return slowest + 1.5 * this.tickMs;
  }

  draw(localMs: number): number {
    this.drawnTick = this.tickAt(localMs);
    this.drawnAtMs = localMs;
    return this.drawnTick;
  }

  /** What the player is looking at: what was drawn a moment ago, or else what would be drawn now. */
  viewTick(localMs: number): number {
    return localMs - this.drawnAtMs <= 2 * this.tickMs ? this.drawnTick : this.tickAt(localMs);
  }

  private tickAt(localMs: number): number {
    if (localMs !== this.slewedAtMs) {
      const most = (localMs - this.slewedAtMs) * SLEW;
      this.lagMs += Math.max(-most, Math.min(most, this.wantedLagMs() - this.lagMs));
      this.slewedAtMs = localMs;
    }
    const tick = (localMs - this.lagMs - this.originMs) / this.tickMs;
    return Math.max(this.drawnTick, Math.min(this.lastTick, tick));
  }
}
