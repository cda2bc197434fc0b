import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { Fault } from "../base/errors.ts";
import { WORK } from "../base/work.ts";
import { checkBox, checkPoint } from "./boxes.ts";
import { NONE } from "./chunk.ts";
import type { Grid } from "./grid.ts";
import { DYNAMIC, SOLID, UNKNOWN } from "./materials.ts";
import { tooFar } from "./ray.ts";
import type { Box, Occupant, Point, SweepResult } from "./types.ts";

/** An overlap thinner than this is touching. It is far above the rounding error at the largest coordinate. */
export const SKIN = 1e-7;

const SHORT = 8;

/** The cell that `obstacleIn` last found. */
const found = new Int32Array(3);

function find(x: number, y: number, z: number): number {
  found[0] = x;
  found[1] = y;
  found[2] = z;
  return SOLID;
}

/** `SOLID` if a box of cells holds a solid one or leaves the bounds, else `UNKNOWN` if it might, else 0. */
export function obstacleIn(
  grid: Grid,
  x0: number,
  y0: number,
  z0: number,
  x1: number,
  y1: number,
  z1: number,
  self: Partial<Occupant> | undefined,
): number {
  if (!grid.contains(x0, y0, z0)) return find(x0, y0, z0);
  if (!grid.contains(x1, y1, z1)) return find(x1, y1, z1);
  const table = grid.table.flags;
  let result = 0;
  for (let ya = y0; ya <= y1; ya = (ya | 15) + 1) {
    for (let za = z0; za <= z1; za = (za | 15) + 1) {
      for (let xa = x0; xa <= x1; xa = (xa | 15) + 1) {
        const chunk = grid.chunkAt(xa >> 4, ya >> 4, za >> 4);
        grid.work.units += WORK.chunkCrossed;
        if (chunk.missing !== undefined) result = UNKNOWN;
        const rows = chunk.missing === undefined ? chunk.bitmap(SOLID, table) : NONE;
        if (rows === NONE) continue;
        const mask = (2 << (Math.min(x1, xa | 15) & 15)) - (1 << (xa & 15));
        for (let y = ya, yb = Math.min(y1, ya | 15); y <= yb; y++) {
          for (let z = za, zb = Math.min(z1, za | 15); z <= zb; z++) {
            for (let row = rows[(z & 15) | ((y & 15) << 4)] & mask; row !== 0; row &= row - 1) {
              const x = (xa & ~15) + 31 - Math.clz32(row & -row);
              if (!self || chunk.flagsAt(x, y, z, table, self) & (SOLID | DYNAMIC)) return find(x, y, z);
            }
          }
        }
      }
    }
  }
  return result;
}

/** The first cell that a box's side overlaps, and the last. A box with no thickness still has one. */
export function firstCell(low: number): number {
  return Math.floor(low + SKIN) | 0;
}

export function lastCell(low: number, high: number): number {
  return Math.max(Math.floor(high - SKIN) | 0, firstCell(low));
}

function checkSweep(box: Box, motion: Point): void {
  checkBox(box);
  checkPoint(motion, "A sweep's motion");
  for (let axis = 0; axis < 3; axis++) {
    if (box.max[axis] - box.min[axis] > CLIENT_LIMITS.sweptSide) {
      throw new Fault("too_large", `A swept box may be ${CLIENT_LIMITS.sweptSide} cells on a side`);
    }
    if (Math.abs(box.min[axis]) > 2 * CLIENT_LIMITS.coordinate) {
      throw new Fault("out_of_bounds", `A swept box must start within ±${CLIENT_LIMITS.coordinate}`);
    }
  }
}

/** Whether nothing is in the box around a whole motion, which for a short one is quicker to test than to follow. */
function isOpen(grid: Grid, { min, max }: Box, mx: number, my: number, mz: number): boolean {
  const x0 = firstCell(min[0] + (mx - Math.abs(mx)) / 2);
  const y0 = firstCell(min[1] + (my - Math.abs(my)) / 2);
  const z0 = firstCell(min[2] + (mz - Math.abs(mz)) / 2);
  const x1 = lastCell(x0, max[0] + (mx + Math.abs(mx)) / 2);
  const y1 = lastCell(y0, max[1] + (my + Math.abs(my)) / 2);
  const z1 = lastCell(z0, max[2] + (mz + Math.abs(mz)) / 2);
  return obstacleIn(grid, x0, y0, z0, x1, y1, z1, undefined) === 0;
}

/** When a leading face, in cell `lead`, enters the next, as a share of the motion. One that ends touching never does. */
function crossing(lead: number, low: number, high: number, motion: number): number {
  const gap = motion > 0 ? lead + 1 - high : low - lead;
  const reach = Math.abs(motion);
  return reach === 0 || gap + SKIN >= reach ? Infinity : Math.max(gap, 0) / reach;
}

/**
 * Follows a box's leading faces, and tests each slab of cells as it is entered. Cells that the box overlaps at the
 * start do not stop it, so a box that is stuck can leave.
 */
export function sweep(grid: Grid, box: Box & Partial<Occupant>, motion: Point): SweepResult {
  checkSweep(box, motion);
  const self = box.id === undefined ? undefined : box;
  const { min, max } = box;
  const mx = motion[0];
  const my = motion[1];
  const mz = motion[2];
  const length = Math.sqrt(mx * mx + my * my + mz * mz);
  if (length === Infinity) throw tooFar();
  if (length <= SHORT && isOpen(grid, box, mx, my, mz))
    return { status: "clear", box: moved(box, motion, 1), distance: length };
  let x0 = firstCell(min[0]);
  let y0 = firstCell(min[1]);
  let z0 = firstCell(min[2]);
  let x1 = lastCell(min[0], max[0]);
  let y1 = lastCell(min[1], max[1]);
  let z1 = lastCell(min[2], max[2]);
  let tx = crossing(mx > 0 ? x1 : x0, min[0], max[0], mx);
  let ty = crossing(my > 0 ? y1 : y0, min[1], max[1], my);
  let tz = crossing(mz > 0 ? z1 : z0, min[2], max[2], mz);
  for (;;) {
    const axis = tx < ty && tx < tz ? 0 : ty < tz ? 1 : 2;
    const t = axis === 0 ? tx : axis === 1 ? ty : tz;
    if (t > 1) return { status: "clear", box: moved(box, motion, 1), distance: length };
    if (t * length > CLIENT_LIMITS.castDistance) throw tooFar();
    // The trailing faces catch up.
    if (mx > 0) x0 = Math.min(firstCell(min[0] + mx * t), x1);
    else x1 = Math.max(Math.floor(max[0] + mx * t - SKIN) | 0, x0);
    if (my > 0) y0 = Math.min(firstCell(min[1] + my * t), y1);
    else y1 = Math.max(Math.floor(max[1] + my * t - SKIN) | 0, y0);
    if (mz > 0) z0 = Math.min(firstCell(min[2] + mz * t), z1);
    else z1 = Math.max(Math.floor(max[2] + mz * t - SKIN) | 0, z0);
    let obstacle: number;
    if (axis === 0) {
      const x = mx > 0 ? ++x1 : --x0;
      tx = crossing(x, min[0], max[0], mx);
      obstacle = obstacleIn(grid, x, y0, z0, x, y1, z1, self);
    } else if (axis === 1) {
      const y = my > 0 ? ++y1 : --y0;
      ty = crossing(y, min[1], max[1], my);
      obstacle = obstacleIn(grid, x0, y, z0, x1, y, z1, self);
    } else {
      const z = mz > 0 ? ++z1 : --z0;
      tz = crossing(z, min[2], max[2], mz);
      obstacle = obstacleIn(grid, x0, y0, z, x1, y1, z, self);
    }
    if (obstacle === UNKNOWN) return { status: "unknown", box: moved(box, motion, t), distance: t * length };
    if (obstacle === SOLID) return hit(grid, moved(box, motion, t), t * length, axis, motion[axis] > 0 ? -1 : 1, self);
  }
}

function moved({ min, max }: Box, motion: Point, share: number): Box {
  const x = motion[0] * share;
  const y = motion[1] * share;
  const z = motion[2] * share;
  return { min: [min[0] + x, min[1] + y, min[2] + z], max: [max[0] + x, max[1] + y, max[2] + z] };
}

function hit(
  grid: Grid,
  box: Box,
  distance: number,
  axis: number,
  sign: number,
  self?: Partial<Occupant>,
): SweepResult {
  const x = found[0];
  const y = found[1];
  const z = found[2];
  const cell: Point = [x, y, z];
  const normal: Point = [axis === 0 ? sign : 0, axis === 1 ? sign : 0, axis === 2 ? sign : 0];
  const entity = grid.chunkAt(x >> 4, y >> 4, z >> 4).occupantAt(x, y, z, SOLID, grid.table.flags, self);
  return entity
    ? { status: "hit", box, distance, cell, normal, entity }
    : { status: "hit", box, distance, cell, normal };
}
