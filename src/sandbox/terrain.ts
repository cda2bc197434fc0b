// The land: a village in a ring of wooded hills. The hills differ from room to room, and the village does not.
import { createNoise2D, type NoiseFunction2D } from "simplex-noise";
import type { BlockName } from "./game.ts";
import { BOUNDS, buildVillage, type Canvas, CENTRE, LAKE, LAVA, SPAWN_POINT, WATER_LEVEL } from "./village.ts";

const TREE_LINE = 15;
const SNOW_LINE = 23;
/** No hill is higher, so the chunks above cost nothing to generate. */
const SUMMIT = 31;
const TREE_SPACING = 7;
const CROWN_RADIUS = 3;

/** A number in [0, 1) that depends only on its arguments, so that neighbouring chunks agree on a tree. */
function hash(seed: number, x: number, z: number): number {
  let bits = Math.imul(seed ^ Math.imul(x, 0x27d4eb2d) ^ Math.imul(z, 0x165667b1), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 15), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** Rises smoothly from 0 at `from` to 1 at `to`. */
export function ramp(value: number, from: number, to: number): number {
  const part = Math.min(1, Math.max(0, (value - from) / (to - from)));
  return part * part * (3 - 2 * part);
}

const from = (place: { x: number; z: number }, x: number, z: number) => Math.hypot(x - place.x, z - place.z);

/** The height of the knoll that players start on. The island has the same one. */
export const knollAt = (x: number, z: number): number => 3 * ramp(from(SPAWN_POINT, x, z), 9, 1);

/** The distance from the plain, the quarter of the world that is kept flat and bare for models imported at 0,0,0. */
const fromPlain = (x: number, z: number) => Math.hypot(Math.min(x, 0), Math.min(z, 0));

/** The distance outside the lake's wavy shore: negative in the water. */
function fromShore(x: number, z: number): number {
  return from(LAKE, x, z) - LAKE.radius + Math.sin(x / 3.1) * 0.9 + Math.cos(z / 3.7) * 0.9;
}

function heightAt(noise: NoiseFunction2D, x: number, z: number): number {
  const shore = fromShore(x, z);
  if (shore < 0) return WATER_LEVEL - 1 - Math.floor(4.5 * ramp(-shore, 0, 7));
  const rolling = 4 + 3.5 * noise(x / 34, z / 34) + noise(x / 13, z / 13);
  const ridges = 1 - Math.abs(noise(x / 75 + 40, z / 75));
  const peaks = (5 + 20 * ridges * ridges) * ramp(from(CENTRE, x, z), 36, 68);
  const wild = ramp(from(CENTRE, x, z), 21, 38) * ramp(shore, 1, 10) * ramp(fromPlain(x, z), 0, 36);
  return Math.min(SUMMIT, Math.round(-1 + knollAt(x, z) + (rolling + peaks) * wild));
}

function surfaceAt(noise: NoiseFunction2D, x: number, z: number, height: number): BlockName {
  const onPath = z > -26 && z < -12 && height < 0 && Math.abs(x + 30.5 - 5 * ramp(z, -26, -14)) < 1.3;
  if (onPath || fromShore(x, z) < 1.8) return "sand";
  if (from(LAVA, x, z) < LAVA.radius) return "lava";
  if (from(LAVA, x, z) < LAVA.radius + 1.3) return "basalt";
  const level = height + 2 * noise(x / 9, z / 9);
  if (level > SNOW_LINE) return "snow";
  return level > TREE_LINE + 2 ? "stone" : "grass";
}

function layGround(chunk: Canvas, noise: NoiseFunction2D, x: number, z: number): void {
  const height = heightAt(noise, x, z);
  if (Math.max(height, WATER_LEVEL) < chunk.min[1]) return;
  const surface = surfaceAt(noise, x, z, height);
  const subsoil = surface === "grass" ? "dirt" : surface === "lava" ? "basalt" : surface;
  chunk.fill([x, BOUNDS.min[1], z], [x, height, z], "stone");
  chunk.fill([x, height - 3, z], [x, height, z], subsoil);
  // On a hill the turf is two cells deep, so that a steep side stays green.
  chunk.fill([x, height > 0 ? height - 1 : height, z], [x, height, z], surface);
  chunk.set(x, BOUNDS.min[1], z, "basalt");
  if (height < WATER_LEVEL) chunk.fill([x, height + 1, z], [x, WATER_LEVEL, z], "water");
}

function growTree(chunk: Canvas, x: number, ground: number, z: number, foliage: BlockName): void {
  const top = ground + 4 + Math.floor(hash(chunk.seed, z, x) * 3);
  if (top + 2 < chunk.min[1] || ground > chunk.max[1]) return;
  for (let dx = -CROWN_RADIUS; dx <= CROWN_RADIUS; dx++) {
    for (let dz = -CROWN_RADIUS; dz <= CROWN_RADIUS; dz++) {
      const fullness = 7.5 - dx * dx - dz * dz + 2 * hash(chunk.seed, x + dx, z + dz);
      if (fullness < 1) continue;
      const [below, above] = [fullness > 3 ? 1 : 0, Math.floor(Math.sqrt(fullness) * 0.8)];
      chunk.fill([x + dx, top - below, z + dz], [x + dx, top + above, z + dz], foliage);
    }
  }
  chunk.fill([x, ground + 1, z], [x, top, z], "log");
}

/** Each square of a grid may hold one tree. Squares just outside the chunk count, as their crowns reach in. */
function growWoods(chunk: Canvas, noise: NoiseFunction2D): void {
  const square = (coordinate: number) => Math.floor(coordinate / TREE_SPACING);
  for (let i = square(chunk.min[0] - CROWN_RADIUS); i <= square(chunk.max[0] + CROWN_RADIUS); i++) {
    for (let j = square(chunk.min[2] - CROWN_RADIUS); j <= square(chunk.max[2] + CROWN_RADIUS); j++) {
      const x = i * TREE_SPACING + Math.floor(hash(chunk.seed + 1, i, j) * 5);
      const z = j * TREE_SPACING + Math.floor(hash(chunk.seed + 2, i, j) * 5);
      const luck = hash(chunk.seed + 3, i, j);
      if (
        luck > 0.42 ||
        from(CENTRE, x, z) < 23 ||
        from(SPAWN_POINT, x, z) < 9 ||
        fromShore(x, z) < 3 ||
        fromPlain(x, z) < 6
      )
        continue;
      const ground = heightAt(noise, x, z);
      if (ground < TREE_LINE) growTree(chunk, x, ground, z, luck < 0.07 ? "blossom" : "leaves");
    }
  }
}

export function generateVillage(chunk: Canvas): void {
  if (chunk.min[1] > SUMMIT) return;
  let draws = 0;
  const noise = createNoise2D(() => hash(chunk.seed, draws++, 0));
  for (let x = chunk.min[0]; x <= chunk.max[0]; x++) {
    for (let z = chunk.min[2]; z <= chunk.max[2]; z++) layGround(chunk, noise, x, z);
  }
  growWoods(chunk, noise);
  growTree(chunk, -22, -1, -41, "blossom");
  growTree(chunk, -40, -1, -36, "leaves");
  buildVillage(chunk);
}
