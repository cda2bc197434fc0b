import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { Fault, type RoomError, show } from "../base/errors.ts";
import type { Box, Point } from "./types.ts";

export function invalid(what: string, expected: string, value: unknown): RoomError {
  const shown = Array.isArray(value) && value.length === 3 ? `[${value.map(show).join(", ")}]` : show(value);
  return new Fault("invalid_value", `${what} must be ${expected}, not ${shown}`);
}

export function checkPoint(point: Point, what: string): void {
  if (!(point && Number.isFinite(point[0]) && Number.isFinite(point[1]) && Number.isFinite(point[2]))) {
    throw invalid(what, "three finite numbers", point);
  }
}

/** The cell that holds a point. Adding zero turns -0 into 0. */
export function cellOf(point: Point, what: string): Point {
  checkPoint(point, what);
  return [Math.floor(point[0]) + 0, Math.floor(point[1]) + 0, Math.floor(point[2]) + 0];
}

export function checkBox(box: Box): void {
  checkPoint(box?.min, "A box's min");
  checkPoint(box.max, "A box's max");
  const { min, max } = box;
  if (min[0] > max[0] || min[1] > max[1] || min[2] > max[2]) throw invalid("A box's max", `at least [${min}]`, max);
}

/** A checked copy of a box, in whole cells. */
export function cellBox(box: Box): Box {
  checkBox(box);
  return { min: cellOf(box.min, "min"), max: cellOf(box.max, "max") };
}

export function holds({ min, max }: Box, x: number, y: number, z: number): boolean {
  return x >= min[0] && x <= max[0] && y >= min[1] && y <= max[1] && z >= min[2] && z <= max[2];
}

/** The cells in a box, or with a `shift` of 4 the chunks that it touches. */
export function volume({ min, max }: Box, shift = 0): number {
  return min.reduce((product, low, axis) => product * ((max[axis] >> shift) - (low >> shift) + 1), 1);
}

function isCellBox(box: Box): boolean {
  const isCell = (point: Point) =>
    Array.isArray(point) &&
    point.length === 3 &&
    point.every((value) => Number.isInteger(value) && Math.abs(value) <= CLIENT_LIMITS.coordinate);
  return isCell(box?.min) && isCell(box.max) && box.min.every((low, axis) => low <= box.max[axis]);
}

/** For an overlay that comes from storage or a wire. Placing it visits each of its chunks, so a damaged box could take hours. */
export function isPlaceable({ boxes }: { boxes: readonly Box[] }): boolean {
  return boxes.every(isCellBox) && boxes.reduce((sum, box) => sum + volume(box, 4), 0) <= CLIENT_LIMITS.overlayChunks;
}

/** A frozen copy of a world's bounds. Throws `invalid_definition` when they are not a box of whole cells. */
export function checkBounds(bounds: Box): Box {
  if (!isCellBox(bounds)) {
    throw new Fault(
      "invalid_definition",
      `A world's bounds must be { min: [x, y, z], max: [x, y, z] } in whole cells within ±${CLIENT_LIMITS.coordinate}, with min at most max`,
    );
  }
  const { min, max } = cellBox(bounds);
  return Object.freeze({ min: Object.freeze(min), max: Object.freeze(max) });
}

export function checkSphere(centre: Point, radius: number): void {
  checkPoint(centre, "The point given to near");
  if (!(typeof radius === "number" && radius >= 0)) throw invalid("The radius given to near", "at least 0", radius);
}
