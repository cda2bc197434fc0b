// The one budget for caches in an isolate (FL8). Its 128 MB are shared by however many rooms the platform puts there, so
// a limit for each room is not enough. Each cache reports its size, and when the sum is too large the largest give way.
// Giving way touches only memory, which one object may do for another.

const MiB = 1024 * 1024;
/** The budget, and what is left of it beside a room whose state is at the default limit. */
const MOST_BYTES = 48 * MiB;
const LEAST_BYTES = 24 * MiB;
const WITH_STATE_BYTES = 88 * MiB;
/** The share that costly caches may take from the others. */
const COSTLY_SHARE = 5 / 6;
/** Caches that are cheap to fill are cut a little further than they have to be, so that it is seldom needed. */
const CHEAP_SHARE = 7 / 8;

export interface Cache {
  /** Whether giving way loses work, as cancelling a search does, and not only time, as reading a chunk again does. */
  readonly costly: boolean;
  readonly bytes: number;
  /** Gives up what it can, down to this size. */
  shrinkTo(bytes: number): void;
}

/** A room can be dropped with no notice, so the budget holds its caches weakly. */
interface Entry {
  readonly cache: WeakRef<Cache>;
  bytes: number;
}

class CacheBudget {
  private total = 0;
  private readonly entries = new WeakMap<Cache, Entry>();
  private readonly filled = new Set<Entry>();

  /** Takes note of a cache's size, and makes room for it. `stateBytes` is what its room holds besides. */
  report(cache: Cache, stateBytes = 0): void {
    this.count(cache, cache.bytes);
    const budget = Math.min(MOST_BYTES, Math.max(LEAST_BYTES, WITH_STATE_BYTES - stateBytes));
    if (this.total <= budget) return;
    for (const entry of this.filled) this.resize(entry, entry.cache.deref()?.bytes ?? 0);
    if (this.total <= budget) return;
    const caches = [...this.filled].flatMap((entry) => entry.cache.deref() ?? []);
    const { costly = [], cheap = [] } = Object.groupBy(caches, (each) => (each.costly ? "costly" : "cheap"));
    const taken = this.share(costly, budget * COSTLY_SHARE);
    this.share(cheap, (budget - taken) * CHEAP_SHARE);
  }

  /** Stops counting a cache whose owner is done with it. */
  forget(cache: Cache): void {
    this.count(cache, 0);
  }

  /** Gives each cache an equal share, and what a small one does not need to the larger. Returns what they take. */
  private share(caches: Cache[], bytes: number): number {
    let left = bytes;
    for (const [place, cache] of caches.sort((a, b) => a.bytes - b.bytes).entries()) {
      const share = left / (caches.length - place);
      if (cache.bytes > share) cache.shrinkTo(share);
      this.count(cache, cache.bytes);
      left -= Math.min(share, cache.bytes);
    }
    return bytes - left;
  }

  private count(cache: Cache, bytes: number): void {
    if (bytes > 0 && !this.entries.has(cache)) this.entries.set(cache, { cache: new WeakRef(cache), bytes: 0 });
    const entry = this.entries.get(cache);
    if (entry) this.resize(entry, bytes);
  }

  private resize(entry: Entry, bytes: number): void {
    this.total += bytes - entry.bytes;
    entry.bytes = bytes;
    if (bytes > 0) this.filled.add(entry);
    else this.filled.delete(entry);
  }
}

export const isolateCaches = new CacheBudget();
