// Mail, tables and history across an upgrade, a restore, and a room that is full.
import { readFileSync } from "node:fs";
import { defineGame, defineRoom, RoomError, t } from "edgeroom";
import { openReplay } from "edgeroom/replay";
import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { game as firstGame } from "../frozen/game.js";
import { toBytes } from "../frozen/recording.js";
import { outcome, thrown } from "../room/coin-room.js";
import { backupOf, coast, coastRules, entities, game, parts, restore, stackCrates } from "./coast.js";

const petsOf = (holder) =>
  holder
    .all("pet")
    .map(({ name, nickname }) => nickname ?? name)
    .sort();
const parcelsOf = ({ tables }) => tables.parcels.list({ by: "count" }).map(([key, { count }]) => `${key}: ${count}`);

const { name: _, ...nameless } = entities.pet;
const renamed = defineGame({ ...parts, entities: { ...entities, pet: { ...nameless, nickname: t.string() } } });
const nextRules = coastRules(
  {
    version: 1,
    tables: { parcels: { count: t.int({ index: true }) } },
    migrate: ({ type, fields }) => ({ type, fields: type === "pet" ? { nickname: `little ${fields.name}` } : fields }),
    migrateData: ({ kind, fields }) => (kind === "row" ? { count: 10 * fields.times } : fields),
    messages: {
      parcel(room, args, about) {
        room.tables.parcels.set(`${args.number}`, {
          count: (room.tables.parcels.get(`${args.number}`)?.count ?? 0) + 1,
        });
        if (args.number < 0) throw new RoomError("unwanted", `Take it back to ${about.from}.`);
      },
    },
  },
  renamed,
);

/** FUZZ_RUNS=1 makes every write fail in turn, and by default every eleventh does. */
const STRIDE = process.env.FUZZ_RUNS ? 1 : 11;

/** Gives about how many writes there were. */
async function withEachWriteFailing(story) {
  for (let place = 0; ; place += STRIDE) {
    let left = place;
    const breakOnce = (query) => {
      if (/^\s*(INSERT|DELETE|UPDATE|CREATE|DROP|ALTER)/.test(query) && left-- === 0)
        throw new Error("The power is off.");
    };
    await story(breakOnce).catch((error) => {
      throw Object.assign(error, { message: `At write ${place}: ${error.message}` });
    });
    if (left >= 0) return place;
  }
}

test("XR1, DT3, HI2: a backup with letters, rows and history is restored under new rules, whichever write fails", async () => {
  const before = coast();
  before.isle.run((room) =>
    room.send("port", "parcel", { number: 1 }, { carry: [room.spawn("pet", { name: "Rex" })] }),
  );
  await before.rooms.advance(500);
  before.rooms.link("port", "isle").cut();
  before.port.run((room) => {
    for (const number of [2, -3])
      room.send("isle", "parcel", { number }, { carry: [room.spawn("pet", { name: `${number}` })] });
  });
  await before.rooms.step(2);
  const sentAtMs = before.port.object.nowMs;
  await before.port.crash();
  const backup = backupOf(before.port, true);

  const writes = await withEachWriteFailing(async (breakOnce) => {
    const rooms = testRooms(nextRules);
    const [port, isle] = [rooms.room("port"), rooms.room("isle")];
    await rooms.advance(1000);
    for (const { object } of [port, isle]) Object.assign(object, { onLog() {} }).sql.beforeExec = breakOnce;
    if ((await outcome(restore(port, backup))) !== "ok") await restore(port, backup);
    await rooms.advance(40_000);
    for (const { object } of [port, isle]) object.sql.beforeExec = undefined;
    port.run(() => {});
    await rooms.advance(2000);
    expect([port.run(petsOf), isle.run(petsOf)]).toEqual([["little -3", "little Rex"], ["little 2"]]);
    expect([port.run(parcelsOf), isle.run(parcelsOf)]).toEqual([["1: 10"], ["2: 1"]]);
    const [then, now] = await Promise.all(
      [game, renamed].map((each) => openReplay(each, port.replay({ allFields: true }))),
    );
    await Promise.all([then.seek(sentAtMs), now.seek(now.endMs)]);
    expect([petsOf(then), petsOf(now)]).toEqual([["Rex"], ["little -3", "little Rex"]]);
  });
  expect(writes).toBeGreaterThan(50);
});

test("XR2, FL8: a refused traveller has all the goods again in a room whose state and outbox have filled meanwhile", async () => {
  const { rooms, port, isle } = coast({ limits: { stateBytes: 50_000, outboxBytes: 3000 } });
  const ann = await port.join("ann");
  await isle.join("ann");
  await rooms.settle(ann.call("adopt", { name: "x".repeat(1000) }));
  rooms.link("port", "isle").cut();
  await rooms.settle(ann.call("sail", { to: "isle" }));
  const held = ann.call("build", { x: 1 });
  for (const add of [(room) => room.spawn("crate"), (room) => room.send("isle", "parcel", { number: -1 })]) {
    let code = "ok";
    while (code === "ok") code = thrown(() => port.run(add));
    expect(code).toBe("too_large");
  }
  await rooms.step();
  await port.crash();
  rooms.link("port", "isle").restore();
  await rooms.settle(held);
  expect([ann.name, ann.get(ann.avatar.pet).name.length, ann.world.get(1, 0, 0).name]).toEqual(["port", 1000, "wood"]);
  expect(port.history({ type: "pet" }).map(({ changes }) => changes[0].op)).toEqual(["spawn", "destroy", "spawn"]);
});

test("CM5, FL4: an event that comes while a reconnect streams finds the entity that it names up to date", async () => {
  const { rooms, port } = coast();
  port.run(stackCrates);
  const pet = port.run((room) => room.spawn("pet", { name: "Rex", x: 500 }));
  const ann = await port.join("ann");
  const seen = [];
  ann.onEvent("found", (payload) => seen.push([ann.get(payload.pet).name, ann.status]));
  rooms.link(ann).cut();
  port.run((room) => room.emit("found", { pet: Object.assign(pet, { name: "Tom" }) }));
  await rooms.step();
  await port.crash();
  rooms.link(ann).bandwidth(50_000);
  rooms.link(ann).restore();
  while (ann.status !== "connected") await rooms.step();
  expect(seen).toEqual([["Tom", "reconnecting"]]);
});

/** The first release's game, as its next deploy might have it. */
const secondGame = defineGame({
  name: firstGame.name,
  entities: { hero: t.body(), relic: { ...t.position(), label: t.string() } },
  avatar: "hero",
  messages: { gift: {} },
  materials: { stone: { solid: true }, wood: { solid: true } },
  settings: { prize: t.int() },
  joinArgs: { team: t.string() },
});
const secondRules = defineRoom(secondGame, {
  version: 1,
  migrate: (entity) => entity,
  history: {},
  graceMs: 3_600_000,
  world: { bounds: { min: [-16, -16, -16], max: [15, 15, 15] } },
  tables: { gifts: { count: t.int({ index: true }) } },
  messages: {
    gift({ tables: { gifts }, world }, _args, { from }) {
      gifts.set(from, { count: (gifts.get(from)?.count ?? 0) + 1 });
      world.set(-1, 0, 0, "stone");
    },
  },
});

test.each(["parked-room.json", "crashed-room.json"])(
  "ST5, XR1, HI2: a letter upgrades %s from format 1 and takes effect once, whichever write fails",
  async (file) => {
    const tables = JSON.parse(readFileSync(new URL(`../fixtures/format-1/${file}`, import.meta.url)));
    const writes = await withEachWriteFailing(async (breakOnce) => {
      const rooms = testRooms(secondRules);
      const [old, young] = [rooms.room("old"), rooms.room("young")];
      const { sql } = Object.assign(old.object, { onLog() {} });
      for (const { name, definition, rows } of tables) {
        sql.exec(definition);
        for (const [key, data] of rows) sql.exec(`INSERT INTO ${name} VALUES (?, ?)`, key, toBytes(data));
      }
      sql.beforeExec = breakOnce;
      young.object.onLog = () => {};
      young.run((room) => room.send("old", "gift", {}, { carry: [room.spawn("relic", { label: "new" })] }));
      await rooms.advance(4000);
      sql.beforeExec = undefined;
      expect(thrown(() => old.run((room) => room.transfer("ann", "young")))).toBe("unsupported_protocol");
      await restore(old, backupOf(old, true));

      expect(old.run((room) => room.tables.gifts.list({ by: "count" }))).toEqual([["young", { count: 1 }]]);
      const replay = await openReplay(secondGame, old.replay());
      const scene = () => [replay.all("relic").length, ...[-1, 3].map((x) => replay.world.get(x, 0, 0).name)];
      expect(scene()).toEqual([1, "wood", "wood"]);
      await replay.seek(replay.endMs);
      expect(scene()).toEqual([2, "stone", "wood"]);
    });
    expect(writes).toBeGreaterThan(20);
  },
);
