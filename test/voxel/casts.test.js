import { createWorld, rayBox } from "edgeroom/voxel";
import * as fc from "fast-check";
import oracleRay from "fast-voxel-raycast";
import { expect, test } from "vitest";
import oracleSweep from "voxel-aabb-sweep";
import { box, cellIn, cellsOf, coded, editsIn, holdsFor, inside, materials, meadow, twins } from "./worlds.js";

const bounds = box([-37, -20, -21], [35, 18, 22]);
/** Off the lattice, so that no two faces are crossed at once and there is one right answer. */
const pointIn = (region) =>
  fc
    .tuple(cellIn(region), cellIn(box([1, 1, 1], [9972, 9966, 9948])))
    .map(([cell, part]) => cell.map((value, axis) => value + part[axis] / [9973, 9967, 9949][axis]));
const vector = (reach) =>
  fc
    .tuple(pointIn(box([-reach, -reach, -reach], [reach, reach, reach])), fc.nat(13))
    .map(([point, flat]) => point.map((value, axis) => (flat < 7 && flat & (1 << axis) ? 0 : value)));
const many = (arbitrary) => fc.array(arbitrary, { minLength: 60, maxLength: 60 });

test("VX3 rays agree with fast-voxel-raycast on a plain model, from inside the world and outside", async () => {
  const ray = fc.tuple(
    pointIn(box([-45, -25, -25], [45, 25, 25])),
    vector(9),
    fc.constantFrom("solid", "opaque", "fluid"),
  );
  let hits = 0;
  await holdsFor(40, editsIn(bounds, 40, 12), many(ray), (edits, rays) => {
    const { world, plain } = twins(bounds, edits);
    for (const [from, direction, stopAt] of rays) {
      const [at, normal] = [[], []];
      const found = oracleRay((...cell) => plain.has(stopAt, cell), from, direction, 60, at, normal);
      const result = world.raycast(from, direction, { maxDistance: 60, stopAt });
      expect(result.status).toBe(found ? "hit" : "clear");
      if (!found) continue;
      hits++;
      expect(result.normal).toEqual(normal);
      expect(result.cell).toEqual(at.map((value, axis) => Math.floor(value - normal[axis] / 2)));
      expect(result.distance).toBeCloseTo(Math.hypot(...at.map((value, axis) => value - from[axis])), 8);
      expect(result.entity === undefined).toBe(plain.hasStatic(stopAt, result.cell));
    }
  });
  expect(hits).toBeGreaterThan(100);
});

test("sweeps agree with voxel-aabb-sweep on a plain model, and never end in a block", async () => {
  const move = fc.tuple(pointIn(box([-37, -20, -21], [31, 14, 18])), pointIn(box([0, 0, 0], [2, 2, 2])), vector(12));
  let hits = 0;
  await holdsFor(40, editsIn(bounds, 40, 12), many(move), (edits, moves) => {
    const { world, plain } = twins(bounds, edits);
    const overlaps = ({ min, max }) =>
      cellsOf(
        box(
          min.map((v) => Math.floor(v + 1e-6)),
          max.map((v) => Math.floor(v - 1e-6)),
        ),
      ).some((cell) => plain.blocks(cell));
    for (const [min, size, motion] of moves) {
      const max = min.map((low, axis) => low + size[axis]);
      if (overlaps({ min, max })) continue;
      let normal;
      const stop = (_distance, axis, sign) => {
        normal = [0, 0, 0].with(axis, -sign);
        return true;
      };
      const distance = oracleSweep((...cell) => plain.blocks(cell.slice(0, 3)), { base: min, max }, motion, stop, true);
      const result = world.sweep({ min, max }, motion);
      expect([result.status, result.normal]).toEqual([normal ? "hit" : "clear", normal]);
      expect(result.distance).toBeCloseTo(distance, 6);
      expect(overlaps(result.box)).toBe(false);
      if (!normal) continue;
      expect(plain.blocks(result.cell)).toBe(true);
      if (inside(bounds, result.cell)) hits++;
    }
  });
  expect(hits).toBeGreaterThan(50);
});

test("VX2 a ray ends clear at the edge of the world, and a box stops there", () => {
  const world = meadow();
  expect(world.raycast([0, 1, 0], [1, 0.1, 0], { maxDistance: Infinity })).toEqual({ status: "clear" });
  expect(world.sweep(box([0, 0, 0], [1, 2, 1]), [99, 0, 0])).toMatchObject({
    status: "hit",
    distance: 24,
    normal: [-1, 0, 0],
  });
});

test("rays along faces, through corners, from inside a block and at their full length", () => {
  const world = meadow();
  const cast = (from, direction, maxDistance = 50) => world.raycast(from, direction, { maxDistance });
  expect(cast([0, 0, 0], [1, -0, 0]).status).toBe("clear");
  expect(cast([0, 0, 0], [0, -1, 0])).toEqual({ status: "hit", cell: [0, -1, 0], normal: [0, 1, 0], distance: 0 });
  expect(cast([-0.5, -0.5, 0], [0, 1, 0])).toEqual({
    status: "hit",
    cell: [-1, -1, 0],
    normal: [0, 0, 0],
    distance: 0,
  });
  expect([cast([0, 3, 0], [0, -9, 0], 3).status, cast([0, 3, 0], [0, -9, 0], 2.99).status]).toEqual(["hit", "clear"]);
  world.set(16, 0, 15, "stone");
  world.set(15, 0, 16, "stone");
  expect(cast([0.5, 0.5, 0.5], [1, 0, 1]).distance).toBeCloseTo(15.5 * Math.SQRT2);
});

test("a box slides along a floor that it touches, and cannot slip between diagonal blocks", () => {
  const world = meadow();
  const cube = box([0, 0, 0], [1, 1, 1]);
  expect(world.sweep(cube, [3, 0, 4])).toEqual({ status: "clear", box: box([3, 0, 4], [4, 1, 5]), distance: 5 });
  expect(world.sweep(cube, [0, -1, 0])).toMatchObject({ status: "hit", distance: 0, cell: [0, -1, 0] });
  world.set(2, 0, 2, "stone");
  expect(world.sweep(cube, [4, 0, 4])).toMatchObject({ status: "hit", box: box([1, 0, 1], [2, 1, 2]) });
  expect(world.sweep(cube, [0, 0, 0]).status).toBe("clear");
});

test("rayBox gives a distance in cells, whatever the direction's length", () => {
  const target = box([2, 0, 0], [3, 1, 1]);
  expect(rayBox([0, 0.5, 0.5], [10, 0, 0], target)).toBe(2);
  expect(rayBox([2.5, 0.5, 0.5], [1, 1, 0], target)).toBe(0);
  expect(rayBox([0, 0.5, 0.5], [-1, 0, 0], target)).toBeUndefined();
  expect(rayBox([0, 1.5, 0.5], [1, 0, 0], target)).toBeUndefined();
  expect(rayBox([0, 3, 0.5], [1, -1, 0], target)).toBeCloseTo(2 * Math.SQRT2);
});

test("casts that make no sense, or would run too long, are refused", () => {
  const world = createWorld({ materials, bounds: box([0, 0, 0], [1_000_000, 15, 15]) });
  const cast = (from, direction, options) => () => world.raycast(from, direction, options);
  expect(cast([0, 0, 0], [0, 0, 0], { maxDistance: 1 })).toThrow(coded("invalid_value"));
  expect(cast([Number.NaN, 0, 0], [1, 0, 0], { maxDistance: 1 })).toThrow(coded("invalid_value"));
  expect(cast([0, 0, 0], [1, 0, 0])).toThrow(coded("invalid_value"));
  expect(cast([0, 0, 0], [1, 0, 0], { maxDistance: 1, stopAt: "wet" })).toThrow(coded("invalid_value"));
  expect(cast([0, 0, 0], [1, 0, 0], { maxDistance: Infinity })).toThrow(coded("too_large"));
  expect(() => world.sweep(box([0, 0, 0], [1, 1, 1]), [1e9, 0, 0])).toThrow(coded("too_large"));
  expect(() => world.sweep(box([0, 0, 0], [500, 1, 1]), [1, 0, 0])).toThrow(coded("too_large"));
});
