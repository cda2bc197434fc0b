import { expect, test, vi } from "vitest";
import { EntityView } from "../../src/room/replication/view.ts";
import { times } from "../room/coin-room.js";
import { act, chestRoom, expectConverged, tap, watch, world } from "./chest-room.js";

async function bytesSentIn(sim, ms) {
  const before = sim.stats.bytesSent;
  await sim.advance(ms);
  return sim.stats.bytesSent - before;
}

const MIXED = ["stone", "wood", "glass", "air", "wood", "air", "air"];

/** A world in which one cell of each of some chunks changes in every tick. Each of them is 1 kB whole. */
function flickering(chunks, options) {
  const cells = times(chunks, (i) =>
    [(i % 5) - 2, Math.floor(i / 25) - 2, (Math.floor(i / 5) % 5) - 2].map((c) => 16 * c),
  );
  const corners = new Set([...cells, [48, 0, 0]].map(String));
  const generate = (chunk) => {
    const [x, y, z] = chunk.min;
    if (!corners.has(String(chunk.min))) return;
    for (let i = 0; i < 4096; i += 2) chunk.set(x + (i & 15), y + (i >> 8), z + ((i >> 4) & 15), MIXED[(i * i) % 7]);
  };
  const onTick = (room) => cells.map((cell) => room.world.set(...cell, room.tick % 2 ? "wood" : "glass"));
  return chestRoom({ world: { ...world, generate }, onTick, ...options });
}

test.each([
  [30, 100_000, 1000],
  [10, 6000, 7000],
])(
  "FL9: with %i chunks changing and %i B/s, traffic after a stall returns to what it was",
  async (chunks, bytesPerSecond, settleMs) => {
    const sim = flickering(chunks, { bytesPerSecond });
    const ann = await sim.join("ann");
    await sim.advance(settleMs);
    const usual = await bytesSentIn(sim, 1000);
    expect(usual).toBeLessThan(0.75 * bytesPerSecond);
    sim.link(ann).stall();
    await sim.advance(2500);
    sim.link(ann).restore();
    await sim.advance(settleMs);
    expect(await bytesSentIn(sim, 1000)).toBeLessThan(1.2 * usual);
    expect(ann.stats.snapshots).toBe(1);
  },
);

test("FL9: patches that would take the whole budget starve neither new chunks nor entities", async () => {
  const sim = flickering(10, { bytesPerSecond: 3000 });
  const ann = await sim.join("ann");
  await sim.advance(15_000);
  await act(sim, (room) => [room.teleport(room.first("hero"), [16, 0, 0]), room.spawn("chest")]);
  const sent = await bytesSentIn(sim, 10_000);
  expect(ann.world.chunkState(50, 0, 0)).toBe("loaded");
  expect(ann.all("chest")).toHaveLength(1);
  expect(sent).toBeLessThan(1.3 * 30_000);
});

test.each([
  ["one that changes in every tick", 1],
  ["many at once", 40],
])("FL9: large records, %s, do not hold back small ones, and keep to the budget", async (_what, count) => {
  const onTick = (room) => {
    for (const ghost of room.all("ghost")) ghost.count++;
    for (const chest of room.all("chest")) chest.label = String(room.tick).padEnd(20_000);
  };
  const sim = chestRoom({ onTick, priority: { ghost: count > 1 ? 2 : 1 } });
  const ann = await sim.join("ann");
  await act(sim, (room) => [times(count, () => room.spawn("chest")), room.spawn("ghost")]);
  const [ghosts, chests] = [watch(ann, "ghost"), watch(ann, "chest")];
  const sent = await bytesSentIn(sim, 10_000);
  expect(ghosts.length, "the ghost changed in each of 200 ticks").toBe(200);
  expect(ann.all("chest")).toHaveLength(count);
  expect(chests.length).toBeGreaterThan(110);
  expect(sent).toBeLessThan(1.05 * 2_621_440);
});

test("FL9: the work of sending a backlog grows with its size, and no faster", async () => {
  const entriesRead = async (count) => {
    // A `visible` rule is asked again in every tick, whatever is owed.
    const sim = chestRoom({ bytesPerSecond: 2000, visible: {} });
    const ann = await sim.join("ann");
    sim.run((room) => times(count, () => room.spawn("chest")));
    await sim.step();
    const seek = vi.spyOn(EntityView.prototype, "seek");
    const scan = vi.spyOn(EntityView.prototype, "listOwed");
    while (sim.object.loaded.owesFrames) await sim.step();
    const read = seek.mock.calls.length + count * scan.mock.calls.length;
    vi.restoreAllMocks();
    expect(ann.all("chest")).toHaveLength(count);
    return read;
  };
  expect((await entriesRead(5000)) / (await entriesRead(500))).toBeLessThan(12.5);
});

test("FL9: records that wait while entities come, change and go all arrive in the end", async () => {
  const sim = chestRoom({ bytesPerSecond: 400 });
  const ann = await sim.join("ann");
  for (let round = 0; round < 100; round++) {
    await act(sim, (room) => {
      for (const chest of room.all("chest").slice(1, 6)) room.destroy(chest);
      for (const chest of room.all("chest")) chest.x = (chest.x + 7) % 30;
      times(5, (i) => room.spawn("chest", { label: "x".repeat(i === round % 20 ? 500 : 1) }));
    });
  }
  await sim.advance(10_000);
  expectConverged(sim, ann);
  expect(ann.stats).toMatchObject({ snapshots: 1, rejected: {} });
});

test("FL9: a player who is kept from entities by full views is logged, and the room can still rest", async () => {
  const sim = chestRoom({ limits: { viewEntries: 10 } });
  await sim.join("ann");
  await act(sim, (room) => times(9, () => room.spawn("chest")));
  const bob = await sim.join("bob");
  const frames = tap(sim, bob);
  await sim.advance(20_000);
  expect(sim.limits).toEqual(["viewEntries ann"]);
  expect({ frames, parked: sim.stats.parked }).toEqual({ frames: [], parked: true });
});

test("FL9: a short budget, a silent client and its closing are each logged, once a minute", async () => {
  const onTick = (room) => room.all("chest").map((chest) => chest.count++);
  const sim = chestRoom({ onTick, bytesPerSecond: 500 });
  const ann = await sim.join("ann");
  await act(sim, (room) => times(50, () => room.spawn("chest")));
  await sim.advance(65_000);
  sim.link(ann).stall();
  await sim.advance(11_000);
  expect(sim.limits).toEqual(["bytesPerSecond ann", "bytesPerSecond ann", "unacknowledgedBytes ann", "stallMs ann"]);
});

test.each(["record", "event"])("FL9: a large %s that is owed to everyone goes out over several ticks", async (kind) => {
  const sim = chestRoom();
  const label = "\u{1F600}".repeat(100_000);
  const clients = [];
  for (let i = 0; i < 60; i++) clients.push(await sim.join(`p${i}`));
  sim.run((room) => {
    const chest = room.spawn("chest", { label });
    if (kind === "event") room.emit("fired", { chest });
  });
  const sent = [];
  for (let tick = 0; tick < 4; tick++) {
    const before = sim.stats.bytesSent;
    await sim.step();
    sent.push(Math.round((sim.stats.bytesSent - before) / 400_000));
  }
  expect(sent).toEqual([26, 26, 8, 0]);
  expect(clients.every((client) => client.first("chest").label === label)).toBe(true);
  expect(sim.limits).toEqual(["surgeBytes p26"]);
});

test("FL9: a large record does not hold back small ones while patches take most of the budget", async () => {
  let small;
  const sim = chestRoom({
    world,
    bytesPerSecond: 20_000,
    onTick(room) {
      if (!small) return;
      const material = small.count++ % 2 ? "wood" : "glass";
      times(32, (i) => room.world.set((i % 4) * 16 - 31, (i >> 4) * 16 + 1, ((i >> 2) % 4) * 16 - 31, material));
    },
  });
  const chests = await act(sim, (room) => times(2, () => room.spawn("chest")));
  const ann = await sim.join("ann");
  await sim.advance(10_000);
  [small] = chests;
  sim.run(() => small.count++);
  await sim.advance(3000);
  sim.run(() => (chests[1].label = "x".repeat(100_000)));
  let ticksBehind = 0;
  for (let i = 0; i < 200; i++) {
    await sim.step();
    ticksBehind = Math.max(ticksBehind, small.count - ann.get(small).count);
  }
  expect(ticksBehind).toBeLessThan(3);
  expect(ann.get(chests[1]).label).toHaveLength(100_000);
});
