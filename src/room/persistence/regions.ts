import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Store } from "../../storage/store.ts";
import { chunkAt } from "../../voxel/keys.ts";
import type { EncodedChunk } from "../world/terrain.ts";
import { encodeChunks } from "./format-1/chunks.ts";
import { readerOf } from "./readers.ts";
import type { EncodedChunks } from "./stored.ts";

/** A region is 4 × 4 × 4 chunks, so that even 64 raw blocks fit in a row. */
const REGION_BITS = 2;
const FIRST = -LIMITS.coordinate >> (4 + REGION_BITS);
const SPAN = 1 - 2 * FIRST;
const CACHED_REGIONS = 16;

interface Region {
  chunks: EncodedChunks;
  bytes: number;
}

const EMPTY: Region = { chunks: new Map(), bytes: 0 };

function regionOf(key: number): number {
  return chunkAt(key).reduce((index, at) => index * SPAN + (at >> REGION_BITS) - FIRST, 0);
}

/** The chunks that checkpoints have saved, read a region at a time. Reading a damaged one throws `corrupt`. */
export class Regions {
  /** The latest read, in order of use. */
  private readonly cache = new Map<number, Region>();
  /** The chunks in each region that `keysIn` was asked about, since the inspector asks every second. */
  private readonly keys = new Map<number, number[]>();
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  get cachedBytes(): number {
    return this.cache.values().reduce((sum, { bytes }) => sum + bytes, 0);
  }

  dropCached(): void {
    this.cache.clear();
    this.keys.clear();
  }

  chunk(key: number): EncodedChunk | undefined {
    const index = regionOf(key);
    const region = this.cache.get(index) ?? this.read(index);
    this.cache.delete(index);
    this.cache.set(index, region);
    for (const oldest of this.cache.keys()) if (this.cache.size > CACHED_REGIONS) this.cache.delete(oldest);
    return region.chunks.get(key);
  }

  /** Reads a region from storage, without using or filling the cache. */
  read(index: number): Region {
    // While `onCreate` runs there are no tables yet.
    const blob = this.store.boot && this.store.regions.read(index);
    return blob ? { chunks: readerOf(blob).region(blob.bytes), bytes: blob.bytes.length } : EMPTY;
  }

  /**
   * Inside a commit, adds chunks to their regions. What is stored is read again first, so damage is never written over:
   * the chunks of a damaged region are returned instead.
   */
  save(
    keys: Iterable<number>,
    encode: (key: number) => EncodedChunk,
    onDamage: (error: RoomError) => void,
  ): EncodedChunks {
    const stranded = new Map<number, EncodedChunk>();
    for (const [index, inRegion] of Map.groupBy(keys, regionOf)) {
      const chunks = inRegion.map((key) => [key, encode(key)] as const);
      this.cache.delete(index);
      this.keys.delete(index);
      try {
        this.store.regions.write(index, encodeChunks(new Map([...this.read(index).chunks, ...chunks])));
      } catch (error) {
        if (!(error instanceof RoomError && error.code === "corrupt")) throw error;
        onDamage(error);
        for (const [key, chunk] of chunks) stranded.set(key, chunk);
      }
    }
    return stranded;
  }

  keysIn(index: number): readonly number[] {
    const keys = this.keys.get(index) ?? [...this.read(index).chunks.keys()];
    this.keys.set(index, keys);
    return keys;
  }

  indexes(): number[] {
    return this.store.boot ? this.store.regions.indexes() : [];
  }
}
