import { LIMITS } from "../base/limits.ts";
import { CELLS } from "../voxel/keys.ts";
import { IMPORT_SIZE, tooLarge } from "./file.ts";

const BLOCKS_AN_AXIS = (2 * LIMITS.coordinate) / 16;

interface Block {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly cells: Uint8Array;
}

/** A byte a cell, in 16³ blocks made on demand, since a scene's box can be vast and nearly empty. Zero is no cell. */
export class CellGrid {
  count = 0;
  readonly min = [Infinity, Infinity, Infinity];
  readonly max = [-Infinity, -Infinity, -Infinity];
  private readonly blocks = new Map<number, Block>();
  private last: Block | undefined;

  set(x: number, y: number, z: number, value: number): void {
    const { min, max } = this;
    if (x < min[0] || y < min[1] || z < min[2] || x > max[0] || y > max[1] || z > max[2]) this.widen(x, y, z);
    const { cells } = this.blockAt(x & ~15, y & ~15, z & ~15);
    const at = ((y & 15) << 8) | ((z & 15) << 4) | (x & 15);
    if (cells[at] === 0) this.count++;
    cells[at] = value;
  }

  /** Visits every cell, with the occupied box moved to the origin. */
  visit(visit: (x: number, y: number, z: number, value: number) => void): void {
    for (const block of this.blocks.values()) {
      const { cells } = block;
      const x = block.x - this.min[0];
      const y = block.y - this.min[1];
      const z = block.z - this.min[2];
      for (let at = 0; at < CELLS; at++) {
        if (cells[at] !== 0) visit(x + (at & 15), y + (at >> 8), z + ((at >> 4) & 15), cells[at]);
      }
    }
  }

  private widen(...cell: number[]): void {
    cell.forEach((value, axis) => {
      if (Math.abs(value) >= LIMITS.coordinate) throw tooLarge(`it reaches past ±${LIMITS.coordinate} cells`);
      this.min[axis] = Math.min(this.min[axis], value);
      this.max[axis] = Math.max(this.max[axis], value);
    });
  }

  private blockAt(x: number, y: number, z: number): Block {
    if (this.last?.x === x && this.last.y === y && this.last.z === z) return this.last;
    const key = ((x >> 4) * BLOCKS_AN_AXIS + (y >> 4)) * BLOCKS_AN_AXIS + (z >> 4);
    this.last = this.blocks.get(key);
    if (this.last) return this.last;
    if (this.blocks.size * CELLS >= LIMITS.importBytes) {
      throw tooLarge(`the chunks that its scene touches take over ${IMPORT_SIZE}`);
    }
    this.last = { x, y, z, cells: new Uint8Array(CELLS) };
    this.blocks.set(key, this.last);
    return this.last;
  }
}
