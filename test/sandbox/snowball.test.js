import { expect, test } from "vitest";
import { REST_AFTER_MS } from "../../src/sandbox/creatures.ts";
import { HERO } from "../../src/sandbox/game.ts";
import { move } from "../../src/sandbox/movement.ts";
import { firstStruck, SNOWBALL } from "../../src/sandbox/snowball.ts";
import { MAX_SNOWBALLS } from "../../src/sandbox/snowball-hits.ts";
import { boxOf } from "../../src/sandbox/space.ts";
import { LAKE } from "../../src/sandbox/village.ts";
import { film, strides } from "../feel/range.js";
import { correctionsOf, heroNamed, openLaggingSandbox, openSandbox, refused } from "./play.js";

const LAWN = [20.5, 0, 20.5];
const EAST = { direction: { x: 1, y: 0.1, z: 0 } };
const UP = { direction: { x: 0, y: 1, z: 0 } };

test.each([1, 2])(
  "PR1, PR2: a snowball flies from the frame of the call, as one object, and stops at a wall (seed %i)",
  async (seed) => {
    const { sim, ann, bob, place } = await openLaggingSandbox(seed);
    sim.run(({ world }) => world.fill([34, 0, 18], [34, 4, 23], "brick"));
    await place(ann, LAWN);
    const corrections = correctionsOf(ann);

    ann.call("throwSnowball", EAST);
    const [ball] = ann.all("snowball");
    expect(ball.id).toBeLessThan(0);
    const flight = [ann.pose(ball).x, ...(await film(sim, 480, () => ann.pose(ball).x))];
    expect(Math.min(...strides(flight)) / 0.016).toBeGreaterThan(SNOWBALL.speed * 0.4);
    expect(Math.max(...strides(flight)) / 0.016).toBeLessThan(SNOWBALL.speed * 1.6);
    expect(ann.get(sim.run((room) => room.first("snowball")))).toBe(ball);
    expect(bob.all("snowball")).toHaveLength(1);

    const end = await film(sim, 700, () => (ball.alive ? ann.pose(ball).x : 0));
    expect(Math.max(...end)).toBeCloseTo(34, 1);
    for (const client of [ann, bob]) expect(client.all("snowball")).toEqual([]);
    expect(corrections).toEqual([]);
  },
);

test("a hit knocks a hero back, who then steers as crisply as before", async () => {
  const { sim, ann, bob, place } = await openLaggingSandbox();
  await place(ann, LAWN);
  await place(bob, [26.5, 0, 20.5]);
  ann.call("throwSnowball", EAST);
  const heights = await film(sim, 1500, () => ann.pose(heroNamed(ann, "Bob")).y);
  expect(Math.max(...heights)).toBeGreaterThan(0.3);
  expect(bob.avatar.x).toBeCloseTo(29, 1);
  expect(ann.avatar.x, "the thrower").toBeCloseTo(20.5, 1);
  expect(ann.all("snowball")).toEqual([]);

  bob.setInput({ dz: 1 });
  await sim.advance(100);
  expect(bob.pose(bob.avatar).vz).toBeCloseTo(HERO.speed);
  bob.setInput({ dz: 0 });
  await sim.advance(100);
  expect(bob.pose(bob.avatar).vz).toBeCloseTo(0);
});

test("a running target is hit when, and only when, the thrower sees the ball meet it", async () => {
  const { sim, ann, bob, place } = await openLaggingSandbox();
  await place(ann, LAWN);
  const target = heroNamed(ann, "Bob");
  const throws = [];
  for (const lead of [0.3, 1.8, 3.3]) {
    await place(bob, [28.5, 0, 12.5]);
    bob.setInput({ dz: 1 });
    while (ann.pose(target).z < 20.75 - lead) await sim.advance(16);
    ann.call("throwSnowball", EAST);
    const [ball] = ann.all("snowball");
    let from = ann.pose(ball);
    const meetings = await film(sim, 450, () => {
      const struck = firstStruck(from, ann.pose(ball), [target], (body) => boxOf(body, ann.pose(body)));
      from = ann.pose(ball);
      return struck;
    });
    bob.setInput({ dz: 0 });
    await sim.advance(1000);
    throws.push({ seen: meetings.includes(target), knocked: bob.avatar.x > 29 });
  }
  const [hit, miss] = [true, false].map((outcome) => ({ seen: outcome, knocked: outcome }));
  expect(throws).toEqual([miss, hit, miss]);
});

test("glass shelters a hero", async () => {
  const { sim, ann, bob, place } = await openLaggingSandbox();
  sim.run(({ world }) => world.fill([25, 0, 18], [25, 4, 23], "glass"));
  await place(ann, LAWN);
  await place(bob, [26.35, 0, 20.5]);
  ann.call("throwSnowball", EAST);
  await sim.advance(1500);
  expect(bob.avatar.x).toBeCloseTo(26.35, 1);
});

test("HB1: a resting sheep is knocked back, every ball ends, and the room parks again", async () => {
  const { sim, ann, bob, call, place } = await openLaggingSandbox();
  await place(ann, LAWN);
  await place(bob, [LAKE.x + 0.5, -4, LAKE.z + 0.5]);
  await sim.advance(REST_AFTER_MS);
  const sheep = ann.all("creature").find(({ kind }) => kind === "sheep");
  sim.run((room) => room.teleport(room.get(sheep), [25.5, 0, 20.5]));
  await sim.advance(8000);
  expect(sim.stats.parked).toBe(true);

  await call(ann, "throwSnowball", { direction: { x: 1, y: -0.1, z: 0 } });
  await call(ann, "throwSnowball", UP);
  await call(bob, "throwSnowball", UP);
  await place(ann, [126.5, 0, 20.5]);
  await call(ann, "throwSnowball", EAST);
  await sim.advance(12_000);
  expect(sim.run((room) => room.get(sheep).x)).toBeCloseTo(28, 1);
  expect(sim.run((room) => room.all("snowball").length)).toBe(0);
  expect(sim.stats.parked).toBe(true);
});

test("PR1: a throw past the rate vanishes, and one with no direction never shows", async () => {
  const { sim, ann, call, place } = await openLaggingSandbox();
  await place(ann, LAWN);
  const reasons = [];
  ann.on("despawn", (_ball, reason) => reasons.push(reason));
  const answers = [1, 2, 3, 4].map(() => ann.call("throwSnowball", UP));
  expect(ann.all("snowball")).toHaveLength(4);
  await refused(sim.settle(answers[3]), "too_fast");
  expect(ann.all("snowball")).toHaveLength(3);

  await sim.advance(500);
  await refused(call(ann, "throwSnowball", { direction: { x: 0, y: 0, z: 0 } }), "bad_aim");
  expect(reasons).toEqual(["mispredicted"]);
});

test("a ball whose thrower has left still hits", async () => {
  const { sim, ann, bob, call, place } = await openSandbox();
  await place(ann, LAWN);
  await place(bob, [30.5, 0, 20.5]);
  await call(ann, "throwSnowball", EAST);
  await sim.settle(ann.leave());
  await sim.advance(1500);
  expect(bob.avatar.x).toBeCloseTo(33, 1);
});

test("past the room's limit, the oldest ball melts", async () => {
  const { sim, ann, call } = await openSandbox();
  const crowd = [];
  while (crowd.length < MAX_SNOWBALLS / 3) crowd.push(await sim.join(`guest${crowd.length}`, { move }));
  sim.run((room) => {
    for (const [place, { avatar }] of room.players.entries()) room.teleport(avatar, [place * 2, 0, 20]);
  });
  await call(ann, "throwSnowball", UP);
  await sim.settle(Promise.all(crowd.flatMap((guest) => [1, 2, 3].map(() => guest.call("throwSnowball", UP)))));
  const owners = sim.run((room) => room.all("snowball").map(({ ownerId }) => ownerId));
  expect(owners).toHaveLength(MAX_SNOWBALLS);
  expect(owners).not.toContain("ann");
});
