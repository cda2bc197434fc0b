import { t } from "edgeroom";
import { expect, test } from "vitest";
import { thrown, times } from "./coin-room.js";
import { ledgerRoom } from "./ledger-room.js";

const plain = { kills: t.int() };
const indexed = { kills: t.int({ index: true }) };
const isBuilt = (sim) => sim.object.lifecycle.inspect().tables()[0].indexes[0].built;
const best = (sim) => sim.keys({ by: "kills", descending: true, limit: 3 });

test("DT3: a new field and a wider one need no migration, and rewrite no row", async () => {
  const sim = ledgerRoom(indexed);
  await sim.fill(2000);
  await sim.reshape({ level: t.int({ default: 4 }), kills: t.optional(t.float({ default: 0, index: true })) });
  const before = sim.stats.rowsWritten;
  expect(sim.table((table) => table.get("p7"))).toEqual({ level: 4, kills: 7 });
  await sim.advance(10_000);
  expect(best(sim)).toEqual(["p1999", "p1998", "p1997"]);
  expect(sim.stats.rowsWritten - before).toBeLessThan(10);
});

test("DT3: a new index is built behind the game, through writes and crashes", async () => {
  const sim = ledgerRoom(plain);
  await sim.fill(6000);
  await sim.reshape(indexed);
  const rowsByStep = [];
  for (let step = 0; !isBuilt(sim); step++) {
    const before = sim.stats.rowsWritten;
    await sim.commit((table) => table.set(`p${step * 999}`, { kills: 7000 + step }));
    rowsByStep.push(sim.stats.rowsWritten - before);
    if (step === 1) await sim.crash();
  }
  expect(Math.max(...rowsByStep)).toBeLessThan(3000);
  const pages = sim.table((table) => table.list({ by: "kills", descending: true, limit: 1000 }));
  const expected = [...rowsByStep.map((_, step) => 7000 + step).reverse(), 5999];
  expect(pages.slice(0, expected.length).map(([, { kills }]) => kills)).toEqual(expected);
  expect(sim.object.sql.exec("SELECT count(*) AS entries FROM room_indexes_1")[0].entries).toBe(6000);
  await sim.advance(15_000);
  expect(sim.stats.parked).toBe(true);
});

test("DT3: a query that comes before its index is built gets the right answer", async () => {
  const sim = ledgerRoom(plain);
  await sim.fill(6000);
  await sim.reshape(indexed);
  const byOperator = () => sim.object.lifecycle.inspect().rows("profile", { by: "kills", limit: 1, descending: false });
  expect(thrown(byOperator)).toBe("index_building");
  sim.table((table) => table.set("late", { kills: 5998 }));
  expect(best(sim)).toEqual(["p5999", "p5998", "late"]);
});

test("DP3: in a table too large to index at once, such a query is refused, and a timer waits for the index", async () => {
  const name = t.string({ max: 200_000 });
  const sim = ledgerRoom({ ...plain, name });
  for (let batch = 0; batch < 6; batch++) {
    const fill = (table, i) => table.set(`p${batch}${i}`, { kills: batch * 100 + i, name: "x".repeat(120_000) });
    await sim.commit((table) => times(100, (i) => fill(table, i)));
  }
  const crowned = [];
  const crown = ({ tables }) =>
    void crowned.push(tables.profile.list({ by: "kills", descending: true, limit: 1 })[0][0]);
  await sim.reshape({ ...indexed, name }, { actions: { crown: { args: {}, run: crown } } });
  expect(thrown(() => best(sim))).toBe("index_building");
  sim.run((room) => room.schedule(0, "crown", {}));
  await sim.advance(3000);
  expect(best(sim)).toEqual(["p599", "p598", "p597"]);
  expect(crowned, "the timer came too early").toEqual([]);
  await sim.advance(20_000);
  expect(crowned, "and was kept for later").toEqual(["p599"]);
});

test("DP2: an index that was taken away and put back has the writes made meanwhile", async () => {
  const sim = ledgerRoom(indexed);
  await sim.fill(5);
  await sim.reshape(plain);
  await sim.commit((table) => table.set("p0", { kills: 99 }));
  await sim.reshape(indexed);
  expect(best(sim)).toEqual(["p0", "p4", "p3"]);
});

test("rows that lack an indexed field are ranked by its default of today", async () => {
  const sim = ledgerRoom({});
  await sim.fill(1, () => ({}));
  await sim.reshape({ kills: t.int({ index: true, default: 1 }) });
  await sim.commit((table) => table.set("new", { kills: 5 }));
  expect(best(sim)).toEqual(["new", "p0"]);
  await sim.reshape({ kills: t.int({ index: true, default: 9 }) });
  expect(best(sim)).toEqual(["p0", "new"]);
});

test("DP2: a table that was removed keeps its rows", async () => {
  const sim = ledgerRoom(indexed);
  await sim.fill(2);
  await sim.deploy({ tables: { other: plain } });
  sim.run((room) => room.tables.other.set("a", {}));
  await sim.reshape(indexed);
  expect(best(sim)).toEqual(["p1", "p0"]);
});

test("DP3: a row that uses a removed field is refused and kept, until migrateData reads it", async () => {
  const sim = ledgerRoom({ score: t.int() });
  await sim.fill(3, (score) => ({ score }));
  await sim.reshape(indexed);
  expect(sim.table((table) => table.get("p0"))).toEqual({ kills: 0 });
  expect(() => sim.table((table) => table.set("p1", {}))).toThrow(/profile\["p1"\].*score was removed.*migrateData/);
  expect(thrown(() => best(sim))).toBe("needs_migration");
  await sim.advance(15_000);
  expect(sim.stats.parked).toBe(true);
  const seen = new Set();
  const migrateData = ({ kind, name, fields }, from) => {
    seen.add(`${kind} ${name} ${from}`);
    return fields.score === 1 ? null : { kills: fields.score * 10 };
  };
  await sim.reshape(indexed, { version: 1, migrateData });
  await sim.commit((table) => table.set("p2", {}));
  expect(sim.table((table) => table.list({ by: "kills" }))).toEqual([
    ["p0", { kills: 0 }],
    ["p2", { kills: 20 }],
  ]);
  expect([...seen]).toEqual(["row profile 0"]);
});

test("DP3: a migrateData that throws or leaves a value behind loses nothing", async () => {
  const sim = ledgerRoom({ score: t.int() });
  await sim.fill(2, (score) => ({ score }));
  for (const migrateData of [({ fields }) => fields, () => undefined, ({ nothing }) => nothing.here]) {
    await sim.reshape(plain, { migrateData });
    expect(thrown(() => sim.table((table) => table.get("p1")))).toBe("migration_failed");
  }
  await sim.reshape({ score: t.int() });
  expect(sim.table((table) => table.get("p1"))).toEqual({ score: 1 });
});

test("ST5: a damaged row is named, harms no other, and can be deleted", async () => {
  const sim = ledgerRoom(indexed);
  await sim.fill(3);
  sim.object.sql.exec("UPDATE room_rows SET data = x'000400000000' WHERE key = ?", Buffer.from("profile\0p2"));
  expect(() => sim.table((table) => table.get("p2"))).toThrow('profile["p2"] fails its checksum');
  expect(sim.table((table) => table.get("p1"))).toEqual({ kills: 1 });
  await sim.commit((table) => table.delete("p2") && table.set("p2", { kills: -1 }));
  expect(best(sim)).toEqual(["p1", "p0", "p2"]);
});
