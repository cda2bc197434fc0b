import { Block } from "./block.ts";
import { CELLS, cellIndex, forEachRow } from "./keys.ts";
import { DYNAMIC, type MaterialTable, OPAQUE, SOLID } from "./materials.ts";
import { covers, isOwn, type Layer, NO_LAYERS } from "./overlay.ts";
import type { Occupant } from "./types.ts";
import type { BlockWindow } from "./window.ts";

/** Why a chunk has no block. */
export type Missing = "loading" | "corrupt" | "absent";

/** Whoever pays for a chunk's memory, and may hold on to its block's array. */
interface Meter {
  bytes: number;
  readonly window?: BlockWindow;
}

/** Past this many overlay boxes, a chunk's cells are read from one merged block. */
const MERGE_DEPTH = 4;
export const CHUNK_BYTES = 160;
const BITMAP_BYTES = 512 + 192;

/** Bitmaps have a word for each row along x, at `z + 16 * y`. These two are shared, and never written. */
export const NONE = new Uint16Array(256);
export const ALL = new Uint16Array(256).fill(0xffff);

const cells = new Uint16Array(CELLS);

/** A place in the world: its static block, the layers over it, and what has been derived from the two. */
export class Chunk {
  readonly cx: number = 0;
  readonly cy: number = 0;
  readonly cz: number = 0;
  /** The next in its hash bucket. */
  next: Chunk | undefined = undefined;
  block: Block;
  missing: Missing | undefined;
  /** Read since the eviction clock last passed. */
  recent = true;
  private solid: Uint16Array | undefined = undefined;
  derived = false;
  /** It may have been written through the window, which leaves `version` behind. */
  open = false;
  /** The world's version when the block or the layers last changed, or came into memory. */
  version = 0;
  /** The newest pin that has been given this chunk's old state. */
  keptFor = 0;
  /** The predicate bits of the block and all layers together, for the present `version`. */
  merged: Block | undefined = undefined;
  layers: readonly Layer[] = NO_LAYERS;
  private deep = false;
  private bitmaps: (Uint16Array | undefined)[] | undefined = undefined;
  private derivedBytes = 0;
  private blockBytes = 0;
  private meter: Meter;

  constructor(cx: number, cy: number, cz: number, content: Block | Missing, meter: Meter) {
    this.cx = cx;
    this.cy = cy;
    this.cz = cz;
    this.block = typeof content === "string" ? Block.uniform(0) : content;
    this.missing = typeof content === "string" ? content : undefined;
    this.meter = meter;
    this.blockBytes = this.block.byteLength;
  }

  /** The block, immutable from here on, or why there is none. */
  publish(): Block | Missing {
    if (!this.block.published) this.hold(this.block.publish());
    return this.missing ?? this.block;
  }

  /** Takes a new block, or notes that the present one has a new array. */
  private hold(block: Block): void {
    this.meter.bytes += block.byteLength - this.blockBytes;
    this.meter.window?.forget(this.cx, this.cy, this.cz);
    this.blockBytes = block.byteLength;
    this.block = block;
  }

  replace(block: Block): void {
    this.hold(block);
    this.missing = undefined;
    this.dropDerived();
  }

  setLayers(layers: readonly Layer[]): void {
    this.layers = layers;
    this.deep = layers.reduce((depth, layer) => depth + layer.boxes.length, 0) > MERGE_DEPTH;
    this.dropDerived();
  }

  write(index: number, id: number, table: MaterialTable): void {
    if (this.block.published) this.hold(this.block.draft());
    const { block } = this;
    const { data } = block;
    block.set(index, id);
    if (block.data !== data) this.hold(block);
    if (this.derived) this.mend(index, table.flags[id]);
  }

  private mend(index: number, flags: number): void {
    const { solid } = this;
    // Digging and building alternate with rays and sweeps, so the one bitmap that they use is mended in place.
    if (solid && solid !== NONE && solid !== ALL && !this.bitmaps && this.layers.length === 0) {
      solid[index >> 4] = (solid[index >> 4] & ~(1 << (index & 15))) | ((flags & SOLID) << (index & 15));
    } else {
      this.dropDerived();
    }
  }

  /** Sends the next write through this chunk, which may have changed as late as the world's present `version`. */
  close(version: number): void {
    if (!this.open) return;
    this.meter.window?.forget(this.cx, this.cy, this.cz);
    this.open = false;
    this.version = version;
  }

  private startDeriving(): void {
    if (this.open) this.meter.window?.forget(this.cx, this.cy, this.cz);
    this.derived = true;
  }

  dropDerived(): void {
    this.solid = this.bitmaps = this.merged = undefined;
    this.derived = false;
    this.charge(-this.derivedBytes);
  }

  /** Stops counting this chunk. A query that still holds it may go on deriving, at nobody's cost. */
  discard(): void {
    this.meter.bytes -= CHUNK_BYTES + this.blockBytes + this.derivedBytes;
    this.meter.window?.forget(this.cx, this.cy, this.cz);
    this.meter = { bytes: 0 };
  }

  private charge(bytes: number): void {
    this.derivedBytes += bytes;
    this.meter.bytes += bytes;
  }

  /** The predicate bits of a cell of the world, from the block and every layer but those of `self`. */
  flagsAt(x: number, y: number, z: number, table: Uint8Array, self?: Partial<Occupant>): number {
    const index = cellIndex(x, y, z);
    if (this.deep && !self) return (this.merged ?? this.merge(table)).get(index);
    let flags = table[this.block.get(index)];
    for (let i = 0; i < this.layers.length; i++) {
      const layer = this.layers[i];
      if (covers(layer, x, y, z) && !isOwn(layer, self)) flags |= layer.flags;
    }
    return flags;
  }

  /** The entity that gives a cell this predicate, unless the static cell has it too. */
  occupantAt(x: number, y: number, z: number, flag: number, table: Uint8Array, self?: Partial<Occupant>) {
    if (this.layers.length === 0 || table[this.block.get(cellIndex(x, y, z))] & flag) return undefined;
    return this.layers.find((layer) => layer.flags & widen(flag) && !isOwn(layer, self) && covers(layer, x, y, z))
      ?.entity;
  }

  /** One bit a cell for one predicate, layers included. */
  bitmap(flag: number, table: Uint8Array): Uint16Array {
    if (flag === SOLID) {
      this.solid ??= this.derive(flag, table);
      return this.solid;
    }
    this.bitmaps ??= new Array(OPAQUE + 1);
    const bitmap = this.bitmaps[flag] ?? this.derive(flag, table);
    this.bitmaps[flag] = bitmap;
    return bitmap;
  }

  private derive(flag: number, table: Uint8Array): Uint16Array {
    this.startDeriving();
    if (!this.layers.some((layer) => layer.flags & widen(flag)) && !this.block.mayHave(table, flag)) return NONE;
    if (this.block.bits === 0 && table[this.block.get(0)] & flag) return ALL;
    const rows = new Uint16Array(256);
    const shift = 31 - Math.clz32(flag);
    this.block.readInto(cells);
    for (let i = 0; i < CELLS; i++) rows[i >> 4] |= ((table[cells[i]] >> shift) & 1) << (i & 15);
    this.forEachLayerRow((start, end, flags) => {
      if (flags & widen(flag)) rows[start >> 4] |= ((1 << (end - start)) - 1) << (start & 15);
    });
    if (rows.every((row) => row === 0)) return NONE;
    if (rows.every((row) => row === 0xffff)) return ALL;
    this.charge(BITMAP_BYTES);
    return rows;
  }

  private merge(table: Uint8Array): Block {
    this.block.readInto(cells);
    for (let i = 0; i < CELLS; i++) cells[i] = table[cells[i]];
    this.forEachLayerRow((start, end, flags) => {
      for (let i = start; i < end; i++) cells[i] |= flags;
    });
    this.startDeriving();
    this.merged = Block.from(cells);
    this.charge(this.merged.byteLength);
    return this.merged;
  }

  private forEachLayerRow(visit: (start: number, end: number, flags: number) => void): void {
    for (const { boxes, flags } of this.layers) {
      for (const box of boxes) forEachRow(box, this.cx, this.cy, this.cz, (start, end) => visit(start, end, flags));
    }
  }
}

function widen(flag: number): number {
  return flag === SOLID ? SOLID | DYNAMIC : flag;
}
