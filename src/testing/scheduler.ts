interface Event {
  atMs: number;
  /** Among events of one instant: packets, then clients' timers, then the room's. */
  rank: number;
  run(): void;
}

export const PACKET = 0;
export const CLIENT = 1;
export const ROOM = 2;
/** The least time that the clock can tell. */
export const RESOLUTION_MS = 1e-6;

/** A virtual clock, and what is to happen on it. Times are rounded, so that sums of a tick's length stay equal. */
export class Scheduler {
  nowMs = 0;
  /** In order of time, rank and scheduling. */
  private readonly events: Event[] = [];

  get hasMoreNow(): boolean {
    return this.events[0]?.atMs <= this.nowMs && this.events[0].rank === PACKET;
  }

  at(atMs: number, rank: number, run: () => void): () => void {
    const { events } = this;
    const event = { atMs: Math.max(this.nowMs, round(atMs)), rank, run };
    let low = 0;
    for (let high = events.length; low < high; ) {
      const middle = (low + high) >> 1;
      const order = events[middle].atMs - event.atMs || events[middle].rank - rank;
      if (order <= 0) low = middle + 1;
      else high = middle;
    }
    events.splice(low, 0, event);
    return () => {
      const place = events.indexOf(event);
      if (place >= 0) events.splice(place, 1);
    };
  }

  /** Runs the next event up to a time, among those of some ranks, and returns its rank. With none left, goes to that time. */
  runNext(untilMs: number, ranks: readonly number[]): number | undefined {
    const endMs = round(untilMs);
    const place = this.events.findIndex((event) => event.atMs > endMs || ranks.includes(event.rank));
    const event = this.events[place];
    if (!event || event.atMs > endMs) {
      this.nowMs = Math.max(this.nowMs, endMs);
      return undefined;
    }
    this.events.splice(place, 1);
    this.nowMs = Math.max(this.nowMs, event.atMs);
    event.run();
    return event.rank;
  }
}

function round(ms: number): number {
  return Math.round(ms * 1e6) / 1e6;
}
