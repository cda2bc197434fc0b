import { expect, test } from "vitest";
import { crc32 } from "../../src/base/checksum.ts";
import { coinRoom, dump, flat, outcome, thrown } from "./coin-room.js";

/** A room with a row of every kind. One that is stopped by a crash has three entries in its journal that are not folded. */
async function storedRoom(stop) {
  const sim = coinRoom({ world: flat });
  const ann = await sim.join("ann");
  await sim.advance(6000);
  for (let entry = 0; entry < 3; entry++) await sim.call(ann, "earn");
  if (stop === "crash") sim.link(ann).cut();
  await sim[stop]();
  sim.object.evict();
  return sim;
}

function rewrite({ object: { sql } }, table, index, change) {
  const [{ data }] = sql.exec(`SELECT data FROM room_${table} WHERE key = ?`, index * 64);
  sql.exec(`UPDATE room_${table} SET data = ? WHERE key = ?`, change(data), index * 64);
}

const DAMAGE = {
  flipped: (data) => data.with(-1, data.at(-1) ^ 1),
  truncated: (data) => data.slice(0, -1),
  emptied: () => new Uint8Array(),
  "turned to text": () => "text",
};

const ROWS = [
  ["the boot record", "meta", 0, "hibernate"],
  ["the checkpoint's head", "meta", 1, "hibernate"],
  ["the summary", "meta", 2, "hibernate"],
  ["the parked connections", "meta", 3, "hibernate"],
  ["the constants", "meta", 4, "hibernate"],
  ["a page", "pages", 0, "hibernate"],
  ["a journal entry", "journal", 3, "crash"],
];

async function expectRefusal(sim, code) {
  const before = dump(sim);
  expect(await outcome(sim.join("bob"))).toBe(code);
  expect(thrown(() => sim.run(() => {}))).toBe(code);
  await sim.advance(100_000);
  expect(dump(sim)).toEqual(before);
  expect(sim.logs[0]).toMatchObject({ level: "error", code });
}

test.each(ROWS)("ST5: damage to %s is reported, and nothing is written", async (_, table, index, stop) => {
  for (const damage of Object.values(DAMAGE)) {
    const sim = await storedRoom(stop);
    rewrite(sim, table, index, damage);
    await expectRefusal(sim, "corrupt");
  }
});

test.each(ROWS)("ST5: the loss of %s is reported, and nothing is written", async (_, table, index, stop) => {
  const sim = await storedRoom(stop);
  sim.object.sql.exec(`DELETE FROM room_${table} WHERE key = ?`, index * 64);
  await expectRefusal(sim, "corrupt");
});

test("ST5: a gap of two journal entries is not taken for its end", async () => {
  const sim = await storedRoom("crash");
  sim.object.sql.exec("DELETE FROM room_journal WHERE key IN (128, 192)");
  await expectRefusal(sim, "corrupt");
});

test("ST5: a sound row in the wrong place is damage", async () => {
  const sim = await storedRoom("crash");
  sim.object.sql.exec("UPDATE room_journal SET data = (SELECT data FROM room_journal WHERE key = 128) WHERE key = 192");
  await expectRefusal(sim, "corrupt");
});

test.each(ROWS)("ST5: %s in a newer format is refused, untouched", async (_, table, index, stop) => {
  const sim = await storedRoom(stop);
  rewrite(sim, table, index, (data) => {
    const newer = data.with(4, 3);
    const checksum = crc32(newer.subarray(4), crc32(new TextEncoder().encode(`${table} ${index}`)));
    new DataView(newer.buffer).setUint32(0, checksum, true);
    return newer;
  });
  await expectRefusal(sim, "newer_format");
});

test("ST5, VX2: a damaged region's chunks are corrupt and stay as stored, and the rest of the room goes on", async () => {
  const sim = coinRoom({ world: flat });
  sim.run(({ world }) => world.set(0, 0, 0, "wood"));
  await sim.hibernate();
  const [{ key }] = dump(sim).room_regions;
  rewrite(sim, "regions", key / 64, DAMAGE.flipped);
  const [damaged] = dump(sim).room_regions;
  const ann = await sim.join("ann");
  expect(await outcome(sim.script(ann, ({ world }) => void world.set(1, 0, 0, "wood")))).not.toBe("ok");
  await sim.script(ann, ({ world }) => void world.set(-1, 0, 0, "wood"));
  await sim.hibernate();
  const seen = ({ world }) => [world.chunkState(0, 0, 0), world.get(0, 0, 0), world.get(-1, 0, 0).name];
  expect([sim.run(seen), seen(ann)]).toEqual(Array(2).fill(["corrupt", undefined, "wood"]));
  expect(dump(sim).room_regions).toContainEqual(damaged);
  expect(sim.logs[0].code).toBe("corrupt");
});

test("ST5, ST1: an edit whose region is damaged afterwards is kept in the head", async () => {
  const sim = coinRoom({ world: flat });
  sim.run(({ world }) => world.set(0, 0, 0, "wood"));
  await sim.advance(6000);
  sim.run(({ world }) => world.set(1, 0, 0, "wood"));
  rewrite(sim, "regions", dump(sim).room_regions[0].key / 64, DAMAGE.flipped);
  const damaged = dump(sim).room_regions;
  await sim.advance(12_000);
  expect(sim.stats.parked).toBe(true);
  await sim.crash();
  expect(sim.run(({ world }) => [0, 1].map((x) => world.get(x, 0, 0).name))).toEqual(["wood", "wood"]);
  expect(dump(sim).room_regions).toEqual(damaged);
});
