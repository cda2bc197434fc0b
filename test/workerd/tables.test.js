import { afterAll, beforeAll, expect, test } from "vitest";
import { startWorker, until } from "./harness.js";

const source = `
  import { defineGame, defineRoom, t } from "edgeroom";
  import { createApp, roomObject } from "edgeroom/worker";
  const write = { args: { from: t.int({ default: 0 }), count: t.int({ default: 1 }), kills: t.optional(t.int()), note: t.int({ default: 0 }) } };
  export const Room = roomObject(defineRoom(defineGame({ name: "ledger", entities: {} }), {
    tables: { profile: { kills: t.int({ index: true }), note: t.string({ max: 100_000 }), bag: t.map(t.int()) } },
    actions: {
      set: { ...write, run({ tables }, { from, count, kills, note }) {
        for (let i = from; i < from + count; i++) {
          tables.profile.set("p" + i, { kills: kills ?? i, note: "x".repeat(note), bag: new Map([["__proto__", i]]) });
        }
      } },
      remove: { args: { key: t.string() }, run: ({ tables }, { key }) => tables.profile.delete(key) },
      top: { args: {}, run: ({ tables }) => tables.profile.list({ by: "kills", descending: true, limit: 3 }).map(([key]) => key) },
    },
  }));
  export default createApp({ binding: "ROOMS", guests: true });`;

let server;
beforeAll(async () => {
  server = await startWorker({ source });
  for (const room of ["kept", "billed", "busy", "copy"]) await server.admin(room, "/create", {});
});
afterAll(() => server?.stop());

const act = async (room, name, args = {}) => (await server.admin(room, `/actions/${name}`, args)).result;

async function rowsOf(room, query = "") {
  const rows = [];
  for (let cursor = ""; cursor !== undefined; ) {
    const page = await server.admin(room, `/tables/profile?${query}&cursor=${encodeURIComponent(cursor)}`);
    rows.push(...page.rows);
    cursor = page.cursor;
  }
  return rows;
}

test("DT3: rows outlive the process, and the admin API pages through them", async () => {
  await act("kept", "set", { count: 25 });
  await server.restart();
  expect(await act("kept", "top")).toEqual(["p24", "p23", "p22"]);
  const { tables } = await server.admin("kept", "/tables");
  expect(tables).toMatchObject([{ name: "profile", rows: 25, indexes: [{ field: "kills", built: true }] }]);
  const rows = await rowsOf("kept", "by=kills&descending=true&prefix=p1&limit=4");
  expect(rows.map(({ fields }) => fields.kills)).toEqual([19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 1]);
  expect(Object.entries(rows[0].fields.bag)).toEqual([["__proto__", 19]]);
  const codeOf = (path) => server.admin("kept", path).catch(({ code }) => code);
  expect(await codeOf("/tables/none")).toBe("not_found");
  for (const query of ["by=note", "cursor=x", "cursor=[1]", "descending=1", "limit=0"]) {
    expect(await codeOf(`/tables/profile?${query}`), query).toBe("invalid_value");
  }
});

test("what a write costs in billed rows, beside the tick's own", async () => {
  await act("billed", "set", { count: 200 });
  // The least of several tries, since a checkpoint may fall into one.
  const costOf = async (write) => {
    const costs = [];
    for (let from = 0; from < 4; from++) {
      const before = (await server.admin("billed")).rowsWritten;
      await write(from);
      costs.push((await server.admin("billed")).rowsWritten - before);
    }
    return Math.min(...costs);
  };
  const tick = 1;
  expect({
    newRow: await costOf((i) => act("billed", "set", { from: 300 + i })),
    plainField: await costOf((i) => act("billed", "set", { from: 10 + i, note: 1 })),
    indexedField: await costOf((i) => act("billed", "set", { from: 20 + i, kills: -1 })),
    deleted: await costOf((i) => act("billed", "remove", { key: `p${30 + i}` })),
  }).toEqual({ newRow: tick + 2, plainField: tick + 1, indexedField: tick + 3, deleted: tick + 2 });
});

test("DT3: a backup has the rows of one moment while the room writes on, and its copy builds the index again", async () => {
  for (let from = 0; from < 600; from += 200) await act("busy", "set", { from, count: 200, note: 50_000 });
  const before = await rowsOf("busy");
  const response = await server.adminFetch("busy", "/backup");
  await act("busy", "set", { from: 550, count: 100, kills: -1 });
  await act("busy", "remove", { key: "p99" });
  const backup = Buffer.from(await response.arrayBuffer());
  expect(backup.length).toBe(Number(response.headers.get("Edgeroom-Bytes")));
  await act("copy", "set", { from: 1000, count: 5 });
  await server.admin("copy", "/restore", backup);
  await until(async () => (await server.admin("copy", "/tables")).tables[0].indexes[0].built);
  expect(await act("copy", "top")).toEqual(["p599", "p598", "p597"]);
  expect(await rowsOf("copy")).toEqual(before);
});
