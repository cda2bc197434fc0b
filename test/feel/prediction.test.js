import { expect, test } from "vitest";
import { film, joinSlowly, range, SPEED, strides } from "./range.js";

/** The hero's radius, rounded up to the 1/64 that `walk` keeps between a body and a wall. */
const CLEARANCE = 20 / 64;

const heroOf = (sim, id) => sim.run((room) => room.player(id).avatar.toJSON());

test.each([0, 7, 23, 49])(
  "at 100 ms each way, the avatar answers a key within one tick (%i ms into a step)",
  async (phase) => {
    const sim = range();
    const ann = await joinSlowly(sim, "ann", 100);
    await sim.advance(phase);
    const before = ann.pose(ann.avatar).x;
    ann.setInput({ dx: 1 });
    await sim.step();
    expect(ann.pose(ann.avatar).x).toBeGreaterThan(before);
    expect(ann.avatar.x).toBe(before);
  },
);

test.each([20, 30, 60])(
  "a steady link brings no corrections at %i Hz, through rests, hibernation and a wall",
  async (tickRate) => {
    const sim = range({ tickRate });
    sim.run((room) => room.world.fill([6, 0, -8], [6, 3, 8], "stone"));
    const ann = await joinSlowly(sim, "ann", 100);
    const moves = [{ dx: 1 }, { jump: true }, { dz: 0.3 }, { dx: -1, dz: 0 }, { dx: 1 }, {}, {}, {}, {}, { dx: 0 }];
    for (const pause of [() => sim.advance(3000), () => sim.advance(8000), () => sim.hibernate(), () => sim.step()]) {
      for (const [index, input] of moves.entries()) {
        ann.setInput(input);
        await film(sim, 100 + 37 * index, () => ann.pose(ann.avatar));
      }
      await sim.advance(1500);
      await pause();
    }
    expect(ann.stats.corrections).toBe(0);
    const hero = heroOf(sim, "ann");
    expect(hero.x).toBe(6 - CLEARANCE);
    expect(ann.pose(ann.avatar)).toMatchObject({ x: hero.x, y: hero.y, z: hero.z });
  },
);

test("input that changes at every display frame is predicted exactly, and costs a message a tick", async () => {
  const sim = range();
  const ann = await joinSlowly(sim, "ann", 100);
  const received = () => sim.object.loaded.status().messagesReceived;
  const before = received();
  let angle = 0;
  await film(sim, 3000, () => {
    angle += 0.05;
    ann.setInput({ dx: Math.cos(angle), dz: Math.sin(angle) });
    return ann.pose(ann.avatar);
  });
  expect(ann.stats.corrections).toBe(0);
  // 60 ticks, and the 8 display frames that fall exactly between two steps, whose input cannot wait.
  expect(received() - before).toBeLessThanOrEqual(60 + 8);
});

test("a held key sends nothing beyond acknowledgements, and moves the avatar evenly", async () => {
  const sim = range();
  const ann = await joinSlowly(sim, "ann", 100);
  ann.setInput({ dx: 1 });
  await sim.advance(1000);
  const sent = [];
  sim.link(ann).tamperUp = (bytes) => sent.push(bytes) && [{ bytes }];
  const frames = await film(sim, 4000, () => {
    ann.setInput({ dx: 1 });
    return ann.pose(ann.avatar).x;
  });
  expect(sent.length).toBeLessThanOrEqual(16);
  // The three empty arrays are inputs, presses and commands.
  for (const bytes of sent) expect([...bytes.slice(-3)]).toEqual([0x90, 0x90, 0x90]);
  for (const stride of strides(frames)) expect(stride).toBeCloseTo(SPEED * 0.016, 6);
});

test("jitter is ridden out after a few corrections at most", async () => {
  const sim = range();
  const ann = await joinSlowly(sim, "ann", 100, 30);
  for (let turn = 0; turn < 60; turn++) {
    ann.setInput({ dx: turn % 2 ? 1 : -1 });
    await film(sim, 300 + ((turn * 53) % 100), () => ann.pose(ann.avatar));
  }
  expect(ann.stats.corrections).toBeLessThanOrEqual(4);
});

test("a push from the room is a correction that is smoothed, and a teleport snaps", async () => {
  const sim = range();
  const ann = await joinSlowly(sim, "ann", 100);
  sim.run((room) => {
    room.player("ann").avatar.x += 2;
  });
  const pushed = await film(sim, 1600, () => ann.pose(ann.avatar).x);
  expect(ann.stats.corrections).toBe(1);
  expect(Math.max(...strides(pushed))).toBeLessThan(0.4);
  expect(Math.min(...strides(pushed))).toBeGreaterThanOrEqual(0);
  expect(pushed.at(-1)).toBeCloseTo(2.5, 5);

  sim.run((room) => room.teleport(room.player("ann").avatar, [20.5, 0, 0.5]));
  const jumped = await film(sim, 500, () => Math.round(ann.pose(ann.avatar).x * 100) / 100);
  expect(new Set(jumped)).toEqual(new Set([2.5, 20.5]));
  expect(ann.stats.corrections).toBe(1);
});

test("VX4: prediction stops at another entity's overlay", async () => {
  const sim = range();
  sim.run((room) => room.world.occupy(room.spawn("door", { x: 3 }), [{ min: [3, 0, -1], max: [3, 2, 1] }], "stone"));
  const ann = await joinSlowly(sim, "ann", 100);
  ann.setInput({ dx: 1 });
  const frames = await film(sim, 2000, () => ann.pose(ann.avatar).x);
  expect(Math.max(...frames)).toBe(3 - CLEARANCE);
  expect(ann.stats.corrections).toBe(0);
});

test("CM1: presses are never lost: not in one step, a stall, a cut or a hibernation", async () => {
  const sim = range();
  const ann = await joinSlowly(sim, "ann", 100);
  const link = sim.link(ann);
  const fire = (times) => {
    for (let i = 0; i < times; i++) ann.setInput({ fire: true });
  };
  const expectPresses = async (count) => {
    await sim.advance(4000);
    expect(heroOf(sim, "ann").presses).toBe(count);
    expect(ann.pose(ann.avatar).presses).toBe(count);
  };
  fire(3);
  ann.setInput({ fire: false });
  await expectPresses(3);

  link.stall();
  fire(2);
  await sim.advance(3000);
  link.restore();
  await expectPresses(5);

  // One has taken effect unbeknown to the client, and one is still on its way.
  fire(1);
  await sim.advance(200);
  fire(1);
  link.cut();
  await sim.step();
  fire(1);
  link.restore();
  await expectPresses(8);

  await sim.hibernate();
  fire(1);
  await expectPresses(9);
});

test("with the tab hidden for five minutes and a key held, the avatar stops and the client catches up once", async () => {
  const sim = range({ graceMs: 600_000 });
  const ann = await joinSlowly(sim, "ann", 50);
  ann.setInput({ dx: 1 });
  await sim.advance(500);
  const link = sim.link(ann);
  const { snapshots } = ann.stats;
  const hiddenAt = heroOf(sim, "ann").x;
  const sentBefore = sim.stats.bytesSent;
  link.stall();
  await sim.advance(300_000);
  const stoppedAt = heroOf(sim, "ann").x;
  expect(stoppedAt - hiddenAt).toBeLessThanOrEqual(SPEED * 2.1);
  expect(sim.stats.bytesSent - sentBefore).toBeLessThan(10_000);
  expect(ann.pose(ann.avatar).x - hiddenAt).toBeLessThan(SPEED * 1);

  ann.setInput({ dx: 0 });
  const ticks = sim.run((room) => room.tick);
  link.restore();
  await sim.advance(8000);
  expect(ann.status).toBe("connected");
  expect(ann.stats.snapshots).toBe(snapshots + 1);
  expect(sim.run((room) => room.tick) - ticks).toBeLessThan(100);
  expect(ann.pose(ann.avatar).x).toBeCloseTo(stoppedAt, 5);
});

test("the client's clock follows the room's through resting, hibernation and a crash", async () => {
  const sim = range();
  const ann = await joinSlowly(sim, "ann", 100);
  for (const upset of [() => sim.advance(60_000), () => sim.hibernate(), () => sim.crash()]) {
    await upset();
    await sim.advance(3000);
    expect(Math.abs(ann.now - sim.run((room) => room.now))).toBeLessThanOrEqual(1);
  }
  expect(ann.stats.rttMs).toBe(200);
});
