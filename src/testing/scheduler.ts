interface Event {
  atMs: number;
  run(): void;
}

/** Among events of one instant: packets, then clients' timers, then the room's. */
export const PACKET = 0;
export const CLIENT = 1;
export const ROOM = 2;
/** The least time that the clock can tell. */
export const RESOLUTION_MS = 1e-6;

/** A virtual clock, and what is to happen on it. Times are rounded, so that sums of a tick's length stay equal. */
export class Scheduler {
  nowMs = 0;
  /** By rank, in order of time and scheduling. */
  private readonly queues: Event[][] = [[], [], []];

  get hasMoreNow(): boolean {
    const [packet, ...others] = this.queues.map(([first]) => first?.atMs ?? Infinity);
    return packet <= Math.min(this.nowMs, ...others);
  }

  at(atMs: number, rank: number, run: () => void): () => void {
    const events = this.queues[rank];
    const event = { atMs: Math.max(this.nowMs, round(atMs)), run };
    const place = placeAfter(events, event.atMs);
    if (place === events.length) events.push(event);
    else events.splice(place, 0, event);
    return () => {
      const found = events.lastIndexOf(event, placeAfter(events, event.atMs));
      if (found >= 0) events.splice(found, 1);
    };
  }

  /** Runs the next event up to a time, among those of some ranks in order, and returns its rank. With none left, goes to that time. */
  runNext(untilMs: number, ranks: readonly number[]): number | undefined {
    const endMs = round(untilMs);
    let [rank, atMs] = [-1, Infinity];
    for (const each of ranks) {
      const events = this.queues[each];
      if (events.length > 0 && events[0].atMs < atMs) [rank, atMs] = [each, events[0].atMs];
    }
    this.nowMs = Math.max(this.nowMs, Math.min(atMs, endMs));
    if (rank < 0 || atMs > endMs) return undefined;
    this.queues[rank].shift()?.run();
    return rank;
  }
}

function placeAfter(events: readonly Event[], atMs: number): number {
  let low = 0;
  for (let high = events.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (events[middle].atMs <= atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}

function round(ms: number): number {
  return Math.round(ms * 1e6) / 1e6;
}
