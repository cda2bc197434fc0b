// What edgeroom.2, format 2, mail and history read from outside. Each input has to work, or to be refused by name.
import { t } from "edgeroom";
import { openReplay } from "edgeroom/replay";
import { expect, test } from "vitest";
import { ByteWriter } from "../../src/base/bytes.ts";
import { crc32 } from "../../src/base/checksum.ts";
import { pack } from "../../src/base/msgpack.ts";
import { unpackPlain } from "../../src/base/msgpack-reader.ts";
import { unpack } from "../../src/base/unpack.ts";
import { readReplay, sealReplay } from "../../src/protocol/replay-file.ts";
import { decodeWire2Frame } from "../../src/protocol/wire-2/frames.ts";
import { encodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import {
  encodeSegmentHeader,
  readHistoryItems,
  splitSegment,
  writeHistoryItem,
} from "../../src/room/persistence/format-2/history-items.ts";
import { seal, unseal } from "../../src/storage/rows.ts";
import { Store } from "../../src/storage/store.ts";
import { UploadParts } from "../../src/storage/upload-parts.ts";
import { bareSocket, HELLO, outcome, seatedSocket } from "../room/coin-room.js";
import { backupOf, coast, contentsOf, entities, game, joinAsOldPage, predictionOf, restore } from "./coast.js";
import { fuzz, mutateBytes, mutateValue, named } from "./mutator.js";

const containing = (...outcomes) => expect.arrayContaining(outcomes);
const pickWith = (random, items) => items[random(items.length)];
const options = { idleMs: 100, actions: { wait: { args: { names: t.map(t.int()) }, run() {} } } };

/** Rooms that note, in `crashes`, each exception that nothing had a name for. */
function lenientCoast(more) {
  const story = { ...coast({ ...options, ...more }, game, { strict: false }), crashes: [] };
  for (const { object } of [story.port, story.isle]) {
    object.onError = ({ event, code }, thrown) => {
      if (event === "reset" || (event === "refused" && !code)) story.crashes.push(thrown);
    };
  }
  return story;
}

function expectNone([first]) {
  if (first) throw first;
}

function draw(client) {
  for (const type of Object.keys(entities)) for (const entity of client.all(type)) client.pose(entity);
  client.world.get(1, 0, 0);
}

test("a client's reader of MessagePack accepts what a room's does, and gives the same", async () => {
  const bytes = pack([
    { a: [1, -1, 300, -70_000, 2 ** 40, 0.5], é: "text".repeat(9) },
    Uint8Array.of(1, 2),
    null,
    true,
  ]);
  const outcomes = await fuzz(500, async (random) => {
    const mutated = mutateBytes(bytes, random);
    const values = [];
    const codes = [];
    for (const read of [unpackPlain, unpack]) codes.push(await named(() => values.push(read(mutated, "bad_frame"))));
    expect([codes[0], values[0]]).toEqual([codes[1], values[1]]);
    return codes[0];
  });
  expect(outcomes.sort()).toEqual(["bad_frame", "ok"]);
});

/** Whether a message has each part that is new in `edgeroom.2`. */
const FRAME_PARTS = {
  "a motion section": ({ motion }) => motion,
  "edits of lists and maps": ({ kind, records, results }) => kind === "changes" && records && results,
  "the keys of predicted spawns": ({ results }) => results?.some((result) => result[3]),
  "a piece": ({ kind }) => kind === "piece",
  "a snapshot": ({ kind }) => kind === "snapshot",
  "a travel notice": ({ kind }) => kind === "travel",
};

test.each(Object.keys(FRAME_PARTS))("RP3: a predicting client outlives a mutated frame with %s", async (part) => {
  const outcomes = await fuzz(10, async (random) => {
    const { rooms, port, crashes } = lenientCoast();
    port.run((room) => [1, 2].map((vx) => room.spawn("gull", { vx })));
    const ann = await port.join("ann", predictionOf(game));
    let [skipped, isDamaged] = [part.startsWith("a motion") || part.startsWith("edits") ? random(3) : 0, false];
    rooms.link(ann).tamperDown = (bytes) => {
      if (isDamaged || !FRAME_PARTS[part](decodeWire2Frame(bytes)) || skipped-- > 0) return [{ bytes }];
      isDamaged = true;
      return [{ bytes: mutateBytes(bytes, random) }];
    };
    const play = async (name, args) => {
      const answer = outcome(ann.call(name, args));
      for (let tick = 0; tick < 3; tick++) await rooms.step().then(() => draw(ann));
      return { answer };
    };
    ann.setInput({ dx: 1 });
    await play("adopt", { name: "Rex" });
    for (const trick of [1, 2]) await play("teach", { pet: ann.first("pet"), trick });
    await play("earn");
    if (part === "a piece") port.run((room) => room.spawn("scroll", { text: "a".repeat(40_000) }));
    await play("build", { x: 1 });
    await play("sail", { to: "isle" });
    await play("earn");
    await play("earn");
    expectNone(crashes);
    expect(isDamaged).toBe(true);
    return Object.keys(ann.stats.rejected).length > 0 ? "refused" : "taken";
  });
  expect(outcomes).toContain("refused");
});

test("FL3: a mutated receipt, forwarded hello or predicted command harms at most its own connection", async () => {
  const { rooms, port, crashes } = lenientCoast({
    graceMs: 0,
    history: undefined,
    onLeave: (room, { avatar }) => room.destroy(avatar),
  });
  const bob = await port.join("bob");
  const outcomes = await fuzz(60, async (random, seed) => {
    const predicts = { predicts: true, ahead: ["gull"] };
    const eve = seed % 3 === 0 ? bareSocket(port, "eve") : await seatedSocket(port, "eve", predicts);
    const messages = [
      () => ({ ...HELLO, ...predicts, ...pickWith(random, [{ forwarded: "follow" }, { staleTicket: "a.1" }]) }),
      () => ({ kind: "receipt", frame: 1, pieces: 2 }),
      () => eve.updateOf({ commands: [[1, "stow", { bag: [["rope", 2]] }, 0, 3]] }),
    ];
    eve.send(mutateBytes(encodeWire2Message(messages[seed % 3]()), random));
    await rooms.step(2);
    const { closed = "open" } = eve;
    eve.close();
    expect([await rooms.settle(outcome(bob.call("build", { x: 1 }))), bob.stats.snapshots]).toEqual(["ok", 1]);
    expectNone(crashes);
    return closed;
  });
  expect(outcomes).toEqual(containing("open", "bad_message"));
  expect(outcomes).not.toContain("internal");
});

/** A message with goods, one that is refused, a transfer, and the news that its seat has ended. */
async function sendEveryLetter({ rooms, port }) {
  const ann = await port.join("ann");
  await rooms.settle(ann.call("adopt", { name: "Rex" }));
  port.run((room) => {
    const [hero, pet] = [room.spawn("hero", { bag: { rope: 1 } }), room.spawn("pet", { tricks: [1] })];
    room.attach(pet, hero, [0, 1, 0]);
    room.send("isle", "parcel", { number: 1 }, { carry: [hero, pet], settings: {} });
    room.send("isle", "parcel", { number: -1 }, { carry: [room.spawn("crate")] });
  });
  await rooms.settle(ann.call("sail", { to: "isle" }));
  return ann;
}

test.each(["batch", "reply"])("XR1: a mutated %s stops neither room", async (what) => {
  const outcomes = await fuzz(20, async (random) => {
    const story = lenientCoast();
    const { rooms, port, isle } = story;
    const link = rooms.link("port", "isle");
    const call = link.call.bind(link);
    let [skipped, result] = [random(2), "unsent"];
    link.call = async (receiver, batch) => {
      if (skipped-- !== 0) return call(receiver, batch);
      result = "failed";
      const reply = await call(receiver, what === "batch" ? mutateValue(batch, random) : batch);
      result = reply.problem ? "waits" : "answered";
      return what === "reply" ? mutateValue(reply, random) : reply;
    };
    if (random(2)) isle.run(() => {});
    const ann = await sendEveryLetter(story);
    await rooms.advance(500);
    await rooms.settle(ann.leave());
    await rooms.advance(3000);
    for (const sim of [port, isle]) await sim.hibernate().then(() => sim.run(contentsOf));
    expectNone(story.crashes);
    return result;
  });
  expect(outcomes).toEqual(what === "batch" ? containing("failed", "answered") : containing("answered"));
});

test.each(["inquiry", "answer"])("XR3: a mutated %s about a seat stops no room, and ends the hello", async (what) => {
  const outcomes = await fuzz(15, async (random) => {
    const { rooms, port, isle, crashes } = lenientCoast({ history: undefined });
    const ann = await port.join("ann");
    for (const to of ["isle", "reef"]) await rooms.settle(ann.call("sail", { to })).then(() => rooms.advance(500));
    if (random(2)) await isle.hibernate();
    const link = rooms.link("port", pickWith(random, ["isle", "reef"]));
    const call = link.call.bind(link);
    let isDamaged = false;
    link.call = async (receiver, sent) => {
      if (!sent.about || isDamaged) return call(receiver, sent);
      isDamaged = true;
      const answer = await call(receiver, what === "inquiry" ? mutateValue(sent, random) : sent);
      return what === "answer" ? mutateValue(answer, random) : answer;
    };
    const code = await named(() => joinAsOldPage(port, "ann"));
    expectNone(crashes);
    expect(isDamaged).toBe(true);
    expect(await rooms.settle(ann.call("earn")), "the seat that was asked about").toBe(1);
    return code;
  });
  expect(outcomes).toContain("unsupported_protocol");
  // An inquiry that is now about another player, or an answer that names an empty room, rightly finds no seat.
  expect(["unsupported_protocol", "ok"]).toEqual(containing(...outcomes));
});

/** A room with something on every shelf and in every table, partly checkpointed and partly in its journal. */
async function fullPort() {
  const story = lenientCoast();
  const { rooms, port, isle } = story;
  await sendEveryLetter(story);
  isle.run((room) => room.send("port", "parcel", { number: 2 }));
  await rooms.step(4);
  rooms.link("port", "isle").cut();
  const bob = await port.join("bob");
  for (const number of [3, 4]) {
    await rooms.settle(
      Promise.all([bob.call("adopt", { name: "Tom" }), bob.call("earn"), bob.call("build", { x: number })]),
    );
    port.run((room) => {
      room.first("pet").tricks = Array.from({ length: 20 }, (_, place) => (place === 9 ? number : 0));
      room.spawn("gull", { vx: 1 });
      room.tables.parcels.set(`${number}`, { times: number, from: "afar" });
      room.send("isle", "parcel", { number: -number }, { carry: [room.spawn("crate")] });
      room.schedule(number * 200, "wait", { names: { bob: 1 } });
      room.emit("found", { pet: room.first("pet") });
    });
    await rooms.step(2);
    if (number === 3) await port.hibernate();
  }
  await rooms.settle(bob.call("sail", { to: "isle" }));
  rooms.link(bob).cut();
  await port.crash();
  return story;
}

function mutateSegment(bytes, random) {
  const { items, ...header } = splitSegment(bytes);
  const [writer, all] = [new ByteWriter(), readHistoryItems(items)];
  const item = pickWith(random, all);
  item.body = mutateBytes(item.body, random);
  writer.raw(encodeSegmentHeader(header));
  for (const each of all) writeHistoryItem(writer, each);
  return writer.finish();
}

/** Each replaces one stored thing with a mutation of it, under a valid checksum. */
const blobIn = (tableOf) => (sql, random) => {
  const table = tableOf(new Store(sql));
  const index = pickWith(random, table.indexes());
  const { bytes } = table.read(index);
  const isSegment = table.kind === "history" && index > 0 && random(4) > 0;
  table.write(index, (isSegment ? mutateSegment : mutateBytes)(bytes, random));
};
const sealedRowIn =
  (...names) =>
  (sql, random) => {
    const name = pickWith(random, names);
    const { key, data } = pickWith(random, sql.exec(`SELECT key, data FROM ${name}`));
    const keyBytes = new Uint8Array(Buffer.from(key));
    const mutated = seal(keyBytes, mutateBytes(unseal({ key: keyBytes, data }), random));
    sql.exec(`UPDATE ${name} SET data = ? WHERE key = ?`, mutated, key);
  };
function indexEntry(sql, random) {
  const [{ name }] = sql.exec("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'room_indexes_*'");
  const { rank, key } = pickWith(random, sql.exec(`SELECT rank, key FROM ${name}`));
  const changed = random(2) ? [mutateBytes(rank, random), key] : [rank, mutateBytes(key, random)];
  sql.exec(`UPDATE OR REPLACE ${name} SET rank = ?, key = ? WHERE key = ?`, ...changed, key);
}
const STORED = {
  "head or constants": blobIn(({ meta }) => meta),
  "journal entry": blobIn(({ tables }) => tables[1]),
  page: blobIn(({ pages }) => pages),
  "segment of history": blobIn(({ history }) => history),
  "row of a table": sealedRowIn("room_rows"),
  "entry of an index": indexEntry,
  "receipt or forward": sealedRowIn("post_receipts", "post_forwards"),
};

/** Reads all that a room holds, and lets its mail go. */
async function useEverything({ rooms, port, isle, crashes }) {
  const opened = await named(() => port.run(contentsOf));
  if (opened !== "ok") return [opened];
  rooms.link("port", "isle").restore();
  isle.run((room) => room.send("port", "parcel", { number: 3 }));
  const uses = [
    () => port.run(({ tables }) => [tables.parcels.list(), tables.parcels.list({ by: "times" })]),
    () => port.history({ playerId: "bob" }),
    () => port.object.loaded.history.gone({ matches: () => true, limit: 100 }),
    () => [port.replay(), port.replay({ allFields: true })],
    () => port.join("ann"),
    () => port.join("cat").then(draw),
    () => rooms.advance(1000),
    () => port.hibernate(),
  ];
  const codes = [];
  for (const use of uses) codes.push(await named(use));
  expectNone(crashes);
  return codes;
}

test("ST5: the room that is mutated below can be used in every way while it is sound", async () => {
  expect(new Set(await useEverything(await fullPort()))).toEqual(new Set(["ok"]));
});

test.each(Object.keys(STORED))("ST5: a mutated %s with a valid checksum is used, or refused by name", async (kind) => {
  const outcomes = await fuzz(6, async (random) => {
    const story = await fullPort();
    STORED[kind](story.port.object.sql, random);
    return useEverything(story);
  });
  expect(outcomes).not.toContain("internal");
});

test("ST5: a mutated backup with rows and history, sent in parts, is restored or replaces nothing", async () => {
  const { port, isle } = await fullPort();
  const backup = backupOf(port, true);
  const outcomes = await fuzz(60, async (random, seed) => {
    const mutated = mutateBytes(backup.subarray(0, -4), random);
    const bytes = new Uint8Array(Buffer.concat([mutated, Buffer.from(Uint32Array.of(crc32(mutated)).buffer)]));
    const upload = new UploadParts(isle.object.sql, `upload-${seed}`);
    while (upload.bytes < bytes.length) {
      const offset = Math.max(0, upload.bytes + 100 - random(400));
      const code = await named(() => upload.add(offset, bytes.subarray(offset, offset + random(4000))));
      expect(code).toBe(offset > upload.bytes ? "wrong_offset" : "ok");
    }
    expect(Buffer.concat([...upload.pieces()]).equals(bytes)).toBe(true);
    const before = isle.run((room) => room.instance);
    const code = await named(() => restore(isle, bytes));
    expect(isle.run((room) => room.instance) === before).toBe(code !== "ok");
    return code;
  });
  expect(outcomes).toContain("bad_backup");
});

test("HI2: a mutated replay that is sealed again plays, or is refused by name", async () => {
  const { port } = await fullPort();
  const { atMs } = port.history().at(-6);
  const { scene, moments } = readReplay(port.replay({ allFields: true, sinceMs: atMs - 300 }));
  const outcomes = await fuzz(300, (random) => {
    const sections = [scene, ...moments];
    const place = random(3) ? random(sections.length) : 0;
    const bytes = sealReplay(
      sections.with(place, mutateValue(sections[place], random) ?? null).map((each) => pack(each).slice()),
    );
    return named(async () => {
      const replay = await openReplay(game, bytes);
      for (const share of [0, 0.5, 1, 0.2]) {
        await replay.seek(replay.startMs + share * (replay.endMs - replay.startMs));
        draw(replay);
      }
    });
  });
  expect(outcomes.filter((code) => code !== "schema_mismatch").sort()).toEqual(["bad_replay", "ok"]);
});
