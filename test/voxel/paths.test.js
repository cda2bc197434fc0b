import { createWorld } from "edgeroom/voxel";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import {
  bodyAt,
  box,
  cellsOf,
  coded,
  door,
  editsIn,
  flyer,
  follow,
  frontier,
  holdsFor,
  materials,
  meadow,
  swimmer,
  twins,
  walker,
} from "./worlds.js";

const apart = (a, b) => Math.hypot(...a.map((value, axis) => value - b[axis]));
const standingAt = ([x, y, z]) => bodyAt(x + 0.5, y, z + 0.5);
const walks = (world, agent, { cells }) => follow(world, agent, standingAt(cells[0]), cells);

/** The shortest length to every cell, by relaxing every move that `moveVerdict` passes until nothing improves. */
function lengthsFrom(world, agent, start) {
  const reach = agent.fly ? 1 : 4;
  const lengths = new Map([[`${start}`, 0]]);
  const queue = [start];
  for (const from of queue) {
    for (const offset of cellsOf(box([-1, -reach, -1], [1, reach, 1]))) {
      const to = from.map((value, axis) => value + offset[axis]);
      const length = lengths.get(`${from}`) + apart(from, to);
      if (length > (lengths.get(`${to}`) ?? Infinity) - 1e-9 || world.moveVerdict(agent, from, to) !== "passable")
        continue;
      lengths.set(`${to}`, length);
      queue.push(to);
    }
  }
  return lengths;
}

function house() {
  const world = meadow();
  world.fill([-3, 0, -3], [3, 3, 3], "stone");
  world.fill([-2, 0, -2], [2, 2, 2], "air");
  world.fill([3, 0, 0], [3, 1, 0], "air");
  return { world, close: () => world.occupy(door, [box([3, 0, 0], [3, 1, 0])], "wood") };
}

/** An empty world with a goal sealed in glass, so that a search only ends at a limit. */
function hopeless() {
  const world = createWorld({ materials, bounds: box([-2000, 0, -2000], [2000, 2, 2000]) });
  world.fill([49, 0, -1], [51, 2, 1], "glass");
  world.fill([50, 0, 0], [50, 1, 0], "air");
  return world;
}

test("VX11 a flyer's moves cost 1, √2 and √3, and it cuts no corner", () => {
  const world = meadow();
  expect(world.findPath(flyer, [0, 0, 0], [6, 3, 1]).length).toBeCloseTo(3 + 2 * Math.SQRT2 + Math.sqrt(3), 12);
  world.set(1, 0, 0, "stone");
  expect(world.findPath(flyer, [0, 0, 0], [1, 1, 1]).length).toBeCloseTo(1 + Math.SQRT2, 12);
  expect(world.findPath(flyer, [-0, 0.5, 0], [0, 0, 0])).toEqual({ status: "found", cells: [[0, 0, 0]], length: 0 });
});

test("VX11 paths are as short as brute force finds, and `walk` can follow them", async () => {
  const bounds = box([-5, -3, -5], [4, 3, 4]);
  const agents = fc.constantFrom(
    flyer,
    { ...flyer, radius: 0.8, swim: true },
    walker,
    swimmer,
    { ...swimmer, hazardProof: true, step: 2 },
    { radius: 0.4, height: 0.9, step: 3, drop: 1 },
    { radius: 0.9, height: 1.5 },
    { ...walker, slope: 30 },
  );
  let found = 0;
  await holdsFor(60, editsIn(box([-5, -3, -5], [4, 0, 4]), 25, 3), agents, fc.nat(), (edits, agent, pick) => {
    const { world } = twins(bounds, edits);
    const places = cellsOf(bounds).filter((cell) => world.verdict(agent, ...cell) === "passable");
    fc.pre(places.length > 0);
    const start = places[pick % places.length];
    const lengths = lengthsFrom(world, agent, start);
    for (const goal of places.filter((_, i) => i % 11 === 0)) {
      const path = world.findPath(agent, start, goal);
      expect(path.status).toBe(lengths.has(`${goal}`) ? "found" : "unreachable");
      if (path.status !== "found") continue;
      found++;
      expect([path.cells[0], path.cells.at(-1)]).toEqual([start, goal]);
      expect(path.length).toBeCloseTo(lengths.get(`${goal}`), 6);
      expect(path.cells.slice(1).every((to, i) => world.moveVerdict(agent, path.cells[i], to) === "passable")).toBe(
        true,
      );
      expect(world.findPath(agent, start, goal, { weight: 1.5 }).length).toBeLessThanOrEqual(1.5 * path.length);
      if (!agent.fly) expect(walks(world, agent, path), JSON.stringify(path.cells)).toBe(true);
    }
  });
  expect(found).toBeGreaterThan(300);
});

test("VX11 a wide body is not sent over a gap that it would drop into halfway", () => {
  const world = meadow(6);
  const cart = { radius: 0.6, height: 1, drop: 0 };
  world.fill([0, -8, -6], [0, -1, 6], "air");
  expect(walks(world, cart, world.findPath(cart, [-3, 0, 0], [4, 0, 0]))).toBe(true);
  world.fill([1, -8, -6], [1, -1, 6], "air");
  expect(world.moveVerdict(cart, [0, 0, 0], [1, 0, 0])).toBe("unsupported");
  expect(world.findPath(cart, [-3, 0, 0], [4, 0, 0]).status).toBe("unreachable");
});

test.each([0, 1])("a goal across two touching blocks, %i up, is reached by going round", (up) => {
  const world = meadow();
  world.fill([1, 0, 0], [1, 3, 0], "stone");
  world.fill([0, 0, 1], [0, 3, 1], "stone");
  if (up) world.set(1, 0, 1, "stone");
  const path = world.findPath(walker, [0, 0, 0], [1, up, 1]);
  expect(path.length).toBeGreaterThan(5);
  expect(walks(world, walker, path)).toBe(true);
  expect(
    walks(world, walker, {
      cells: [
        [0, 0, 0],
        [1, up, 1],
      ],
    }),
  ).toBe(false);
  world.fill([-1, 0, 0], [-1, 3, 0], "stone");
  world.fill([0, 0, -1], [0, 3, -1], "stone");
  expect(world.findPath(walker, [0, 0, 0], [1, up, 1])).toEqual({ status: "unreachable", cells: [], length: 0 });
});

test("a door that is open, closed, and closed halfway through the walk", () => {
  const { world, close } = house();
  const [from, to] = [
    [-2, 0, 0],
    [8, 0, 0],
  ];
  const search = world.startPath(walker, from, to);
  const { cells } = search.advance(Infinity);
  const body = standingAt(from);
  expect(follow(world, walker, body, cells.slice(0, 3))).toBe(true);
  world.set(-20, 20, -20, "stone");
  expect(search.stale).toBe(false);
  close();
  expect(search.stale).toBe(true);
  expect(follow(world, walker, body, cells.slice(3))).toBe(false);
  const again = world.startPath(walker, [body.x, body.y, body.z], to);
  expect(again.advance(Infinity).status).toBe("unreachable");
  close();
  expect(again.stale).toBe(false);
  world.vacate(door);
  expect([again.stale, world.findPath(walker, from, to).status]).toEqual([true, "found"]);
});

test("VX8 a sliced search finishes on the world that it started in, and then retains nothing", () => {
  const { world, close } = house();
  const whole = world.findPath(walker, [-2, 0, -2], [-8, 0, 0]);
  const search = world.startPath(walker, [-2, 0, -2], [-8, 0, 0]);
  expect([search.advance(2), search.result]).toEqual([undefined, undefined]);
  close();
  expect([search.stale, world.readers.retainedBlocks]).toEqual([true, 1]);
  while (!search.advance(3));
  expect(search.result).toEqual(whole);
  expect([world.readers.pins.size, world.readers.retainedBytes]).toEqual([0, 0]);
});

test("across a pool and at its bottom, for a swimmer and a walker", () => {
  const world = meadow(10);
  world.fill([-3, -5, -10], [3, -1, 10], "water");
  for (const goal of [
    [8, 0, 0],
    [0, -5, 0],
  ]) {
    expect(world.findPath(walker, [-8, 0, 0], goal, { maxExpansions: 500 }).status).toBe("unreachable");
    for (const path of [world.findPath(swimmer, [-8, 0, 0], goal), world.findPath(swimmer, goal, [-8, 0, 0])]) {
      expect(path.status).toBe("found");
      expect(walks(world, swimmer, path)).toBe(true);
    }
  }
});

test("VX2 a goal that only a loading chunk might lead to is unknown, not unreachable", () => {
  const world = frontier("loading");
  world.fill([-64, 0, 5], [15, 3, 5], "stone");
  expect(world.findPath(walker, [0, 0, 0], [0, 0, 9]).status).toBe("unknown");
  expect(world.findPath(walker, [15, 0, 0], [15, 0, 4]).status).toBe("found");
});

test("a search that is capped or cancelled gives the way to the nearest cell", () => {
  const world = hopeless();
  const capped = world.findPath(walker, [0, 0, 0], [50, 0, 0], { maxExpansions: 500 });
  expect([capped.status, apart(capped.cells.at(-1), [50, 0, 0])]).toEqual(["partial", 2]);
  const search = world.startPath(walker, [0, 0, 0], [50, 0, 0]);
  search.advance(10);
  search.cancel();
  expect(search.advance(1000)).toMatchObject({ status: "partial", length: 9 });
  expect(() => world.startPath(walker, [0, 0, 0], [1, 0, 0], { weight: 0.5 })).toThrow(coded("invalid_value"));
  expect(world.readers.pins.size).toBe(0);
});

test("memory ends a search that has no cap on expansions, and the oldest of too many sliced ones", () => {
  const world = hopeless();
  const start = () => world.startPath(walker, [0, 0, 0], [50, 0, 0], { maxExpansions: Infinity });
  const [first, second] = [start(), start()];
  expect(first.advance(150_000)).toBeUndefined();
  while (!second.advance(5000)) {
    expect([...world.readers.pins].reduce((sum, pin) => sum + pin.scratchBytes, 0)).toBeLessThanOrEqual(
      LIMITS.slicedSearchBytes,
    );
  }
  expect([first.result.status, first.stale, second.result.status, second.stale]).toEqual([
    "partial",
    true,
    "partial",
    false,
  ]);
});
