// Where everything stands, and the buildings. The ground's top cell is y = -1, and north is -z.

import type { Box, Point } from "edgeroom/voxel";
import type { BlockName } from "./game.ts";

/** The chunk that is being generated. It takes world coordinates, and ignores what lies outside itself. */
export interface Canvas {
  readonly min: Point;
  readonly max: Point;
  readonly seed: number;
  set(x: number, y: number, z: number, material: BlockName | "air"): void;
  fill(min: Point, max: Point, material: BlockName | "air"): void;
}

export const BOUNDS: Box = { min: [-128, -16, -128], max: [127, 79, 127] };
export const WATER_LEVEL = -1;

export const CENTRE = { x: -26, z: -24 };
export const SPAWN_POINT = { x: -25, z: -5 };
export const PORTAL_COLUMN = { x: -20, z: -19 };
export const LAKE = { x: -11, z: -30, radius: 11 };
/** Where the boat starts: beside the jetty, and clear of its posts. */
export const MOORING = { x: -10.5, z: -24.5 };
export const LAVA = { x: -42, z: -24, radius: 3 };
export const DOORWAY: Box = { min: [-31, 0, -27], max: [-30, 2, -27] };

/** Each coin's place and worth: the harder to reach, the more it pays. */
export const COINS: [...Point, number][] = [
  [-26, 0.9, -17, 1],
  [-28, 0.9, -21, 1],
  [-29.5, 0.9, -23.5, 1],
  [-30, 0.9, -31, 5],
  [-14.5, 0.9, -27.5, 3],
  [-9, -3.5, -33, 10],
  [-41.5, 1.6, -23.5, 10],
  [-30, 11.2, -30.5, 25],
];

function buildWalls(chunk: Canvas): void {
  chunk.fill([-36, -1, -35], [-25, -1, -26], "stone");
  chunk.fill([-35, -1, -34], [-26, -1, -27], "planks");
  chunk.fill([-35, 0, -34], [-26, 4, -27], "plaster");
  chunk.fill([-35, 4, -34], [-26, 4, -27], "log");
  chunk.fill([-34, 0, -33], [-27, 4, -28], "air");
  for (const z of [-34, -27]) {
    for (const x of [-35, -26]) chunk.fill([x, 0, z], [x, 3, z], "log");
    for (const x of [-34, -28]) chunk.fill([x, 1, z], [x + 1, 2, z], "glass");
  }
  for (const x of [-35, -26]) chunk.fill([x, 1, -32], [x, 2, -29], "glass");
  chunk.fill([-32, 0, -27], [-29, 3, -27], "planks");
  chunk.fill(DOORWAY.min, DOORWAY.max, "air");
}

function buildRoof(chunk: Canvas): void {
  for (let course = 0; course < 6; course++) {
    const [west, east, y] = [-36 + course, -25 - course, 4 + course];
    if (course > 0) for (const z of [-34, -27]) chunk.fill([west, y, z], [east, y, z], "plaster");
    for (const x of [west, east]) chunk.fill([x, y, -35], [x, y, -26], "brick");
  }
  for (const z of [-34, -27]) chunk.fill([-31, 6, z], [-30, 7, z], "glass");
  chunk.fill([-28, 7, -32], [-28, 10, -31], "stone");
}

function buildJetty(chunk: Canvas): void {
  chunk.fill([-16, -1, -28], [-14, -1, -19], "planks");
  for (const x of [-17, -13]) chunk.fill([x, -6, -28], [x, 0, -28], "log");
}

function buildGlassWall(chunk: Canvas): void {
  chunk.fill([-40, -1, -19], [-35, -1, -19], "stone");
  chunk.fill([-40, 0, -19], [-35, 1, -19], "glass");
}

export function buildVillage(chunk: Canvas): void {
  buildWalls(chunk);
  buildRoof(chunk);
  buildJetty(chunk);
  buildGlassWall(chunk);
}
