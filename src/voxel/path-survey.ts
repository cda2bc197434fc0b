import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { ALL, NONE } from "./chunk.ts";
import type { Grid } from "./grid.ts";
import { FLUID, HAZARD, SOLID } from "./materials.ts";
import type { Profile } from "./profile.ts";
import { groundVerdict } from "./verdict.ts";

/**
 * A surveyed row holds three runs of ten bits, one bit a cell. The first says that the body has room there, and the
 * second that it is also held up. The third says that it is in a fluid or, without room, that something solid is why.
 */
export const STANDS = 10;
export const DETAIL = 20;

export const KNOWN = 1;
const PARTLY_UNKNOWN = 2;

const MOST_ROWS = (10 + 2 * CLIENT_LIMITS.agentRadius) * (8 + CLIENT_LIMITS.agentHeight);
const firm = new Int32Array(MOST_ROWS);
/** Cells that hurt this agent, or are not known. */
const shunned = new Int32Array(MOST_ROWS);
const fluid = new Int32Array(MOST_ROWS);
const PLANES = [firm, shunned, fluid];

/** The cells being read: the first, the side along x and z, and the levels. Row `z + side * y` has a bit for each x. */
const region = { x: 0, y: 0, z: 0, side: 0, levels: 0 };

/**
 * What `standVerdict` would say of the 10 × 8 × 10 cells in and beside a page, worked out a row at a time from the
 * chunks' bitmaps. Writes 80 rows from `first` on.
 */
export function survey(grid: Grid, profile: Profile, x: number, y: number, z: number, rows: Int32Array, first: number) {
  const { cells, swim, fly } = profile;
  const side = 10 + 2 * profile.side;
  region.x = x - 1 - profile.side;
  region.y = y - 1;
  region.z = z - 1 - profile.side;
  region.side = side;
  region.levels = 8 + cells;
  let known = readRegion(grid, profile.hazardProof);
  wallOffOutside(grid);
  if (profile.side > 0) for (const plane of PLANES) widen(plane, 2 * profile.side);
  for (let level = 0; level < 8; level++) {
    for (let row = 0, under = level * side; row < 10; row++, under++) {
      let solid = 0;
      let barred = 0;
      let wet = 0;
      for (let at = under + cells * side; at > under; at -= side) {
        solid |= firm[at];
        barred |= shunned[at];
        wet |= fluid[at];
      }
      const room = ~(solid | barred | (swim ? 0 : wet)) & 1023;
      let stands = fly ? room : room & (wet | (firm[under] & ~shunned[under]));
      for (let left = profile.slope < 90 && !fly ? stands & ~wet : 0; left !== 0; left &= left - 1) {
        const verdict = groundVerdict(grid, profile, x + 30 - Math.clz32(left & -left), y + level, z - 1 + row, 0);
        if (verdict !== "passable") stands ^= left & -left;
        if (verdict === "unknown") known = false;
      }
      rows[first + level * 10 + row] = room | (stands << STANDS) | (((solid & 1023) | (room & wet)) << DETAIL);
    }
  }
  return known ? KNOWN : PARTLY_UNKNOWN;
}

/** Fills the planes, and gives whether every chunk was known. */
function readRegion(grid: Grid, hazardProof: boolean): boolean {
  const { x, y, z, side, levels } = region;
  const table = grid.table.flags;
  let known = true;
  for (const plane of PLANES) plane.fill(0, 0, side * levels);
  for (let cy = y >> 4; cy <= (y + levels - 1) >> 4; cy++) {
    for (let cz = z >> 4; cz <= (z + side - 1) >> 4; cz++) {
      for (let cx = x >> 4; cx <= (x + side - 1) >> 4; cx++) {
        const chunk = grid.chunkAt(cx, cy, cz);
        if (chunk.missing === undefined) {
          copyRows(firm, chunk.bitmap(SOLID, table), cx, cy, cz);
          copyRows(fluid, chunk.bitmap(FLUID, table), cx, cy, cz);
          if (!hazardProof) copyRows(shunned, chunk.bitmap(HAZARD, table), cx, cy, cz);
        } else if (chunk.missing !== "absent") {
          copyRows(shunned, ALL, cx, cy, cz);
          known = false;
        }
      }
    }
  }
  return known;
}

function copyRows(plane: Int32Array, bitmap: Uint16Array, cx: number, cy: number, cz: number): void {
  if (bitmap === NONE) return;
  const { x, y, z, side, levels } = region;
  const left = Math.max(cx * 16 - x, 0);
  const right = Math.max(x - cx * 16, 0);
  const firstZ = Math.max(z, cz * 16);
  const count = Math.min(z + side, cz * 16 + 16) - firstZ;
  for (let level = Math.max(y, cy * 16), end = Math.min(y + levels, cy * 16 + 16); level < end; level++) {
    const from = ((level & 15) << 4) | (firstZ & 15);
    const to = (level - y) * side + firstZ - z;
    for (let i = 0; i < count; i++) plane[to + i] |= (bitmap[from + i] >> right) << left;
  }
}

function wallOffOutside(grid: Grid): void {
  const { x, y, z, side, levels } = region;
  if (grid.contains(x, y, z) && grid.contains(x + side - 1, y + levels - 1, z + side - 1)) return;
  let alongX = 0;
  for (let i = 0; i < side; i++) if (x + i < grid.minX || x + i > grid.maxX) alongX |= 1 << i;
  for (let row = 0; row < side * levels; row++) {
    const outside = grid.contains(grid.minX, y + ((row / side) | 0), z + (row % side)) ? alongX : -1;
    firm[row] |= outside;
    shunned[row] &= ~outside;
  }
}

/** Gives each cell the bits of the next `extra` along x and z, so that it speaks for a wide body's whole footprint. */
function widen(plane: Int32Array, extra: number): void {
  const count = region.side * region.levels;
  for (let pass = 0; pass < extra; pass++) {
    for (let row = 0; row < count - 1; row++) {
      const bits = plane[row] | plane[row + 1];
      plane[row] = bits | (bits >> 1);
    }
    plane[count - 1] |= plane[count - 1] >> 1;
  }
}
