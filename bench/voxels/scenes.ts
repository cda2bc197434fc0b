import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createNoise2D, createNoise3D } from "simplex-noise";
import { readVox } from "../../src/formats/index.ts";
import { createWorld, type Point, type World } from "../../src/voxel/index.ts";
import { seeded } from "../measure.ts";

/** Air is 0, and every other id is solid. */
export const NAMES = ["air", ...Array.from({ length: 299 }, (_, i) => `m${i + 1}`)];

/** A world from the origin to `size`, in whole chunks, that each side of a benchmark builds in its own way. */
export interface Scene {
  name: string;
  size: Point;
  /** Visits the cells that are not air. */
  forEach(visit: (x: number, y: number, z: number, id: number) => void): void;
}

export function emptyWorld([width, height, depth]: Point): World {
  return createWorld({
    materials: Object.fromEntries(NAMES.slice(1).map((name) => [name, { solid: true }])),
    bounds: { min: [0, 0, 0], max: [width - 1, height - 1, depth - 1] },
  });
}

export function worldOf(scene: Scene): World {
  const world = emptyWorld(scene.size);
  scene.forEach((x, y, z, id) => {
    world.set(x, y, z, NAMES[id]);
  });
  return world;
}

/** Hills of grass on dirt on stone, with caves and two ores. `cells` is at `x + side * (z + side * y)`. */
export function terrain(side: number): Scene & { cells: Uint16Array } {
  const hills = createNoise2D(seeded(1));
  const caves = createNoise3D(seeded(2));
  const random = seeded(3);
  const cells = new Uint16Array(side * 128 * side);
  for (let z = 0; z < side; z++) {
    for (let x = 0; x < side; x++) {
      const top = Math.floor(64 + 18 * hills(x / 110, z / 110) + 4 * hills(x / 27, z / 27));
      for (let y = 0; y <= top; y++) {
        if (y > 0 && caves(x / 28, y / 18, z / 28) > 0.6) continue;
        const ore = random();
        cells[x + side * (z + side * y)] = y === top ? 3 : y > top - 4 ? 2 : ore < 0.002 ? 5 : ore < 0.012 ? 4 : 1;
      }
    }
  }
  const forEach: Scene["forEach"] = (visit) => {
    for (let i = 0; i < cells.length; i++) {
      if (cells[i] !== 0) visit(i % side, Math.floor(i / side / side), Math.floor(i / side) % side, cells[i]);
    }
  };
  return { name: "terrain", size: [side, 128, side], cells, forEach };
}

export function islands(side: number): Scene {
  const shore = createNoise2D(seeded(4));
  const centres = [
    [0.1, 0.1],
    [0.9, 0.15],
    [0.5, 0.5],
    [0.12, 0.88],
    [0.85, 0.9],
  ];
  const forEach: Scene["forEach"] = (visit) => {
    for (const [centreX, centreZ] of centres.map((centre) => centre.map((share) => Math.round(share * side)))) {
      for (let z = centreZ - 20; z <= centreZ + 20; z++) {
        for (let x = centreX - 20; x <= centreX + 20; x++) {
          const depth = Math.floor(17 + 3 * shore(x / 9, z / 9) - Math.hypot(x - centreX, z - centreZ));
          const top = 36 + (depth >> 2);
          for (let y = 36 - depth; y < top; y++) visit(x, y, z, y === top - 1 ? 3 : y > 33 ? 2 : 1);
        }
      }
    }
  };
  return { name: "islands", size: [side, 64, side], forEach };
}

export async function house(data: string): Promise<Scene> {
  const model = await readVox(readFileSync(join(data, "vox", "scene_house6.vox")));
  const ids = new Map(model.materials.map((material, index) => [material.name, index + 1]));
  const whole = (axis: number) => Math.ceil(model.size[axis] / 16) * 16;
  const forEach: Scene["forEach"] = (visit) =>
    model.forEach((x, y, z, material) => {
      visit(x, y, z, ids.get(material.name) ?? 0);
    });
  return { name: "house", size: [whole(0), whole(1), whole(2)], forEach };
}

/** Random cells as x, y, z triples, at least `margin` from the edges. */
export function randomCells(size: Point, count: number, seed: number, margin = 0): Int32Array {
  const random = seeded(seed);
  return Int32Array.from({ length: 3 * count }, (_, i) => margin + random() * (size[i % 3] - 2 * margin));
}

export function randomDirection(random: () => number, length: number): Point {
  const y = 2 * random() - 1;
  const angle = 2 * Math.PI * random();
  const level = Math.sqrt(1 - y * y);
  return [length * level * Math.cos(angle), length * y, length * level * Math.sin(angle)];
}
