import { expect, test } from "vitest";
import { film } from "../feel/range.js";
import { correctionsOf, leadersOf, openLaggingSandbox, refused } from "./play.js";

const LAWN = [20.5, 0, 20.5];

test("PR1: a block and a hole show in the frame of the call, never flicker, and the block stops its builder", async () => {
  const { sim, ann, bob, place } = await openLaggingSandbox();
  await place(ann, LAWN);
  await place(bob, [20.5, 0, 26.5]);
  const corrections = correctionsOf(ann);
  const seenBy = ({ world }) => `${world.get(21, 1, 20).name} ${world.get(18, -1, 20).name}`;

  ann.call("build", { x: 21, y: 1, z: 20, block: "brick" });
  ann.call("dig", { x: 18, y: -1, z: 20 });
  ann.setInput({ dx: 1 });
  expect(seenBy(ann)).toBe("brick air");
  expect(ann.avatar.bag).toEqual(new Map([["grass", 1]]));

  expect(new Set(await film(sim, 800, () => seenBy(ann)))).toEqual(new Set(["brick air"]));
  expect(seenBy(bob)).toBe("brick air");
  expect(ann.pose(ann.avatar).x).toBeCloseTo(20.7, 1);
  expect(corrections).toEqual([]);
});

test("PR1: blocks past the rate, which only the room knows of, vanish", async () => {
  const { sim, ann, place, materialAt } = await openLaggingSandbox();
  await place(ann, LAWN);
  const cells = Array.from({ length: 12 }, (_, n) => ({ x: 23, y: n % 3, z: 19 + Math.floor(n / 3) }));
  const bricks = () => cells.filter(({ x, y, z }) => ann.world.get(x, y, z).name === "brick");

  const answers = cells.map((cell) => ann.call("build", { ...cell, block: "brick" }).catch(({ code }) => code));
  expect(bricks()).toEqual(cells);
  expect((await sim.settle(Promise.all(answers))).slice(10)).toEqual(["too_fast", "too_fast"]);
  expect(bricks()).toEqual(cells.slice(0, 10));
  expect(materialAt(23, 2, 22)).toBe("air");
});

test("PR1: a block that the page itself can refuse never shows", async () => {
  const { sim, ann, place } = await openLaggingSandbox();
  await place(ann, LAWN);
  const answer = ann.call("build", { x: 20, y: 0, z: 20, block: "brick" });
  expect(ann.world.get(20, 0, 20).name).toBe("air");
  await refused(sim.settle(answer), "occupied");
});

test("PR1: the door opens at once, and the hero walks through with no correction", async () => {
  const { sim, ann, place } = await openLaggingSandbox();
  await place(ann, [-30, 0, -25]);
  ann.setInput({ dz: -1 });
  await sim.advance(800);
  const corrections = correctionsOf(ann);

  const door = ann.first("door");
  ann.call("swing", { door });
  expect(door.open).toBe(true);
  await sim.advance(180);
  expect(ann.pose(ann.avatar).z, "before the answer").toBeLessThan(-26);
  await sim.advance(600);
  expect(corrections).toEqual([]);
});

test("PR1: two players both see a coin go into their purse, and the slower one gives it back", async () => {
  const { sim, ann, bob, place } = await openLaggingSandbox();
  await place(ann, [-30.5, 0, -31]);
  await place(bob, [-29.5, 0, -31]);
  const coinOf = (client) => client.all("coin").find(({ value }) => value === 5);

  const first = ann.call("take", { coin: coinOf(ann) });
  await sim.advance(100);
  const second = bob.call("take", { coin: coinOf(bob) }).catch(({ code }) => code);
  for (const client of [ann, bob]) {
    expect(client.avatar.gold).toBe(5);
    expect(coinOf(client)).toBeUndefined();
  }

  expect(await sim.settle(first)).toBe(5);
  expect(await sim.settle(second)).toBe("stale_entity");
  expect({ ann: ann.avatar.gold, bob: bob.avatar.gold }).toEqual({ ann: 5, bob: 0 });
  expect(coinOf(bob)).toBeUndefined();
  expect(leadersOf(bob)).toEqual(["Ann 5"]);
});
