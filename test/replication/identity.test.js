import { expect, test } from "vitest";
import { act, chestRoom, expectConverged, keyOf, watch } from "./chest-room.js";

const spawnAndDestroy = (room) => {
  const chest = room.spawn("chest");
  room.destroy(chest);
  return keyOf(chest);
};

test("ID1: a slot's next life is another entity, and each room has its own instance", async () => {
  const sim = chestRoom({ graceMs: 0 });
  const ann = await sim.join("ann");
  const first = await act(sim, (room) => room.spawn("chest", { label: "old", count: 5 }));
  const seen = ann.get(first);
  await act(sim, (room) => room.destroy(first));
  await sim.advance(10_000);
  const second = await act(sim, (room) => room.spawn("chest"));
  expect([second.id, second.generation]).toEqual([first.id, first.generation + 1]);
  expect(ann.get(first)).toBeUndefined();
  expect(ann.get(second)).toMatchObject({ label: "", count: 0 });
  expect(seen).toMatchObject({ alive: false, label: "old" });
  expect(sim.run((room) => room.instance)).not.toBe(chestRoom({}, 2).run((room) => room.instance));
});

test("ID2, RP4: with 8 bits a slot is retired at its last generation, and no key repeats across crashes", async () => {
  const sim = chestRoom({ graceMs: 0, idleMs: 0, limits: { generationBits: 8 } });
  const keys = [];
  for (let life = 0; life < 260; life++) {
    keys.push(await act(sim, spawnAndDestroy));
    if (life % 17 === 0 || life === 254) await sim.crash();
    await sim.advance(10_100);
    if (life === 255) await sim.crash();
  }
  expect(new Set(keys.map(({ id, generation }) => `${id}:${generation}`)).size).toBe(260);
  expect(keys.slice(254, 256)).toMatchObject([
    { id: 0, generation: 255 },
    { id: 1, generation: 1 },
  ]);
  expect(keys.at(-1)).toMatchObject({ id: 1, generation: 5 });
});

test.each([
  [0, 10_000],
  [25_000, 25_000],
])("ID3: with a grace of %i ms a stored tombstone stands for %i ms, and sets no alarm", async (graceMs, standMs) => {
  const sim = chestRoom({ graceMs });
  const dead = await act(sim, spawnAndDestroy);
  await sim.hibernate();
  expect(sim.object.alarmAtMs).toBeUndefined();
  await sim.advance(standMs - 1000);
  expect((await act(sim, (room) => room.spawn("chest"))).id).not.toBe(dead.id);
  await sim.advance(1000);
  expect(await act(sim, (room) => room.spawn("chest").id)).toBe(dead.id);
});

/** Ann stops reading, and is being skipped by the time that the chest she sees is destroyed. */
async function missedDestroy(options) {
  const sim = chestRoom({ graceMs: 0, ...options });
  const ann = await sim.join("ann");
  const chest = await act(sim, (room) => room.spawn("chest"));
  const lines = watch(ann, "chest");
  sim.link(ann).stall();
  await act(sim, (room) => room.spawn("score"));
  await sim.advance(2500);
  await act(sim, (room) => room.destroy(chest));
  return { sim, ann, chest, lines };
}

test("ID3: a slot is not reused while a slow connection's view holds it", async () => {
  const { sim, ann, chest, lines } = await missedDestroy({ limits: { stallMs: 18_000 } });
  await sim.advance(11_000);
  expect((await act(sim, (room) => room.spawn("score"))).id).not.toBe(chest.id);
  sim.link(ann).restore();
  await sim.step(8);
  expect(lines).toEqual(["despawn destroyed"]);
  expect((await act(sim, (room) => room.spawn("score"))).id).toBe(chest.id);
});

test("ID4: at the cap, only the connection that still holds a pruned tombstone gets a snapshot", async () => {
  const { sim, ann, chest, lines } = await missedDestroy({ limits: { tombstones: 2 } });
  const bob = await sim.join("bob");
  await act(sim, (room) => [spawnAndDestroy(room), spawnAndDestroy(room)]);
  const next = await act(sim, (room) => room.spawn("chest"));
  expect(keyOf(next)).toEqual({ ...keyOf(chest), generation: 2 });
  sim.link(ann).restore();
  await sim.step(8);
  expect(lines).toEqual(["despawn resync", "spawn"]);
  expect([ann.stats.snapshots, bob.stats.snapshots]).toEqual([2, 1]);
  expectConverged(sim, ann);
});

test("ID5: a dead handle keeps its last values, refuses writes, and never reaches the next occupant", async () => {
  const sim = chestRoom({ graceMs: 0 });
  const old = await act(sim, (room) => room.spawn("chest", { x: 3, label: "old" }, { owner: "ann" }));
  await act(sim, (room) => room.destroy(old));
  await sim.advance(10_000);
  const next = await act(sim, (room) => room.spawn("chest", { x: 9, label: "new" }));
  expect(next.id).toBe(old.id);
  expect([old.alive, old.x, old.label, old.ownerId]).toEqual([false, 3, "old", "ann"]);
  const writes = [
    () => Object.assign(old, { x: 1 }),
    () => Object.assign(old, { label: "a" }),
    (room) => room.teleport(old, [0, 0, 0]),
    (room) => room.setOwner(old, "bob"),
  ];
  for (const write of writes) expect(() => sim.run(write)).toThrow(expect.objectContaining({ code: "stale_entity" }));
  sim.run((room) => room.destroy(old));
  expect([next.alive, next.x, sim.run((room) => room.get(old))]).toEqual([true, 9, undefined]);
});

test("ID5: spawning and destroying while iterating visits each entity once", () => {
  const counts = chestRoom().run((room) => {
    for (let count = 0; count < 100; count++) room.spawn("chest", { count });
    for (const chest of room.all("chest")) {
      room.destroy(chest);
      room.spawn("chest", { count: chest.count + 100 });
    }
    return room.all("chest").map(({ count }) => count);
  });
  expect(counts.sort()).toEqual(Array.from({ length: 100 }, (_, i) => i + 100));
});

test("ID6: a uuid is of version 7, differs between entities and survives a crash", async () => {
  const sim = chestRoom();
  const [names, now] = await act(sim, (room) => [[room.spawn("score").name, room.spawn("score").name], room.now]);
  expect(names[0]).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(Number.parseInt(names[0].replace("-", "").slice(0, 12), 16)).toBe(Math.floor(now));
  expect(names[1]).not.toBe(names[0]);
  await sim.crash();
  expect((await sim.join("ann")).all("score").map(({ name }) => name)).toEqual(names);
});

test("a newcomer in the tick of a destroy inherits nothing, and a command for the dead is refused", async () => {
  const sim = chestRoom();
  const ann = await sim.join("ann");
  const first = await act(sim, (room) => room.spawn("chest", { x: 5, label: "old" }));
  const lines = watch(ann, "chest");
  await act(sim, (room) => [room.destroy(first), room.spawn("chest", { x: -5 })]);
  expect(lines).toEqual(["despawn destroyed", "spawn"]);
  await expect(sim.settle(ann.call("open", { chest: keyOf(first) }))).rejects.toMatchObject({ code: "stale_entity" });
  expect(ann.all("chest")).toMatchObject([{ label: "", count: 0 }]);
  expect(ann.pose(ann.first("chest")).x).toBe(-5);
});

test.each([
  ["just before", 2],
  ["at", 3],
  ["after", 9],
])("an entity is gone for a client that resumes %s its tombstone's pruning", async (_when, others) => {
  const sim = chestRoom({ limits: { tombstones: 3 } });
  const ann = await sim.join("ann");
  const chest = await act(sim, (room) => room.spawn("chest"));
  const seen = ann.get(chest);
  sim.link(ann).cut();
  await act(sim, (room) => room.destroy(chest));
  for (let i = 0; i < others; i++) await act(sim, spawnAndDestroy);
  await act(sim, (room) => room.spawn("chest"));
  sim.link(ann).restore();
  await sim.advance(6000);
  expect([ann.status, seen.alive, ann.get(chest)]).toEqual(["connected", false, undefined]);
  expectConverged(sim, ann);
});
