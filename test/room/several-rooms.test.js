import { expect, test } from "vitest";
import { Simulation } from "../../src/testing/simulation.ts";
import { VirtualPlatform } from "../../src/testing/virtual-platform.ts";
import { coinRules, thrown } from "./coin-room.js";

function twoRooms() {
  const platform = new VirtualPlatform(3);
  const [town, cave] = [["town"], ["cave", { tickRate: 60 }]].map(
    ([name, options]) => new Simulation(platform, name, coinRules(options)),
  );
  return { platform, town, cave };
}

test("rooms of one virtual platform share its clock, each at its own tick rate", async () => {
  const { town, cave } = twoRooms();
  const [ann, bob] = [await town.join("ann"), await cave.join("bob")];
  cave.run((room) => room.schedule(500, "mint"));
  for (const client of [ann, bob]) client.setInput({ dx: 1 });
  await town.advance(1000);
  expect({ town: ann.name, cave: bob.name }).toEqual({ town: "town", cave: "cave" });
  expect(cave.run((room) => room.now)).toBe(town.run((room) => room.now));
  expect(bob.all("coin"), "the cave's timer fired while the town was stepped").toHaveLength(1);
  expect(bob.avatar.x / ann.avatar.x).toBeCloseTo(3, 0);
});

test("each room of a virtual platform has its own storage, instance and crashes", async () => {
  const { town, cave } = twoRooms();
  const [inTown, inCave] = [await town.join("ann"), await cave.join("ann")];
  await town.settle(inTown.call("earn", { gold: 5 }));
  await town.crash();
  await cave.advance(2000);
  expect(inTown).toMatchObject({ status: "connected", epoch: 2, avatar: { gold: 5 } });
  expect(inCave).toMatchObject({ status: "connected", epoch: 1, avatar: { gold: 0 } });
  expect(town.run((room) => room.instance)).not.toBe(cave.run((room) => room.instance));
});

test("a name means one object of a virtual platform", () => {
  const { platform } = twoRooms();
  expect(thrown(() => platform.addObject("town", coinRules()))).toBe("invalid_value");
});
