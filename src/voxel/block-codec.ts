import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { Block, collectPalette } from "./block.ts";
import { CELLS } from "./keys.ts";

const RUNS = 0;
const PACKED = 1;
const WHOLE = 0;
const CHANGES = 1;

/** A run's symbols. Those from `LITERAL` up are palette entries. */
const KEEP = 0;
const ROW = 1;
const LAYER = 2;
const LITERAL = 3;

const cells = new Uint16Array(CELLS);
const older = new Uint16Array(CELLS);
const slots = new Uint16Array(CELLS);
const patchWriter = /* @__PURE__ */ new ByteWriter();

/**
 * Writes a block in its stored and wire form. Cells are in the order `x + 16 * z + 256 * y`.
 *
 *     varint n, then n varint material ids      the palette; when n is 1 the block ends here
 *     u8 0, then runs until 4,096 cells         each a varint (length - 1) * (n + 3) + symbol
 *     or u8 1, then 512 * b bytes               b = ceil(log2 n) bits a cell, lowest bit first
 *
 * Symbol 1 copies each cell from 16 cells earlier and symbol 2 from 256 earlier, both of which may lie in the run
 * itself. Symbol 3 + i repeats palette entry i. Symbol 0 is for patches only. The shorter form is written.
 */
export function writeBlock(writer: ByteWriter, block: Block): void {
  if (block.bits === 0) {
    writePalette(writer, [block.get(0)]);
    return;
  }
  block.readInto(cells);
  const palette = collectPalette(cells, slots);
  writePalette(writer, palette);
  if (palette.length === 1) return;
  const start = writer.length;
  writer.u8(RUNS);
  writeRuns(writer, palette.length, false);
  const bits = 32 - Math.clz32(palette.length - 1);
  if (writer.length - start - 1 <= 512 * bits) return;
  writer.length = start;
  writer.u8(PACKED);
  for (let i = 0, pending = 0, count = 0; i < CELLS; i++) {
    pending |= slots[i] << count;
    for (count += bits; count >= 8; count -= 8, pending >>= 8) writer.u8(pending & 255);
  }
}

/** Reads what `writeBlock` wrote. Any other bytes fail through the reader. */
export function readBlock(reader: ByteReader, materialCount: number): Block {
  const palette = readPalette(reader, materialCount);
  if (palette.length === 0) reader.fail("A block has no materials");
  if (palette.length === 1) return Block.uniform(palette[0]);
  const form = reader.u8();
  if (form === RUNS) return readRuns(reader, palette, false);
  if (form !== PACKED) reader.fail("A block has an unknown form");
  const bits = 32 - Math.clz32(palette.length - 1);
  for (let i = 0, pending = 0, count = 0; i < CELLS; i++, count -= bits, pending >>= bits) {
    for (; count < bits; count += 8) pending |= reader.u8() << count;
    const slot = pending & ((1 << bits) - 1);
    if (slot >= palette.length) reader.fail("A cell is outside its palette");
    cells[i] = palette[slot];
  }
  return Block.from(cells);
}

/**
 * Writes what turns `before` into `after`, in the shorter of two forms:
 *
 *     u8 0, then a block as `writeBlock` writes it
 *     u8 1, varint n, n varint material ids, then runs as in a block, where symbol 0 keeps the cells of `before`
 */
export function writePatch(writer: ByteWriter, before: Block | undefined, after: Block): void {
  const start = writer.length;
  writer.u8(WHOLE);
  writeBlock(writer, after);
  if (!before) return;
  before.readInto(older);
  after.readInto(cells);
  const changes = new ByteWriter();
  const places = new Map<number, number>();
  for (let i = 0; i < CELLS; i++) {
    if (cells[i] === older[i]) continue;
    slots[i] = places.get(cells[i]) ?? places.size;
    places.set(cells[i], slots[i]);
  }
  changes.u8(CHANGES);
  writePalette(changes, [...places.keys()]);
  writeRuns(changes, places.size, true);
  if (changes.length >= writer.length - start) return;
  writer.length = start;
  writer.raw(changes.view());
}

/** What `writePatch` writes, in bytes of their own. */
export function encodePatch(before: Block | undefined, after: Block): Uint8Array {
  patchWriter.length = 0;
  writePatch(patchWriter, before, after);
  return patchWriter.finish();
}

/** Reads what `writePatch` wrote, and leaves `before` as it is. */
export function readPatch(reader: ByteReader, before: Block | undefined, materialCount: number): Block {
  const form = reader.u8();
  if (form === WHOLE) return readBlock(reader, materialCount);
  if (form !== CHANGES) reader.fail("A patch has an unknown form");
  if (!before) return reader.fail("A patch has no block to change");
  before.readInto(cells);
  return readRuns(reader, readPalette(reader, materialCount), true);
}

function writePalette(writer: ByteWriter, palette: readonly number[]): void {
  writer.varint(palette.length);
  for (const id of palette) writer.varint(id);
}

function readPalette(reader: ByteReader, materialCount: number): number[] {
  const count = reader.varint();
  if (count > CELLS) reader.fail("A palette is larger than its block");
  return Array.from({ length: count }, () => {
    const id = reader.varint();
    return id < materialCount ? id : reader.fail(`There is no material ${id}`);
  });
}

/** How many cells from `start` on equal those of `source` that lie `back` earlier. */
function matching(source: Uint16Array, start: number, back: number): number {
  if (start < back) return 0;
  let end = start;
  while (end < CELLS && cells[end] === source[end - back]) end++;
  return end - start;
}

/** Takes the longest run at each point. A patch has slots for its changed cells only, so it keeps the others. */
function writeRuns(writer: ByteWriter, paletteSize: number, patch: boolean): void {
  for (let i = 0; i < CELLS; ) {
    const kept = patch ? matching(older, i, 0) : 0;
    const own = kept || 1 + matching(cells, i + 1, 1);
    const row = matching(cells, i, 16);
    const layer = matching(cells, i, 256);
    const length = Math.max(own, row, layer);
    const symbol = length === own ? (kept ? KEEP : LITERAL + slots[i]) : length === row ? ROW : LAYER;
    writer.varint((length - 1) * (paletteSize + LITERAL) + symbol);
    i += length;
  }
}

function readRuns(reader: ByteReader, palette: readonly number[], patch: boolean): Block {
  const symbols = palette.length + LITERAL;
  for (let i = 0; i < CELLS; ) {
    const run = reader.varint();
    const symbol = run % symbols;
    const end = i + (run - symbol) / symbols + 1;
    if (end > CELLS) reader.fail("A run passes the end of its block");
    if (symbol >= LITERAL) {
      for (const id = palette[symbol - LITERAL]; i < end; i++) cells[i] = id;
    } else {
      const back = symbol === KEEP ? 0 : symbol === ROW ? 16 : 256;
      if (i < back || (symbol === KEEP && !patch)) reader.fail("A run has nothing to copy");
      for (; i < end; i++) cells[i] = cells[i - back];
    }
  }
  return Block.from(cells);
}

/** The materials in a patch that starts from no block, without reading its cells. */
export function paletteOfWhole(patch: Uint8Array, materialCount: number): ArrayLike<number> & Iterable<number> {
  return readPalette(new ByteReader(patch.subarray(1)), materialCount);
}
