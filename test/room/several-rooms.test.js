import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { coinRules, thrown } from "./coin-room.js";

function twoRooms() {
  const rules = { town: coinRules(), cave: coinRules({ tickRate: 60 }) };
  const rooms = testRooms((name) => rules[name], { seed: 3 });
  return { rooms, town: rooms.room("town"), cave: rooms.room("cave") };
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

test("a name means one room, and one without rules means none", async () => {
  const { rooms, town } = twoRooms();
  expect(rooms.room("town")).toBe(town);
  expect(thrown(() => rooms.room("moon").run(() => {}))).toBe("not_found");
  await expect(rooms.room("moon").join("ann")).rejects.toMatchObject({ code: "not_found" });
});
