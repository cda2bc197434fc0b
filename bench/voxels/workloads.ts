import type { Point } from "../../src/voxel/index.ts";
import type { Store } from "./stores.ts";

/** Cells are x, y, z triples, and the work covers those from `start` up to `end`. */
export type Workload = (store: Store, cells: Int32Array, start: number, end: number, round: number) => number;

export const reads: Workload = (store, cells, start, end) => {
  let solid = 0;
  for (let i = 3 * start; i < 3 * end; i += 3) if (store.isSolid(cells[i], cells[i + 1], cells[i + 2])) solid++;
  return solid;
};

const FACES = Int8Array.of(1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1);

export const sixNeighbours: Workload = (store, cells, start, end) => {
  let solid = 0;
  for (let i = 3 * start; i < 3 * end; i += 3) {
    for (let j = 0; j < 18; j += 3) {
      if (store.isSolid(cells[i] + FACES[j], cells[i + 1] + FACES[j + 1], cells[i + 2] + FACES[j + 2])) solid++;
    }
  }
  return solid;
};

export const allNeighbours: Workload = (store, cells, start, end) => {
  let solid = 0;
  for (let i = 3 * start; i < 3 * end; i += 3) {
    for (let j = 0; j < 27; j++) {
      const dy = ((j / 9) | 0) - 1;
      const dz = (((j / 3) | 0) % 3) - 1;
      if (j !== 13 && store.isSolid(cells[i] + (j % 3) - 1, cells[i + 1] + dy, cells[i + 2] + dz)) solid++;
    }
  }
  return solid;
};

/** Writes air and three materials in turn, so that each round changes the cells. */
export const edits: Workload = (store, cells, start, end, round) => {
  for (let i = start; i < end; i++) store.set(cells[3 * i], cells[3 * i + 1], cells[3 * i + 2], (i + round) & 3);
  return 0;
};

export function rays(store: Store, size: Point, list: readonly (readonly [Point, Point])[], reach: number): number {
  let total = 0;
  for (const [from, direction] of list) {
    total += store.ray ? store.ray(from, direction, reach) : ray(store, size, from, direction, reach);
  }
  return total;
}

/** Steps from cell to cell, and leaps over whatever cube of air the layout knows of. No component may be zero. */
function ray(store: Store, size: Point, from: Point, direction: Point, reach: number): number {
  const ox = from[0];
  const oy = from[1];
  const oz = from[2];
  const gx = 1 / direction[0];
  const gy = 1 / direction[1];
  const gz = 1 / direction[2];
  const fx = gx > 0 ? 1 : 0;
  const fy = gy > 0 ? 1 : 0;
  const fz = gz > 0 ? 1 : 0;
  let x = ox | 0;
  let y = oy | 0;
  let z = oz | 0;
  for (let t = 0; t <= reach && (x | y | z) >= 0 && x < size[0] && y < size[1] && z < size[2]; ) {
    const side = store.airAround ? store.airAround(x, y, z) : store.isSolid(x, y, z) ? 0 : 1;
    if (side === 0) return t;
    const ex = (x & -side) + fx * side;
    const ey = (y & -side) + fy * side;
    const ez = (z & -side) + fz * side;
    const tx = (ex - ox) * gx;
    const ty = (ey - oy) * gy;
    const tz = (ez - oz) * gz;
    const axis = tx < ty && tx < tz ? 0 : ty < tz ? 1 : 2;
    t = axis === 0 ? tx : axis === 1 ? ty : tz;
    if (side > 1) {
      x = Math.floor(ox + direction[0] * t) | 0;
      y = Math.floor(oy + direction[1] * t) | 0;
      z = Math.floor(oz + direction[2] * t) | 0;
    }
    if (axis === 0) x = ex + fx - 1;
    else if (axis === 1) y = ey + fy - 1;
    else z = ez + fz - 1;
  }
  return 0;
}
