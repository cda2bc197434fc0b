import { CLIENT_LIMITS } from "../base/client-limits.ts";
import type { Box, Point } from "./types.ts";

const REACH = CLIENT_LIMITS.coordinate / 16;
const SPAN = 2 * REACH + 1;

/** Cells in a chunk. */
export const CELLS = 4096;

/** A chunk's name as a non-negative safe integer. Chunks along x have consecutive keys. */
export function chunkKey(cx: number, cy: number, cz: number): number {
  return ((cy + REACH) * SPAN + (cz + REACH)) * SPAN + (cx + REACH);
}

export function chunkAt(key: number): Point {
  const x = key % SPAN;
  const row = (key - x) / SPAN;
  const z = row % SPAN;
  return [x - REACH, (row - z) / SPAN - REACH, z - REACH];
}

/** Where a cell of the world lies in its chunk. */
export function cellIndex(x: number, y: number, z: number): number {
  return (x & 15) | ((z & 15) << 4) | ((y & 15) << 8);
}

export function forEachChunk({ min, max }: Box, visit: (cx: number, cy: number, cz: number) => void): void {
  for (let cy = min[1] >> 4; cy <= max[1] >> 4; cy++) {
    for (let cz = min[2] >> 4; cz <= max[2] >> 4; cz++) {
      for (let cx = min[0] >> 4; cx <= max[0] >> 4; cx++) visit(cx, cy, cz);
    }
  }
}

/** Visits the part of a box that lies in a chunk, as rows along x: the first cell's index, and one past the last. */
export function forEachRow(
  { min, max }: Box,
  cx: number,
  cy: number,
  cz: number,
  visit: (start: number, end: number) => void,
): void {
  const start = Math.max(min[0] - cx * 16, 0);
  const end = Math.min(max[0] - cx * 16, 15) + 1;
  if (start >= end) return;
  const lastY = Math.min(max[1] - cy * 16, 15);
  const lastZ = Math.min(max[2] - cz * 16, 15);
  for (let y = Math.max(min[1] - cy * 16, 0); y <= lastY; y++) {
    for (let z = Math.max(min[2] - cz * 16, 0); z <= lastZ; z++)
      visit(y * 256 + z * 16 + start, y * 256 + z * 16 + end);
  }
}
