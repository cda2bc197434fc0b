import { type Block, cellIn, swapIn } from "./block.ts";
import { cellIndex } from "./keys.ts";

const SLOTS = 8192;
const VACANT = 2 ** 30;
const CLOSED = -1;
const NO_DATA = new Uint16Array(0);

// V8 folds a module's own constants into the code, but checks a declared or imported function at every call.
const slotOf = (cx: number, cy: number, cz: number) => (cx & 31) | ((cz & 31) << 5) | ((cy & 7) << 10);
const read = cellIn;
const swap = swapIn;
const indexOf = cellIndex;

/**
 * The arrays of the blocks used lately, found by position alone. A random access costs its cache misses, and this one
 * skips those of the hash chain, the chunk and the block. It wraps every 512 × 128 × 512 cells.
 */
export class BlockWindow {
  /** For each slot, the rest of the chunk's x and z; the rest of its y with the block's width; and its pass. */
  private readonly tags: Int32Array;
  private readonly arrays: Uint16Array[];

  constructor(needed: boolean) {
    this.tags = new Int32Array(needed ? 3 * SLOTS : 0).fill(VACANT);
    this.arrays = new Array(needed ? SLOTS : 0).fill(NO_DATA);
  }

  /** The id of a cell inside the world, or -1 when its chunk is not here. */
  idAt(x: number, y: number, z: number): number {
    const slot = slotOf(x >> 4, y >> 4, z >> 4);
    const tag = this.tags[3 * slot + 1];
    if (this.tags[3 * slot] !== ((x >> 9) << 14) + (z >> 9) || tag >> 5 !== y >> 7) return -1;
    return read(this.arrays[slot], tag & 31, indexOf(x, y, z));
  }

  /** Writes a cell inside the world, if its chunk was shown with this pass and its palette need not change. */
  write(x: number, y: number, z: number, id: number, pass: number): boolean {
    const { tags } = this;
    const slot = slotOf(x >> 4, y >> 4, z >> 4);
    const tag = tags[3 * slot + 1];
    if (tags[3 * slot] !== ((x >> 9) << 14) + (z >> 9) || tag >> 5 !== y >> 7 || tags[3 * slot + 2] !== pass)
      return false;
    return swap(this.arrays[slot], tag & 31, indexOf(x, y, z), id);
  }

  /** A `pass` opens a paletted draft to `write`, until it is forgotten. */
  show(cx: number, cy: number, cz: number, block: Block, pass = CLOSED): void {
    const slot = slotOf(cx, cy, cz);
    this.tags[3 * slot] = ((cx >> 5) << 14) + (cz >> 5);
    this.tags[3 * slot + 1] = ((cy >> 3) << 5) | block.bits;
    this.tags[3 * slot + 2] = block.bits > 0 && block.bits < 16 ? pass : CLOSED;
    this.arrays[slot] = block.data;
  }

  forget(cx: number, cy: number, cz: number): void {
    const slot = slotOf(cx, cy, cz);
    this.tags[3 * slot] = VACANT;
    this.arrays[slot] = NO_DATA;
  }
}
