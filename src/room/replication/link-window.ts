/** What any link is trusted with before it has acknowledged anything. */
export const LEAST_WINDOW_BYTES = 8 * 1024;
/** How long bytes may wait in a queue on the way. It has to be more than a client takes to acknowledge. */
const QUEUE_MS = 300;
const LONGEST_ROUND_TRIP_MS = 2000;

/**
 * How many bytes a link can have in flight without a long queue: what it has just delivered in one round trip and a
 * little more. On a link with room to spare that grows with each round trip, and on a full one it follows the link's rate.
 */
export class LinkWindow {
  /** The quickest acknowledgement so far, which is the one that waited least in a queue. */
  private roundTripMs = LONGEST_ROUND_TRIP_MS;
  private readonly deliveries: { atMs: number; bytes: number }[] = [];
  private deliveredBytes = 0;
  private deliveredAtMs = 0;

  /** Something that was sent at that time has been answered. */
  hearEcho(sentAtMs: number, nowMs: number): void {
    this.roundTripMs = Math.min(this.roundTripMs, nowMs - sentAtMs);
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
