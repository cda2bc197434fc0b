import { CELLS } from "./keys.ts";

const RAW = 16;
/** What V8 spends on a block beside its cells: the object, its typed array and that array's buffer. */
const OVERHEAD_BYTES = 256;

/** One more than an id's place in the palette being collected. All zero between uses. */
const places = new Uint16Array(65_536);
const unpacked = new Uint16Array(CELLS);
const uniforms: Block[] = [];

/** The distinct ids in order of appearance. `slots` is given each cell's place among them. */
export function collectPalette(cells: Uint16Array, slots: Uint16Array): number[] {
  const palette: number[] = [];
  for (let i = 0; i < CELLS; i++) {
    const id = cells[i];
    if (places[id] === 0) places[id] = palette.push(id);
    slots[i] = places[id] - 1;
  }
  for (const id of palette) places[id] = 0;
  return palette;
}

/** Widths divide 16, so that no cell straddles two words. */
function bitsFor(ids: number): number {
  return ids <= 2 ? ids - 1 : ids <= 4 ? 2 : ids <= 16 ? 4 : ids <= 256 ? 8 : RAW;
}

/** Reads a cell from a block's `data`. */
export function cellIn(data: Uint16Array, bits: number, index: number): number {
  if (bits === RAW) return data[index];
  const bit = index * bits;
  return data[(data[(2 << bits) + (bit >> 4)] >> (bit & 15)) & ((1 << bits) - 1)];
}

const slots = new Uint16Array(CELLS);

/**
 * The 4,096 material ids of a chunk: uniform (0 bits a cell), paletted (1, 2, 4 or 8) or raw (16).
 * A block is immutable once published; only the chunk that made a `draft` may `set` it.
 */
export class Block {
  bits = 0;
  /** The palette, then how many cells use each entry, then the cells: one array, so that a read touches one. */
  data: Uint16Array = unpacked;
  /** Palette entries that some cell uses. A raw block does not count them. */
  private used = 0;
  published = true;

  static uniform(id: number): Block {
    uniforms[id] ??= new Block().pack(new Uint16Array(CELLS).fill(id), 0);
    return uniforms[id];
  }

  /** The narrowest block that holds these cells. */
  static from(cells: Uint16Array): Block {
    const block = new Block().pack(cells, 0);
    return block.bits === 0 ? Block.uniform(cells[0]) : block;
  }

  /** The memory that this block takes. Uniform blocks are shared, and count as nothing. */
  get byteLength(): number {
    return this.bits === 0 ? 0 : this.data.byteLength + OVERHEAD_BYTES;
  }

  get(index: number): number {
    return cellIn(this.data, this.bits, index);
  }

  /** False only when no cell's id has one of these bits in the table. */
  mayHave(table: Uint8Array, flags: number): boolean {
    const { bits, data } = this;
    if (bits === RAW) return true;
    for (let slot = 0; slot < 1 << bits; slot++)
      if (data[(1 << bits) + slot] > 0 && table[data[slot]] & flags) return true;
    return false;
  }

  readInto(cells: Uint16Array): void {
    const { bits, data } = this;
    if (bits === 0) cells.fill(data[0]);
    else if (bits === RAW) cells.set(data);
    else {
      const mask = (1 << bits) - 1;
      for (let i = 0, at = 2 << bits; i < CELLS; at++) {
        for (let word = data[at], left = 16; left > 0; left -= bits, word >>= bits) cells[i++] = data[word & mask];
      }
    }
  }

  /** A copy that may be written. */
  draft(): Block {
    const copy = new Block();
    copy.bits = this.bits;
    copy.data = this.data.slice();
    copy.used = this.used;
    copy.published = false;
    return copy;
  }

  /** Ends the writing, and gives the narrowest form. */
  publish(): Block {
    if (this.published) return this;
    if (this.bits === RAW || bitsFor(this.used) < this.bits) this.repack(0);
    this.published = true;
    return this.bits === 0 ? Block.uniform(this.data[0]) : this;
  }

  set(index: number, id: number): void {
    const { bits, data } = this;
    if (bits === RAW) {
      data[index] = id;
      return;
    }
    const size = 1 << bits;
    const slot = this.slotFor(id);
    if (slot < 0) {
      this.repack(1);
      this.set(index, id);
      return;
    }
    const at = 2 * size + ((index * bits) >> 4);
    const shift = (index * bits) & 15;
    const old = (data[at] >> shift) & (size - 1);
    data[at] ^= (old ^ slot) << shift;
    if (data[size + slot]++ === 0) this.used++;
    // Narrowing waits until half the narrower palette is free, so that toggling one cell does not repack each time.
    if (--data[size + old] === 0 && bitsFor(2 * --this.used) < bits) this.repack(this.used);
  }

  /** The id's palette entry, or an unused one given to it, or -1. */
  private slotFor(id: number): number {
    const { data } = this;
    const size = 1 << this.bits;
    for (let slot = 0; slot < size; slot++) if (data[slot] === id) return slot;
    for (let slot = 0; slot < size; slot++) {
      if (data[size + slot] === 0) {
        data[slot] = id;
        return slot;
      }
    }
    return -1;
  }

  private repack(spare: number): void {
    this.readInto(unpacked);
    this.pack(unpacked, spare);
  }

  private pack(cells: Uint16Array, spare: number): this {
    const palette = collectPalette(cells, slots);
    const bits = bitsFor(palette.length + spare);
    this.bits = bits;
    this.used = palette.length;
    if (bits === RAW) {
      this.data = cells.slice();
      return this;
    }
    const size = 1 << bits;
    const data = new Uint16Array(2 * size + Math.max(256 * bits, 1));
    data.set(palette);
    for (let i = 0, bit = 0; i < CELLS; i++, bit += bits) {
      data[size + slots[i]]++;
      data[2 * size + (bit >> 4)] |= slots[i] << (bit & 15);
    }
    this.data = data;
    return this;
  }
}
