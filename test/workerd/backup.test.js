import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { BANK_GOLD, receiptAt } from "./arena.js";
import { exportCells, readAll, useArena } from "./arena-server.js";
import { until } from "./harness.js";
import { FUZZ_RUNS, mutate, seeded } from "./mutations.js";

const arena = useArena();
const admin = (...request) => arena.server.admin(...request);
const entitiesOf = (room, query) => readAll(arena.server, room, "entities", query);
const tablesOf = async (room) =>
  (await arena.server.sql(room, "SELECT name FROM sqlite_master WHERE name LIKE 'r%' ORDER BY name")).map(
    ({ name }) => name,
  );

async function backupOf(room) {
  const response = await arena.server.adminFetch(room, "/backup");
  const bytes = Buffer.from(await response.arrayBuffer());
  expect(bytes.length).toBe(Number(response.headers.get("Edgeroom-Bytes")));
  return bytes;
}

async function smallRoom(name) {
  await admin(name, "/create", { settings: { level: 4 }, tags: { size: "small" } });
  await admin(name, "/actions/drop", { x: 3, count: 5 });
  const ann = await arena.join(name);
  await ann.call("withdraw");
  await ann.leave();
  await until(async () => (await admin(name)).players === 0);
}

/** Mends the file's own checksum, as an edit by hand would. */
function resealed(bytes) {
  if (bytes.length >= 4) bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}

test("ID1 a backup restores into another room with equal state, under a new instance", async () => {
  const { server } = arena;
  await smallRoom("original");
  const ann = await arena.join("original", { name: "Ann" });
  ann.setInput({ dx: 1 });
  await until(async () => (await entitiesOf("original", "type=hero"))[0].fields.x > 0);
  ann.setInput({ dx: 0 });
  await ann.call("withdraw");
  await until(async () => (await admin("original")).phase !== "ticking");
  const backup = await backupOf("original");
  const restored = await admin("copy", "/restore", backup);
  expect(restored.bytes).toBe(backup.length);
  expect(restored.instance).not.toBe((await admin("original")).instance);
  expect(await admin("copy")).toMatchObject({ name: "copy", instance: restored.instance, players: 1, connected: 0 });
  expect(await entitiesOf("copy")).toEqual(await entitiesOf("original"));
  expect((await exportCells(server, "copy")).cells).toEqual((await exportCells(server, "original")).cells);
  expect(await tablesOf("copy")).toEqual(await tablesOf("original"));
  const again = await arena.join("copy", { guestKey: ann.guestKey });
  expect(await again.call("withdraw")).toBe(2);
  expect((await (await server.fetch("/rooms")).json()).rooms.map(({ name }) => name)).toContain("copy");
});

test("a backup that is downloaded slowly under load holds one tick", async () => {
  const { server } = arena;
  const players = await Promise.all([1, 2, 3].map(() => arena.join("busy")));
  // More than sockets usually buffer, so that the download waits. downloads.test.js does not depend on that.
  await admin("busy", "/actions/drop", { x: 100, count: 3000 });
  for (let i = 0; i < 3; i++) await admin("busy", "/actions/hoard", { count: 10 });
  let playing = true;
  let acknowledged = 0;
  const load = players.map(async (player) => {
    while (playing) await player.call("withdraw").then(() => acknowledged++);
  });
  await until(() => acknowledged >= 20);
  const before = acknowledged;
  const response = await server.adminFetch("busy", "/backup");
  const atMost = acknowledged + players.length;
  await until(() => acknowledged >= atMost + 20);
  // A second backup makes the room checkpoint, over the rows that the first has not sent yet.
  await admin("busy", "/actions/sweep", {});
  const later = await backupOf("busy");
  const backup = await response.bytes();
  playing = false;
  await Promise.all(load);

  await admin("busy-copy", "/restore", backup);
  const withdrawn = BANK_GOLD - (await entitiesOf("busy-copy", "type=bank"))[0].fields.gold;
  expect(withdrawn).toBeGreaterThanOrEqual(before);
  expect(withdrawn).toBeLessThanOrEqual(atMost);
  expect((await entitiesOf("busy-copy", "type=hero")).reduce((sum, hero) => sum + hero.fields.gold, 0)).toBe(withdrawn);
  const receipts = [...(await exportCells(server, "busy-copy")).cells].filter(([, name]) => name === "gold");
  expect(receipts.map(([at]) => at).sort()).toEqual(
    Array.from({ length: withdrawn }, (_, n) => `${receiptAt(n)}`).sort(),
  );
  expect((await admin("busy-copy")).types.coin).toBe(3000);
  await admin("busy-copy", "/restore", later);
  expect((await admin("busy-copy")).types.coin).toBe(0);
});

test("a restore over a room in play ends its clients, and survives a kill", async () => {
  await smallRoom("rollback");
  const [backup, entities] = [await backupOf("rollback"), await entitiesOf("rollback")];
  const bob = await arena.join("rollback");
  await bob.call("withdraw");
  const ended = new Promise((resolve) => bob.on("status", (status, error) => status === "closed" && resolve(error)));
  await admin("rollback", "/restore", backup);
  expect((await ended).code).toBe("room_closed");
  await arena.server.kill();
  await arena.server.restart();
  expect(await entitiesOf("rollback")).toEqual(entities);
});

test("a damaged, truncated, foreign or broken-off upload replaces nothing", async () => {
  await smallRoom("kept");
  const backup = await backupOf("kept");
  const ann = await arena.join("kept");
  const [{ instance }, tables] = [await admin("kept"), await tablesOf("kept")];
  const flipped = (at) => Buffer.from(backup).fill(backup[at] ^ 1, at, at + 1);
  const uploads = [
    [Buffer.alloc(0), /ends too early/],
    [backup.subarray(0, -1), /ends too early/],
    [backup.subarray(0, backup.length >> 1), /ends too early/],
    [Buffer.concat([backup, Buffer.of(0)]), /after the backup's end/],
    [Buffer.from("PK\x03\x04 a zip file"), /not an Edgeroom backup/],
    [flipped(4), /version 3/],
    [flipped(backup.length - 5), /checksum/],
    [resealed(flipped(backup.length - 5)), /fails its checksum\. Nothing was replaced\.$/],
    [resealed(Buffer.concat([backup.subarray(0, 5), Buffer.alloc(8)])), /missing/],
  ];
  for (const [upload, message] of uploads) {
    for (const room of ["kept", "never-made"]) {
      await expect(admin(room, "/restore", upload)).rejects.toMatchObject({
        code: "bad_backup",
        message: expect.stringMatching(message),
      });
    }
  }
  await expect(admin("never-made")).rejects.toMatchObject({ code: "not_found" });
  expect(await tablesOf("never-made")).toEqual([]);

  let sender;
  const stalled = admin("kept", "/restore", new ReadableStream({ start: (controller) => (sender = controller) }));
  sender.enqueue(backup.subarray(0, 100));
  await until(async () => (await tablesOf("kept")).length > tables.length);
  await expect(admin("kept", "/restore", backup)).rejects.toMatchObject({ code: "busy" });
  sender.error(new Error("The uploader went away."));
  await expect(stalled).rejects.toThrow();
  await until(async () => (await tablesOf("kept")).length === tables.length);
  expect([(await admin("kept")).instance, await ann.call("withdraw")]).toEqual([instance, 1]);
});

test("HB4 closing a room ends an upload to it by name, and the backup can be sent again", async () => {
  await smallRoom("closing");
  const [backup, entities, tables] = [
    await backupOf("closing"),
    await entitiesOf("closing"),
    await tablesOf("closing"),
  ];
  let sender;
  const body = new ReadableStream({ start: (controller) => (sender = controller) });
  const outcome = admin("closing", "/restore", body).catch((error) => error);
  sender.enqueue(backup.subarray(0, 100));
  await until(async () => (await tablesOf("closing")).length > tables.length);
  await admin("closing", "/close", {});
  await until(async () => (await tablesOf("closing")).length === 0);
  sender.enqueue(backup.subarray(100));
  sender.close();
  expect(await outcome).toMatchObject({ status: 409, code: "room_closed" });
  await admin("closing", "/restore", backup);
  expect(await entitiesOf("closing")).toEqual(entities);
});

test("ST5 a damaged room is not backed up as if it were sound, and a restore mends it", async () => {
  const { server } = arena;
  await smallRoom("damaged");
  const [backup, entities] = [await backupOf("damaged"), await entitiesOf("damaged")];
  await server.kill();
  await server.restart();
  await server.sql("damaged", "UPDATE room_pages SET data = x'0102030405060708'");
  await expect(admin("damaged", "/backup")).rejects.toMatchObject({ code: "corrupt" });
  await server.sql("damaged", "UPDATE room_meta SET data = x'00'");
  await expect(admin("damaged")).rejects.toMatchObject({ code: "corrupt" });
  await admin("damaged", "/restore", backup);
  expect(await entitiesOf("damaged")).toEqual(entities);
});

test("mutated backups are refused by name, or restore to the same room", {
  timeout: 120_000 + FUZZ_RUNS * 100,
}, async () => {
  await smallRoom("fuzz");
  const [backup, entities] = [await backupOf("fuzz"), await entitiesOf("fuzz")];
  let refused = 0;
  for (let seed = 0; seed < FUZZ_RUNS; seed++) {
    const mutated = mutate(backup, seeded(seed));
    const error = await admin("fuzz", "/restore", seed % 2 ? resealed(mutated) : mutated).then(
      () => undefined,
      (error) => error,
    );
    if (error) refused++;
    if (error) expect(error.code, `seed ${seed}`).toBe("bad_backup");
    else expect(await entitiesOf("fuzz"), `seed ${seed}`).toEqual(entities);
  }
  expect(refused).toBeGreaterThan(FUZZ_RUNS / 2);
  expect(await entitiesOf("fuzz")).toEqual(entities);
});

test("a sound backup that the deployed rules cannot open is refused before anything is replaced", async () => {
  const { server } = arena;
  await smallRoom("old-game");
  const backup = await backupOf("old-game");
  await server.restart({
    source: `
      import { defineGame, defineRoom, t } from "edgeroom";
      import { createApp, roomObject } from "edgeroom/worker";
      export { Directory } from "edgeroom/worker";
      export const Room = roomObject(defineRoom(defineGame({ name: "arena", entities: { bank: { gold: t.bool() } } }), {}));
      export default createApp({ binding: "ROOMS" });`,
  });
  await admin("new-game", "/create", {});
  const { instance } = await admin("new-game");
  await expect(admin("new-game", "/restore", backup)).rejects.toMatchObject({ status: 409 });
  expect((await admin("new-game")).instance).toBe(instance);
  // A room that these rules cannot open can still be backed up.
  await expect(admin("old-game")).rejects.toMatchObject({ status: 409 });
  expect((await backupOf("old-game")).length).toBeGreaterThan(100);
});
