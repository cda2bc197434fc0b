import { expect, test } from "vitest";
import { REST_AFTER_MS } from "../../src/sandbox/creatures.ts";
import { openSandbox } from "./play.js";

const positions = (client) => client.all("creature").map(({ x, y, z }) => [x, y, z]);

test.each([1, 2])("VX6: each creature travels, and keeps to its own element (seed %i)", async (seed) => {
  const { sim, ann } = await openSandbox(seed);
  const visited = new Map();
  const elements = { sheep: new Set(), duck: new Set(), bird: new Set() };
  ann.setInput({ rise: true });
  for (let sample = 0; sample < 120; sample++) {
    await sim.step(5);
    for (const creature of ann.all("creature")) {
      const cell = [creature.x, creature.y + 0.5, creature.z].map(Math.floor);
      visited.set(creature, (visited.get(creature) ?? new Set()).add(cell.join()));
      elements[creature.kind].add(sim.run((room) => room.world.get(...cell).name));
    }
  }
  expect(visited.size).toBe(5);
  for (const [{ kind }, cells] of visited) expect(cells.size, kind).toBeGreaterThan(8);
  expect(elements).toEqual({ sheep: new Set(["air"]), duck: new Set(["water"]), bird: new Set(["air"]) });
});

test("HB1: creatures rest when nobody moves, so the room parks, and they stir with the next step", async () => {
  const { sim, ann, until } = await openSandbox();
  await sim.advance(REST_AFTER_MS + 8000);
  expect(sim.stats.parked).toBe(true);
  await sim.hibernate();
  const resting = positions(ann);

  ann.setInput({ dx: 1 });
  await until(() => positions(ann).every((point, index) => point.join() !== resting[index].join()));
  ann.setInput({ dx: 0 });
  await sim.advance(REST_AFTER_MS + 8000);
  expect(sim.stats.parked).toBe(true);
});

test("a sheep that is walled in on its way gives up, stays inside, and lets the room park", async () => {
  const { sim, ann, until } = await openSandbox();
  const sheep = ann.all("creature").find(({ kind }) => kind === "sheep");
  const start = sheep.x;
  await until(() => Math.abs(sheep.x - start) > 0.5);
  const [x, z] = [Math.floor(sheep.x), Math.floor(sheep.z)];
  sim.run(({ world }) => {
    world.fill([x - 2, 0, z - 2], [x + 2, 3, z + 2], "brick");
    world.fill([x - 1, 0, z - 1], [x + 1, 3, z + 1], "air");
  });
  await sim.advance(REST_AFTER_MS + 8000);
  expect(Math.max(Math.abs(sheep.x - x - 0.5), Math.abs(sheep.z - z - 0.5))).toBeLessThan(1.5);
  expect(sim.stats.parked).toBe(true);
});
