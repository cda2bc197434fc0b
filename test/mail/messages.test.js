import { defineGame, RoomError, t } from "edgeroom";
import { describe, expect, test } from "vitest";
import { resetRoom } from "../../src/room/host/admin/reset.ts";
import { restoreRoom } from "../../src/room/host/admin/restore.ts";
import { readUnfolded } from "../../src/room/persistence/readers.ts";
import { Backup } from "../../src/storage/backup.ts";
import { Store } from "../../src/storage/store.ts";
import { failNext, thrown, times } from "../room/coin-room.js";
import { countOf, mailOf, parts, realm, realmRules, tablesOf } from "./realm.js";

const DAY_MS = 24 * 3600 * 1000;
const notes = (count, first = 0) => times(count, (n) => `cave note ${first + n} from town`);
const sendSword = (sim, to, n = 0, values = {}) =>
  sim.run((room) => room.send(to, "note", { n }, { carry: [room.spawn("sword", values)] }));

describe("exactly once", () => {
  test("XR1: messages create their room, and run there once each and in order", async () => {
    const { rooms, town, cave, story } = realm();
    town.run((room) => times(1500, (n) => room.send("cave", "note", { n }, { settings: { level: 7 } })));
    await rooms.advance(1000);
    expect(story).toEqual(notes(1500));
    expect(cave.run((room) => room.settings.level)).toBe(7);
    expect(mailOf(town)).toEqual({ letters: 0, bytes: 0, waiting: [] });
  });

  test("XR1: nothing leaves before the sender's commit, nor from a handler that throws", async () => {
    const { rooms, town, story } = realm();
    const spoil = (room) => {
      room.send("cave", "note", {}, { carry: room.all("sword") });
      throw new RoomError("spoiled");
    };
    town.run((room) => room.spawn("sword"));
    await rooms.step();
    expect(thrown(() => town.run(spoil))).toBe("spoiled");
    failNext(town, /INTO room_journal/);
    town.run((room) => room.send("cave", "note", {}, { carry: room.all("sword") }));
    await rooms.advance(60_000);
    expect(story).toEqual([]);
    expect(countOf(town, "sword")).toBe(1);
  });

  test("XR1: a lost answer repeats no effect and brings nothing back, whoever crashes", async () => {
    const { rooms, town, cave, story } = realm();
    rooms.link("town", "cave").loseReplies();
    sendSword(town, "cave");
    sendSword(town, "cave", -1);
    await rooms.advance(3000);
    for (const sim of [town, cave]) await sim.crash();
    await rooms.advance(60_000);
    expect(countOf(town, "sword")).toBe(0);
    rooms.link("town", "cave").restore();
    await rooms.advance(60_000);
    expect(story).toEqual([...notes(1), "town undelivered -1 negative"]);
    expect({ town: countOf(town, "sword"), cave: countOf(cave, "sword") }).toEqual({ town: 1, cave: 1 });
  });

  test("XR1: a receiver that cannot store gives no answer", async () => {
    const { rooms, town, cave } = realm();
    cave.run(() => {});
    failNext(cave, /INTO post_receipts/);
    sendSword(town, "cave");
    await rooms.advance(5000);
    expect({ town: countOf(town, "sword"), cave: countOf(cave, "sword") }).toEqual({ town: 0, cave: 1 });
  });

  test("XR4: a room that cannot be reached is tried ever more slowly, by a sender that sleeps and says so", async () => {
    const { rooms, town, story, logs } = realm();
    const link = rooms.link("town", "cave");
    const triedAtMs = [];
    link.tamper = (what) => {
      if (what === "batch") triedAtMs.push(town.elapsedMs);
      return [0];
    };
    link.cut();
    sendSword(town, "cave");
    await rooms.advance(3600_000);
    expect(triedAtMs.length).toBeLessThan(30);
    expect(town.stats.parked).toBe(true);
    expect(logs.at(-1)).toMatchObject({
      event: "mail_waiting",
      to: "cave",
      letters: 1,
      problem: "The network connection was lost.",
    });
    expect(mailOf(town).waiting).toMatchObject([{ to: "cave", letters: 1, waitedMs: expect.closeTo(3600_000, -3) }]);
    await town.hibernate();
    link.restore();
    await rooms.advance(1000_000);
    expect(story).toEqual(notes(1));
  });

  test("XR4: two rooms that answer each other never nest deeply, and then both sleep", async () => {
    const note = (room, { n }, { from }) => void (n < 100 && room.send(from, "note", { n: n + 1 }));
    const { rooms, town, cave } = realm({ messages: { note } });
    const depths = [];
    rooms.link("town", "cave").tamper = (what, { depth }) => {
      if (what === "batch") depths.push(depth);
      return [0];
    };
    town.run((room) => room.send("cave", "note", { n: 0 }));
    await rooms.advance(60_000);
    expect(depths.length).toBeGreaterThan(100);
    expect(Math.max(...depths)).toBe(6);
    for (const { stats, object } of [town, cave]) {
      expect({ parked: stats.parked, alarm: object.alarmAtMs }).toEqual({ parked: true, alarm: undefined });
    }
  });

  test("a letter to the room itself comes in a later tick", async () => {
    const { rooms, town, story } = realm();
    sendSword(town, "town", 3);
    expect(countOf(town, "sword")).toBe(0);
    await rooms.advance(500);
    expect(story).toEqual(["town note 3 from town"]);
    expect(countOf(town, "sword")).toBe(1);
  });

  test("FL6: a letter that keeps killing its receiver is refused, though players keep that room going", async () => {
    const note = (_room, { n }) => (n === 5 ? void cave.object.crash() : void ran.push(n));
    const { rooms, town, cave, story } = realm({}, { cave: { messages: { note } } });
    const ran = [];
    const ann = await cave.join("ann");
    town.run((room) => times(9, (n) => room.send("cave", "note", { n })));
    for (let second = 0; second < 120; second++) {
      ann.call("earn").catch(() => {});
      await rooms.advance(1000);
    }
    expect(story).toContain("town undelivered 5 internal");
    expect(ran.slice(-3)).toEqual([6, 7, 8]);
  });

  test("FL6: a letter that kills the room that it makes is refused, though that is erased between tries", async () => {
    const { rooms, town, cave, story } = realm({}, { cave: { messages: { note: () => void cave.object.crash() } } });
    rooms.link("town", "cave").cut();
    sendSword(town, "cave");
    await rooms.advance(600_000);
    rooms.link("town", "cave").restore();
    await rooms.advance(2 * 3600_000);
    expect(story).toEqual(["town undelivered 0 internal"]);
    expect(countOf(town, "sword")).toBe(1);
  });
});

describe("carried entities", () => {
  test("XR2: they arrive as new lives with their fields and owners, and references follow what is carried", async () => {
    let got;
    const note = (room, args, { entities }) => {
      got = { args, entities, fields: entities.map((entity) => room.fields(entity)) };
    };
    const { rooms, town, cave } = realm({ messages: { note } });
    cave.run((room) => times(3, () => room.spawn("sword")));
    const sent = town.run((room) => {
      const [sword, stays] = [room.spawn("sword", { edge: 0.1, rune: "secret" }), room.spawn("sword")];
      const bag = new Map([["__proto__", 2]]);
      const heroes = [sword, stays].map((wields) =>
        room.spawn("hero", { x: 1.001, wields, bag }, { owner: "ann", team: "red" }),
      );
      const fields = [...heroes, sword].map((entity) => room.fields(entity));
      room.send("cave", "note", { sword }, { carry: [...heroes, sword, sword] });
      expect(sword.alive).toBe(false);
      return fields;
    });
    await rooms.advance(500);
    const [armed, unarmed, sword] = got.entities;
    expect(got.args.sword).toBe(sword);
    expect(cave.run((room) => room.get(armed.wields))).toBe(sword);
    expect(unarmed).toMatchObject({ wields: null, ownerId: "ann", team: null });
    expect(got.fields.map(({ wields: _, ...rest }) => rest)).toEqual(sent.map(({ wields: _, ...rest }) => rest));
  });

  test("XR2: refused ones are back before the hook, past every limit, and stay if it throws", async () => {
    let seen;
    const onUndelivered = (room, { entities, args }) => {
      seen = { named: args.sword === entities[0], swords: room.all("sword").length, team: entities[0].team };
      room.destroy(entities[0]);
      throw new Error("As asked.");
    };
    const { rooms, town } = realm({ onUndelivered, limits: { entities: 2 } });
    town.run((room) => {
      const sword = room.spawn("sword", {}, { team: "red" });
      room.send("cave", "note", { n: -1, sword }, { carry: [sword] });
      times(2, () => room.spawn("sword"));
    });
    await rooms.advance(500);
    expect(seen).toEqual({ named: true, swords: 3, team: "red" });
    expect(countOf(town, "sword")).toBe(3);
  });
});

describe("refusals", () => {
  const fail = () => {
    throw new Error("As asked.");
  };
  test.each([
    ["has no rules", "nowhere", {}, "not_found"],
    ["is not created by letters", "cave", { autoCreate: false }, "not_found"],
    ["cannot be created", "cave", { onCreate: fail }, "internal"],
    ["has no handler", "cave", { messages: {} }, "unknown_message"],
    ["has a handler that fails", "cave", { messages: { note: fail } }, "internal"],
    [
      "is full of entities",
      "cave",
      { limits: { entities: 1 }, onCreate: (room) => void room.spawn("sword") },
      "too_many_entities",
    ],
  ])("XR1: a destination that %s refuses, and keeps nothing for more than a day", async (_what, to, options, code) => {
    const { rooms, town, story } = realm({}, { cave: options });
    sendSword(town, to, 1);
    sendSword(town, to, 2);
    await rooms.advance(10_000);
    expect(story).toEqual([`town undelivered 1 ${code}`, `town undelivered 2 ${code}`]);
    expect(countOf(town, "sword")).toBe(2);
    expect(tablesOf(rooms.room(to))).toEqual(["post_receipts"]);
    await rooms.advance(DAY_MS);
    expect(tablesOf(rooms.room(to))).toEqual([]);
  });

  test("XR1: a refusal stands even if the room exists by the time the letter comes again", async () => {
    const { rooms, town, cave, story } = realm({}, { cave: { autoCreate: false } });
    rooms.link("town", "cave").loseReplies();
    sendSword(town, "cave");
    await rooms.advance(1000);
    cave.run(() => {});
    rooms.link("town", "cave").restore();
    await rooms.advance(5000);
    expect(story).toEqual(["town undelivered 0 not_found"]);
  });

  test.each([
    ["an unknown message", (room) => room.send("cave", "nope", {}), "unknown_message"],
    ["a wrong argument", (room) => room.send("cave", "note", { n: "1" }), "invalid_value"],
    ["a wrong setting", (room) => room.send("cave", "note", {}, { settings: { lvl: 1 } }), "invalid_value"],
    ["a misspelt option", (room, sword) => room.send("cave", "note", {}, { cary: [sword] }), "invalid_value"],
    ["no name", (room, sword) => room.send("", "note", {}, { carry: [sword] }), "invalid_room_name"],
    [
      "a dead entity",
      (room, sword) => room.send("cave", "note", {}, { carry: [sword, { ...sword, id: 9 }] }),
      "stale_entity",
    ],
    [
      "too large a letter",
      (room, sword) => room.send("cave", "note", {}, { carry: [Object.assign(sword, { rune: "x".repeat(1 << 20) })] }),
      "too_large",
    ],
  ])("XR4: sending %s throws, and takes nothing away", (_what, send, code) => {
    const { town } = realm();
    town.run((room) => {
      const sword = room.spawn("sword");
      expect(thrown(() => send(room, sword))).toBe(code);
      expect(sword.alive).toBe(true);
    });
    expect(mailOf(town).letters).toBe(0);
  });

  test("XR4: the outbox is bounded in bytes, over boots, and has room again once it is answered", async () => {
    const { rooms, town } = realm();
    const large = { rune: "x".repeat(1_000_000) };
    rooms.link("town", "cave").cut();
    for (let i = 0; i < 4; i++) sendSword(town, "cave", i, large);
    await town.hibernate();
    expect(thrown(() => sendSword(town, "cave", 4, large))).toBe("too_large");
    rooms.link("town", "cave").restore();
    await rooms.advance(5000);
    expect(thrown(() => sendSword(town, "cave", 4, large))).toBe("ok");
  });
});

describe("the ends of rooms", () => {
  test("XR4: a closing room refuses letters, may send its own, and goes once they are answered", async () => {
    const onClose = (room) => room.send("cave", "note", { n: -1 }, { carry: room.all("sword") });
    const onUndelivered = (room, { entities }) => room.send("cave", "note", { n: 0 }, { carry: entities });
    const { rooms, town, cave, tower, story } = realm({}, { town: { onClose, onUndelivered } });
    rooms.link("town", "cave").cut();
    town.run((room) => room.spawn("sword") && room.close());
    await rooms.advance(20_000);
    sendSword(tower, "town");
    await rooms.advance(1000);
    expect(story).toEqual(["tower undelivered 0 room_closed"]);
    rooms.link("town", "cave").restore();
    await rooms.advance(30_000);
    expect(countOf(cave, "sword")).toBe(1);
    expect(tablesOf(town)).toEqual(["post_receipts"]);
  });

  test.each([
    ["closed", (cave) => cave.run((room) => room.close())],
    ["reset", ({ object: { lifecycle } }) => resetRoom(lifecycle.platform, lifecycle)],
  ])("XR1: a receiver that was %s does not run a letter again", async (_what, end) => {
    const { rooms, town, cave, story } = realm();
    rooms.link("town", "cave").loseReplies();
    sendSword(town, "cave");
    await rooms.advance(500);
    end(cave);
    await rooms.advance(500);
    rooms.link("town", "cave").restore();
    await rooms.advance(10_000);
    expect(story).toEqual(notes(1));
    expect(tablesOf(cave)).toEqual(["post_receipts"]);
  });

  test("XR1: a letter waits for a room that does not open", async () => {
    const { rooms, town, cave, story } = realm();
    cave.run(() => {});
    await cave.hibernate();
    const { sql } = cave.object;
    const [{ data }] = sql.exec("SELECT data FROM room_meta WHERE key = 64");
    sql.exec("UPDATE room_meta SET data = x'00' WHERE key = 64");
    sendSword(town, "cave");
    await rooms.advance(10_000);
    expect(mailOf(town).waiting[0].problem).toMatch(/checksum/);
    sql.exec("UPDATE room_meta SET data = ? WHERE key = 64", data);
    await rooms.advance(10_000);
    expect(story).toEqual(notes(1));
  });

  test("XR1: a restored room's letters keep their identity, and a copy drops them", async () => {
    const { rooms, town, tower, story, logs } = realm();
    rooms.link("town", "cave").cut();
    sendSword(town, "cave");
    await town.hibernate();
    const backup = new Backup(town.object.sql, readUnfolded(new Store(town.object.sql)));
    const pieces = [];
    for (let piece = backup.next(); piece; piece = backup.next()) pieces.push(piece);
    rooms.link("town", "cave").restore();
    await rooms.advance(20_000);
    for (const { object } of [town, tower]) {
      const [{ lifecycle }, rest] = [object, [...pieces]];
      await restoreRoom(
        lifecycle.config,
        lifecycle.platform,
        lifecycle,
        async () => rest.shift(),
        () => {},
      );
    }
    sendSword(town, "cave", 1);
    await rooms.advance(20_000);
    expect(story).toEqual(notes(2));
    expect(logs).toMatchObject([{ event: "mail_dropped", letters: 1, from: "town" }]);
    expect(mailOf(tower).letters).toBe(0);
  });
});

describe("deploys", () => {
  const { sword } = parts.entities;
  const gameWith = (changed) => defineGame({ ...parts, ...changed });
  const wider = gameWith({ entities: { ...parts.entities, sword: { ...sword, gems: t.int() } } });

  test.each([
    ["a higher version", { version: 1 }, (room) => room.send("cave", "note", {})],
    ["a new field in use", {}, (room) => room.send("cave", "note", {}, { carry: [room.spawn("sword", { gems: 2 })] })],
  ])(
    "XR1: a letter with %s waits for the receiver's upgrade, and so do those behind it",
    async (_what, options, send) => {
      const { rooms, town, cave, story } = realm();
      cave.run(() => {});
      await town.redeploy(realmRules(story, options, wider));
      town.run((room) => send(room) ?? room.send("cave", "note", { n: 1 }));
      await rooms.advance(10_000);
      expect(story).toEqual([]);
      await cave.redeploy(realmRules(story, options, wider));
      await rooms.advance(10_000);
      expect(story).toEqual(notes(2));
    },
  );

  test("XR1: a letter with a new setting waits for the code that can make its room", async () => {
    const { rooms, town, cave, story } = realm();
    const rules = realmRules(story, {}, gameWith({ settings: { ...parts.settings, hard: t.bool() } }));
    await town.redeploy(rules);
    town.run((room) => room.send("cave", "note", {}, { settings: { hard: true } }));
    await rooms.advance(3000);
    expect(story).toEqual([]);
    expect(mailOf(town).waiting[0].problem).toMatch(/settings\.hard/);
    await cave.redeploy(rules);
    await rooms.advance(10_000);
    expect(story).toEqual(notes(1));
    expect(cave.run((room) => room.settings)).toEqual({ level: 1, hard: true });
  });

  test("DP2: a new field at its default holds no letter up", async () => {
    const { rooms, town, story } = realm();
    await town.redeploy(realmRules(story, {}, wider));
    sendSword(town, "cave");
    await rooms.advance(500);
    expect(story).toEqual(notes(1));
  });

  test("XR1, DP3: a letter from older code is migrated, at its receiver and when it comes back", async () => {
    const { rooms, town, cave, story } = realm();
    rooms.link("town", "cave").cut();
    for (const n of [1, -1]) sendSword(town, "cave", n, { edge: 3 });
    const { edge: _, ...kept } = sword;
    const later = gameWith({ entities: { ...parts.entities, sword: { ...kept, bite: t.int() } } });
    const rules = realmRules(
      story,
      {
        version: 1,
        migrate: ({ type, fields: { edge, ...fields } }) => ({ type, fields: { ...fields, bite: edge * 10 } }),
        migrateData: ({ kind, fields }) => ({ ...fields, n: kind === "message" ? fields.n * 100 : 0 }),
      },
      later,
    );
    for (const sim of [town, cave]) await sim.redeploy(rules);
    rooms.link("town", "cave").restore();
    await rooms.advance(10_000);
    expect(story).toEqual([...notes(1, 100), "town undelivered -100 negative"]);
    for (const sim of [town, cave]) expect(sim.run((room) => room.first("sword").bite)).toBe(30);
  });

  test("XR1: kinds of room may have versions of their own", async () => {
    const migrate = () => null;
    const { rooms, town, cave } = realm({ migrate }, { town: { version: 2 }, cave: { version: 7 } });
    sendSword(town, "cave");
    sendSword(cave, "town");
    await rooms.advance(500);
    expect({ town: countOf(town, "sword"), cave: countOf(cave, "sword") }).toEqual({ town: 1, cave: 1 });
  });

  test("XR2: refused goods that the sender's new rules cannot hold stay in the mail until they can", async () => {
    const { rooms, town, story } = realm();
    await town.redeploy(realmRules(story, {}, wider));
    rooms.link("town", "nowhere").cut();
    sendSword(town, "nowhere", 1, { gems: 2 });
    await town.redeploy(realmRules(story));
    rooms.link("town", "nowhere").restore();
    await rooms.advance(30_000);
    expect(mailOf(town).waiting[0].problem).toMatch(/cannot take a letter back/);
    await town.redeploy(realmRules(story, {}, wider));
    await rooms.advance(30_000);
    expect(town.run((room) => room.first("sword").gems)).toBe(2);
  });
});
