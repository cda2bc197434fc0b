import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { Fault, type RoomError } from "../base/errors.ts";
import { WORK } from "../base/work.ts";
import { checkBox, checkPoint, invalid } from "./boxes.ts";
import { NONE } from "./chunk.ts";
import type { Grid } from "./grid.ts";
import { FLUID, HAZARD, OPAQUE, SOLID } from "./materials.ts";
import type { Box, Point, RayOptions, RayResult } from "./types.ts";

const CLEAR: RayResult = Object.freeze({ status: "clear" });
const NOT_KNOWN: RayResult = Object.freeze({ status: "unknown" });

function lengthOf(from: Point, direction: Point): number {
  checkPoint(from, "A ray's origin");
  checkPoint(direction, "A ray's direction");
  const length = Math.sqrt(direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2]);
  if (!(length > 0 && length < Infinity)) throw invalid("A ray's direction", "a vector with a length", direction);
  return length;
}

function flagOf(predicate: string): number {
  if (predicate === "solid") return SOLID;
  if (predicate === "opaque") return OPAQUE;
  if (predicate === "fluid") return FLUID;
  if (predicate === "hazard") return HAZARD;
  throw invalid("stopAt", '"solid", "fluid", "hazard" or "opaque"', predicate);
}

/** The axis whose face `enter` last came through, or -1 from inside. */
let enteredAxis = -1;

/** Where a ray enters the box from `min` to `max + pad`, in lengths of `direction`, or -1 if it misses. */
function enter(from: Point, direction: Point, { min, max }: Box, pad: number): number {
  let near = 0;
  let far = Infinity;
  enteredAxis = -1;
  for (let axis = 0; axis < 3; axis++) {
    const low = min[axis] - from[axis];
    const high = max[axis] + pad - from[axis];
    const speed = direction[axis];
    if (speed === 0) {
      // The far face of a cell belongs to the next one.
      if (low > 0 || high < 0 || (high === 0 && pad > 0)) return -1;
      continue;
    }
    const first = (speed > 0 ? low : high) / speed;
    if (first >= near) {
      near = first + 0;
      enteredAxis = axis;
    }
    far = Math.min(far, (speed > 0 ? high : low) / speed);
  }
  return near < far || (near === far && pad === 0) ? Math.abs(near) : -1;
}

/** How far along a ray it meets a box with these exact corners: 0 from inside, and undefined if it misses. */
export function rayBox(from: Point, direction: Point, box: Box): number | undefined {
  const length = lengthOf(from, direction);
  checkBox(box);
  const near = enter(from, direction, box, 0);
  return near < 0 ? undefined : near * length;
}

function clamp(value: number, low: number, high: number): number {
  return (value < low ? low : Math.min(value, high)) | 0;
}

export function tooFar(): RoomError {
  return new Fault("too_large", `A ray or a sweep may travel ${CLIENT_LIMITS.castDistance} cells: ask for less`);
}

/**
 * Steps from cell to cell through the chunks' bitmaps, and across a chunk with no such cell in one stride.
 * It is one long function because its state has to stay in registers.
 */
export function raycast(grid: Grid, from: Point, direction: Point, options: RayOptions): RayResult {
  const length = lengthOf(from, direction);
  const maxDistance = options?.maxDistance;
  if (typeof maxDistance !== "number" || !(maxDistance >= 0)) throw invalid("maxDistance", "0 or more", maxDistance);
  const flag = flagOf(options.stopAt ?? "solid");
  const table = grid.table.flags;
  const ox = from[0];
  const oy = from[1];
  const oz = from[2];
  const dx = direction[0] / length;
  const dy = direction[1] / length;
  const dz = direction[2] / length;

  let t = 0;
  let axis = -1;
  if (!grid.contains(Math.floor(ox), Math.floor(oy), Math.floor(oz))) {
    t = grid.bounds ? enter(from, direction, grid.bounds, 1) * length : -1;
    if (t < 0 || t > maxDistance) return CLEAR;
    axis = enteredAxis;
  }
  const farthest = t + CLIENT_LIMITS.castDistance;
  let x = clamp(Math.floor(ox + dx * t), grid.minX, grid.maxX);
  let y = clamp(Math.floor(oy + dy * t), grid.minY, grid.maxY);
  let z = clamp(Math.floor(oz + dz * t), grid.minZ, grid.maxZ);

  // For each axis: the step, the side of a cell that is left through, and the distance from one face to the next.
  const sx = dx < 0 ? -1 : 1;
  const sy = dy < 0 ? -1 : 1;
  const sz = dz < 0 ? -1 : 1;
  const fx = dx < 0 ? 0 : 1;
  const fy = dy < 0 ? 0 : 1;
  const fz = dz < 0 ? 0 : 1;
  const gx = Math.min(sx / (dx + 0), 1e300);
  const gy = Math.min(sy / (dy + 0), 1e300);
  const gz = Math.min(sz / (dz + 0), 1e300);

  for (;;) {
    const chunk = grid.chunkAt(x >> 4, y >> 4, z >> 4);
    if (chunk.missing !== undefined) return grid.contains(x, y, z) ? NOT_KNOWN : CLEAR;
    grid.work.units += WORK.chunkCrossed;
    const rows = chunk.bitmap(flag, table);
    // The first cell past this chunk, on each axis.
    const ex = (x & ~15) + 17 * fx - 1;
    const ey = (y & ~15) + 17 * fy - 1;
    const ez = (z & ~15) + 17 * fz - 1;
    if (rows === NONE) {
      const tx = (ex + 1 - fx - ox) * sx * gx;
      const ty = (ey + 1 - fy - oy) * sy * gy;
      const tz = (ez + 1 - fz - oz) * sz * gz;
      axis = tx < ty && tx < tz ? 0 : ty < tz ? 1 : 2;
      t = axis === 0 ? tx : axis === 1 ? ty : tz;
      if (t > maxDistance) return CLEAR;
      x = axis === 0 ? ex : clamp(Math.floor(ox + dx * t), x & ~15, x | 15);
      y = axis === 1 ? ey : clamp(Math.floor(oy + dy * t), y & ~15, y | 15);
      z = axis === 2 ? ez : clamp(Math.floor(oz + dz * t), z & ~15, z | 15);
    } else {
      let tx = (x + fx - ox) * sx * gx;
      let ty = (y + fy - oy) * sy * gy;
      let tz = (z + fz - oz) * sz * gz;
      for (;;) {
        if ((rows[(z & 15) | ((y & 15) << 4)] >> (x & 15)) & 1) {
          if (t > maxDistance || !grid.contains(x, y, z)) return CLEAR;
          const cell: Point = [x, y, z];
          const normal: Point = [axis === 0 ? -sx : 0, axis === 1 ? -sy : 0, axis === 2 ? -sz : 0];
          const entity = chunk.occupantAt(x, y, z, flag, table);
          const distance = t + 0;
          return entity ? { status: "hit", cell, normal, distance, entity } : { status: "hit", cell, normal, distance };
        }
        if (tx < ty && tx < tz) {
          t = tx;
          tx += gx;
          axis = 0;
          x += sx;
          if (x === ex) break;
        } else if (ty < tz) {
          t = ty;
          ty += gy;
          axis = 1;
          y += sy;
          if (y === ey) break;
        } else {
          t = tz;
          tz += gz;
          axis = 2;
          z += sz;
          if (z === ez) break;
        }
      }
      if (t > maxDistance) return CLEAR;
    }
    if (t > farthest) throw tooFar();
  }
}
