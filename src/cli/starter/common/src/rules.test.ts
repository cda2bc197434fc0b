// rules.test.ts: the real room and real clients in one process, on a virtual clock
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { distance } from "./game.ts";
import { COIN_RETURNS_MS, rules } from "./rules.ts";

// With `strict`, an error in the rules fails the test. Without it, the room would log the error and go on.
const start = () => testRoom(rules, { strict: true });

test("a coin is taken once, and only its taker sees the gold", async () => {
  const sim = start();
  const ann = await sim.join("ann");
  const bob = await sim.join("bob");
  const [coin] = ann.all("coin");

  expect(await sim.settle(ann.call("take", { coin }))).toBe(10);
  await expect(sim.settle(bob.call("take", { coin }))).rejects.toMatchObject({ code: "stale_entity" });

  expect(ann.avatar?.gold).toBe(10);
  expect(bob.get(ann.avatar)).not.toHaveProperty("gold");
});

test("a coin comes back, and what was built stays, even after a crash", async () => {
  const sim = start();
  const ann = await sim.join("ann");
  const [coin] = ann.all("coin");
  await sim.settle(ann.call("take", { coin }));
  await sim.settle(ann.call("build", { x: 1, y: 0, z: 1 }));
  expect(ann.all("coin")).toHaveLength(4);

  await sim.crash();
  await sim.advance(COIN_RETURNS_MS + 1000);

  expect(sim.run((room) => room.all("coin").length)).toBe(5);
  expect(sim.run((room) => room.world.get(1, 0, 1)?.name)).toBe("stone");
});

test("players start apart, and with different names", async () => {
  const sim = start();
  await sim.join("first", { name: "Ann" });
  const second = await sim.join("second", { name: "Ann" });
  const [one, other] = second.all("hero");

  expect([one.name, other.name].sort()).toEqual(["Ann", "Ann 2"]);
  expect(distance(one, other)).toBeGreaterThan(2);
});
