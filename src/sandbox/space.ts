// Sizes and reaches, shared so that the page offers only what the room will accept.

import type { Box, Point } from "edgeroom/voxel";
import { HERO } from "./game.ts";
import type { Creature, Hero, SharedSandbox } from "./types.ts";

export type Position = { readonly x: number; readonly y: number; readonly z: number };

const EYE_HEIGHT = 1.62;
export const VIEW_RADIUS = 96;

/** How far from a hero's eye each thing can be done, in cells. */
export const REACH = { block: 7, door: 4, boat: 5, coin: 1.8, shot: 60 };

/** The opening of the portal, which faces north and south. */
export const PORTAL_SIZE = { width: 2, height: 3, depth: 0.5 };

/** The boxes that shots hit and blocks keep out of. A duck's is tall because it rides on top of its cell of water. */
const SHAPES = {
  hero: HERO,
  sheep: { radius: 0.45, height: 1 },
  duck: { radius: 0.4, height: 1.5 },
  bird: { radius: 0.45, height: 0.8 },
};

export const pointOf = ({ x, y, z }: Position): Point => [x, y, z];
export const positionOf = ([x, y, z]: Point): Position => ({ x, y, z });
export const cellUnder = ({ x, y, z }: Position): Point => [Math.floor(x), Math.floor(y), Math.floor(z)];
export const eyeOf = ({ x, y, z }: Position): Position => ({ x, y: y + EYE_HEIGHT, z });
export const distance = (a: Position, b: Position): number => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

export function along([x, y, z]: Point, [dx, dy, dz]: Point, length: number): Position {
  return { x: x + dx * length, y: y + dy * length, z: z + dz * length };
}

/** A vector of length 1, for two points that differ. */
export function directionBetween(from: Position, to: Position): Point {
  const length = distance(from, to);
  return [(to.x - from.x) / length, (to.y - from.y) / length, (to.z - from.z) / length];
}

export function bodiesNear(room: SharedSandbox, centre: Point, radius: number): (Hero | Creature)[] {
  return [...room.near(centre, radius, "hero"), ...room.near(centre, radius, "creature")];
}

/** The box of a hero or creature whose feet are at `feet`. */
export function boxOf(body: { type: "hero" } | { type: "creature"; kind: keyof typeof SHAPES }, feet: Position): Box {
  const { radius, height } = SHAPES[body.type === "hero" ? "hero" : body.kind];
  const { x, y, z } = feet;
  return { min: [x - radius, y, z - radius], max: [x + radius, y + height, z + radius] };
}

export function overlaps(a: Box, b: Box): boolean {
  return [0, 1, 2].every((axis) => a.max[axis] > b.min[axis] && a.min[axis] < b.max[axis]);
}

/** Whether a box reaches into an inclusive range of cells. Touching a face does not count. */
export function intrudes(box: Box, cells: Box): boolean {
  return [0, 1, 2].every((axis) => box.max[axis] > cells.min[axis] + 0.01 && box.min[axis] < cells.max[axis] + 0.99);
}

/** Whether two inclusive ranges of cells have one in common. */
export function sharesCell(a: Box, b: Box): boolean {
  return [0, 1, 2].every((axis) => a.max[axis] >= b.min[axis] && a.min[axis] <= b.max[axis]);
}
