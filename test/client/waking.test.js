import { describe, expect, onTestFinished, test, vi } from "vitest";
import { watchWakes } from "../../src/client/connection/wakes.ts";
import { film, move, range, SPEED } from "../feel/range.js";
import { act, chestRoom } from "../replication/chest-room.js";
import { coinRoom, endings, times } from "../room/coin-room.js";
import { device, timeUntil } from "./device.js";

const HEARTBEAT_MS = 5000;

async function seated(sim, options, delayMs = 0) {
  const phone = device(sim, "ann");
  phone.network.delay(delayMs);
  const ann = await sim.settle(phone.join(options));
  await sim.advance(1000);
  return { phone, ann };
}

test("CL2: a socket that died with the network is noticed within 3 s, and a call made meanwhile runs once", async () => {
  const sim = coinRoom();
  const { phone, ann } = await seated(sim, {}, 50);
  phone.changeNetwork();
  phone.wake();
  const earned = ann.call("earn", { gold: 5 });
  expect(await timeUntil(sim, () => ann.status === "reconnecting")).toBeLessThan(2500);
  expect(await sim.settle(earned)).toBe(5);
});

test("CL2: neither more wakes nor frames from before the sleep keep a dead socket", async () => {
  const sim = coinRoom();
  const { phone, ann } = await seated(sim);
  const losses = endings(ann);
  phone.changeNetwork();
  for (let i = 0; i < 6; i++) {
    phone.wake();
    if (i === 0) phone.sockets[0].events.message("something that had been waiting");
    await sim.advance(500);
  }
  expect(losses).toEqual(["unreachable"]);
});

test("CL2: a retry that is waiting happens at once", async () => {
  const sim = coinRoom();
  const { phone, ann } = await seated(sim);
  phone.network.cut();
  await timeUntil(sim, () => phone.sockets.length === 7);
  await sim.step();
  phone.network.restore();
  phone.wake();
  expect(await timeUntil(sim, () => ann.status === "connected")).toBeLessThanOrEqual(100);
});

test("CL2: a socket that was still opening on the old network is dialled again, on a first join too", async () => {
  const sim = coinRoom();
  const phone = device(sim, "ann");
  const joining = phone.join();
  phone.changeNetwork();
  phone.wake();
  await sim.settle(joining);
  expect(sim.elapsedMs).toBeLessThan(3000);
});

test("CL2: a return to the tab keeps a healthy socket, and does not wake the room", async () => {
  const sim = coinRoom();
  const { phone, ann } = await seated(sim, { move: () => {} });
  await sim.hibernate();
  phone.wake();
  await sim.advance(HEARTBEAT_MS);
  expect(phone.sockets).toHaveLength(1);
  expect(ann.stats.snapshots).toBe(1);
  expect(sim.object.loaded).toBeUndefined();
});

test.each([20_000, 1500])("CL2: a socket that is busy receiving at %i B/s outlives any wake", async (bandwidth) => {
  const sim = chestRoom();
  const { phone, ann } = await seated(sim);
  phone.network.bandwidth(bandwidth);
  await act(sim, (room) => times(2, () => room.spawn("chest", { label: "x".repeat(60_000) })));
  const { bytesIn } = ann.stats;
  await timeUntil(sim, () => ann.stats.bytesIn > bytesIn + 8000);
  await timeUntil(sim, () => {
    phone.wake();
    return ann.all("chest").length === 2;
  });
  expect(phone.sockets).toHaveLength(1);
});

test("CL2: a link whose round trip is longer than a probe's wait is given longer", async () => {
  const sim = coinRoom();
  const { phone } = await seated(sim, {}, 1500);
  phone.wake();
  await sim.advance(2 * HEARTBEAT_MS);
  expect(phone.sockets).toHaveLength(1);
});

describe.each([
  ["stands still", true],
  ["runs on", false],
])("after a sleep in which the client's clock %s", (_name, clockStops) => {
  test("CL2: the round trip and a quiet room's clock are right by the next heartbeat", async () => {
    const sim = coinRoom();
    const { phone, ann } = await seated(sim, {}, 50);
    const { bytesOut } = ann.stats;
    await timeUntil(sim, () => ann.stats.bytesOut > bytesOut);
    await phone.sleep(8000, { clockStops });
    await sim.advance(1000);
    expect(ann.stats.rttMs, "the ping that was under way is not timed").toBeCloseTo(100);
    expect(Math.abs(ann.now - sim.object.nowMs)).toBeLessThan(60);
    expect(phone.sockets).toHaveLength(1);
    expect(ann.stats.rejected).toEqual({});
  });

  test("CL2: others are drawn as far behind as before", async () => {
    const sim = range();
    // The room logs that it has stopped sending to the sleeper.
    sim.object.onLog = () => {};
    const target = sim.run((room) => room.spawn("target", { vx: 1 }));
    const { phone, ann } = await seated(sim, {}, 50);
    const behind = async () => {
      const drawn = await film(sim, 400, () => ann.pose(ann.first("target")).x);
      return sim.run((room) => room.get(target).x) - drawn.at(-1);
    };
    const before = await behind();
    await phone.sleep(6000, { clockStops });
    await sim.advance(500);
    expect(await behind()).toBeCloseTo(before, 1);
    expect(phone.sockets).toHaveLength(1);
  });

  test("CL2: input is predicted at once, with no correction", async () => {
    const sim = range();
    const { phone, ann } = await seated(sim, { move }, 50);
    await phone.sleep(6000, { clockStops });
    await sim.advance(HEARTBEAT_MS);
    const start = ann.pose(ann.avatar).x;
    ann.setInput({ dx: 1 });
    const drawn = await film(sim, 1000, () => ann.pose(ann.avatar).x);
    expect(drawn[5]).toBeGreaterThan(start);
    expect(drawn.at(-1) - start).toBeCloseTo(SPEED, 0);
    expect(ann.stats.corrections).toBe(0);
  });
});

test("CL2: a client that has left no longer watches for wakes", async () => {
  const sim = coinRoom();
  const { phone, ann } = await seated(sim);
  await sim.settle(ann.leave());
  expect(phone.wakeListeners.size).toBe(0);
});

test("CL2: a sleep is told from the clocks within half a second, whichever of them ran", () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const clocks = { steadyMs: 0, wallMs: 0 };
  vi.spyOn(performance, "now").mockImplementation(() => clocks.steadyMs);
  vi.spyOn(Date, "now").mockImplementation(() => clocks.wallMs);
  onTestFinished(() => vi.useRealTimers().restoreAllMocks());
  const wakes = [];
  const stop = watchWakes((clockSlipped) => wakes.push({ clockSlipped }));
  const wakesAfter = (passed) => {
    clocks.steadyMs += passed.steadyMs;
    clocks.wallMs += passed.wallMs;
    vi.advanceTimersByTime(500);
    return wakes.splice(0);
  };
  expect(wakesAfter({ steadyMs: 1000, wallMs: 1100 }), "a hidden tab with coarse clocks").toEqual([]);
  expect(wakesAfter({ steadyMs: 500, wallMs: 60_000 })).toEqual([{ clockSlipped: true }]);
  expect(wakesAfter({ steadyMs: 60_000, wallMs: 60_000 })).toEqual([{ clockSlipped: false }]);
  expect(wakesAfter({ steadyMs: 500, wallMs: 500 }), "awake again").toEqual([]);
  stop();
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  ["died with the network", 100, 250, true],
  ["is only slow", 1200, 2500, false],
])("CL2: a first join goes on after a wake, when its open socket %s", async (_, delayMs, wakeAtMs, dies) => {
  const sim = coinRoom();
  const phone = device(sim, "ann");
  phone.network.delay(delayMs);
  const joining = phone.join();
  await sim.advance(wakeAtMs);
  if (dies) phone.changeNetwork();
  phone.wake();
  expect((await sim.settle(joining)).status).toBe("connected");
});
