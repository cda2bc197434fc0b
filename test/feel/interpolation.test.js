import { expect, test } from "vitest";
import { film, joinSlowly, range, SPEED, strides } from "./range.js";

/** Rounding to 1/64 lets one tick's stride be off by that much. */
const ROUNDING = (1 / 64) * (16 / 50);

async function watch(values, { delayMs = 100, jitterMs = 0, options, seed } = {}) {
  const sim = range(options, seed);
  sim.run((room) => room.spawn("target", values));
  const ann = await joinSlowly(sim, "ann", delayMs, jitterMs);
  const change = (edit) => sim.run((room) => void edit(room.first("target"), room));
  return { sim, ann, target: ann.first("target"), change };
}

test.each([1, 2, 3])("with 30 ms of jitter, remote motion never runs backwards or stalls (seed %i)", async (seed) => {
  const { sim, ann, target } = await watch({ vx: SPEED }, { jitterMs: 30, seed });
  const steps = strides(await film(sim, 20_000, () => ann.pose(target).x));
  expect(Math.min(...steps)).toBeGreaterThan(SPEED * 0.016 * 0.8);
  expect(Math.max(...steps)).toBeLessThan(SPEED * 0.016 * 1.2);
});

test("the delay grows with jitter and shrinks again without it", async () => {
  const { sim, ann, target } = await watch({ vx: SPEED });
  const delayMs = async () => {
    await film(sim, 6000, () => ann.pose(target));
    await sim.advance(50 - (sim.elapsedMs % 50));
    return ((sim.run((room) => room.first("target").x) - ann.pose(target).x) / SPEED) * 1000;
  };
  const calm = await delayMs();
  sim.link(ann).delay(100, 120);
  expect(await delayMs()).toBeGreaterThan(calm + 80);
  sim.link(ann).delay(100);
  expect(await delayMs()).toBeCloseTo(calm, 0);
  expect(calm).toBeLessThanOrEqual(200);
});

test("after standing for 10 s an entity starts at its true speed, stops without overshoot, and respawns with a snap", async () => {
  const { sim, ann, target, change } = await watch({});
  await film(sim, 10_000, () => ann.pose(target));
  change((it) => Object.assign(it, { vx: SPEED }));
  const walking = await film(sim, 1000, () => ann.pose(target).x);
  const moving = strides(walking).filter((stride) => stride !== 0);
  expect(moving.length).toBeGreaterThan(40);
  expect(moving[0]).toBeLessThanOrEqual(SPEED * 0.016 + ROUNDING);
  for (const stride of moving.slice(1)) expect(Math.abs(stride - SPEED * 0.016)).toBeLessThanOrEqual(ROUNDING);

  change((it) => Object.assign(it, { vx: 0 }));
  const stopping = await film(sim, 1000, () => ann.pose(target).x);
  expect(Math.max(...stopping)).toBe(target.x);
  expect(stopping.at(-1)).toBe(target.x);

  const stood = target.x;
  change((it, room) => room.teleport(it, [stood + 100, 0, 0]));
  expect(new Set(await film(sim, 500, () => ann.pose(target).x))).toEqual(new Set([stood, stood + 100]));
});

test("an angle takes the short way round", async () => {
  const { sim, ann, target, change } = await watch({ yaw: 3 });
  change((it) => Object.assign(it, { yaw: -3 }));
  const frames = await film(sim, 500, () => ann.pose(target).yaw);
  expect(new Set(frames).size).toBeGreaterThan(3);
  for (const yaw of frames) expect(Math.abs(yaw)).toBeGreaterThan(2.99);
  expect(frames.at(-1)).toBeCloseTo(-3, 2);
});

test("an entity that the budget holds back still glides", async () => {
  const sim = range({ bytesPerSecond: 4000 });
  const ann = await joinSlowly(sim, "ann", 50);
  sim.run((room) => {
    for (let i = 0; i < 60; i++) room.spawn("target", { vx: SPEED });
  });
  await sim.advance(5000);
  const target = ann.first("target");
  const steps = strides(await film(sim, 3000, () => ann.pose(target).x));
  expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
  expect(Math.max(...steps)).toBeLessThan(SPEED * 0.016 * 2);
});

test.each([0, 30])(
  "a rewound target is within 0.05 cells of where it was drawn, with %i ms of jitter",
  async (jitterMs) => {
    const { sim, ann, target, change } = await watch({ vx: SPEED, spin: 2 }, { jitterMs });
    for (let shot = 0; shot < 20; shot++) {
      change((it) => Object.assign(it, { hp: shot, vx: shot % 3 ? SPEED : -SPEED }));
      await sim.advance(31 * shot);
      const drawn = ann.pose(target);
      await sim.advance(9);
      ann.setInput({ fire: true });
      const [x, yaw, wobble, hp] = await sim.settle(ann.call("look", { target }));
      expect(Math.abs(x - drawn.x)).toBeLessThan(1e-6);
      expect([yaw, wobble, hp]).toEqual([expect.closeTo(drawn.yaw, 6), expect.closeTo(drawn.wobble, 6), drawn.hp]);
      await sim.step(4);
      expect(Math.abs(sim.run((room) => room.memory.shots.at(-1).x) - drawn.x)).toBeLessThan(1e-6);
    }
  },
);

test("rewind reaches back no further than maxRewindMs, and not across a reset", async () => {
  const { sim, ann, target, change } = await watch({ vx: SPEED }, { delayMs: 300, options: { maxRewindMs: 200 } });
  const [seen, , , , present] = await sim.settle(ann.call("look", { target }));
  // The command runs before its tick's movement, so the present is one tick old.
  expect(present - seen).toBeCloseTo(SPEED * 0.15, 1);

  const looking = ann.call("look", { target });
  await sim.advance(250);
  change((it, room) => room.reset(it));
  expect(await sim.settle(looking)).toBeUndefined();
});

test("a renderer that starts after the join is told of the chunks that came before it, once each", async () => {
  const sim = range();
  const ann = await sim.join("ann");
  const heard = [];
  ann.on("chunk", (at) => heard.push(String(at)));
  expect(heard).toContain("0,-1,0");
  await sim.step(10);
  expect(new Set(heard).size).toBe(heard.length);
});
