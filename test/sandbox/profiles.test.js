import { describe, expect, test, vi } from "vitest";
import { BAG_KINDS, LEADERS } from "../../src/sandbox/game.ts";
import { move } from "../../src/sandbox/movement.ts";
import { heroNamed, leadersOf, openSandbox, takeCoin } from "./play.js";

const LAWN = [-22.5, 0, -15.5];
const profileOf = (sim, playerId) => sim.run((room) => room.tables.profile.get(playerId));

describe("the bag", () => {
  test("counts what is dug by material, for its owner alone, and building takes nothing from it", async () => {
    const { ann, bob, call, place } = await openSandbox();
    await place(ann, LAWN);
    await call(ann, "build", { x: -20, y: 0, z: -15, block: "brick" });
    await call(ann, "dig", { x: -20, y: 0, z: -15 });
    for (const x of [-21, -20]) await call(ann, "dig", { x, y: -1, z: -15 });
    await expect(call(ann, "dig", { x: -20, y: 0, z: -15 })).rejects.toMatchObject({ code: "nothing_there" });
    await call(ann, "build", { x: -20, y: 0, z: -15, block: "brick" });
    expect(Object.fromEntries(ann.avatar.bag)).toEqual({ brick: 1, grass: 2 });
    expect(heroNamed(bob, "Ann").bag).toBeUndefined();
  });

  test("takes no new kind when it is full, and digging goes on", async () => {
    const { sim, ann, call, place, materialAt } = await openSandbox();
    await place(ann, LAWN);
    sim.run((room) => {
      const { bag } = room.player("ann").avatar;
      bag.set("brick", 1);
      while (bag.size < BAG_KINDS) bag.set(`imported ${bag.size}`, 1);
      room.world.set(-20, 0, -15, "brick");
    });
    await call(ann, "dig", { x: -21, y: -1, z: -15 });
    await call(ann, "dig", { x: -20, y: 0, z: -15 });
    expect(materialAt(-21, -1, -15)).toBe("air");
    expect(ann.avatar.bag.has("grass")).toBe(false);
    expect(ann.avatar.bag.get("brick")).toBe(2);
  });
});

test("gold and the bag outlast a crash and the seat, and a guest who got nothing leaves no row", async () => {
  const { sim, ann, bob, call, place } = await openSandbox();
  await takeCoin(sim, ann, 5);
  await place(ann, LAWN);
  await call(ann, "dig", { x: -21, y: -1, z: -15 });
  sim.link(ann).cut();
  await sim.crash();
  await sim.advance(60_000);
  expect(sim.run((room) => room.player("ann"))).toBeUndefined();
  await sim.settle(bob.leave());
  await sim.hibernate();

  const back = await sim.join("ann", { name: "Ann", move });
  expect(back.avatar).toMatchObject({ gold: 5, bag: new Map([["grass", 1]]) });
  expect(await takeCoin(sim, back, 3)).toBe(8);
  expect(profileOf(sim, "bob")).toBeUndefined();
  expect(sim.errors).toEqual([]);
});

describe("the leaderboard", () => {
  test("follows coins and names, reaches the far side of the world, and keeps those who left", async () => {
    const { sim, ann, bob, call, place } = await openSandbox();
    await place(ann, LAWN);
    await call(ann, "dig", { x: -21, y: -1, z: -15 });
    await call(ann, "rename", { name: "Anna" });
    expect(leadersOf(bob)).toEqual([]);
    await takeCoin(sim, bob, 3);
    await place(bob, [120, 0, 120]);
    await takeCoin(sim, ann, 5);
    await call(ann, "rename", { name: "Annie" });
    await sim.settle(ann.leave());
    expect(leadersOf(bob)).toEqual(["Annie 5", "Bob 3"]);
    await sim.join("ann", { name: "Ann again", move });
    await sim.step();
    expect(leadersOf(bob)).toEqual(["Ann again 5", "Bob 3"]);
  });

  test("has the ten richest, and a newcomer pushes out the last", async () => {
    const { sim, ann, bob } = await openSandbox();
    sim.run((room) => {
      for (let gold = 1; gold <= 12; gold++) room.tables.profile.set(`gone ${gold}`, { name: "Gone", gold: gold * 2 });
    });
    await takeCoin(sim, ann, 5);
    expect(leadersOf(bob)).toEqual(Array.from({ length: LEADERS }, (_, place) => `Gone ${24 - place * 2}`));
    await takeCoin(sim, ann, 25);
    expect(leadersOf(bob)).toHaveLength(LEADERS);
    expect(leadersOf(bob).at(0)).toBe("Ann 30");
    expect(leadersOf(bob).at(-1)).toBe("Gone 8");
  });

  test("is neither read nor written by walking, digging or waking", async () => {
    const { sim, ann, call, place } = await openSandbox();
    await takeCoin(sim, ann, 5);
    await place(ann, LAWN);
    const queries = vi.spyOn(sim.object.sql, "exec");
    const tableQueries = () =>
      queries.mock.calls.map(([query]) => query).filter((query) => query.includes("room_rows"));
    await call(ann, "dig", { x: -21, y: -1, z: -15 });
    ann.setInput({ dx: -1 });
    await sim.step(10);
    ann.setInput({ dx: 0 });
    await sim.hibernate();
    await call(ann, "goHome");
    expect(tableQueries()).toEqual([]);
    await takeCoin(sim, ann, 3);
    expect(tableQueries()).not.toEqual([]);
  });
});
