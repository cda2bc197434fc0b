// Every later version has to pass these, on what the second release recorded of harbour.js.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { openReplay } from "edgeroom/replay";
import { testRooms } from "edgeroom/testing";
import { unpack } from "msgpackr";
import { describe, expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { wholeFrames } from "../../src/testing/whole-frames.ts";
import { backupOf, restore } from "../crossings/coast.js";
import {
  BAG,
  BELL_MS,
  game,
  leaveUnfinished,
  prediction,
  rules,
  SCROLLS,
  stockPort,
  TRICKS,
  voyage,
} from "./harbour.js";
import { dumpSql, playBack, tap, toBytes } from "./recording.js";

const folder = new URL("../fixtures/format-2/", import.meta.url);
const read = (file) => readFileSync(new URL(file, folder));
const readJson = (file) => JSON.parse(gunzipSync(read(file)));

/** Ann's link has a delay, so that nothing arrives in the instant of a tick, where the order would be in doubt. */
function beforeVoyage() {
  const rooms = testRooms(rules, { seed: 7, strict: true });
  rooms.room("port").run(stockPort);
  const network = rooms.room("port").network("ann");
  network.delay(7);
  return { rooms, network };
}

// FREEZE_HARBOUR=1 wrote these fixtures, and will not write over them.
test.runIf(process.env.FREEZE_HARBOUR)("the harbour is recorded", async () => {
  const save = (file, bytes) => writeFileSync(new URL(file, folder), bytes, { flag: "wx" });
  const saveJson = (file, value) => save(file, gzipSync(JSON.stringify(value), { level: 9 }));
  expect(existsSync(folder)).toBe(true);

  const rooms = testRooms(rules, {
    seed: 7,
    env: { scales: () => Promise.reject(new Error("The scales are stuck.")) },
  });
  const [port, isle] = [rooms.room("port"), rooms.room("isle")];
  port.object.onLog = () => {};
  await leaveUnfinished(rooms);
  expect(port.object.lifecycle.hold({ playerId: "dee", tags: { sea: "north" } })).toBe(true);
  const dump = () => ({ elapsedMs: port.elapsedMs, port: dumpSql(port), isle: dumpSql(isle) });
  saveJson("crashed-harbour.json.gz", dump());
  save("port.backup", backupOf(port, true));
  save("port.replay", port.replay());
  save("port-all-fields.replay", port.replay({ allFields: true }));
  for (const room of [port, isle]) await room.hibernate();
  saveJson("parked-harbour.json.gz", dump());

  const { rooms: fresh, network } = beforeVoyage();
  const sockets = tap(network);
  await voyage(fresh, await fresh.settle(joinThrough(game, network, prediction)));
  saveJson("voyage.json.gz", sockets);
});

/** The rooms as they were stored, on a clock that goes on from there, with no client and no fault. */
async function reopen(file, names = ["port", "isle"]) {
  const stored = readJson(file);
  const rooms = testRooms(rules, { seed: 8, strict: true, env: { scales: async () => {} } });
  await rooms.advance(stored.elapsedMs);
  for (const name of names) for (const statement of stored[name]) rooms.room(name).object.sql.exec(statement);
  return rooms;
}

const ledgerOf = ({ tables }) =>
  tables.ledger.list({ by: "weight" }).map(([label, { times, goods }]) => `${times} ${label}: ${[...goods.keys()]}`);

/** A hero after `settleIn`, in a room, on a client or in a replay. */
function expectSettled(holder, ownerId, { trick = 7, name = `${ownerId}'s cat`, more = [] } = {}) {
  const hero = holder.all("hero").find((each) => each.ownerId === ownerId);
  expect([...hero.bag]).toEqual([...BAG, ["rope", 4], ...more]);
  expect(hero.x).toBeCloseTo(1);
  const pet = holder.get(hero.pet);
  expect({ name: pet.name, tricks: pet.tricks }).toEqual({ name, tricks: TRICKS.with(20, trick) });
  expect({ x: pet.x, y: pet.y }, "the pet rides on the hero").toEqual({ x: hero.x, y: 2 });
}

async function expectAllToFinish(rooms) {
  const [port, isle, reef] = ["port", "isle", "reef"].map((name) => rooms.room(name));
  port.run((room) => {
    expectSettled(room, "ann", { trick: 8 });
    expect(room.world.get(3, 0, 0).name).toBe("wood");
    expect(room.player("bob").travellingTo).toBe("reef");
    expect(ledgerOf(room)).toEqual(["1 flour: rye,wheat,spelt", "1 oil: olive"]);
  });
  await rooms.advance(BELL_MS);
  expect(port.run(ledgerOf)).toEqual([
    "1 flour: rye,wheat,spelt",
    "1 fish: cod,eel",
    "1 bell: brass",
    "1 oil: olive",
    "1 rats, unwanted: ",
  ]);
  expect(port.run((room) => room.all("pet").map(({ name }) => name))).toEqual(["ann's cat", "rat"]);
  expect(isle.run(ledgerOf)).toEqual(["1 tea: green"]);
  expect(reef.run(ledgerOf)).toEqual(["1 salt: rock,sea"]);
  isle.run((room) => expectSettled(room, "cy"));
  reef.run((room) => expectSettled(room, "bob"));
}

/** The port's past, from before anyone came. */
async function expectPast(bytes) {
  const replay = await openReplay(game, bytes);
  await replay.seek(replay.startMs + 5000);
  for (const ownerId of ["ann", "bob", "cy"]) expectSettled(replay, ownerId);
  expect(replay.world.get(3, 0, 0).name).toBe("air");
  await replay.seek(replay.endMs);
  expectSettled(replay, "ann", { trick: 8 });
  expect(replay.all("hero")).toHaveLength(1);
  expect(replay.world.get(3, 0, 0).name).toBe("wood");
  return replay;
}

async function expectHistory(port) {
  const lessons = port.history({ playerId: "ann", type: "pet" }).filter(({ cause }) => cause.name === "teach");
  expect(lessons.map(({ changes: [{ before, after }] }) => ({ before, after }))).toEqual(
    [
      [1020, 7],
      [7, 8],
    ].map(([was, is]) => ({
      before: { tricks: { $at: 20, $remove: 1, $insert: [was] } },
      after: { tricks: { $at: 20, $remove: 1, $insert: [is] } },
    })),
  );
  await expectPast(port.replay());
}

describe.each(["parked-harbour.json.gz", "crashed-harbour.json.gz"])("%s", (file) => {
  test("ST5, XR1: it opens whole, and each letter, timer and task takes effect once", async () => {
    await expectAllToFinish(await reopen(file));
  });

  test("ST5: its history can be read and replayed", async () => {
    await expectHistory((await reopen(file)).room("port"));
  });

  test("ST5: a player who had sailed is sent onward, and a matched player's seat is still held", async () => {
    const rooms = await reopen(file);
    const port = rooms.room("port");
    expect(port.object.lifecycle.holds.live).toMatchObject([{ playerId: "dee" }]);
    expect(port.object.lifecycle.listing()).toMatchObject({ open: true, tags: { sea: "north" } });
    const cy = await port.join("cy");
    expect(cy.name).toBe("isle");
    expectSettled(cy, "cy");
  });
});

test("ST5, XR1: the port's backup restores whole, with its rows, letters and history", async () => {
  const rooms = await reopen("crashed-harbour.json.gz", ["isle"]);
  await restore(rooms.room("port"), read("port.backup"));
  await expectHistory(rooms.room("port"));
  await expectAllToFinish(rooms);
});

test.each([
  ["port.replay", undefined],
  ["port-all-fields.replay", 1],
])("%s plays", async (file, purse) => {
  const replay = await expectPast(read(file));
  expect(replay.first("hero").purse).toBe(purse);
});

describe("the recorded voyage", () => {
  const arrived = {
    name: "Tom",
    more: [
      ["map", 3],
      ["sand", 4],
    ],
  };
  const framesOf = (messages) => messages.map(wholeFrames()).flatMap((bytes) => (bytes ? [unpack(bytes)] : []));
  const bytesOf = (lane) => lane.map(([, text]) => toBytes(text));

  test("has every kind of message that `edgeroom.2` added", () => {
    const [{ toRoom, toClient }] = readJson("voyage.json.gz");
    const kindsOf = (lane) => bytesOf(lane).map((bytes) => unpack(bytes)[0]);
    const [piece, travel, motion, receipt] = [3, 4, 5, 4];
    expect(kindsOf(toClient)).toEqual(expect.arrayContaining([piece, travel, motion]));
    expect(kindsOf(toRoom)).toContain(receipt);
    expect(framesOf(bytesOf(toClient))[0].at(-1).remaining).toBeGreaterThan(0);
  });

  test("rooms understand its client, and answer as that client expects", async () => {
    const { rooms, network } = beforeVoyage();
    const sockets = readJson("voyage.json.gz");
    const received = sockets.map(({ atMs, protocols, room, toRoom }) => {
      const messages = [];
      const events = { open() {}, close() {}, message: (bytes) => messages.push(bytes) };
      let link;
      network.setTimer(() => (link = network.connect(protocols, events, room)), atMs);
      for (const [sentAtMs, text] of toRoom) network.setTimer(() => link.send(toBytes(text)), sentAtMs);
      return messages;
    });
    await rooms.advance(sockets.at(-1).toClient.at(-1)[0] + 100);
    rooms.room("isle").run((room) => expectSettled(room, "ann", arrived));
    // A later version may add keys to the maps.
    expect(received.map(framesOf)).toMatchObject(sockets.map(({ toClient }) => framesOf(bytesOf(toClient))));
  });

  test("a client understands its rooms", async () => {
    const { rooms, network } = beforeVoyage();
    playBack(network, readJson("voyage.json.gz"));
    const ann = await rooms.settle(joinThrough(game, network, prediction));
    expect(ann.all("scroll").map(({ text }) => text.length)).toEqual(SCROLLS);
    expect(await voyage(rooms, ann)).toEqual([undefined, 2, 3]);
    expect(ann.name).toBe("isle");
    expectSettled(ann, "ann", arrived);
    expect(ann.stats).toMatchObject({ snapshots: 2, corrections: 0 });
    expect(ann.stats.rejected).toEqual({});
  });
});
