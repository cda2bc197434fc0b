import { createWorld, walk } from "edgeroom/voxel";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Block } from "../../src/voxel/block.ts";
import {
  bodyAt,
  box,
  coded,
  covered,
  DT,
  door,
  editsIn,
  flyer,
  frontier,
  holdsFor,
  materials,
  meadow,
  steps,
  swimmer,
  twins,
  walker,
} from "./worlds.js";

test("a body falls, lands, walks at its speed and then does not change by a bit", () => {
  const world = meadow();
  const body = steps(world, walker, bodyAt(0.5, 25, 0.5), {}, 40);
  expect(body).toEqual({ ...bodyAt(0.5, 0, 0.5), grounded: true });
  steps(world, walker, body, { dx: 3, dz: -4 }, 20);
  expect([body.x, body.z, body.vx]).toEqual([expect.closeTo(3.5), expect.closeTo(-3.5), expect.closeTo(3)]);
  const resting = { ...steps(world, walker, body, { dx: -0 }, 1) };
  expect(steps(world, walker, body, { dx: 0, dz: 0, jump: false }, 50)).toEqual(resting);
});

test.each([10, 20, 60])("a jump reaches its height at %i ticks a second, and only from the ground", (rate) => {
  const world = meadow();
  const body = bodyAt(0.5, 0, 0.5);
  let highest = 0;
  for (let i = 0; i < 2 * rate; i++) {
    walk(world, { ...walker, jumpHeight: 2 }, body, { jump: true }, 1 / rate);
    highest = Math.max(highest, body.y);
  }
  expect(highest).toBeCloseTo(2, 1);
});

test("a body steps up as far as its agent allows, if it has the headroom", () => {
  const world = meadow();
  world.fill([2, 0, -2], [24, 0, 2], "stone");
  world.fill([5, 1, -2], [24, 2, 2], "stone");
  const after = (agent) => steps(world, agent, bodyAt(0.5, 0, 0.5), { dx: 1 }, 40);
  expect([0, 1, 2].map((step) => after({ ...walker, step }).y)).toEqual([0, 1, 3]);
  world.set(1, 2, 0, "stone");
  expect(after(walker)).toMatchObject({ x: expect.closeTo(1.7, 1), y: 0, vx: 0 });
});

test("a swimmer rises, climbs out, and when idle comes to rest; a walker stays on the bottom; a flyer hovers", () => {
  const world = meadow();
  world.fill([-3, -5, -3], [3, -1, 3], "water");
  const body = steps(world, swimmer, bodyAt(0.5, 0, 0.5), {}, 100);
  expect(body).toEqual({ ...bodyAt(0.5, -5, 0.5), grounded: true });
  expect(steps(world, walker, { ...body }, { dx: 1, jump: true }, 100).y).toBeLessThan(-3);
  steps(world, swimmer, body, { dx: 1, jump: true }, 60);
  expect(steps(world, swimmer, body, {}, 20)).toMatchObject({ y: 0, grounded: true });
  expect(steps(world, flyer, bodyAt(9, 5, 9), {}, 20)).toEqual(bodyAt(9, 5, 9));
  expect(steps(world, flyer, bodyAt(9, 9, 9), { dy: -1 }, 20).y).toBeCloseTo(4);
});

test("VX2 a body waits before a loading chunk, inside one, and at the edge of the world", () => {
  const world = frontier("loading");
  const body = steps(world, walker, bodyAt(14, 0, 0.5), { dx: 1 }, 40);
  expect(body.x).toBeCloseTo(15.7, 1);
  expect(steps(world, walker, bodyAt(20, 5, 0.5), { dx: 1 }, 5)).toEqual(bodyAt(20, 5, 0.5));
  world.install(1, 0, 0, Block.uniform(0));
  expect(steps(world, walker, body, { dx: 1 }, 20)).toMatchObject({ x: expect.closeTo(20.7, 1), y: 0 });
  expect(steps(world, walker, body, { dx: -1 }, 400).x).toBeCloseTo(-63.7, 1);
});

test("VX4 an entity's overlay stops other bodies and never its own", () => {
  const world = meadow();
  world.occupy(door, [box([2, 0, 0], [2, 2, 0])], "wood");
  const reached = (identity) => steps(world, walker, { ...bodyAt(0.5, 0, 0.5), ...identity }, { dx: 1 }, 20).x;
  expect([{}, door, { ...door, generation: 2 }].map(reached)).toEqual([1.6875, 5.5, 1.6875]);
});

test("a body that was built into takes the shortest way out", () => {
  const world = meadow();
  world.fill([1, 0, 0], [1, 3, 0], "stone");
  expect(steps(world, walker, bodyAt(0.9, 0, 0.5), {}, 1)).toMatchObject({ x: 0.6875, y: 0 });
  world.fill([-9, 0, -9], [9, 5, 9], "stone");
  expect(steps(world, walker, bodyAt(0.5, 0, 0.5), {}, 1)).toMatchObject({ x: 0.5, y: 6, grounded: true });
  world.fill(world.bounds.min, world.bounds.max, "stone");
  expect(steps(world, walker, bodyAt(0.5, 0, 0.5), { dx: 1 }, 2)).toEqual(bodyAt(0.5, 0, 0.5));
});

test.each([0, 100_000, -100_000])(
  "pressed into a corner near %i, rounded and dug under, a body stays out of the blocks",
  (at) => {
    const world = createWorld({ materials, bounds: box([at - 8, -20, at - 8], [at + 8, 8, at + 8]) });
    world.fill([at - 8, -20, at - 8], [at + 8, 4, at + 8], "stone");
    world.fill([at - 3, 0, at - 3], [at - 1, 4, at - 1], "air");
    const body = bodyAt(at - 2.123, 0, at - 1.77);
    for (let tick = 1; tick <= 200; tick++) {
      if (tick % 20 === 0 && tick <= 160) world.set(at - 1, -tick / 20, at - 1, "air");
      walk(world, walker, body, { dx: 0.7, dz: 0.7 }, DT);
      for (const axis of ["x", "y", "z"]) body[axis] = Math.round(body[axis] * 64) / 64;
      expect(covered(body, walker).filter((cell) => world.get(...cell).solid)).toEqual([]);
      if (tick > 15) expect([body.x, body.z]).toEqual([at - 0.3125, at - 0.3125]);
    }
    expect(body).toMatchObject({ y: -8, vx: 0, vy: 0, vz: 0, grounded: true });
  },
);

test("no input, speed or size takes a body into a block", async () => {
  const bounds = box([-6, -4, -6], [6, 12, 6]);
  const share = fc.integer({ min: -100, max: 100 }).map((value) => value / 97);
  const inputs = fc.array(fc.record({ dx: share, dz: share, jump: fc.boolean() }), { minLength: 30, maxLength: 30 });
  const someAgent = fc.record({
    radius: fc.constantFrom(0.3, 0.5, 0.8),
    height: fc.constantFrom(0.6, 1.8, 2),
    speed: fc.constantFrom(5, 90),
    step: fc.nat(2),
    swim: fc.boolean(),
  });
  await holdsFor(60, editsIn(box([-6, -4, -6], [6, 5, 6]), 40, 3), someAgent, inputs, (edits, agent, moves) => {
    const { world, plain } = twins(bounds, edits);
    const body = bodyAt(0.5, 8, 0.5);
    for (const input of moves.flatMap((move) => [move, move, move])) {
      walk(world, agent, body, input, DT);
      expect(covered(body, agent).some((cell) => plain.blocks(cell))).toBe(false);
    }
  });
});

test("walk refuses numbers that would poison a body", () => {
  const body = bodyAt(0.5, 0, 0.5);
  expect(() => walk(meadow(), walker, body, { dx: Number.NaN }, DT)).toThrow(coded("invalid_value"));
  expect(() => walk(meadow(), walker, body, {}, undefined)).toThrow(coded("invalid_value"));
  expect(body).toEqual(bodyAt(0.5, 0, 0.5));
});
