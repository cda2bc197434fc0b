// rules.test.ts: the real room and real clients in one process, on a virtual clock
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { rules } from "./rules.ts";

test("a coin is taken once, and only its taker sees the gold", async () => {
  const sim = testRoom(rules);
  const ann = await sim.join("ann");
  const bob = await sim.join("bob");
  const [coin] = ann.all("coin");

  expect(await sim.settle(ann.call("take", { coin }))).toBe(10);
  await sim.step(2);

  expect([...bob.all("coin")]).toEqual([]);
  expect(ann.avatar?.gold).toBe(10);
  expect([...bob.all("hero")].find((hero) => hero.ownerId === "ann")?.gold).toBeUndefined();
});

test("what was built survives a crash", async () => {
  const sim = testRoom(rules);
  const ann = await sim.join("ann");
  await sim.settle(ann.call("build", { x: 1, y: 0, z: 1 }));

  await sim.crash();

  expect(sim.run((room) => room.world.get(1, 0, 1)?.name)).toBe("stone");
});
