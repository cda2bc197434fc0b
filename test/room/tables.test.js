import { defineGame, defineRoom, RoomError, t } from "edgeroom";
import { describe, expect, test } from "vitest";
import { diceOf } from "../simulator/dice.js";
import { failNext, outcome, thrown, times } from "./coin-room.js";
import { ledgerRoom, profile } from "./ledger-room.js";

const KiB = 1024;

describe("rows", () => {
  test("DT3: set merges into the row or the defaults, and later reads in the tick see it", () => {
    ledgerRoom().table((table) => {
      expect(table.get("ann")).toBeUndefined();
      table.set("ann", { kills: 2 });
      table.set("ann", { bag: { torch: 1 } });
      expect(table.get("ann")).toEqual({ kills: 2, name: "", bag: new Map([["torch", 1]]) });
      expect(table.delete("ann")).toBe(true);
      expect(table.delete("ann")).toBe(false);
      expect(table.list()).toEqual([]);
    });
  });

  test("DT3: an answered write outlives a crash, and is never sent", async () => {
    const sim = ledgerRoom();
    const ann = await sim.join("ann");
    const frames = [];
    sim.link(ann).onFrame((bytes) => frames.push(Buffer.from(bytes)));
    await sim.script(ann, (room) => room.tables.profile.set("secret key", { name: "secret name" }));
    await sim.crash();
    await sim.advance(3000);
    expect(sim.table((table) => table.get("secret key").name)).toBe("secret name");
    expect(Buffer.concat(frames).includes("secret")).toBe(false);
  });

  test("DT3: rows roll back with their handler, and with an atomic part of it", async () => {
    const sim = ledgerRoom();
    const ann = await sim.join("ann");
    await sim.fill(3);
    const spoil = (table) => {
      table.set("p0", { kills: 50 });
      table.set("p0", { kills: 51 });
      table.set("new", {});
      table.delete("p1");
      throw new RoomError("spoiled");
    };
    expect(await outcome(sim.script(ann, (room) => spoil(room.tables.profile)))).toBe("spoiled");
    await sim.commit((table, room) => {
      table.set("p0", { kills: 9 });
      expect(thrown(() => room.atomic(() => spoil(table)))).toBe("spoiled");
    });
    expect(sim.keys({ by: "kills" })).toEqual(["p1", "p2", "p0"]);
    expect(sim.table((table) => table.get("p0").kills)).toBe(9);
  });

  test("DT3: a commit that fails keeps neither the row nor the entity that paid for it", async () => {
    const sim = ledgerRoom();
    await sim.fill(1);
    failNext(sim, /INTO room_journal/);
    await sim.commit((table, room) => {
      table.set("p0", { kills: 7 });
      room.spawn("coin");
    });
    expect(sim.table((table) => table.get("p0").kills)).toBe(0);
    expect(sim.values()).toEqual([]);
  });

  test("DT3: what onCreate and onTick write is stored, and a closed room leaves no table behind", async () => {
    const sim = ledgerRoom(profile, {
      onCreate: (room) => room.tables.profile.set("first", {}),
      onTick: (room) => room.tables.profile.set("ticked", {}),
    });
    await sim.step();
    await sim.crash();
    expect(sim.keys({ by: "kills" })).toEqual(["first", "ticked"]);
    await sim.commit((_table, room) => room.close());
    await sim.advance(1000);
    expect(sim.object.sql.exec("SELECT name FROM sqlite_master")).toEqual([]);
  });

  test("DT1: a row cannot be changed behind the room's back", () => {
    ledgerRoom({ ...profile, mark: t.bytes() }).table((table) => {
      table.set("ann", { mark: Uint8Array.of(1) });
      const row = table.get("ann");
      expect(() => Object.assign(row, { kills: 1 })).toThrow(TypeError);
      expect(() => row.bag.set("a", 1)).toThrow(TypeError);
      row.mark[0] = 2;
      expect(table.get("ann").mark).toEqual(Uint8Array.of(1));
    });
  });

  test("any text is a key, and tables whose names start alike stay apart", async () => {
    const keys = ["", "\0", "\0a", "%", "'; DROP TABLE room_rows; --", "__proto__", "é", "\ufeffa", "\uffff", "😀"];
    const sim = ledgerRoom(profile, { tables: { profile, pro: profile, profile2: profile } });
    await sim.commit((table, { tables }) => {
      for (const key of keys) for (const each of [table, tables.pro, tables.profile2]) each.set(key, { name: key });
    });
    await sim.hibernate();
    const names = (query) => sim.table((table) => table.list(query).map(([, { name }]) => name));
    expect(sim.keys()).toEqual(keys);
    expect(names({ by: "kills" })).toEqual(keys);
    expect(sim.keys({ prefix: "%" })).toEqual(["%"]);
  });

  test("a visible rule may not write to a table", async () => {
    const sim = ledgerRoom(profile, { visible: { coin: (room) => room.tables.profile.set("a", {}) } });
    sim.run((room) => room.spawn("coin"));
    await sim.join("ann");
    expect(sim.logs[0].code).toBe("read_only");
    expect(sim.keys()).toEqual([]);
  });

  test("a table that was kept from a room that has closed is refused", async () => {
    const sim = ledgerRoom();
    const kept = sim.table((table) => table);
    await sim.commit((_table, room) => room.close());
    await sim.advance(1000);
    expect(thrown(() => kept.get("a"))).toBe("stale_entity");
  });
});

describe("lists", () => {
  test.each([
    ["a float", t.float({ index: true }), [-1e300, -2, -0.5, 0, 1e-300, 3, 1e300]],
    ["a string", t.string({ index: true }), ["", "A", "a", "a\0", "ab", "é", "😀"]],
    ["an enum", t.enum(["low", "high", "best"], { index: true }), ["low", "high", "best"]],
    ["a bool", t.bool({ index: true }), [false, true]],
    ["an optional", t.optional(t.int({ index: true })), [undefined, -5, 0, 5]],
  ])("an index on %s gives its order", async (_kind, field, values) => {
    const sim = ledgerRoom({ field });
    await sim.commit((table) => values.map((value, i) => table.set(`k${9 - i}`, { field: value })));
    expect(sim.table((table) => table.list({ by: "field" }).map(([, row]) => row.field))).toEqual(values);
  });

  test.each(times(8, (i) => i + 1))("DT3: pages equal a sorted map's, stored or not, seed %i", async (seed) => {
    const { int, pick, chance } = diceOf(seed);
    const sim = ledgerRoom();
    const model = new Map();
    const size = seed % 2 ? 60 : 4000;
    const drawKey = () => `${pick(["a", "a", "a", "ab", "b"])}${int(0, size)}`;
    for (let round = 0; round < 12; round++) {
      sim.table((table) => {
        for (let writes = round === 0 ? size : int(0, 30); writes > 0; writes--) {
          const [key, kills] = [drawKey(), int(-5, 5)];
          if (chance(0.2)) {
            expect(table.delete(key)).toBe(model.delete(key));
          } else {
            table.set(key, { kills });
            model.set(key, kills);
          }
        }
        const query = { prefix: pick(["", "a", "ab", "c"]), by: pick([undefined, "kills"]), descending: chance(0.5) };
        const expected = [...model]
          .filter(([key]) => key.startsWith(query.prefix))
          .sort((a, b) => (query.by ? a[1] - b[1] : 0) || (a[0] < b[0] ? -1 : 1));
        const limit = int(1, size / 4);
        const found = [];
        for (let page = table.list({ ...query, limit }); page.length > 0; ) {
          found.push(...page.map(([key, { kills }]) => [key, kills]));
          page = table.list({ ...query, limit, after: page.at(-1) });
        }
        expect(found).toEqual(query.descending ? expected.reverse() : expected);
      });
      if (chance(0.6)) await sim.step();
      if (chance(0.2)) await sim.hibernate();
    }
  });

  test("DT3: of 20,000 rows a wake reads none, a tick none, and a top ten ten with their index entries", async () => {
    const [empty, sim] = [ledgerRoom(), ledgerRoom()];
    await empty.fill(1);
    await sim.fill(20_000);
    const rowsReadBy = async ({ object: { sql } }, work) => {
      const before = sql.rowsRead;
      await work();
      return sql.rowsRead - before;
    };
    const wake = async (room) => {
      await room.hibernate();
      return rowsReadBy(room, () => room.join("ann").then(() => room.step(20)));
    };
    expect(await wake(sim), "of the room's own rows").toBeLessThan(20);
    await wake(empty);
    expect(sim.object.loaded.stateBytes).toBe(empty.object.loaded.stateBytes);
    const topTen = () => sim.keys({ by: "kills", descending: true, limit: 10 });
    expect(topTen()).toEqual(times(10, (i) => `p${19_999 - i}`));
    expect(await rowsReadBy(sim, topTen)).toBe(20);
    expect(await rowsReadBy(sim, () => sim.keys({ prefix: "p1", limit: 10 }))).toBe(10);
  });
});

describe("limits", () => {
  test.each([
    ["a long key", (table) => table.set("k".repeat(513), {}), "invalid_value"],
    ["a key that is no text", (table) => table.get(7), "invalid_value"],
    ["a lone surrogate", (table) => table.delete("\ud800"), "invalid_value"],
    ["an unknown field", (table) => table.set("a", { kils: 1 }), "invalid_value"],
    ["a large row", (table) => table.set("a", { name: "x".repeat(129 * KiB) }), "too_large"],
    ["a large map", (table) => table.set("a", { bag: new Map(times(257, (i) => [`${i}`, 1])) }), "invalid_value"],
    ["a long page", (table) => table.list({ limit: 1001 }), "invalid_value"],
    ["an order without an index", (table) => table.list({ by: "name" }), "invalid_value"],
    ["a misspelt option", (table) => table.list({ decending: true }), "invalid_value"],
    ["an after that is only a key", (table) => table.list({ after: "a" }), "invalid_value"],
    ["too many bytes", (table) => times(200, (i) => table.set(`${i}`, { name: "x".repeat(100 * KiB) })), "too_large"],
  ])("%s is refused by name, and rolls the handler back", async (_what, use, code) => {
    const sim = ledgerRoom();
    const ann = await sim.join("ann");
    const script = ({ tables }) => {
      tables.profile.set("before", {});
      use(tables.profile);
    };
    expect(await outcome(sim.script(ann, script))).toBe(code);
    expect(sim.keys()).toEqual([]);
  });

  test("a query is bounded in bytes", async () => {
    const sim = ledgerRoom();
    for (const half of ["a", "b"]) {
      await sim.commit((table) => times(100, (i) => table.set(half + i, { name: "x".repeat(100 * KiB) })));
    }
    expect(thrown(() => sim.keys({ limit: 200 }))).toBe("too_large");
    expect(sim.keys({ limit: 100 })).toHaveLength(100);
  });

  test("a short page by an index is given, however large the other rows under its prefix are", async () => {
    const sim = ledgerRoom();
    for (const half of ["pa", "pb"]) {
      await sim.commit((table) => times(100, (i) => table.set(half + i, { kills: i, name: "x".repeat(100 * KiB) })));
    }
    expect(sim.keys({ prefix: "p", by: "kills", descending: true, limit: 3 })).toEqual(["pb99", "pa99", "pb98"]);
  });

  test("FL8: a hook's writes cannot fill the room's memory", async () => {
    const flood = ({ tables }) => times(1000, (i) => tables.profile.set(`${i}`, { name: "x".repeat(100 * KiB) }));
    const sim = ledgerRoom(profile, { onBoot: flood, limits: { stateBytes: 1024 * KiB, handlerBytes: 1024 * KiB } });
    await sim.step();
    expect(sim.logs.at(-1)).toMatchObject({ where: "onBoot", code: "too_large" });
    expect(sim.keys().length).toBeLessThan(21);
  });

  test("tables stop growing at tableBytes, over boots, and can still shrink", async () => {
    const sim = ledgerRoom(profile, { limits: { tableBytes: 10 * KiB } });
    const name = "x".repeat(KiB);
    await sim.fill(9, () => ({ name }));
    await sim.crash();
    expect(thrown(() => sim.table((table) => table.set("more", { name })))).toBe("too_large");
    await sim.commit((table) => table.delete("p0") && table.set("more", { name }));
    expect(sim.keys({ prefix: "more" })).toEqual(["more"]);
  });

  test.each([
    ["an index on a list", { a: { f: t.list(t.int(), { index: true }) } }, /cannot have an index/],
    ["an index on long text", { a: { f: t.string({ max: 2000, index: true }) } }, /cannot have an index/],
    ["an audience", { a: { f: t.int({ visibleTo: "owner" }) } }, /visibleTo/],
    ["an unknown type", { a: { f: t.ref("ghost") } }, /unknown type/],
    ["no name", { "": {} }, /cannot be named/],
  ])("a table with %s is refused", (_what, tables, message) => {
    expect(() => defineRoom(defineGame({ name: "g", entities: {} }), { tables })).toThrow(message);
  });

  test("an index outside a table is refused", () => {
    expect(() => defineGame({ name: "g", entities: { a: { f: t.int({ index: true }) } } })).toThrow(/of tables/);
  });
});
