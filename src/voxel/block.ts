import { CELLS } from "./keys.ts";

const RAW = 16;
/** What V8 spends on a block beside its cells: the object, its typed array and that array's buffer. */
const OVERHEAD_BYTES = 256;

/** One more than an id's place in the palette being collected. All zero between uses. */
const places = new Uint16Array(65_536);
const unpacked = new Uint16Array(CELLS);
const slots = new Uint16Array(CELLS);
const counts = new Uint16Array(CELLS);
const homes = new Uint8Array(256);
const uniforms: Block[] = [];

/** The distinct ids in order of appearance. `slots` is given each cell's place among them, and `counts` their uses. */
export function collectPalette(cells: Uint16Array, slots: Uint16Array): number[] {
  const palette: number[] = [];
  for (let i = 0; i < CELLS; ) {
    const id = cells[i];
    if (places[id] === 0) {
      counts[palette.length] = 0;
      places[id] = palette.push(id);
    }
    const place = places[id] - 1;
    const start = i;
    do slots[i++] = place;
    while (i < CELLS && cells[i] === id);
    counts[place] += i - start;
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

/** Writes a cell in a paletted draft's `data`, unless the palette has to be searched or would gain or lose an id. */
export function swapIn(data: Uint16Array, bits: number, index: number, id: number): boolean {
  const size = 1 << bits;
  const slot = id & (size - 1);
  const at = 2 * size + ((index * bits) >> 4);
  const shift = (index * bits) & 15;
  const word = data[at];
  const old = (word >> shift) & (size - 1);
  if (data[slot] !== id || data[size + slot] === 0 || data[size + old] === 1) return false;
  data[at] = word ^ ((old ^ slot) << shift);
  data[size + old]--;
  data[size + slot]++;
  return true;
}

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
    const size = 1 << bits;
    const slot = bits === RAW ? -1 : this.slotFor(id);
    if (slot < 0) {
      this.setBeyondPalette(index, id);
      return;
    }
    const at = 2 * size + ((index * bits) >> 4);
    const shift = (index * bits) & 15;
    const word = data[at];
    const old = (word >> shift) & (size - 1);
    data[at] = word ^ ((old ^ slot) << shift);
    if (data[size + slot]++ === 0) this.used++;
    // Narrowing waits until half the narrower palette is free, so that toggling one cell does not repack each time.
    if (--data[size + old] === 0 && bitsFor(2 * --this.used) < bits) this.repack(this.used);
  }

  private setBeyondPalette(index: number, id: number): void {
    if (this.bits !== RAW) this.repack(1);
    if (this.bits === RAW) this.data[index] = id;
    else this.set(index, id);
  }

  /** The id's palette entry, or an unused one given to it, or -1. Entries lie at the id's low bits, or soon after. */
  private slotFor(id: number): number {
    const { data } = this;
    const size = 1 << this.bits;
    let unused = -1;
    for (let probe = 0; probe < size; probe++) {
      const slot = (id + probe) & (size - 1);
      if (data[slot] === id) return slot;
      if (unused < 0 && data[size + slot] === 0) unused = slot;
    }
    if (unused >= 0) data[unused] = id;
    return unused;
  }

  /** Moves to the narrowest width with room for `spare` more ids. Between palettes, only the slots are rewritten. */
  private repack(spare: number): void {
    const { bits, data } = this;
    const width = bitsFor(this.used + spare);
    if (bits === RAW || width === RAW) {
      this.readInto(unpacked);
      this.pack(unpacked, spare);
      return;
    }
    const size = 1 << bits;
    const next = this.startPalette(width, data.subarray(0, size), data.subarray(size, 2 * size));
    const first = 2 << width;
    if (this.used === 1) {
      const slot = next.subarray(first / 2, first).indexOf(CELLS);
      next.fill(slot && (slot * 0xffff) / ((1 << width) - 1), first);
      return;
    }
    for (let at = first, from = 0; at < next.length; at++) {
      let word = 0;
      for (let shift = 0; shift < 16; shift += width, from += bits) {
        word |= homes[(data[2 * size + (from >> 4)] >> (from & 15)) & (size - 1)] << shift;
      }
      next[at] = word;
    }
  }

  private pack(cells: Uint16Array, spare: number): this {
    const palette = collectPalette(cells, slots);
    const bits = bitsFor(palette.length + spare);
    this.used = palette.length;
    if (bits === RAW) {
      this.bits = RAW;
      this.data = cells.slice();
      return this;
    }
    const data = this.startPalette(bits, Uint16Array.from(palette), counts);
    for (let i = 0, at = 2 << bits; i < CELLS && bits > 0; at++) {
      let word = 0;
      for (let shift = 0; shift < 16; shift += bits) word |= homes[slots[i++]] << shift;
      data[at] = word;
    }
    return this;
  }

  /** Takes a new array with the used ids in its palette and no cells yet. `homes` is given each id's slot. */
  private startPalette(bits: number, ids: Uint16Array, uses: Uint16Array): Uint16Array {
    const size = 1 << bits;
    const data = new Uint16Array(2 * size + Math.max(256 * bits, 1));
    for (let place = 0; place < ids.length; place++) {
      if (uses[place] === 0) continue;
      let slot = ids[place] & (size - 1);
      while (data[size + slot] > 0) slot = (slot + 1) & (size - 1);
      data[slot] = ids[place];
      data[size + slot] = uses[place];
      homes[place] = slot;
    }
    this.bits = bits;
    this.data = data;
    return data;
  }
}
