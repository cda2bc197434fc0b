import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createWorld, type Point, type World } from "../src/voxel/index.ts";

export interface Scenario {
  from: Point;
  to: Point;
  length: number;
}

/** The agent that the Moving AI voxel benchmark's lengths are for. */
export const FLYER = { radius: 0.5, height: 1, fly: true };
export const TOLERANCE = 1e-6;

function rows(file: string, skip: number): number[][] {
  const lines = readFileSync(file, "utf8").trim().split("\n").slice(skip);
  return lines.map((line) => line.replace("voxel", "").trim().split(/\s+/).map(Number));
}

export function mapFiles(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".3dmap"))
    .sort();
}

/** Reads a `.3dmap` file into a world, and the first scenarios of the `.3dscen` file beside it. */
export function readMap(file: string, count: number): { world: World; scenarios: Scenario[] } {
  const [[width, height, depth], ...cells] = rows(file, 0);
  const world = createWorld({
    materials: { hull: { solid: true } },
    bounds: { min: [0, 0, 0], max: [width - 1, height - 1, depth - 1] },
  });
  for (const [x, y, z] of cells) world.set(x, y, z, "hull");
  const scenarios = rows(`${file}.3dscen`, 2)
    .slice(0, count)
    .map(([ax, ay, az, bx, by, bz, length]): Scenario => ({ from: [ax, ay, az], to: [bx, by, bz], length }));
  return { world, scenarios };
}

/**
 * Flies the first scenarios of each map in a folder, prints a line for each map, and gives the failures.
 * A search that ends at its limits as `partial` is counted, and fails only if most of its map's do.
 */
export function checkPaths(folder: string, { scenarios: count = 20 }: { scenarios?: number } = {}): string[] {
  const failures: string[] = [];
  const names = mapFiles(folder);
  if (names.length === 0) failures.push(`${folder} has no .3dmap files`);
  for (const name of names) {
    const { world, scenarios } = readMap(join(folder, name), count);
    let matched = 0;
    let partial = 0;
    for (const [index, { from, to, length }] of scenarios.entries()) {
      const path = world.findPath(FLYER, from, to);
      if (path.status === "found" && Math.abs(path.length - length) <= TOLERANCE) matched++;
      else if (path.status === "partial" && path.cells.length > 1) partial++;
      else failures.push(`${name}, scenario ${index + 1}: ${path.status} with length ${path.length}, not ${length}`);
    }
    if (matched <= partial) failures.push(`${name}: only ${matched} of ${scenarios.length} searches found their path`);
    console.log(`${name}: ${matched} of ${scenarios.length} optimal lengths matched, ${partial} partial at the limits`);
  }
  return failures;
}
