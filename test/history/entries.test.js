import { defineGame, t } from "edgeroom";
import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { definition, vaultRules } from "./vault.js";
import { nowOf, vault } from "./vault-sim.js";

const withCode = (code) => expect.objectContaining({ code });
const causes = (entries) => entries.map(({ cause }) => `${cause.kind} ${cause.name}`);
const edges = (sim) => sim.history({ type: "sword" }).map(({ changes }) => changes[0].after.edge);

/** Ann forges a sword and gives it to Bob, a timer sharpens it, and Bob melts it. */
async function lifeOfASword(sim = vault()) {
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  await sim.settle(ann.call("forge", { edge: 3 }));
  await sim.settle(ann.call("forge", { edge: 50 }));
  const sword = ann.first("sword");
  await sim.settle(ann.call("give", { sword, to: "bob" }));
  sim.run((room) => room.schedule(6000, "sharpen", { sword }));
  await sim.advance(20_000);
  await sim.settle(bob.call("melt", { sword }));
  return { sim, key: { type: "sword", id: sword.id, generation: sword.generation } };
}

test("HI1: an entity's story has each change with its time, cause, old value and new value", async () => {
  const { sim, key } = await lifeOfASword();
  const story = sim.history(key);
  const born = { x: 0, y: 0, z: 0, edge: 3, curse: "", runes: [], ownerId: "ann" };
  expect(story.map(({ cause, changes }) => ({ cause, changes }))).toEqual([
    {
      cause: { kind: "command", name: "forge", playerId: "ann", args: { edge: 3 } },
      changes: [{ op: "spawn", ...key, ownerId: "ann", before: {}, after: born }],
    },
    {
      cause: { kind: "command", name: "give", playerId: "ann", args: { sword: key, to: "bob" } },
      changes: [{ op: "change", ...key, ownerId: "bob", before: { ownerId: "ann" }, after: { ownerId: "bob" } }],
    },
    {
      cause: { kind: "timer", name: "sharpen", args: { sword: key } },
      changes: [{ op: "change", ...key, ownerId: "bob", before: { edge: 3 }, after: { edge: 4 } }],
    },
    {
      cause: { kind: "command", name: "melt", playerId: "bob", args: { sword: key } },
      changes: [{ op: "destroy", ...key, ownerId: "bob", before: { ...born, edge: 4, ownerId: "bob" }, after: {} }],
    },
  ]);
  expect(story[2].atMs - story[1].atMs).toBeCloseTo(6000, -2.5);
  expect(story[3].tick).toBeGreaterThan(story[0].tick);
});

test("a player's story has what they did and what befell their things, and times narrow it", async () => {
  const { sim } = await lifeOfASword();
  const bob = sim.history({ playerId: "bob" });
  expect(causes(bob)).toEqual(["hook onJoin", "command give", "timer sharpen", "command melt"]);
  expect(bob[0].changes).toContainEqual({ op: "join", playerId: "bob", name: expect.any(String) });
  expect(causes(sim.history({ sinceMs: bob[1].atMs, untilMs: bob[2].atMs }))).toEqual([
    "command give",
    "timer sharpen",
  ]);
  expect(sim.history({ playerId: "eve" })).toEqual([]);
});

test("HI1: cells, rows and seats are listed too", async () => {
  const sim = vault();
  const ann = await sim.join("ann");
  for (const edge of [1, 2]) await sim.settle(ann.call("forge", { edge }));
  await sim.settle(ann.call("build", { x: -3, y: -1, z: 17 }));
  sim.run((room) => room.tables.ledger.delete("ann"));
  await sim.settle(ann.leave());
  const others = sim.history().flatMap(({ changes }) => changes.filter(({ type }) => !type));
  expect(others.slice(1)).toEqual([
    { op: "row", table: "ledger", key: "ann", before: null, after: { swords: 1, note: "" } },
    { op: "row", table: "ledger", key: "ann", before: { swords: 1 }, after: { swords: 2 } },
    { op: "cells", chunk: [-1, -1, 1], count: 1, cells: [[-3, -1, 17, "stone", "wood"]] },
    { op: "row", table: "ledger", key: "ann", before: { swords: 2, note: "" }, after: null },
    { op: "leave", playerId: "ann", name: expect.any(String), reason: "left" },
  ]);
});

test("HI1: nothing that was rolled back is kept, also inside a hook, and each cause in one tick has its own entry", async () => {
  const sim = vault({
    onTick(room) {
      const hero = room.first("hero");
      if (!hero?.gold || hero.bag.size > 0) return;
      hero.bag.set("kept", 1);
      expect(() =>
        room.atomic(() => {
          hero.bag.set("undone", 1);
          room.teleport(hero, [5, 5, 5]);
          throw new Error("Undo.");
        }),
      ).toThrow("Undo.");
      hero.gold += 1;
    },
  });
  const ann = await sim.join("ann");
  await sim.settle(ann.call("forge", { edge: 3 }));
  const sinceMs = nowOf(sim) + 1;
  await sim.settle(Promise.all([ann.call("cheat").catch(() => {}), ann.call("melt", { sword: ann.first("sword") })]));
  const entries = sim.history({ sinceMs });
  expect(causes(entries)).toEqual(["command melt", "hook onTick"]);
  expect(entries[0].tick).toBe(entries[1].tick);
  expect(entries[0].changes[0]).toMatchObject({ before: { gold: 0 }, after: { gold: 3 } });
  const { before, after, jumped } = entries[1].changes[0];
  expect({ before, after, jumped }).toEqual({
    before: { gold: 3, bag: new Map() },
    after: { gold: 4, bag: new Map([["kept", 1]]) },
  });
});

test("actions, tasks and mail are named as causes, and an entity's story says where it went and came from", async () => {
  const rules = vaultRules({
    tasks: { fetch: { args: {}, run: async () => {}, done: (room) => void room.spawn("sword") } },
  });
  const sims = testRooms(() => rules, { strict: true });
  const [town, cave] = [sims.room("town"), sims.room("cave")];
  town.run((room) => room.startTask("fetch"));
  await sims.advance(500);
  const sword = town.run((room) => room.first("sword"));
  await town.act("sharpen", { sword });
  town.run((room) => room.send("cave", "parcel", { note: "Yours." }, { carry: [sword] }));
  await sims.advance(500);
  expect(causes(town.history()).slice(0, 2)).toEqual(["task fetch", "action sharpen"]);
  expect(town.history().at(-1).changes).toMatchObject([{ op: "destroy", to: "cave" }]);
  expect(cave.history()).toMatchObject([
    {
      cause: { kind: "message", name: "parcel", args: { note: "Yours." } },
      changes: [{ op: "spawn", from: "town", after: { edge: 1 } }],
    },
  ]);
});

test.each([0, 4900, 5000, 5100, 20_000])("HI1: an entry survives a crash %i ms later, once", async (ms) => {
  const sim = vault();
  const ann = await sim.join("ann");
  await sim.settle(ann.call("forge", { edge: 1 }));
  await sim.advance(ms);
  await sim.crash();
  sim.run((room) => room.spawn("sword", { edge: 99 }));
  await sim.crash();
  await sim.settle(ann.call("forge", { edge: 2 }));
  await sim.crash();
  expect(edges(sim)).toEqual([1, 2]);
});

test("HI1: history costs one more row for each checkpoint", async () => {
  const rowsWith = async (history) => {
    const sim = vault({ history });
    const ann = await sim.join("ann");
    const before = sim.stats.rowsWritten;
    for (let second = 0; second < 60; second++) {
      void ann.call("forge", { edge: second });
      await sim.advance(1000);
    }
    return sim.stats.rowsWritten - before;
  };
  const extra = (await rowsWith({})) - (await rowsWith(undefined));
  expect(extra).toBeGreaterThanOrEqual(10);
  expect(extra).toBeLessThanOrEqual(12);
});

test("DT2: with history, one item of 400 still costs about that item", async () => {
  const sim = vault();
  const sword = sim.run((room) => room.spawn("sword", { runes: Array.from({ length: 400 }, (_, i) => 1000 + i) }));
  await sim.step();
  const before = sim.stats.bytesWritten;
  sim.run(() => (sword.runes = sword.runes.with(200, 7)));
  await sim.step();
  expect(sim.stats.bytesWritten - before).toBeLessThan(400);
  expect(sim.history().at(-1).changes[0]).toMatchObject({
    before: { runes: { $at: 200, $remove: 1, $insert: [1200] } },
    after: { runes: { $at: 200, $remove: 1, $insert: [7] } },
  });
});

test("HI1: entries go after keepMs, even from a room that nobody wakes", async () => {
  const sim = vault({ history: { keepMs: 60_000 } });
  for (const edge of [1, 2, 3]) {
    sim.run((room) => room.destroy(room.first("sword") ?? room.spawn("ghost")));
    sim.run((room) => room.spawn("sword", { edge, curse: "x".repeat(1000) }));
    await sim.advance(25_000);
  }
  expect(edges(sim).filter(Boolean)).toEqual([2, 3]);
  await sim.hibernate();
  const stored = sim.stats.bytesStored;
  await sim.advance(120_000);
  expect(stored - sim.stats.bytesStored).toBeGreaterThan(4000);
  const { rowsWritten } = sim.stats;
  await sim.advance(600_000);
  expect(sim.stats.rowsWritten, "an empty history sets no alarm").toBe(rowsWritten);
  expect(sim.history()).toEqual([]);
});

test("HI1: past maxBytes the oldest go first", async () => {
  const sim = vault({ history: { maxBytes: 20_000 } });
  const sword = sim.run((room) => room.spawn("sword"));
  for (let edge = 1; edge <= 1000; edge++) {
    sim.run(() => (sword.edge = edge));
    sim.tick();
  }
  const kept = edges(sim);
  expect(kept).toEqual(Array.from(kept, (_, place) => 1001 - kept.length + place));
  expect(kept.length).toBeGreaterThan(100);
  const [{ bytes }] = sim.object.sql.exec("SELECT total(length(data)) AS bytes FROM room_history");
  expect(bytes).toBeLessThan(21_000);
});

test("a page is bounded in entries and in segments, and goes on from its cursor while the room is played", async () => {
  const sim = vault({ history: { maxBytes: 2 ** 30 } });
  const sword = sim.run((room) => room.spawn("sword"));
  const sharpen = async () => {
    sim.run((room) => (room.get(sword).edge += 1));
    await sim.hibernate();
  };
  for (let i = 0; i < 600; i++) await sharpen();
  const page = (filter, cursor, limit) => sim.object.load().history.page(filter, Number(cursor ?? 0), limit);
  const { rowsRead } = sim.object.sql;
  expect(page({ playerId: "nobody" }, 0, 100)).toEqual({ entries: [], cursor: expect.any(String) });
  expect(sim.object.sql.rowsRead - rowsRead).toBeLessThan(550);
  const seen = [];
  for (let cursor = "0"; cursor; ) {
    const next = page({}, cursor, 250);
    seen.push(...next.entries.map(({ changes }) => changes[0].after.edge));
    cursor = next.cursor;
    if (cursor) await sharpen();
  }
  expect(seen).toEqual(Array.from({ length: 603 }, (_, edge) => edge));
});

test("HI1: what a migration changes is history too, and older entries keep their old names", async () => {
  const sim = vault();
  sim.run((room) => room.spawn("sword", { edge: 3 }));
  const { edge: _edge, ...rest } = definition.entities.sword;
  const renamed = defineGame({
    ...definition,
    entities: { ...definition.entities, sword: { ...rest, damage: t.int() } },
  });
  const migrate = ({ type, fields: { edge, ...fields } }) => ({ type, fields: { ...fields, damage: 10 * edge } });
  await sim.redeploy(vaultRules({ version: 1, migrate }, renamed));
  expect(sim.history()).toMatchObject([
    { changes: [{ op: "spawn", after: { edge: 3 } }] },
    {
      cause: { kind: "hook", name: "migrate" },
      changes: [{ op: "change", before: { edge: 3 }, after: { damage: 30 } }],
    },
  ]);
});

test("a deploy without history keeps what there is until it expires", async () => {
  const sim = vault({ history: { keepMs: 60_000 } });
  sim.run((room) => room.spawn("sword", { edge: 1 }));
  await sim.redeploy(vaultRules({ history: undefined }));
  sim.run((room) => room.spawn("sword", { edge: 2 }));
  await sim.advance(10_000);
  expect(edges(sim)).toEqual([1]);
  await sim.advance(70_000);
  expect(sim.object.sql.exec("SELECT count(*) AS blobs FROM room_history")).toEqual([{ blobs: 2 }]);
  expect(edges(sim)).toEqual([]);
});

test("a room without history says so, and bad filters and settings are refused", () => {
  const plain = vault({ history: undefined });
  expect(() => plain.history()).toThrow(withCode("no_history"));
  expect(() => plain.replay()).toThrow(withCode("no_history"));
  for (const filter of [{ player: "ann" }, { id: -1 }, { sinceMs: "today" }, "ann"]) {
    expect(() => vault().history(filter)).toThrow(withCode("invalid_value"));
  }
  for (const history of [true, { keepMs: 0 }, { maxBytes: 1.5 }, { motion: 1 }, { days: 7 }]) {
    expect(() => vaultRules({ history })).toThrow(withCode("invalid_definition"));
  }
});
