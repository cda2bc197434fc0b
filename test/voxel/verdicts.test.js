import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Block } from "../../src/voxel/block.ts";
import { profileOf } from "../../src/voxel/profile.ts";
import { standVerdict } from "../../src/voxel/verdict.ts";
import {
  box,
  cellsOf,
  coded,
  door,
  editsIn,
  flyer,
  frontier,
  holdsFor,
  inside,
  meadow,
  swimmer,
  twins,
  walker,
} from "./worlds.js";

test("VX6 each reason not to stand somewhere has its own verdict", () => {
  const world = meadow();
  world.set(1, 1, 0, "stone");
  world.set(2, 0, 0, "water");
  world.set(3, 0, 0, "lava");
  world.set(4, 0, 0, "glass");
  world.set(5, 0, 0, "smoke");
  world.occupy(door, [box([6, 1, 0])], "wood");
  const row = (agent) => [1, 2, 3, 4, 5, 6].map((x) => world.verdict(agent, x, 0, 0));
  expect(row(walker)).toEqual(["clearance", "fluid", "hazard", "solid", "passable", "dynamic"]);
  expect(row({ radius: 0.5, height: 1, swim: true })).toEqual([
    "passable",
    "passable",
    "hazard",
    "solid",
    "passable",
    "passable",
  ]);
  expect(row({ ...swimmer, hazardProof: true })[2]).toBe("passable");
  expect([walker, swimmer, flyer].map((agent) => world.verdict(agent, 0, 5, 0))).toEqual([
    "unsupported",
    "unsupported",
    "passable",
  ]);
  expect(world.verdict(walker, 6, 2, 0)).toBe("passable");
  expect([0.5, 0.51].map((radius) => world.verdict({ radius, height: 1 }, 4, 0, 1))).toEqual(["passable", "clearance"]);
});

test("VX6 slope is judged from the ground beside the agent, and a wall or a cliff is not a slope", () => {
  const world = meadow();
  for (let x = 0; x < 8; x++) world.fill([x, 0, -3], [x, x, 3], "stone");
  expect([44, 45].map((slope) => world.verdict({ ...walker, slope }, 3, 4, 0))).toEqual(["slope", "passable"]);
  expect(world.verdict({ ...walker, slope: 0 }, 8, 0, 0)).toBe("passable");
  world.fill([8, 7, -3], [12, 7, 3], "stone");
  expect(world.verdict({ ...walker, slope: 0 }, 12, 8, 0)).toBe("passable");
});

test("VX6 a move is bounded by step and drop, and needs the room that it passes through", () => {
  const world = meadow();
  world.fill([1, 0, 0], [1, 1, 0], "stone");
  const [low, high] = [
    [0, 0, 0],
    [1, 2, 0],
  ];
  expect([1, 2].map((step) => world.moveVerdict({ ...walker, step }, low, high))).toEqual(["step", "passable"]);
  expect([1, 2].map((drop) => world.moveVerdict({ ...walker, drop }, high, low))).toEqual(["drop", "passable"]);
  world.set(0, 3, 0, "stone");
  expect([world.moveVerdict({ ...walker, step: 2 }, low, high), world.moveVerdict(walker, high, low)]).toEqual([
    "clearance",
    "clearance",
  ]);
  expect(world.moveVerdict(flyer, [0, 1, 0], [1, 2, 1])).toBe("clearance");
  expect(world.moveVerdict(flyer, [0, 1, 1], [1, 2, 2])).toBe("passable");
  expect(() => world.moveVerdict(walker, low, [2, 0, 0])).toThrow(coded("invalid_value"));
  expect(() => world.verdict({ radius: 99, height: 1 }, 0, 0, 0)).toThrow(coded("invalid_value"));
});

test("VX7 a cached verdict follows the source, the overlay, the profile and the rules", () => {
  const world = frontier("loading");
  const agent = { ...walker };
  const verdict = () => world.verdict(agent, 15, 0, 0);
  const changes = [
    [() => world.set(15, -1, 0, "air"), "unsupported"],
    [() => world.occupy(door, [box([15, -1, 0])], "wood"), "passable"],
    [() => world.set(15, 1, 0, "smoke"), "passable"],
    [() => world.setMaterials(world.materials.map((one) => ({ ...one, hazard: one.name === "smoke" }))), "hazard"],
    [() => Object.assign(agent, { height: 1 }), "passable"],
    [() => Object.assign(agent, { radius: 1 }), "unknown"],
    [() => [-1, 0].map((cy) => [-1, 0].map((cz) => world.install(1, cy, cz, Block.uniform(0)))), "passable"],
    [() => world.unload(1, 0, 0), "unknown"],
  ];
  expect(verdict()).toBe("passable");
  for (const [change, expected] of changes) {
    change();
    expect([verdict(), verdict()]).toEqual([expected, expected]);
  }
});

function plainVerdict(plain, agent, [x, y, z]) {
  const side = Math.ceil(agent.radius - 0.5);
  const body = cellsOf(box([x - side, y, z - side], [x + side, y + Math.ceil(agent.height) - 1, z + side]));
  const ground = cellsOf(box([x - side, y - 1, z - side], [x + side, y - 1, z + side]));
  const wall = (cell) => !inside(plain.bounds, cell) || plain.hasStatic("solid", cell);
  const hurts = (cells) => !agent.hazardProof && cells.some((cell) => plain.has("hazard", cell));
  if (plain.blocks([x, y, z])) return wall([x, y, z]) ? "solid" : "dynamic";
  if (body.some((cell) => plain.blocks(cell))) return body.some(wall) ? "clearance" : "dynamic";
  if (hurts(body)) return "hazard";
  if (body.some((cell) => plain.has("fluid", cell))) return agent.swim ? "passable" : "fluid";
  if (agent.fly) return "passable";
  if (!ground.some((cell) => plain.blocks(cell))) return "unsupported";
  return hurts(ground) ? "hazard" : "passable";
}

test("VX6 VX7 cached verdicts equal brute force between any edits, across chunk borders", async () => {
  const bounds = box([-3, -4, -3], [2, 3, 2]);
  const someAgent = fc.record({
    radius: fc.constantFrom(0.3, 0.5, 0.9),
    height: fc.constantFrom(0.5, 1.8, 3),
    swim: fc.boolean(),
    fly: fc.boolean(),
    hazardProof: fc.boolean(),
  });
  await holdsFor(25, editsIn(bounds, 16, 2), someAgent, (edits, agent) => {
    const { world, plain, apply } = twins(bounds);
    const careful = { ...agent, slope: 20 };
    for (const edit of edits) {
      apply(edit);
      const wrong = cellsOf(bounds).filter(
        (cell) =>
          world.verdict(agent, ...cell) !== plainVerdict(plain, agent, cell) ||
          world.verdict(careful, ...cell) !== standVerdict(world, profileOf(careful), ...cell),
      );
      expect(wrong).toEqual([]);
    }
  });
});
