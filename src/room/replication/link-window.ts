/** What any link is trusted with before it has acknowledged anything. */
export const LEAST_WINDOW_BYTES = 8 * 1024;
/** How long bytes may wait in a queue on the way. It has to be more than a client takes to acknowledge. */
const QUEUE_MS = 300;
const LONGEST_ROUND_TRIP_MS = 2000;
/** An answer that is within this of the quickest has come over as short a path. */
const JITTER_MS = 50;

/**
 * How many bytes a link can have in flight without a long queue: what it has just delivered in one round trip and a
 * little more. On a link with room to spare that grows with each round trip, and on a full one it follows the link's rate.
 *
 * A slow answer may mean a queue or a longer path. The room's frames queue only towards the client, so what tells the
 * two apart is whether the client's own messages take longer too (FL9).
 */
export class LinkWindow {
  /** The quickest acknowledgement so far, which is the one that waited least in a queue. */
  private quickestMs = LONGEST_ROUND_TRIP_MS;
  private roundTripMs = LONGEST_ROUND_TRIP_MS;
  /** The room's clock less the client's: at the last message, and at the last quick answer. Only the change means anything. */
  private clockGap: { lastMs: number; quickMs: number } | undefined;
  private readonly deliveries: { atMs: number; bytes: number }[] = [];
  private deliveredBytes = 0;
  private deliveredAtMs = 0;

  /** Something that was sent at that time has been answered. */
  hearEcho(sentAtMs: number, nowMs: number): void {
    const { clockGap } = this;
    const tookMs = nowMs - sentAtMs;
    this.quickestMs = Math.min(this.quickestMs, tookMs);
    if (clockGap && tookMs <= this.quickestMs + JITTER_MS) clockGap.quickMs = clockGap.lastMs;
    const longerMs = clockGap ? 2 * Math.max(0, clockGap.lastMs - clockGap.quickMs) : 0;
    this.roundTripMs = Math.min(this.quickestMs + longerMs, tookMs, LONGEST_ROUND_TRIP_MS);
  }

  hearClock(clientMs: number, nowMs: number): void {
    const lastMs = nowMs - clientMs;
    this.clockGap ??= { lastMs, quickMs: lastMs };
    this.clockGap.lastMs = lastMs;
  }

  /** Bytes that took long to arrive count only for the part that came lately. */
  hearDelivery(allBytes: number, sentAtMs: number, nowMs: number): void {
    const tookMs = Math.max(1, nowMs - Math.max(sentAtMs, this.deliveredAtMs));
    const bytes = Math.floor(allBytes * Math.min(1, (this.roundTripMs + QUEUE_MS) / tookMs));
    this.forgetBefore(nowMs);
    this.deliveries.push({ atMs: nowMs, bytes });
    this.deliveredBytes += bytes;
    this.deliveredAtMs = nowMs;
  }

  bytesAt(nowMs: number): number {
    this.forgetBefore(nowMs);
    return LEAST_WINDOW_BYTES + this.deliveredBytes;
  }

  private forgetBefore(nowMs: number): void {
    const { deliveries } = this;
    while (deliveries.length > 0 && deliveries[0].atMs < nowMs - this.roundTripMs - QUEUE_MS) {
      this.deliveredBytes -= deliveries.shift()?.bytes ?? 0;
    }
  }
}
