import { createWorld } from "edgeroom/voxel";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Block } from "../../src/voxel/block.ts";
import { chunkKey } from "../../src/voxel/keys.ts";
import { box, cellsOf, coded, door, editsIn, frontier, holdsFor, meadow, sourced, twins, walker } from "./worlds.js";

test("VX8 a pinned reader sees the old block and the old door until it lets go", () => {
  const world = meadow();
  world.occupy(door, [box([3, 0, 0])], "wood");
  const pin = world.pin();
  world.set(0, -1, 0, "air");
  world.vacate(door);
  const copy = pin.pin();
  expect([pin.get(0, -1, 0).name, world.get(0, -1, 0).name]).toEqual(["stone", "air"]);
  expect([pin.verdict(walker, 3, 0, 0), world.verdict(walker, 3, 0, 0)]).toEqual(["dynamic", "passable"]);
  expect(world.readers.retainedBlocks).toBe(2);
  pin.release();
  pin.release();
  expect(() => pin.get(0, -1, 0)).toThrow(coded("pin_released"));
  expect(() => pin.verdict(walker, 3, 0, 0)).toThrow(coded("pin_released"));
  expect(copy.get(0, -1, 0).name).toBe("stone");
  copy.release();
  expect([world.readers.retainedBlocks, world.readers.retainedBytes]).toEqual([0, 0]);
});

test("VX8 pins taken between any edits each keep their own moment", async () => {
  const bounds = box([-2, -2, -2], [2, 2, 2]);
  const picture = (world) =>
    cellsOf(bounds)
      .map((cell) => world.get(...cell).name + world.verdict(walker, ...cell))
      .join();
  await holdsFor(30, editsIn(bounds, 24, 3), (edits) => {
    const { world, apply } = twins(bounds);
    const moments = [];
    for (const [turn, edit] of edits.entries()) {
      apply(edit);
      if (turn % 3 === 0) moments.push([world.pin(), picture(world)]);
      if (turn % 10 === 9) moments.pop()?.[0].release();
    }
    for (const [pin, then] of moments) expect(picture(pin)).toBe(then);
  });
});

test("VX8 a pin is unmoved by arrivals, unloads and rollbacks", () => {
  const world = frontier("loading");
  world.install(2, 0, 0, Block.uniform(2));
  const pin = world.pin();
  world.install(1, 0, 0, Block.uniform(1));
  world.unload(2, 0, 0);
  world.place(door, [box([-20, 0, 0])], "wood");
  world.install(-2, 0, 0, Block.uniform(4));
  expect([pin.chunkState(16, 0, 0), pin.get(32, 0, 0).name]).toEqual(["loading", "glass"]);
  expect(pin.verdict(walker, -20, 0, 0)).toBe("passable");
});

test("VX8 a pin outlives the eviction of what it reads", () => {
  const stored = new Map();
  const load = (...chunk) => stored.get(chunkKey(...chunk)) ?? Block.uniform(1);
  const world = sourced({ load, canEvict: () => true }, { residentBytes: 0 });
  const pin = world.pin();
  world.set(0, 0, 0, "wood");
  stored.set(chunkKey(0, 0, 0), world.block(0, 0, 0));
  world.trim();
  expect(world.residentChunks).toBe(0);
  world.set(1, 0, 0, "wood");
  expect([pin.get(0, 0, 0).name, pin.get(1, 0, 0).name, pin.get(40, 0, 0).name]).toEqual(Array(3).fill("stone"));
});

test("VX8 past the cap on retained bytes the oldest reader is cancelled, and never misled", () => {
  const names = Array.from({ length: 300 }, (_, i) => `m${i}`);
  const world = createWorld({
    materials: Object.fromEntries(names.map((name) => [name, {}])),
    bounds: box([0, 0, 0], [40_000, 15, 15]),
  });
  const raw = Block.from(new Uint16Array(4096).map((_, i) => 1 + (i % 300)));
  const chunks = Math.ceil(LIMITS.retainedBytes / raw.byteLength);
  for (let cx = 0; cx < chunks; cx++) world.install(cx, 0, 0, raw.draft());
  const oldest = world.pin();
  const search = world.startPath(walker, [0, 0, 0], [9, 0, 0]);
  let newer;
  for (let cx = 0; cx < chunks; cx++) {
    if (cx === chunks >> 1) newer = world.pin();
    world.fill([cx * 16, 0, 0], [cx * 16 + 15, 15, 15], "air");
    expect(world.readers.retainedBytes).toBeLessThanOrEqual(LIMITS.retainedBytes);
  }
  expect(() => oldest.get(0, 0, 0)).toThrow(/too much memory/);
  expect([search.result.status, search.stale]).toEqual(["partial", true]);
  expect(newer.get((chunks - 1) * 16, 0, 0).name).toBe("m0");
});

test("VX8 readers that are never released do not pile up", () => {
  const world = meadow();
  const pins = Array.from({ length: LIMITS.pins + 1 }, () => world.pin());
  expect(() => pins[0].get(0, 0, 0)).toThrow(coded("pin_released"));
  expect(pins[1].get(0, 0, 0).name).toBe("air");
});
