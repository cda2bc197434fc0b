import { type Cache, isolateCaches } from "../core/caches.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Regions } from "../persistence/regions.ts";
import type { Terrain } from "../world/terrain.ts";

interface Needs {
  state: StateBudget;
  terrain: Terrain;
  regions: Regions;
}

/** What one room holds of its isolate's budget for caches: its chunks, and its pins and searches. */
export class RoomCaches {
  private readonly caches: Cache[];
  private readonly state: StateBudget;

  constructor({ state, terrain, regions }: Needs) {
    const { readers } = terrain.world;
    this.state = state;
    const chunks: Cache = {
      costly: false,
      get bytes() {
        return terrain.cachedBytes + regions.cachedBytes;
      },
      shrinkTo(bytes) {
        regions.dropCached();
        terrain.shrinkTo(bytes);
      },
    };
    const pins: Cache = {
      costly: true,
      get bytes() {
        return readers.heldBytes;
      },
      shrinkTo: (bytes) => readers.shrinkTo(bytes),
    };
    this.caches = [chunks, pins];
  }

  /** Tells the isolate's budget their sizes. That may shrink them, so it is called between ticks. */
  report(): void {
    for (const cache of this.caches) isolateCaches.report(cache, this.state.bytes);
  }

  /** The room has left memory. */
  forget(): void {
    for (const cache of this.caches) isolateCaches.forget(cache);
  }
}
