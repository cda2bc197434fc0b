import { expect, test } from "vitest";
import { DIFF, RESET, SET, SPAWN, STEP } from "../../src/protocol/wire-1/records.ts";
import { act, chestRoom, expectConverged, joinOver, keyOf, tap, watch } from "./chest-room.js";

async function withChest(options, wire) {
  const sim = chestRoom(options);
  const { client: ann, link } = wire ? await joinOver(sim, wire, "ann") : { client: await sim.join("ann") };
  const frames = tap(sim, ann, link);
  const chest = await act(sim, (room) => room.spawn("chest", { x: 1, label: "a", items: ["key"] }));
  const records = () => frames.flatMap((frame) => frame.entities).filter(({ id }) => id === chest.id);
  return { sim, ann, chest, frames, records, lines: watch(ann, "chest") };
}

test("RP1: a spawn has every field, and coming back into view is a fresh one", async () => {
  const { sim, ann, chest, records } = await withChest();
  const first = ann.get(chest);
  const fields = { x: 1, y: 0, z: 0, count: 0, label: "a", items: ["key"], mood: "shut" };
  expect(first).toStrictEqual({ ...keyOf(chest), alive: true, ownerId: null, team: null, ...fields });
  await act(sim, () => Object.assign(chest, { x: 99 }));
  await act(sim, () => Object.assign(chest, { x: 1 }));
  expect(records().map(({ kind }) => kind)).toEqual([SPAWN, SPAWN]);
  expect(ann.get(chest)).not.toBe(first);
  expect(ann.get(chest)).toMatchObject(fields);
});

test("RP2: a delta has the generation, the changed fields, and the last record sent as its baseline", async () => {
  const { sim, chest, records, lines } = await withChest({}, "edgeroom.1");
  sim.run(() => chest.x++);
  await sim.step();
  await act(sim, () => chest.count++);
  await act(sim, () => Object.assign(chest, { label: "b" }));
  const [, ...deltas] = records();
  expect(deltas.map(({ kind, generation }) => [kind, generation])).toEqual([
    [DIFF, 1],
    [STEP, 1],
    [SET, 1],
  ]);
  expect(deltas.map(({ baseline }) => baseline)).toEqual(
    records()
      .slice(0, -1)
      .map(({ version }) => version),
  );
  expect(lines).toEqual(["change x", "change count", "change label"]);
});

test("RP2: in edgeroom.2 steps go in the motion section, and a record builds on them", async () => {
  const { sim, chest, frames, records, lines } = await withChest();
  sim.run(() => chest.x++);
  await sim.step();
  await act(sim, () => chest.count++);
  await act(sim, () => Object.assign(chest, { label: "b" }));
  expect(frames.map(({ motion }) => motion !== undefined)).toEqual([false, true, true, false]);
  expect(records().map(({ kind }) => kind)).toEqual([SPAWN, SET]);
  expect(lines).toEqual(["change x", "change count", "change label"]);
});

test("RP6: a despawn says why", async () => {
  const { sim, chest, lines } = await withChest();
  await act(sim, () => Object.assign(chest, { x: 99 }));
  await act(sim, () => Object.assign(chest, { x: 0 }));
  await act(sim, (room) => [room.destroy(chest), room.spawn("chest")]);
  await act(sim, (room) => room.close());
  expect(lines).toEqual(["despawn out_of_range", "spawn", "despawn destroyed", "spawn", "despawn room_closed"]);
});

async function fallBehind(sim, client) {
  sim.link(client).stall();
  await act(sim, (room) => room.spawn("score"));
  await sim.advance(2500);
}

test("RP6: a slow client does not learn what became of an entity after it left view", async () => {
  const { sim, ann, chest, lines } = await withChest();
  await fallBehind(sim, ann);
  await act(sim, () => Object.assign(chest, { x: 99 }));
  await act(sim, (room) => room.destroy(chest));
  sim.link(ann).restore();
  await sim.step(8);
  expect(lines).toEqual(["despawn out_of_range"]);
});

test("RP7: a connection that missed ticks gets one record, against what it really has", async () => {
  const { sim, ann, chest, records, lines } = await withChest();
  const bob = await sim.join("bob");
  await fallBehind(sim, ann);
  await act(sim, () => Object.assign(chest, { label: "b" }));
  for (let i = 0; i < 9; i++) await act(sim, () => chest.count++);
  sim.link(ann).restore();
  await sim.step(8);
  expect(records()).toMatchObject([{ kind: SPAWN }, { kind: SET, baseline: records()[0].version }]);
  expect(lines).toEqual(["change count,label"]);
  expect(ann.stats).toMatchObject({ snapshots: 1, rejected: {} });
  for (const client of [ann, bob]) expectConverged(sim, client);
});

test("RP8: a teleport snaps, and opens no new life", async () => {
  const { sim, ann, chest, records, lines } = await withChest();
  sim.run((room) => room.teleport(chest, [15, 0, 0]));
  await sim.step();
  sim.deliver();
  expect(ann.pose(ann.get(chest)).x).toBe(15);
  await act(sim, (room) => room.reset(chest));
  expect(
    records()
      .slice(1)
      .map(({ flags }) => flags & RESET),
  ).toEqual([RESET, RESET]);
  expect(lines).toEqual(["change x"]);
});

test("RP9: one frame a tick, and none when nothing concerns the connection", async () => {
  const { sim, chest, frames } = await withChest({ idleMs: Infinity });
  frames.length = 0;
  await act(sim, (room) => room.spawn("chest", { x: 500 }));
  await act(sim, () => Object.assign(chest, { x: 1.001 }));
  await sim.step(20);
  expect(frames).toEqual([]);
  sim.run((room) => room.spawn("chest"));
  await act(sim, (room) => [chest.count++, room.emit("fired", { chest })]);
  expect(frames).toHaveLength(1);
});

test("RP9: callbacks find the whole frame applied, and one that throws harms nothing", async () => {
  const { sim, ann, chest } = await withChest();
  const [errors, counts] = [[], []];
  ann.on("error", (error) => errors.push(error.message));
  ann.on("despawn", () => {
    counts.push(ann.all("score").length);
    throw new Error("oops");
  });
  ann.on("despawn", () => counts.push("next"));
  await act(sim, (room) => [room.destroy(chest), room.spawn("score"), room.spawn("score")]);
  expect([errors, counts, ann.stats.snapshots]).toEqual([["oops"], [2, "next"], 1]);
});

test("RP9: objects keep their identity across a resync and a crash", async () => {
  const { sim, ann, chest, lines } = await withChest();
  const seen = ann.get(chest);
  sim.link(ann).tamperDown = () => [];
  await act(sim, () => chest.count++);
  sim.link(ann).tamperDown = undefined;
  await act(sim, () => chest.count++);
  await sim.advance(2000);
  await sim.crash();
  await sim.advance(2000);
  expect(ann.get(chest)).toBe(seen);
  expect([seen.count, ann.stats.snapshots, lines]).toEqual([2, 3, ["change count"]]);
});

test.each([false, true])("an event's handler finds the entity that it names (volatile: %s)", async (volatile) => {
  const { sim, ann } = await withChest();
  const found = [];
  ann.onEvent("fired", ({ chest }) => found.push(ann.get(chest)?.label));
  await act(sim, (room) => room.emit("fired", { chest: room.spawn("chest", { label: "shot" }) }, { volatile }));
  expect(found).toEqual(["shot"]);
});

test.each(["joins", "walks into range"])(
  "a player who %s in the tick of an append and a destroy has the item once",
  async (how) => {
    let due = false;
    const { sim, chest } = await withChest({
      onTick(room) {
        if (!due || !room.player("bob") || chest.items.length > 1) return;
        chest.items = [...chest.items, "gem"];
        room.destroy(room.first("ghost"));
        room.player("bob").viewAt = null;
      },
    });
    await act(sim, (room) => room.spawn("ghost"));
    due = how === "joins";
    const bob = await sim.join("bob");
    if (!due) await act(sim, (room) => Object.assign(room.player("bob"), { viewAt: [500, 0, 0] }));
    const frames = tap(sim, bob);
    due = true;
    await act(sim, () => chest.count++);
    expect([bob.get(chest).items, bob.all("ghost"), bob.stats.rejected]).toEqual([["key", "gem"], [], {}]);
    expect(frames.flatMap((frame) => frame.despawns)).toEqual([]);
  },
);

test("frames that are held together, and a snapshot that outgrows the buffer, decode exactly", async () => {
  const sim = chestRoom();
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const bobs = tap(sim, bob);
  sim.run((room) => ["ann", "bob"].map((owner) => room.spawn("chest", { contents: `of-${owner}` }, { owner })));
  sim.tick();
  sim.run((room) => Array.from({ length: 40 }, (_, i) => room.spawn("chest", { label: `${i}é`.repeat(i * 100) })));
  const cat = await sim.join("cat");
  await sim.advance(2000);
  expect(cat.stats.bytesIn).toBeGreaterThan(4096 * 2 ** 3);
  for (const client of [ann, bob, cat]) expectConverged(sim, client);
  expect(bobs.map(({ text }) => text).join()).toContain("of-bob");
  expect(bobs.map(({ text }) => text).join()).not.toContain("of-ann");
});
