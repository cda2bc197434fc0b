import { createWorld } from "edgeroom/voxel";
import { expect, test } from "vitest";
import { Block } from "../../src/voxel/block.ts";
import { generateBlock } from "../../src/voxel/generate.ts";
import { chunkKey } from "../../src/voxel/keys.ts";
import { VoxelWorld } from "../../src/voxel/world.ts";
import {
  box,
  cellsOf,
  coded,
  door,
  editsIn,
  frontier,
  holdsFor,
  materials,
  meadow,
  sourced,
  twins,
  walker,
} from "./worlds.js";

const air = () => Block.uniform(0);

function model(cells, size) {
  const made = cells.map(([x, y, z, name]) => [x, y, z, { name, solid: true, color: "#010203" }]);
  const forEach = (visit) => {
    for (const cell of made) visit(...cell);
  };
  return { size, count: made.length, materials: made.map((cell) => cell[3]), forEach };
}

test("VX1 cells on both sides of each border are where they were put, and a point floors", () => {
  const edges = [-17, -16, -1, 0, 15, 16];
  const cells = edges.flatMap((x) => edges.flatMap((y) => edges.map((z) => [x, y, z])));
  const world = createWorld({
    materials: Object.fromEntries(cells.map((cell) => [`${cell}`, {}])),
    bounds: box([-32, -32, -32], [31, 31, 31]),
  });
  for (const cell of cells) world.set(...cell, `${cell}`);
  expect(cells.map((cell) => world.get(...cell).name)).toEqual(cells.map(String));
  expect(world.get(-0.5, -0, 15.99).name).toBe("-1,0,15");
  expect(world.materials[world.chunk(-1, -0, 0)[15 + 16 * 15]].name).toBe("-1,0,15");
});

test("VX1 the largest world holds cells at its corners", () => {
  const far = 1_048_576;
  const world = createWorld({ materials, bounds: box([-far, -far, -far], [far, far, far]) });
  world.set(far, far, far, "stone");
  world.set(-far, -far, -far, "glass");
  expect([far, -far, 0, far + 1, 2 ** 32].map((at) => world.get(at, at, at)?.name)).toEqual([
    "stone",
    "glass",
    "air",
    undefined,
    undefined,
  ]);
  expect(() => world.fill(world.bounds.min, world.bounds.max, "stone")).toThrow(coded("too_large"));
});

test("VX1 chunks that share a place in the window are not mistaken for each other", () => {
  const world = createWorld({ materials, bounds: box([-1024, -1024, -1024], [1024, 1024, 1024]) });
  const cells = [
    [0, 0, 0],
    [512, 0, 0],
    [0, -128, 0],
    [0, 0, -512],
    [-512, 0, 512],
  ];
  const names = Object.keys(materials).slice(0, cells.length);
  for (const [i, cell] of cells.entries()) world.set(...cell, names[i]);
  expect([...cells, ...cells].map((cell) => world.get(...cell).name)).toEqual([...names, ...names]);
});

test("VX7 VX8 a run of edits to one chunk is seen by each kind of reader, and by no pin or published block", () => {
  const world = meadow();
  const run = (z, name) => {
    for (let x = 0; x < 8; x++) world.set(x, 0, z, name);
  };
  const dig = () => world.set(6, 0, 0, "air");
  const readers = [
    [() => world.verdict(walker, 6, 0, 0), "solid", "passable"],
    [() => world.raycast([6.5, 5, 0.5], [0, -1, 0], { maxDistance: 9 }).distance, 4, 5],
  ];
  for (const [read, before, after] of readers) {
    run(0, "stone");
    expect(read()).toBe(before);
    dig();
    expect(read()).toBe(after);
  }
  const keepers = [() => world.pin(), () => world.block(0, 0, 0)].map((keep, i) => {
    world.install(0, 0, 0, air());
    run(0, "stone");
    const kept = keep();
    dig();
    return i === 0 ? kept.get(6, 0, 0).name : world.materials[kept.get(6)].name;
  });
  expect([...keepers, world.get(6, 0, 0).name]).toEqual(["stone", "stone", "air"]);
});

test("VX1 a world equals a plain map under any edits", async () => {
  const bounds = box([-9, -3, -18], [17, 9, 2]);
  await holdsFor(20, editsIn(bounds, 25, 20), (edits) => {
    const { world, plain, apply } = twins(bounds);
    const wrong = (cells) => cells.filter((cell) => world.get(...cell).name !== plain.nameAt(cell));
    const cells = cellsOf(bounds);
    for (const [turn, edit] of edits.entries()) {
      apply(edit);
      if (turn % 4 === 0) world.chunkState(0, 0, 0);
      expect(wrong(cells.filter((_, i) => i % 37 === turn))).toEqual([]);
    }
    expect(wrong(cells)).toEqual([]);
  });
});

test("VX2 a chunk is loaded, empty or absent, and one that is dug out is empty again", () => {
  const world = meadow();
  expect([-1, 0, 32].map((y) => world.chunkState(0, y, 0))).toEqual(["loaded", "empty", "absent"]);
  expect([world.get(0, 32, 0), world.get(25, 0, 0), world.get(Number.NaN, 0, 0), world.chunk(0, 2, 0)]).toEqual(
    Array(4).fill(undefined),
  );
  for (const cell of cellsOf(box([0, -8, 0], [15, -1, 15]))) world.set(...cell, "air");
  expect(world.chunkState(0, -1, 0)).toBe("empty");
});

test.each([
  ["loading", "chunk_unavailable"],
  ["corrupt", "corrupt"],
])("VX2 a %s chunk is never air: queries answer unknown, and writes change nothing", (state, code) => {
  const world = frontier(state);
  expect([world.chunkState(16, 0, 0), world.get(16, 0, 0), world.chunk(1, 0, 0)]).toEqual([
    state,
    undefined,
    undefined,
  ]);
  expect(world.raycast([0, 1, 0], [1, 0, 0], { maxDistance: 20 }).status).toBe("unknown");
  expect(world.raycast([0, 1, 0], [1, 0, 0], { maxDistance: 15 }).status).toBe("clear");
  expect(world.sweep(box([0, 0, 0], [1, 1, 1]), [30, 0, 0])).toMatchObject({ status: "unknown", distance: 15 });
  expect(world.verdict({ radius: 1, height: 2 }, 15, 0, 0)).toBe("unknown");
  expect(world.moveVerdict(walker, [15, 0, 0], [16, 0, 0])).toBe("unknown");
  expect(world.findPath(walker, [0, 0, 0], [20, 0, 0]).status).toBe("unknown");
  expect(() => world.set(16, 0, 0, "wood")).toThrow(coded(code));
  expect(() => world.fill([0, 0, 0], [16, 0, 0], "wood")).toThrow(coded(code));
  const plank = model(
    [
      [0, 0, 0, "oak"],
      [16, 0, 0, "oak"],
    ],
    [17, 1, 1],
  );
  expect(() => world.paste(plank, [0, 0, 0])).toThrow(coded(code));
  expect([world.get(0, 0, 0).name, world.materials.length]).toEqual(["air", 7]);
  world.install(1, 0, 0, air());
  expect(world.get(16, 0, 0).name).toBe("air");
});

test("bad writes and definitions are refused with a code", () => {
  const world = meadow();
  expect(() => world.set(25, 0, 0, "stone")).toThrow(coded("out_of_bounds"));
  expect(() => world.fill([0, 0, 0], [25, 0, 0], "stone")).toThrow(coded("out_of_bounds"));
  expect(() => world.set(0, 0, 0, "constructor")).toThrow(coded("invalid_value"));
  expect(() => world.set(Number.NaN, 0, 0, "stone")).toThrow(coded("invalid_value"));
  expect(() => world.fill([1, 0, 0], [0, 0, 0], "stone")).toThrow(coded("invalid_value"));
  expect(world.get(0, 0, 0).name).toBe("air");
  for (const bad of [{ air: {} }, { a: { color: "red" } }, { a: { solid: 1 } }, { a: { soild: true } }, undefined]) {
    expect(() => createWorld({ materials: bad, bounds: world.bounds })).toThrow(coded("invalid_definition"));
  }
  for (const bounds of [undefined, box([1, 0, 0], [0, 0, 0]), box([0, 0, 0], [2e6, 0, 0]), box([0.5, 0, 0])]) {
    expect(() => createWorld({ materials, bounds })).toThrow(coded("invalid_definition"));
  }
  const none = new VoxelWorld({ materials: world.materials, bounds: undefined, source: { load: air } });
  expect([none.chunkState(0, 0, 0), none.block(0, 0, 0)]).toEqual(["absent", "absent"]);
  expect(() => none.set(0, 0, 0, "stone")).toThrow(/no world/);
});

test("paste adds new materials, keeps known ones, and leaves the cells that the model does not name", () => {
  const world = meadow();
  const statue = model(
    [
      [0, 0, 0, "gold"],
      [2, 1, 0, "water"],
    ],
    [3, 2, 1],
  );
  world.paste(statue, [-1, -1, 0]);
  expect(world.get(-1, -1, 0)).toEqual({
    name: "gold",
    solid: true,
    fluid: false,
    hazard: false,
    opaque: false,
    color: "#010203",
  });
  expect([world.get(1, 0, 0).fluid, world.get(0, -1, 0).name]).toEqual([true, "stone"]);
  expect(() => world.paste(statue, [23, 0, 0])).toThrow(coded("out_of_bounds"));
  expect(world.get(23, 0, 0).name).toBe("air");
});

test("the source hears of each write once, and of each real change with the block before it", () => {
  const heard = [];
  const world = sourced({
    load: air,
    beforeWrite: (cells) => heard.push(cells),
    beforeEdit: (key, current) => heard.push([key, current()]),
  });
  world.set(1, 1, 1, "stone");
  world.set(1, 1, 1, "stone");
  world.fill([0, 1, 1], [1, 1, 1], "glass");
  world.occupy(door, [box([0, 0, 0], [0, 2, 0])], "wood");
  world.install(0, 0, 0, air());
  const key = chunkKey(0, 0, 0);
  expect(heard.map((entry) => (Array.isArray(entry) ? [entry[0], entry[1].get(273)] : entry))).toEqual([
    1,
    [key, 0],
    1,
    2,
    [key, 1],
    3,
  ]);
});

test("a world far larger than its memory limit stays under it, and keeps what may not be evicted", () => {
  const terrain = new Uint16Array(4096).map((_, i) => i % 3);
  const edited = new Set();
  let evicted = 0;
  const source = {
    load: () => Block.from(terrain),
    beforeEdit: (key) => edited.add(key),
    canEvict: (key) => !edited.has(key),
    evicted: () => evicted++,
  };
  const world = sourced(source, { reach: 16_384, residentBytes: 32_768 });
  world.set(0, 0, 0, "wood");
  world.occupy(door, [box([19, 0, 0])], "wood");
  for (let x = 16; x < 16_000; x += 16) {
    expect(world.raycast([x + 1.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 1 }).status).toBe("hit");
    expect(world.residentBytes).toBeLessThan(32_768 + 1024);
  }
  expect(evicted + world.residentChunks).toBe(1000);
  expect([world.isResident(1, 0, 0), world.get(0, 0, 0).name]).toEqual([false, "wood"]);
  expect(world.verdict(walker, 19, 0, 0)).toBe("dynamic");
  for (let cx = 0; cx < 1000; cx++) world.unload(cx, 0, 0);
  expect([world.residentBytes, world.residentChunks]).toEqual([0, 0]);
});

test("a generator's writes are clipped to its chunk and to the bounds", () => {
  const block = generateBlock(meadow(), 1, 0, 0, { seed: 42 }, (chunk) => {
    expect(chunk).toMatchObject({ min: [16, 0, 0], max: [24, 15, 15], seed: 42 });
    chunk.fill([-1e9, 0, 0], [1e9, 0, 0], "stone");
    chunk.fill([16, 5, 0], [16, 4, 0], "stone");
    for (const x of [15, 16.5, 25]) chunk.set(x, 1, 0, "glass");
  });
  const filled = Array.from({ length: 4096 }, (_, i) => i).filter((i) => block.get(i) !== 0);
  expect(filled).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 256]);
});
