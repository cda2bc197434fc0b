import { t } from "edgeroom";
import { walk } from "edgeroom/voxel";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { bounds, coin, coinRoom, dump, failNext, flat, hero, outcome, seatedSocket } from "./coin-room.js";

const spawnMany = (count) => (room) => {
  for (let index = 0; index < count; index++) room.spawn("coin");
};

test.each([0, 6000])("ST1: all that is durable survives a crash %i ms later", async (laterMs) => {
  const sim = coinRoom({ world: flat, onCreate: spawnMany(3) });
  const ann = await sim.join("ann");
  sim.run((room) => room.schedule(1e6, "mint"));
  await sim.script(ann, (room, player) => {
    const [gone, owned, door] = room.all("coin");
    room.destroy(gone);
    room.setOwner(owned, player);
    room.teleport(owned, [5.001, 6, 7]);
    room.setTeam(door, "north");
    door.label = "문";
    room.world.occupy(door, [{ min: [2, 0, 0], max: [2, 0, 0] }], "wood");
    room.world.set(0, -1, 0, "wood");
  });
  await sim.advance(laterMs);
  const look = () =>
    sim.run((room) => {
      const { loaded } = sim.object;
      return [
        JSON.stringify(room.all("coin").sort((a, b) => a.id - b.id)),
        room.world.raycast([0.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 9 }).cell,
        room.world.get(0, -1, 0).name,
        loaded.tombstones(),
        loaded.timers(),
      ];
    });
  const before = look();
  await sim.crash();
  expect(look()).toEqual(before);
  expect(before.slice(1, 3)).toEqual([[2, 0, 0], "wood"]);
});

test("ST2: a crash loses at most 5 s of volatile fields, and none of an avatar's since the last journal row", async () => {
  const sim = coinRoom({ onCreate: spawnMany(1), onTick: (room) => void room.first("coin").x++ });
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  ann.setInput({ dx: 1 });
  await sim.advance(12_000);
  ann.setInput({ dx: 0 });
  await sim.step(2);
  await sim.call(bob, "earn");
  const positions = () => sim.run((room) => [room.first("coin").x, room.player("ann").avatar.x]);
  const before = positions();
  await sim.crash();
  const after = positions();
  expect(before[0] - after[0]).toBeGreaterThan(0);
  expect(before[0] - after[0]).toBeLessThanOrEqual(100);
  expect(after[1]).toBe(before[1]);
});

test("ST3: 1,000 moving entities write at most a row a second", async () => {
  const onTick = (room) => {
    for (const mover of room.all("coin")) mover.x += 0.1;
  };
  const sim = coinRoom({ onCreate: spawnMany(1000), onTick, interest: { radius: 4 }, idleMs: Infinity });
  await sim.join("ann");
  const { rowsWritten } = sim.stats;
  await sim.advance(31_000);
  expect(sim.run((room) => room.first("coin").x)).toBeGreaterThan(60);
  expect(sim.stats.rowsWritten - rowsWritten).toBeLessThanOrEqual(31);
  expect(sim.logs).toEqual([]);
});

test("ST3: a tick's commands share one row, whatever they change", async () => {
  const sim = coinRoom({ onCreate: spawnMany(5000), interest: { radius: 0 }, visible: { coin: () => false } });
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const { rowsWritten } = sim.stats;
  sim.trace.script = (room) => room.all("coin").forEach((each) => void each.value++);
  await sim.settle(Promise.all([ann.call("script"), bob.call("script"), bob.call("earn")]));
  expect(sim.stats.rowsWritten - rowsWritten).toBe(1);
});

test("ST3: the journal goes round its ring, and a room that writes every tick is warned once", async () => {
  const sim = coinRoom({ onTick: (room) => void (room.first("hero") && room.first("hero").gold++) });
  const ann = await sim.join("ann");
  await sim.step(1130);
  const { gold } = ann.avatar;
  await sim.crash();
  expect(sim.run((room) => room.first("hero").gold)).toBe(gold);
  expect(dump(sim).room_journal).toHaveLength(512);
  expect(sim.logs).toMatchObject([{ level: "warn", event: "row_every_tick", field: "hero.gold" }]);
});

test("ST3, FL3: a blob past rowBytes is split over rows, and its spare rows go when it shrinks", async () => {
  const sim = coinRoom({}, { entities: { hero, coin: { ...coin, data: t.bytes({ max: 1e6 }) } } });
  const size = LIMITS.rowBytes / 2 + 1;
  sim.run((room) => [1, 2].map((byte) => room.spawn("coin", { data: new Uint8Array(size).fill(byte) })));
  await sim.step();
  await sim.crash();
  expect(sim.run((room) => room.all("coin").map(({ data }) => data[size - 1]))).toEqual([1, 2]);
  const journalRows = () => sim.object.sql.exec("SELECT key FROM room_journal").length;
  expect(journalRows()).toBe(2);
  await sim.hibernate();
  expect(journalRows()).toBe(1);
  expect(sim.run((room) => room.all("coin").map(({ data }) => data[size - 1]))).toEqual([1, 2]);
});

test("ST4: when a commit fails, nothing of its tick is sent or stored, and the object resets", async () => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann");
  const before = dump(sim);
  failNext(sim, /DELETE.*journal/);
  ann.update({ commands: [[1, "earn", {}, 0]] });
  await sim.step(2);
  expect([ann.frames.length, ann.closed, sim.object.loaded]).toEqual([1, "restarted", undefined]);
  expect(dump(sim)).toEqual(before);
});

test("ST4: a checkpoint that fails halfway loses nothing", async () => {
  const sim = coinRoom({ world: flat });
  const ann = await sim.join("ann");
  await sim.script(ann, (room) => void room.world.set(0, 0, 0, "wood"));
  failNext(sim, /INSERT.*meta/);
  await sim.advance(8000);
  expect([sim.logs[0].event, ann.epoch, ann.world.get(0, 0, 0).name]).toEqual(["reset", 2, "wood"]);
});

test("VX9: a stored chunk outlives its generator, and records that generator's version", async () => {
  const sim = coinRoom({ world: { ...flat, version: 1 } });
  sim.run((room) => room.world.get(0, -1, 0));
  await sim.deploy({ world: { bounds, version: 2, generate: (chunk) => chunk.fill(chunk.min, chunk.max, "wood") } });
  expect(sim.run(({ world }) => [0, 16].map((x) => world.get(x, -1, 0).name))).toEqual(["stone", "wood"]);
  await sim.advance(6000);
  expect([0, 1].map((cx) => sim.object.loaded.savedChunk(cx, -1, 0).source)).toEqual([1, 2]);
});

test("VX2: a chunk whose generator throws is corrupt, in the room and on clients, and is not stored as air", async () => {
  const generate = (chunk) => (chunk.min[0] === 0 ? chunk.missing() : flat.generate(chunk));
  const sim = coinRoom({ world: { ...flat, generate } });
  const ann = await sim.join("ann");
  await sim.step(10);
  const cells = [
    [0, -1, 0],
    [-1, -1, 0],
    [-1, 1, 0],
    [500, 0, 0],
  ];
  const states = ({ world }) => cells.map((cell) => world.chunkState(...cell));
  expect([sim.run(states), states(ann)]).toEqual(Array(2).fill(["corrupt", "loaded", "empty", "absent"]));
  expect(ann.world.chunkState(100, 0, 0)).toBe("loading");
  expect(sim.run(({ world }) => world.raycast([-3, 1, 0], [1, 0, 0], { maxDistance: 9 }).status)).toBe("unknown");
  expect(await outcome(sim.script(ann, ({ world }) => void world.set(0, 0, 0, "wood")))).not.toBe("ok");
  await sim.deploy({ world: flat });
  expect(sim.run(({ world }) => world.get(0, -1, 0).name)).toBe("stone");
});

test("VX9, FL3: with memory for four chunks, edits to ten all survive a crash", async () => {
  const sim = coinRoom({ world: { ...flat, viewRadius: 0 }, limits: { residentChunkBytes: 4 * 1024 } });
  const ann = await sim.join("ann");
  const xs = Array.from({ length: 8 }, (_, index) => -128 + 16 * index);
  for (const x of xs) await sim.script(ann, ({ world }) => void world.set(x, -1, 0, "wood"));
  await sim.script(ann, ({ world }) => void world.fill([64, -16, 0], [79, -1, 15], "air"));
  expect(sim.object.loaded.room.world.residentChunks).toBeLessThan(9);
  await sim.script(ann, ({ world }, player) => {
    player.avatar.gold--;
    world.fill([15, -1, 0], [16, -1, 0], "wood");
  });
  await sim.crash();
  sim.run((room) => {
    expect([...xs, 15, 16].map((x) => room.world.get(x, -1, 0).name)).toEqual(Array(10).fill("wood"));
    expect([room.world.chunkState(64, -1, 0), room.first("hero").gold]).toEqual(["empty", -1]);
  });
});

test.each([0, 100_000])("a body pressed into a corner at %i stays out of it, through digging and saves", async (at) => {
  const agent = { radius: 0.3, height: 1.8, step: 0 };
  const move = (body, { dx }, { world, dt }) => void walk(world, agent, body, { dx, dz: dx }, dt);
  const generate = (chunk) => {
    chunk.fill(chunk.min, chunk.max, "stone");
    chunk.fill([at - 3, 0, at - 3], [at, 5, at], "air");
  };
  const world = { bounds: { min: [at - 16, -16, at - 16], max: [at + 15, 15, at + 15] }, generate };
  const onJoin = (room, player) => {
    player.avatar = room.spawn("hero", { x: at - 1, z: at - 1 }, { owner: player });
  };
  const sim = coinRoom({ world, move, onJoin }, { entities: { hero: { ...hero, ...t.body() }, coin } });
  const ann = await sim.join("ann", { move });
  ann.setInput({ dx: 1 });
  await sim.step(20);
  for (let depth = 1; depth <= 4; depth++) {
    await sim.script(ann, (room) => void room.world.set(at, -depth, at, "air"));
    await (depth % 2 ? sim.crash() : sim.hibernate());
    await sim.advance(2000);
    const { x, y, z } = sim.run((room) => room.first("hero"));
    expect(Math.max(x, z) + agent.radius).toBeLessThanOrEqual(at + 1 + 1e-9);
    expect(y).toBeCloseTo(-depth);
  }
  const { corrections } = ann.stats;
  await sim.advance(3000);
  expect(ann.stats.corrections).toBe(corrections);
});
