import { describe, expect, test } from "vitest";
import { REST_AFTER_MS } from "../../src/sandbox/creatures.ts";
import { floatsAt, hullCells } from "../../src/sandbox/hull.ts";
import { distance } from "../../src/sandbox/space.ts";
import { LAKE, MOORING, SPAWN_POINT } from "../../src/sandbox/village.ts";
import { film } from "../feel/range.js";
import { correctionsOf, heroNamed, joinLagging, openLaggingSandbox, refused } from "./play.js";

const JETTY = [-13.5, 0, -24.5];
const SEAT_DISTANCE = Math.hypot(0.42, 0.4, 0.5);

/** Ann drives, and Bob is her passenger. */
async function setSail(seed) {
  const play = await openLaggingSandbox(seed);
  const { sim, ann, bob, call, place } = play;
  async function boards(client) {
    await place(client, JETTY);
    await call(client, "board", { boat: client.first("boat") });
    await sim.advance(300);
  }
  await boards(ann);
  await boards(bob);
  const crew = () =>
    sim.run((room) => ({
      driver: room.first("boat").ownerId,
      aboard: room.all("hero").flatMap(({ boat, ownerId }) => (boat ? [ownerId] : [])),
    }));
  /** Steers for a time, and gives how far the boat went. */
  async function steers(client, input, ms = 1000) {
    const where = () => sim.run((room) => ({ x: room.first("boat").x, y: 0, z: room.first("boat").z }));
    const start = where();
    client.setInput(input);
    await sim.advance(ms);
    client.setInput({ dx: 0, dz: 0 });
    await sim.advance(1200);
    return distance(start, where());
  }
  return { ...play, boards, crew, steers };
}

test.each([1, 2, 3])(
  "PR2, PR3: round the lake and into its shore, the crew has no corrections and stays seated on every screen (seed %i)",
  async (seed) => {
    const { sim, ann, bob } = await setSail(seed);
    const cat = await joinLagging(sim, "Cat");
    const corrections = [ann, bob].map(correctionsOf);
    const boat = ann.first("boat");
    const look = () => ({
      floats: sim.run((room) => floatsAt(room.world, room.first("boat"))),
      slips: [ann, bob, cat].flatMap((client) =>
        ["Ann", "Bob"].map((name) => {
          const [hero, boat] = [heroNamed(client, name), client.first("boat")].map((each) => client.pose(each));
          return Math.abs(distance(hero, boat) - SEAT_DISTANCE);
        }),
      ),
    });

    ann.setInput({ dz: -1 });
    bob.setInput({ dx: 1, rise: true });
    await sim.advance(150);
    expect(ann.pose(boat).z, "before the room's answer").toBeLessThan(MOORING.z - 0.02);
    const frames = await film(sim, 3500, look);
    expect(boat.z, "at the far shore").toBeLessThan(-38);
    for (const input of [{ dx: 1, dz: 0.5 }, { dx: -1 }]) {
      ann.setInput(input);
      frames.push(...(await film(sim, 2500, look)));
    }
    expect(frames.every(({ floats }) => floats)).toBe(true);
    expect(Math.max(...frames.flatMap(({ slips }) => slips))).toBeLessThan(0.01);
    expect(corrections.flat()).toEqual([]);
  },
);

test("only the driver steers, and a third player is refused until a seat is free", async () => {
  const { sim, ann, bob, call, boards, crew, steers } = await setSail();
  expect(await steers(bob, { dz: -1 })).toBe(0);
  await refused(call(bob, "board", { boat: bob.first("boat") }), "aboard");
  const cat = await joinLagging(sim, "Cat");
  await refused(call(cat, "board", { boat: cat.first("boat") }), "too_far");
  await refused(call(cat, "disembark"), "not_aboard");
  await refused(boards(cat), "boat_full");

  await call(ann, "disembark");
  await boards(cat);
  expect(crew()).toEqual({ driver: "bob", aboard: ["bob", "cat"] });
});

test("getting out is onto the jetty when it is near, and otherwise into the water", async () => {
  const { sim, ann, bob, call, crew, steers } = await setSail();
  await call(bob, "disembark");
  await sim.advance(500);
  expect(bob.avatar).toMatchObject({ x: -13.5, y: 0, grounded: true });

  await steers(ann, { dz: -1 }, 1500);
  ann.setInput({ dx: 1 });
  await sim.advance(500);
  await call(ann, "disembark");
  ann.setInput({ dx: 0 });
  await sim.advance(1000);
  expect(ann.avatar.y).toBeLessThan(-1);
  expect(crew()).toEqual({ driver: null, aboard: [] });
  expect(ann.first("boat")).toMatchObject({ vx: 0, vz: 0 });
});

describe("the passenger takes the helm when the driver", () => {
  test.each([
    ["gets out", ({ call, ann }) => call(ann, "disembark")],
    ["leaves the room", ({ sim, ann }) => sim.settle(ann.leave())],
    [
      "goes home",
      async ({ call, ann }) => {
        await call(ann, "goHome");
        expect(distance(ann.avatar, { ...SPAWN_POINT, y: ann.avatar.y })).toBeLessThan(4);
      },
    ],
    [
      "is knocked overboard",
      async ({ sim, ann, call, place }) => {
        const cat = await joinLagging(sim, "Cat");
        await place(cat, [-11.2, 0, -18.5]);
        await call(cat, "throwSnowball", { direction: { x: 0, y: -0.05, z: -1 } });
        await sim.advance(1500);
        expect(ann.avatar.z).toBeLessThan(MOORING.z - 1);
        expect(ann.avatar.y).toBeLessThan(-1);
      },
    ],
  ])("%s", async (_what, driverGoes) => {
    const play = await setSail();
    await driverGoes(play);
    await play.sim.advance(500);
    expect(play.crew()).toEqual({ driver: "bob", aboard: ["bob"] });
    const corrections = correctionsOf(play.bob);
    expect(await play.steers(play.bob, { dz: -1 })).toBeGreaterThan(4);
    expect(corrections).toEqual([]);
  });

  test("drops out, and the driver comes back as the passenger", async () => {
    const { sim, ann, bob, until, crew, steers } = await setSail();
    sim.link(ann).cut();
    await until(() => heroNamed(bob, "Ann").away);
    expect(await steers(bob, { dz: -1 })).toBeGreaterThan(4);
    sim.link(ann).restore();
    await until(() => !heroNamed(bob, "Ann").away);
    await sim.advance(1000);
    expect(crew()).toEqual({ driver: "bob", aboard: ["ann", "bob"] });
    expect(distance(ann.pose(ann.avatar), ann.pose(ann.first("boat")))).toBeCloseTo(SEAT_DISTANCE);
  });
});

test("a lone driver who drops out drifts to a stop, and frees the boat when the seat ends", async () => {
  const { sim, ann, bob, call, crew } = await setSail();
  await call(bob, "disembark");
  ann.setInput({ dz: -1 });
  await sim.advance(700);
  sim.link(ann).cut();
  await sim.advance(5000);
  expect(bob.first("boat")).toMatchObject({ ownerId: "ann", vz: 0 });
  await sim.advance(40_000);
  expect(crew()).toEqual({ driver: null, aboard: [] });
});

test("a snowball passes through whoever sits beside its thrower", async () => {
  const { sim, ann, call, crew } = await setSail();
  await call(ann, "throwSnowball", { direction: { x: 1, y: 0, z: 0 } });
  await sim.advance(1000);
  expect(crew().aboard).toEqual(["ann", "bob"]);
});

test("nobody can build in the boat's place, and a boat that is walled in goes on once the wall is dug", async () => {
  const { sim, ann, bob, call, steers } = await setSail();
  for (const y of [-1, 0, 1]) await refused(call(bob, "build", { x: -11, y, z: -26, block: "brick" }), "occupied");
  sim.run(({ world }) => {
    world.fill([-13, -1, -27], [-9, -1, -23], "brick");
    world.fill([-12, -1, -26], [-10, -1, -24], "water");
  });
  await sim.advance(500);
  expect(await steers(ann, { dz: -1 })).toBeLessThan(0.3);
  for (const x of [-12, -11, -10]) await call(bob, "dig", { x, y: -1, z: -27 });
  expect(await steers(ann, { dz: -1 })).toBeGreaterThan(4);
});

test("a boat whose water is filled in puts its crew ashore, and is launched again on the nearest water", async () => {
  const { sim, ann, crew } = await setSail();
  const { min, max } = hullCells(MOORING);
  sim.run(({ world }) => world.fill(min, [max[0], min[1], max[2]], "stone"));
  await sim.advance(1000);
  expect(crew()).toEqual({ driver: null, aboard: [] });
  expect(ann.avatar).toMatchObject({ y: 0, grounded: true });
  expect(ann.all("boat")).toHaveLength(1);
  expect(floatsAt(ann.world, ann.first("boat"))).toBe(true);
});

test("a lake that is filled in has no boat, until the room wakes with water again", async () => {
  const { sim, ann, bob, call } = await setSail();
  const fillLake = (material) =>
    sim.run(({ world }) => world.fill([LAKE.x - 14, -1, LAKE.z - 14], [LAKE.x + 14, -1, LAKE.z + 14], material));
  fillLake("stone");
  await sim.advance(1000);
  expect(ann.all("boat")).toEqual([]);
  expect(bob.avatar).toMatchObject({ boat: null, y: 0 });

  fillLake("water");
  await sim.advance(REST_AFTER_MS + 8000);
  await sim.hibernate();
  await call(ann, "goHome");
  await sim.advance(500);
  expect(ann.first("boat")).toMatchObject(MOORING);
});

test("HB1, PR3: the room parks with a crew aboard, who sail on after hibernation and after a crash", async () => {
  const { sim, ann, bob, crew, steers, until } = await setSail();
  await steers(ann, { dx: 0.3, dz: -1 });
  await sim.advance(REST_AFTER_MS + 8000);
  expect(sim.stats.parked).toBe(true);
  await sim.hibernate();
  expect(await steers(ann, { dz: -1 })).toBeGreaterThan(3);

  const { epoch } = ann;
  await sim.crash();
  await until(() => ann.epoch > epoch);
  await sim.advance(3000);
  expect(crew().aboard).toEqual(["ann", "bob"]);
  // Both have been away, so the helm has gone to whoever was back first.
  expect(await steers({ ann, bob }[crew().driver], { dx: -1 }, 1500)).toBeGreaterThan(3);
});
