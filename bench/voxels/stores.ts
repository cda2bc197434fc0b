import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { Block } from "../../src/voxel/block.ts";
import { readBlock, writeBlock } from "../../src/voxel/block-codec.ts";
import type { Point } from "../../src/voxel/index.ts";
import { VoxelWorld } from "../../src/voxel/world.ts";
import { emptyWorld, NAMES } from "./scenes.ts";

/** One way to hold a scene. Cells are inside its size, and chunks are named by their first cell. */
export interface Store {
  /** The cell's id. */
  get(x: number, y: number, z: number): number;
  isSolid(x: number, y: number, z: number): boolean;
  set(x: number, y: number, z: number, id: number): void;
  /** The side of an aligned cube of air around a cell: 1 when only the cell is known to be air, and 0 when it is solid. */
  airAround?(x: number, y: number, z: number): number;
  /** A layout's own rays, in place of the shared ones. Gives 0 for a miss. */
  ray?(from: Point, direction: Point, maxDistance: number): number;
  /** Does the work that edits to a chunk have put off. */
  settle?(x: number, y: number, z: number): void;
  encode(x: number, y: number, z: number): Uint8Array;
  load(x: number, y: number, z: number, bytes: Uint8Array): void;
  unload(x: number, y: number, z: number): void;
  residentBytes(): number;
  /** What a reader of the old version keeps alive once these cells have changed. */
  retainedBytes(cells: readonly Point[]): number;
}

const chunksOf = (cells: readonly Point[]) => new Set(cells.map((cell) => `${cell.map((value) => value >> 4)}`)).size;
const inChunk = (x: number, y: number, z: number) => (x & 15) | ((z & 15) << 4) | ((y & 15) << 8);

export class Dense implements Store {
  private readonly cells: Uint16Array;
  private readonly width: number;
  private readonly depth: number;

  constructor([width, height, depth]: Point) {
    this.cells = new Uint16Array(width * height * depth);
    this.width = width;
    this.depth = depth;
  }

  get(x: number, y: number, z: number): number {
    return this.cells[x + this.width * (z + this.depth * y)];
  }

  isSolid(x: number, y: number, z: number): boolean {
    return this.get(x, y, z) !== 0;
  }

  set(x: number, y: number, z: number, id: number): void {
    this.cells[x + this.width * (z + this.depth * y)] = id;
  }

  encode(x: number, y: number, z: number): Uint8Array {
    const cells = new Uint16Array(4096);
    for (let i = 0; i < 4096; i++) cells[i] = this.get(x + (i & 15), y + (i >> 8), z + ((i >> 4) & 15));
    return new Uint8Array(cells.buffer);
  }

  load(x: number, y: number, z: number, bytes: Uint8Array): void {
    const cells = new Uint16Array(bytes.buffer);
    for (let row = 0; row < 256; row++) {
      const start = x + this.width * (z + (row & 15) + this.depth * (y + (row >> 4)));
      for (let i = 0; i < 16; i++) this.cells[start + i] = cells[16 * row + i];
    }
  }

  unload(x: number, y: number, z: number): void {
    this.load(x, y, z, NO_CELLS);
  }

  residentBytes(): number {
    return this.cells.byteLength;
  }

  retainedBytes(): number {
    return this.cells.byteLength;
  }
}

const NO_CELLS = new Uint8Array(8192);
/** The same allowance for an array's own objects as the shipped layout counts. */
const ARRAY_BYTES = 256;

/** Arrays in a `Map`, by chunk. Scenes are small enough for the keys to be small integers. */
abstract class Hashed {
  protected readonly chunks = new Map<number, Uint16Array>();
  protected abstract readonly words: number;

  protected find(x: number, y: number, z: number): Uint16Array | undefined {
    return this.chunks.get((x >> 4) | ((z >> 4) << 10) | ((y >> 4) << 20));
  }

  protected put(x: number, y: number, z: number, words: Uint16Array): Uint16Array {
    this.chunks.set((x >> 4) | ((z >> 4) << 10) | ((y >> 4) << 20), words);
    return words;
  }

  encode(x: number, y: number, z: number): Uint8Array {
    return new Uint8Array((this.find(x, y, z)?.slice() ?? new Uint16Array(this.words)).buffer);
  }

  load(x: number, y: number, z: number, bytes: Uint8Array): void {
    this.put(x, y, z, new Uint16Array(bytes.slice().buffer));
  }

  unload(x: number, y: number, z: number): void {
    this.chunks.delete((x >> 4) | ((z >> 4) << 10) | ((y >> 4) << 20));
  }

  residentBytes(): number {
    return this.chunks.size * (2 * this.words + ARRAY_BYTES);
  }

  retainedBytes(cells: readonly Point[]): number {
    return chunksOf(cells) * (2 * this.words + ARRAY_BYTES);
  }
}

export class RawChunks extends Hashed implements Store {
  protected readonly words = 4096;

  get(x: number, y: number, z: number): number {
    return this.find(x, y, z)?.[inChunk(x, y, z)] ?? 0;
  }

  isSolid(x: number, y: number, z: number): boolean {
    return this.get(x, y, z) !== 0;
  }

  set(x: number, y: number, z: number, id: number): void {
    (this.find(x, y, z) ?? this.put(x, y, z, new Uint16Array(4096)))[inChunk(x, y, z)] = id;
  }

  airAround(x: number, y: number, z: number): number {
    const cells = this.find(x, y, z);
    return cells ? (cells[inChunk(x, y, z)] === 0 ? 1 : 0) : 16;
  }
}

/** Holds less than the others: only whether a cell is solid. */
export class Bitmaps extends Hashed implements Store {
  protected readonly words = 256;

  get(x: number, y: number, z: number): number {
    return ((this.find(x, y, z)?.[inChunk(x, y, z) >> 4] ?? 0) >> (x & 15)) & 1;
  }

  isSolid(x: number, y: number, z: number): boolean {
    return this.get(x, y, z) !== 0;
  }

  set(x: number, y: number, z: number, id: number): void {
    const rows = this.find(x, y, z) ?? this.put(x, y, z, new Uint16Array(256));
    const row = inChunk(x, y, z) >> 4;
    rows[row] = id === 0 ? rows[row] & ~(1 << (x & 15)) : rows[row] | (1 << (x & 15));
  }

  airAround(x: number, y: number, z: number): number {
    const rows = this.find(x, y, z);
    return rows ? 1 - ((rows[inChunk(x, y, z) >> 4] >> (x & 15)) & 1) : 16;
  }
}

/** The shipped layout, with its checks on. Reads, edits and rays go through the public API. */
export class Paletted implements Store {
  private readonly world: VoxelWorld;
  private readonly writer = new ByteWriter();

  constructor(size: Point) {
    const { materials, bounds } = emptyWorld(size);
    this.world = new VoxelWorld({ materials, bounds, source: { load: () => Block.uniform(0) } });
  }

  get(x: number, y: number, z: number): number {
    return this.world.table.idOf(this.world.get(x, y, z)?.name ?? "air");
  }

  isSolid(x: number, y: number, z: number): boolean {
    return this.world.get(x, y, z)?.solid === true;
  }

  set(x: number, y: number, z: number, id: number): void {
    this.world.set(x, y, z, NAMES[id]);
  }

  ray(from: Point, direction: Point, maxDistance: number): number {
    const result = this.world.raycast(from, direction, { maxDistance });
    return result.status === "hit" ? result.distance : 0;
  }

  settle(x: number, y: number, z: number): void {
    this.world.block(x >> 4, y >> 4, z >> 4);
  }

  encode(x: number, y: number, z: number): Uint8Array {
    const block = this.world.block(x >> 4, y >> 4, z >> 4);
    if (typeof block === "string") throw new Error(`A chunk is ${block}`);
    this.writer.length = 0;
    writeBlock(this.writer, block);
    return this.writer.finish();
  }

  load(x: number, y: number, z: number, bytes: Uint8Array): void {
    this.world.install(x >> 4, y >> 4, z >> 4, readBlock(new ByteReader(bytes), NAMES.length));
  }

  unload(x: number, y: number, z: number): void {
    this.world.unload(x >> 4, y >> 4, z >> 4);
  }

  residentBytes(): number {
    return this.world.residentBytes;
  }

  retainedBytes(cells: readonly Point[]): number {
    const pin = this.world.pin();
    for (const cell of cells) {
      const id = this.get(...cell);
      this.set(...cell, id === 0 ? 1 : 0);
      this.set(...cell, id);
    }
    const bytes = this.world.readers.retainedBytes;
    pin.release();
    return bytes;
  }
}
