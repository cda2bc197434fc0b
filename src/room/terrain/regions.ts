import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { LIMITS } from "../../base/limits.ts";
import type { BlobTable } from "../../storage/blobs.ts";
import { chunkAt, chunkKey } from "../../voxel/keys.ts";

/** A chunk as it is stored. */
export interface StoredChunk {
  /** Goes up with each tick that edits it, and never names two different blocks. */
  version: number;
  /** The `world.version` of the generator that made it (VX9). */
  source: number;
  /** A patch: from no block in a region, and in the journal from the chunk's previous version where that is stored. */
  bytes: Uint8Array;
}

/** A region is 4 × 4 × 4 chunks, so that even 64 raw blocks fit in a row. */
const REGION_BITS = 2;
const FIRST = -LIMITS.coordinate >> (4 + REGION_BITS);
const SPAN = 1 - 2 * FIRST;
const CACHED_REGIONS = 16;

export function regionOf(key: number): number {
  return chunkAt(key).reduce((index, at) => index * SPAN + (at >> REGION_BITS) - FIRST, 0);
}

/** Chunks by key, as a region and the journal both hold them: cx, cy, cz, version, source, length and bytes of each. */
export function encodeChunks(chunks: Iterable<[number, StoredChunk]>): Uint8Array {
  const writer = new ByteWriter();
  for (const [key, { version, source, bytes }] of chunks) {
    for (const at of chunkAt(key)) writer.zigzag(at);
    writer.varint(version);
    writer.varint(source);
    writer.bytes(bytes);
  }
  return writer.view();
}

export function decodeChunks(blob: Uint8Array | undefined): Map<number, StoredChunk> {
  const chunks = new Map<number, StoredChunk>();
  for (const reader = new ByteReader(blob ?? new Uint8Array()); reader.remaining > 0; ) {
    const key = chunkKey(reader.zigzag(), reader.zigzag(), reader.zigzag());
    chunks.set(key, { version: reader.varint(), source: reader.varint(), bytes: reader.bytes() });
  }
  return chunks;
}

/** The stored chunks, read a region at a time. Reading a damaged one throws `corrupt`. */
export class Regions {
  private readonly table: BlobTable;
  private readonly exists: () => boolean;
  /** The latest read, in order of use. */
  private readonly cache = new Map<number, Map<number, StoredChunk>>();

  /** The chunks in each region that `keysIn` was asked about, since the inspector asks every second. */
  private readonly keys = new Map<number, number[]>();

  constructor(table: BlobTable, exists: () => boolean) {
    this.table = table;
    this.exists = exists;
  }

  read(index: number): Map<number, StoredChunk> {
    const region = this.cache.get(index) ?? decodeChunks(this.exists() ? this.table.read(index) : undefined);
    this.cache.delete(index);
    this.cache.set(index, region);
    for (const oldest of this.cache.keys()) if (this.cache.size > CACHED_REGIONS) this.cache.delete(oldest);
    return region;
  }

  /** Inside a commit, adds chunks to a region. What is stored is read again first, so damage is never written over. */
  write(index: number, chunks: [number, StoredChunk][]): void {
    this.cache.delete(index);
    this.keys.delete(index);
    this.table.write(index, encodeChunks(new Map([...decodeChunks(this.table.read(index)), ...chunks])));
  }

  keysIn(index: number): readonly number[] {
    const keys = this.keys.get(index) ?? [...decodeChunks(this.table.read(index)).keys()];
    this.keys.set(index, keys);
    return keys;
  }

  indexes(): number[] {
    return this.exists() ? this.table.indexes() : [];
  }
}
