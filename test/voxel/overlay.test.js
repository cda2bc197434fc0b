import { expect, test } from "vitest";
import { box, cellsOf, coded, door, editsIn, holdsFor, meadow, sourced, twins, walker } from "./worlds.js";

const ahead = (world, stopAt) => world.raycast([0.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 20, stopAt });

test("VX3 glass, smoke, water and lava each stop only their own rays", () => {
  const world = meadow();
  for (const [i, name] of ["glass", "smoke", "water", "lava"].entries()) world.set(2 + i, 0, 0, name);
  expect(["solid", "opaque", "fluid", "hazard"].map((stopAt) => ahead(world, stopAt).cell[0])).toEqual([2, 3, 4, 5]);
});

test("VX4 opening a door removes only the door, and never touches the block", () => {
  const world = meadow();
  const crate = { id: 8, generation: 1 };
  world.fill([5, 0, -1], [5, 2, 1], "stone");
  world.fill([5, 0, 0], [5, 1, 0], "air");
  const block = world.block(0, 0, 0);
  world.occupy({ ...door, type: "door" }, [box([5, 0, -1], [5, 2, 1])], "wood");
  world.occupy(crate, [box([5, 1, 0])], "wood");
  expect(ahead(world)).toMatchObject({ cell: [5, 0, 0], entity: { ...door, type: "door" } });
  expect(world.get(5, 0, 0).name).toBe("air");
  world.vacate(door);
  expect(ahead(world).status).toBe("clear");
  expect([world.verdict(walker, 5, 0, 1), world.verdict(walker, 5, 0, 0)]).toEqual(["solid", "dynamic"]);
  world.vacate(crate);
  expect(world.verdict(walker, 5, 0, 0)).toBe("passable");
  expect(world.block(0, 0, 0)).toBe(block);
});

test("VX4 an old generation cannot remove a new one's boxes, and occupying again replaces them", () => {
  const world = meadow();
  const reborn = { id: door.id, generation: 2 };
  world.occupy(reborn, [box([5, 0, 0])], "wood");
  world.vacate(door);
  expect(ahead(world).entity).toEqual(reborn);
  world.occupy(reborn, [box([18, 0, 0])], "wood");
  expect(ahead(world).cell).toEqual([18, 0, 0]);
});

test("VX4 a box passes through its own overlay and no other", () => {
  const world = meadow();
  world.occupy(door, [box([2, 0, 0], [4, 0, 0])], "wood");
  world.occupy({ id: 9, generation: 0 }, [box([4, 0, 0])], "wood");
  const cube = box([0, 0, 0], [1, 1, 1]);
  expect(world.sweep(cube, [9, 0, 0])).toMatchObject({ distance: 1, entity: door });
  expect(world.sweep({ ...cube, ...door }, [9, 0, 0])).toMatchObject({ distance: 3, entity: { id: 9 } });
});

test("an overlay loads no chunk, and a bad one leaves the old in place", () => {
  const world = sourced({ load: () => expect.unreachable() });
  world.occupy(door, [box([0, 0, 0], [40, 0, 0])], "wood");
  expect(world.residentChunks).toBe(0);
  const open = meadow(64);
  open.occupy(door, [box([5, 0, 0])], "wood");
  expect(() => open.occupy(door, [open.bounds], "wood")).toThrow(coded("too_large"));
  expect(() => open.occupy(door, Array(257).fill(box([0, 0, 0])), "wood")).toThrow(coded("too_large"));
  expect(() => open.occupy(door, [box([65, 0, 0])], "wood")).toThrow(coded("out_of_bounds"));
  expect(() => open.occupy(door, [box([0, 0, 0])], "cheese")).toThrow(coded("invalid_value"));
  expect(() => open.occupy({}, [], "wood")).toThrow(coded("invalid_value"));
  expect(ahead(open).cell).toEqual([5, 0, 0]);
});

test("VX5 a deep overlay is read from one merged block, which follows each source", () => {
  const world = meadow();
  const crates = Array.from({ length: 40 }, (_, id) => ({ id, generation: 0 }));
  const merged = () => world.chunkAt(0, 0, 0).merged;
  world.occupy(crates[0], [box([3, 0, 3])], "wood");
  expect([world.verdict(walker, 3, 0, 3), merged()]).toEqual(["dynamic", undefined]);
  for (const crate of crates) world.occupy(crate, [box([3, 0, 3])], "wood");
  expect(world.verdict(walker, 3, 0, 3)).toBe("dynamic");
  const first = merged();
  expect(first).toBeDefined();
  world.set(4, 0, 4, "stone");
  expect(world.verdict(walker, 4, 0, 4)).toBe("solid");
  expect(merged()).not.toBe(first);
  for (const crate of crates) {
    expect(world.verdict(walker, 3, 0, 3)).toBe("dynamic");
    world.vacate(crate);
  }
  expect(world.verdict(walker, 3, 0, 3)).toBe("passable");
});

test("VX3 VX4 VX5 every predicate of every cell equals a plain model's, between any edits", async () => {
  const bounds = box([-3, -2, -2], [3, 2, 2]);
  await holdsFor(20, editsIn(bounds, 25, 3), (edits) => {
    const { world, plain, apply } = twins(bounds);
    for (const [turn, edit] of edits.entries()) {
      apply(edit);
      for (const [bit, stopAt] of ["solid", "fluid", "hazard", "opaque"].slice(0, turn % 3 ? 1 : 4).entries()) {
        const wrong = cellsOf(bounds).filter((cell) => {
          const ray = world.raycast(
            cell.map((value) => value + 0.5),
            [0, 1, 0],
            { maxDistance: 0, stopAt },
          );
          const flags = world.flagsAt(...cell);
          const flagged = (((flags | (flags >> 4)) >> bit) & 1) === 1;
          return (ray.status === "hit") !== plain.has(stopAt, cell) || flagged !== plain.has(stopAt, cell);
        });
        expect(wrong).toEqual([]);
      }
    }
  });
});
