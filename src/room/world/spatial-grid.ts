import { grown } from "../../base/arrays.ts";
import type { IntList } from "../../base/int-list.ts";

/** The grid is a torus of this many cells a side. Far cells share a list, and the distance test tells them apart. */
const SIDE = 128;
const MASK = SIDE - 1;
const NONE = -1;

/** Finds the rows of one table by horizontal position. Each cell is a doubly linked list, so a move costs O(1). */
export class SpatialGrid {
  readonly cellSize: number = 0.5;
  private heads = new Int32Array(0);
  private next = new Int32Array(0);
  private previous = new Int32Array(0);
  /** Each row's cell plus one, or 0 while it is in none. */
  private cells = new Uint16Array(0);

  constructor(cellSize: number) {
    this.cellSize = cellSize;
  }

  grow(capacity: number): void {
    if (this.heads.length === 0) this.heads = new Int32Array(SIDE * SIDE).fill(NONE);
    this.next = grown(this.next, capacity);
    this.previous = grown(this.previous, capacity);
    this.cells = grown(this.cells, capacity);
  }

  place(row: number, x: number, z: number): void {
    const cell = (Math.floor(z / this.cellSize) & MASK) * SIDE + (Math.floor(x / this.cellSize) & MASK);
    if (this.cells[row] === cell + 1) return;
    this.remove(row);
    const first = this.heads[cell];
    if (first !== NONE) this.previous[first] = row;
    this.next[row] = first;
    this.previous[row] = NONE;
    this.heads[cell] = row;
    this.cells[row] = cell + 1;
  }

  remove(row: number): void {
    if (this.cells[row] === 0) return;
    const next = this.next[row];
    const previous = this.previous[row];
    if (previous === NONE) this.heads[this.cells[row] - 1] = next;
    else this.next[previous] = next;
    if (next !== NONE) this.previous[next] = previous;
    this.cells[row] = 0;
  }

  /** Fills `found` with the rows within `radius` of a point, given every row's position. */
  search(x: number, z: number, radius: number, xs: Float64Array, zs: Float64Array, found: IntList): void {
    const { heads, next, cellSize } = this;
    found.count = 0;
    if (heads.length === 0) return;
    found.reserve(next.length);
    const { items } = found;
    const whole = radius >= (SIDE / 2 - 1) * cellSize;
    const firstZ = whole ? 0 : Math.floor((z - radius) / cellSize);
    const depth = whole ? MASK : Math.min(Math.floor((z + radius) / cellSize) - firstZ, MASK);
    const reach = radius * radius;
    let count = 0;
    for (let j = 0; j <= depth; j++) {
      const line = ((firstZ + j) & MASK) * SIDE;
      // Away from the centre the circle is narrower. The slack covers rounding, since `place` has decided each row's cell.
      const gap = Math.max(0, Math.abs(z - (firstZ + j + 0.5) * cellSize) - 0.501 * cellSize);
      const half = Math.sqrt(Math.max(0, reach - gap * gap)) + 0.001 * cellSize;
      const firstX = whole ? 0 : Math.floor((x - half) / cellSize);
      const width = whole ? MASK : Math.min(Math.floor((x + half) / cellSize) - firstX, MASK);
      for (let i = 0; i <= width; i++) {
        for (let row = heads[line + ((firstX + i) & MASK)]; row !== NONE; row = next[row]) {
          const dx = xs[row] - x;
          const dz = zs[row] - z;
          // Half of these tests fail, in no pattern, so the count moves without a branch.
          items[count] = row;
          count += +(dx * dx + dz * dz <= reach);
        }
      }
    }
    found.count = count;
  }
}
