import { crc32 } from "node:zlib";
import { join } from "edgeroom/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PARTS } from "../../src/storage/blobs.ts";
import { game } from "./arena.js";
import { ADMIN_KEY, startWorker, until } from "./harness.js";

/** The arena, with hooks that log, and a way to see what an object has stored. */
const deploy = (rules = "defineRoom(game, { ...options, ...hooks })") => `
import { defineGame, defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";
import { game, options } from "./arena.js";

export { Directory } from "edgeroom/worker";
const tell = (hook) => (room) => console.log(JSON.stringify({ event: "hook", hook, room: room.name }));
const hooks = { onBoot: tell("onBoot"), onLeave: tell("onLeave"), onClose: tell("onClose") };
const Base = roomObject(${rules});
Base.prototype.stored = async function () {
  const tables = this.ctx.storage.sql.exec("SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'").toArray();
  return { tables: tables.map(({ name }) => name), alarm: await this.ctx.storage.getAlarm() };
};
export { Base as Room };
export default createApp({ binding: "ROOMS", directory: "DIRECTORY", guests: true })
  .get("/stored/:room", async (c) => c.json(await c.env.ROOMS.getByName(c.req.param("room")).stored()));
`;
const RETYPED = 'defineRoom(defineGame({ name: "arena", entities: { bank: { gold: t.bool() } } }), hooks)';
const NOTHING = { tables: [], alarm: null };

let server;
beforeAll(async () => {
  server = await startWorker({ source: deploy(), objects: { ROOMS: "Room", DIRECTORY: "Directory" } });
  // A room takes some seconds to park, so they all wait together.
  await Promise.all(["pages", "boot", "format", "rubble", "old"].map(parkedRoom));
});
afterAll(() => server?.stop());

const stored = async (room) => (await server.fetch(`/stored/${room}`)).json();
const hooksIn = (room) => server.logs.filter((line) => line.event === "hook" && line.room === room);

/** Whether any shard shows a room that was made by `listedRoom`. */
async function isListed(room) {
  const searches = [{}, { mode: "duel" }, { name: room }].map((tags) => `/rooms?tags=${JSON.stringify(tags)}`);
  const pages = await Promise.all(searches.map(async (search) => (await server.fetch(search)).json()));
  return pages.some(({ rooms }) => rooms.some(({ name }) => name === room));
}

async function listedRoom(name) {
  await server.admin(name, "/create", { tags: { mode: "duel", name } });
  await until(async () => hooksIn(name).length > 0 && (await isListed(name)));
}

async function parkedRoom(name) {
  await listedRoom(name);
  await until(async () => (await server.admin(name)).phase === "parked");
}

async function reset(room) {
  const hooks = hooksIn(room).length;
  expect(await server.admin(room, "/reset", {})).toEqual({ deleted: true });
  await until(() => server.logs.some((line) => line.event === "deleted" && line.room === room));
  expect(await stored(room)).toEqual(NOTHING);
  expect(hooksIn(room), "no hook has run").toHaveLength(hooks);
  await expect(server.admin(room)).rejects.toMatchObject({ code: "not_found" });
}

function closeOf(client) {
  return new Promise((resolve) => client.on("status", (status, error) => status === "closed" && resolve(error)));
}

test("a room in play is deleted under its players, for good, and its name can be used again", async () => {
  await listedRoom("busy");
  const ann = await join(game, server.roomUrl("busy"));
  await ann.call("withdraw");
  ann.setInput({ dx: 1 });
  const closed = closeOf(ann);
  await until(async () => (await stored("busy")).alarm);
  await reset("busy");
  expect(await closed).toMatchObject({ code: "room_closed" });
  expect(await isListed("busy")).toBe(false);
  await server.kill();
  await server.restart();
  expect(await stored("busy")).toEqual(NOTHING);
  const again = await join(game, server.roomUrl("busy"), { guestKey: ann.guestKey });
  expect(await again.call("withdraw")).toBe(1);
  await again.leave();
});

test("a hibernated room is not loaded to be deleted, and its players are told", async () => {
  await listedRoom("asleep");
  const closed = closeOf(await join(game, server.roomUrl("asleep")));
  await server.hibernate("asleep");
  await reset("asleep");
  expect(await closed).toMatchObject({ code: "room_closed" });
  expect(await isListed("asleep")).toBe(false);
});

test("a download and an upload are cut off, and the parts of another are freed", async () => {
  await listedRoom("moving");
  // More than sockets buffer, so that the download is still running.
  for (let i = 0; i < 8; i++) await server.admin("moving", "/actions/hoard", { count: 10 });
  const backup = await (await server.adminFetch("moving", "/backup")).bytes();
  const put = { method: "PUT", body: backup.subarray(0, 100), headers: { Authorization: `Bearer ${ADMIN_KEY}` } };
  await server.fetch("/admin/rooms/moving/uploads/a?offset=0", put);
  const download = await server.adminFetch("moving", "/backup");
  let sender;
  const body = new ReadableStream({ start: (controller) => (sender = controller) });
  const upload = server.admin("moving", "/restore", body).catch((error) => error);
  sender.enqueue(backup.subarray(0, 100));
  await until(async () => (await stored("moving")).tables.includes("restore_meta"));
  await reset("moving");
  sender.close();
  expect(await upload).toMatchObject({ code: "room_closed" });
  expect((await download.bytes().catch(() => [])).length).toBeLessThan(backup.length);
  expect(await stored("moving")).toEqual(NOTHING);
});

test("naming the instance spares a newer room, and a room that is not there is not found", async () => {
  await listedRoom("twice");
  const first = await server.admin("twice", "/instance");
  expect(first.instance).toBe((await server.admin("twice")).instance);
  await server.admin("twice", "/reset", first);
  await expect(server.admin("twice", "/reset", first)).rejects.toMatchObject({ status: 404, code: "not_found" });
  await server.admin("twice", "/create", {});
  await expect(server.admin("twice", "/reset", first)).rejects.toMatchObject({ status: 409, code: "room_closed" });
  await expect(server.admin("twice", "/reset")).rejects.toMatchObject({ message: expect.stringMatching(/no route/) });
  expect((await server.fetch("/admin/rooms/twice/reset", { method: "POST" })).status).toBe(401);
  expect(await server.admin("twice")).toMatchObject({ entities: 1 });
});

/** A sound boot record, but of a format that no release has yet. */
function laterBootRecord() {
  const blob = Buffer.of(0, 0, 0, 0, 99);
  blob.writeUInt32LE(crc32(blob.subarray(4), crc32("meta 0")));
  return `x'${blob.toString("hex")}'`;
}

test.each([
  ["pages", "corrupt", "UPDATE room_pages SET data = x'00'"],
  ["boot", "corrupt", `DELETE FROM room_meta WHERE key < ${PARTS}`],
  ["format", "newer_format", `UPDATE room_meta SET data = ${laterBootRecord()} WHERE key = 0`],
])("ST5 a room with unreadable %s data is deleted, and leaves the directory", async (room, code, damage) => {
  await server.restart();
  await server.sql(room, damage);
  await expect(server.admin(room)).rejects.toMatchObject({ code });
  await reset(room);
  expect(await isListed(room)).toBe(false);
});

test("ST5 a room of which nothing can be read is deleted too", async () => {
  await server.restart();
  await server.sql("rubble", "UPDATE room_meta SET data = x'00'");
  expect(await server.admin("rubble", "/instance")).toEqual({ instance: "unreadable" });
  await reset("rubble");
});

test("ST6 a room that needs a migration is deleted, and made afresh under the new rules", async () => {
  await server.restart({ source: deploy(RETYPED) });
  await expect(server.admin("old")).rejects.toMatchObject({ code: "needs_migration" });
  await reset("old");
  expect(await isListed("old")).toBe(false);
  expect(await server.admin("old", "/create", {})).toEqual({ created: true });
});
