import { expect, test } from "vitest";
import { coinRoom } from "./coin-room.js";

/** A player walks in a room whose clock behaves as Cloudflare's does. `ticks` has the true time of each. */
async function walking() {
  const ticks = [];
  const slow = { ms: 0 };
  const sim = coinRoom({
    onTick() {
      ticks.push(sim.elapsedMs);
      sim.object.stall(slow.ms);
      slow.ms = 0;
    },
  });
  sim.object.clock = "production";
  const ann = await sim.join("ann");
  sim.link(ann).delay(60);
  ann.setInput({ dx: 1 });
  await sim.advance(1000);
  return { sim, ann, ticks, slow };
}

test("FL3: on production's clock a room keeps its rate, and reports no delay", async () => {
  const { sim, ticks } = await walking();
  const before = ticks.length;
  await sim.advance(10_000);
  expect(ticks.length - before).toBe(200);
  expect(sim.object.loaded.status().behindMs).toBe(0);
  expect(sim.logs).toEqual([]);
});

test("FL3: on production's clock a stalled tick is followed by no burst, and the room says that it is behind", async () => {
  const { sim, ann, ticks, slow } = await walking();
  slow.ms = 2000;
  await sim.step();
  const [before, resumedMs] = [ticks.length, sim.elapsedMs];
  await sim.advance(1000);
  expect(ticks.length - before).toBeLessThanOrEqual(21);
  expect(ticks.filter((atMs) => atMs >= resumedMs && atMs < resumedMs + 1000).length).toBeLessThanOrEqual(21);
  expect(sim.object.loaded.status().behindMs).toBeGreaterThan(1800);
  expect(sim.logs).toMatchObject([{ event: "overloaded", level: "warn" }]);
  expect(Math.abs(ann.now - sim.object.nowMs)).toBeLessThan(250);
});
