import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { readAll, useArena } from "./arena-server.js";
import { ADMIN_KEY, until } from "./harness.js";

const MiB = 1024 * 1024;
const arena = useArena();
const admin = (...request) => arena.server.admin(...request);
const backupOf = async (room) => (await arena.server.adminFetch(room, "/backup")).bytes();

/** The answer's JSON, or its status and the error's code. */
async function upload(method, room, path, body) {
  const init = { method, body, headers: { Authorization: `Bearer ${ADMIN_KEY}` } };
  const response = await arena.server.fetch(`/admin/rooms/${room}/uploads/${path}`, init);
  const answer = await response.json();
  return response.ok ? answer : [response.status, answer.error.code];
}

async function hoardingRoom(name, banks) {
  await admin(name, "/create", {});
  for (let left = banks; left > 0; left -= 10) await admin(name, "/actions/hoard", { count: Math.min(10, left) });
}

test("ST9 a backup is uploaded in parts, through a kill and a repeated part, and restores whole", async () => {
  const { server } = arena;
  await hoardingRoom("large", 30);
  const backup = await backupOf("large");
  const put = (offset) => upload("PUT", "copy", `a?offset=${offset}`, backup.subarray(offset, offset + 5 * MiB));
  expect(await upload("GET", "copy", "a")).toEqual({ bytes: 0 });
  expect(await put(0)).toEqual({ bytes: 5 * MiB });
  await server.kill();
  await server.restart();
  expect(await upload("GET", "copy", "a")).toEqual({ bytes: 5 * MiB });
  expect(await put(10 * MiB)).toEqual([409, "wrong_offset"]);
  expect([await put(0), await put(3 * MiB)]).toEqual([{ bytes: 5 * MiB }, { bytes: 8 * MiB }]);
  await expect(admin("copy"), "parts are not a room").rejects.toMatchObject({ code: "not_found" });
  expect(await put(8 * MiB)).toEqual({ bytes: backup.length });
  expect(await admin("copy", "/restore?upload=a", {})).toMatchObject({ bytes: backup.length });
  expect(await readAll(server, "copy", "entities")).toEqual(await readAll(server, "large", "entities"));
  expect(await upload("GET", "copy", "a")).toEqual({ bytes: 0 });
});

test("ST9 an upload that is wrong, short, replaced or deleted changes nothing", async () => {
  await hoardingRoom("kept", 1);
  const { instance } = await admin("kept");
  const backup = await backupOf("kept");
  const restore = (id) => admin("kept", `/restore?upload=${id}`, {}).catch(({ code }) => code);
  expect(await upload("PUT", "kept", "a.b?offset=0", backup)).toEqual([400, "invalid_value"]);
  expect(await upload("PUT", "kept", "a?offset=-1", backup)).toEqual([400, "invalid_value"]);
  expect(await upload("PUT", "kept", "a?offset=0", new Uint8Array(8 * MiB + 1))).toEqual([413, "too_large"]);
  expect(await restore("a")).toBe("not_found");
  await upload("PUT", "kept", "a?offset=0", backup.subarray(0, 1000));
  expect(await restore("a")).toBe("bad_backup");
  await upload("PUT", "kept", "a?offset=0", backup);
  await upload("PUT", "kept", "b?offset=0", backup);
  expect(await restore("a")).toBe("not_found");
  expect(await upload("DELETE", "kept", "b")).toEqual({ deleted: true });
  expect([await restore("b"), (await admin("kept")).instance]).toEqual(["not_found", instance]);
  expect((await arena.server.fetch("/admin/rooms/kept/uploads/a")).status).toBe(401);
});

test("FL8 a large room leaves memory while a backup is tried, and plays on if that is refused", async () => {
  await hoardingRoom("live", 25);
  const backup = await backupOf("live");
  const ann = await arena.join("live");
  await ann.call("withdraw");
  // Every checksum is sound, but there is no room in it.
  const empty = Buffer.concat([backup.subarray(0, 5), Buffer.alloc(8)]);
  empty.writeUInt32LE(crc32(empty.subarray(0, 9)), 9);
  await expect(admin("live", "/restore", empty)).rejects.toMatchObject({ code: "bad_backup" });
  expect(await ann.call("withdraw")).toBe(2);
  expect(ann.epoch).toBe(2);
  await admin("live", "/restore", backup);
  await until(() => ann.status === "closed");
  expect((await admin("live")).entities).toBe(26);
});

test("ST8 a backup holds the room, and not the journal that led to it", async () => {
  await hoardingRoom("busy", 1);
  const before = (await backupOf("busy")).length;
  for (let round = 0; round < 30; round++) {
    await admin("busy", "/actions/drop", { x: 1, count: 300 });
    await admin("busy", "/actions/sweep", {});
  }
  const [{ journal }] = await arena.server.sql("busy", "SELECT total(length(data)) AS journal FROM room_journal");
  expect(journal).toBeGreaterThan(300_000);
  // What is left of the 9,000 coins is their tombstones.
  expect((await backupOf("busy")).length - before).toBeLessThan(150_000);
});
