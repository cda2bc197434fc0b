// The world behind the portal: a volcano and spires of glass, in a sea of lava. It is the same in every room.
import type { Point } from "edgeroom/voxel";
import { knollAt, ramp } from "./terrain.ts";
import { BOUNDS, type Canvas } from "./village.ts";

const SEA_LEVEL = -2;
const MIDDLE = { x: -25, z: -24, radius: 30 };
const VOLCANO = { x: -33, z: -52, radius: 24, height: 22, crater: 4 };
const POOL = { x: -31, z: -23, radius: 4 };

/** Each spire's column and height. */
const SPIRES = [
  [-38, -17, 7],
  [-41, -26, 11],
  [-24, -31, 6],
  [-13, -29, 12],
  [-8, -20, 8],
  [-17, -41, 9],
  [-42, -6, 6],
  [-10, -4, 7],
];

/** Each coin's place and worth. */
export const ISLAND_COINS: [...Point, number][] = [
  [-25.5, 0.9, -15.5, 2],
  [-25.5, 0.9, -21.5, 2],
  [-19.5, 0.9, -27.5, 5],
  [POOL.x + 0.5, 1.6, POOL.z + 0.5, 20],
  [VOLCANO.x + 0.5, VOLCANO.height + 1, VOLCANO.z + 0.5, 50],
];

function layColumn(chunk: Canvas, x: number, z: number): void {
  const from = (place: { x: number; z: number }) => Math.hypot(x - place.x, z - place.z);
  const wave = Math.sin(x / 2.7) + Math.cos(z / 3.3);
  const cone = VOLCANO.height * Math.min(1, (VOLCANO.radius - from(VOLCANO)) / (VOLCANO.radius - VOLCANO.crater - 1));
  const plain = -1 + knollAt(x, z) - 4 * ramp(from(MIDDLE) + wave, MIDDLE.radius - 3, MIDDLE.radius + 3);
  const inCrater = from(VOLCANO) < VOLCANO.crater;
  const height = inCrater ? VOLCANO.height - 2 : Math.round(Math.max(plain, cone - 1));
  const inStream = cone > 1 && z > VOLCANO.z && Math.abs(x - VOLCANO.x - 2 * Math.sin(z / 4)) < 1.2;

  chunk.fill([x, BOUNDS.min[1], z], [x, height, z], "basalt");
  if (height < SEA_LEVEL) chunk.fill([x, height + 1, z], [x, SEA_LEVEL, z], "lava");
  else if (inCrater || inStream || from(POOL) < POOL.radius) chunk.set(x, height, z, "lava");
  else if (cone < 1 && wave + Math.sin((x + z) / 4.1) > 1) chunk.set(x, height, z, "stone");
}

export function generateIsland(chunk: Canvas): void {
  if (chunk.min[1] > VOLCANO.height) return;
  for (let x = chunk.min[0]; x <= chunk.max[0]; x++) {
    for (let z = chunk.min[2]; z <= chunk.max[2]; z++) layColumn(chunk, x, z);
  }
  for (const [x, z, height] of SPIRES) {
    chunk.fill([x - 1, -1, z - 1], [x + 1, 0, z + 1], "slate");
    chunk.fill([x - 1, 1, z], [x + 1, height >> 1, z], "glass");
    chunk.fill([x, 1, z - 1], [x, height >> 1, z + 1], "glass");
    chunk.fill([x, 1, z], [x, height, z], "snow");
  }
}
