import { readFileSync } from "node:fs";
import { signToken } from "edgeroom/auth";
import { join, joinOrCreate, listRooms } from "edgeroom/client";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { game, older } from "./duel.js";
import { SECRET, startWorker, until } from "./harness.js";

let server;
const clients = [];
beforeAll(async () => {
  const entry = new URL("./duel-worker.js", import.meta.url);
  server = await startWorker({ entry, objects: { ROOMS: "Room", DIRECTORY: "Directory" } });
});
afterEach(() => Promise.all(clients.splice(0).map((client) => client.leave())));
afterAll(() => server?.stop());

const post = (path, body = {}) => server.fetch(path, { method: "POST", body: JSON.stringify(body) });
const probe = async (changes) => (await post("/probe", changes)).json();
const keep = async (joining) => clients[clients.push(await joining) - 1];
const match = (tags, options, base = "") => keep(joinOrCreate(game, server.url + base, { tags, ...options }));
const enter = (room, options, version = game) => keep(join(version, server.roomUrl(room), options));
const race = (count, tags, options) => Promise.all(Array.from({ length: count }, () => match(tags, options)));
const sizesOf = (players) => Object.values(Object.groupBy(players, ({ name }) => name)).map(({ length }) => length);
const listed = async (tags) => (await listRooms(server.url, { tags, limit: 1000 })).rooms.map(({ name }) => name);

test("MM3: under 200 racing matches no chain of calls is deeper than 8, and every room is filled", async () => {
  const players = await race(200, { mode: "race", region: "eu" });
  expect(sizesOf(players)).toEqual(Array(50).fill(4));
  const { deepest } = await probe();
  expect(deepest, "the Worker, a room, a shard and the root").toBe(4);
  expect(deepest).toBeLessThanOrEqual(8);
});

test("MM1: racing players do not enter a game that has started, and are matched again", async () => {
  const players = await race(4, { mode: "pairs" }, { settings: { startsAt: 2 } });
  expect(sizesOf(players)).toEqual([2, 2]);
});

test("MM1: a player whom onJoin refuses gets its code, holds no seat, and is next sent elsewhere", async () => {
  const tags = { mode: "picky" };
  const [{ name }] = await race(3, tags);
  const eve = { name: "Eve", guestKey: "eve" };
  await expect(match(tags, eve)).rejects.toMatchObject({ code: "banned" });
  expect((await match(tags, eve)).name).not.toBe(name);
  expect((await match(tags)).name).toBe(name);
});

test("MM1: once leave has resolved, the seat is gone", async () => {
  const [first, second] = await race(4, { mode: "leaving" });
  await first.leave();
  expect((await server.admin(second.name)).players).toBe(3);
  await enter(second.name);
});

test("MM2: matches that nobody follows leave no room, listing or shard behind", async () => {
  await server.admin("real", "/create", { tags: { mode: "real" } });
  const ask = async (_, n) => (await (await post("/match", { guestKey: "k", tags: { junk: `${n}` } })).json()).room;
  const made = await Promise.all(Array.from({ length: 120 }, ask));
  const gone = () => server.logs.filter(({ event, room }) => event === "abandoned" && made.includes(room));
  await until(() => gone().length === 120);
  const name = JSON.stringify(["DIRECTORY", "ROOMS", JSON.stringify(["junk", "7"])]);
  const shard = await server.miniflare.unsafeGetDurableObjectStorage("game", "Directory", { name });
  const tables = "SELECT name FROM sqlite_master WHERE name IN ('rooms', 'holds', 'room_meta')";
  await until(async () => (await shard.exec(tables)).length === 0 && (await listed()).includes("real"));
  expect(await server.sql(made[7], tables)).toEqual([]);
  expect((await listed()).filter((room) => made.includes(room))).toEqual([]);
});

test("MM2, DP3: a restored room is kept though it was provisional, and a restored task keeps its id", async () => {
  const { room } = await (await post("/match", { guestKey: "k", tags: { mode: "backed up" } })).json();
  await server.admin("copy", "/restore", await (await server.adminFetch(room, "/backup")).bytes());
  await until(async () => (await server.admin("copy")).phase !== "ticking");
  const { result: id } = await server.admin("copy", "/actions/bill", {});
  const backup = await (await server.adminFetch("copy", "/backup")).bytes();
  await server.adminFetch("copy", "/close", {});
  await server.admin("second copy", "/restore", backup);
  const failed = () => server.logs.find(({ room, message }) => room === "second copy" && message === "Try again.");
  await until(failed);
  expect(new Set(server.logs.filter(({ event }) => event === "billed").map((line) => line.id))).toEqual(new Set([id]));
});

test("MM3: placement is asked for a match and for a join", async () => {
  await probe({ gets: [] });
  const { name } = await match({ mode: "placed" }, {}, "/placed");
  const hint = { binding: "ROOMS", name, locationHint: "oc" };
  expect((await probe()).gets, "the hold and the join").toEqual([hint, hint]);
});

test("with a jurisdiction, a room and its directory are reached only inside it", async () => {
  await probe({ gets: [] });
  await keep(join(game, `${server.url}/eu/rooms/eu-1`));
  const reached = async () => new Set((await probe()).gets.map((get) => `${get.binding} ${get.jurisdiction}`));
  await until(async () => (await reached()).has("DIRECTORY eu"));
  expect(await reached()).toEqual(new Set(["ROOMS eu", "DIRECTORY eu"]));
});

test("a join and a read are retried where the platform says retryable, and a write is left to its caller", async () => {
  const restarting = { retryable: true };
  await probe({ failures: { flaky: [restarting, restarting] } });
  await enter("flaky");
  await probe({ failures: { flaky: [restarting] } });
  expect((await server.admin("flaky")).players).toBe(1);
  await probe({ failures: { flaky: [restarting] } });
  await expect(server.admin("flaky", "/actions/bill", {})).rejects.toMatchObject({ code: "restarted", status: 503 });
  await probe({ failures: { flaky: [{ retryable: true, overloaded: true }] } });
  await expect(enter("flaky")).rejects.toMatchObject({ code: "overloaded" });
});

test("DP1: a newer page waits for a room that still runs the old code, and matchmaking passes that room over", async () => {
  const tags = { mode: "deploying" };
  await probe({ outdated: ["busy"] });
  await server.admin("busy", "/create", { tags });
  const veteran = await enter("busy", {}, older.game);
  expect((await match(tags)).name).not.toBe("busy");
  expect((await keep(joinOrCreate(older.game, server.url, { tags, guestKey: veteran.guestKey }))).name).toBe("busy");
  let tries = 0;
  const token = () => signToken(SECRET, { playerId: "newcomer", expiresInS: 60 + tries++ });
  const joining = enter("busy", { token });
  await until(() => tries >= 3);
  await probe({ outdated: [] });
  await post("/restart/busy");
  expect((await joining).status).toBe("connected");
});

test("who a player is travels to the room only in a header that Cloudflare's logs redact", async () => {
  await enter("private", {
    token: await signToken(SECRET, { playerId: "ann", claims: { mail: "hush" }, expiresInS: 60 }),
  });
  const telling = Object.entries((await probe()).headers).filter(([, value]) => /hush|ann/.test(value));
  expect(telling.map(([name]) => name)).toEqual([expect.stringContaining("auth")]);
});

test("CM8: a handler's stack is also logged as lines that a source map applies to, without a player's text", async () => {
  const ann = await enter("tripping", { name: "Ann\n    at forged (a.js:1:1)" });
  await expect(ann.call("trip")).rejects.toMatchObject({ code: "internal" });
  const { text } = await until(() => server.logs.find((line) => line.text?.startsWith('Thrown in "commands.trip"')));
  expect(text.split("\n")[1]).toMatch(/^ +at .*trip/);
  expect(text).not.toContain("forged");
  expect(server.logs).toContainEqual(expect.objectContaining({ where: "commands.trip", playerId: ann.playerId }));
});

test("the configs that ship keep no invocation logs, and update rooms at once", () => {
  const manual = readFileSync("docs/deploying.md", "utf8");
  for (const config of ["wrangler.toml", "src/cli/starter/common/wrangler.toml"]) {
    const { observability, durable_objects } = unstable_readConfig({ config });
    expect(observability).toMatchObject({ enabled: true, logs: { invocation_logs: false } });
    expect(durable_objects.code_update_strategy).toEqual({ mode: "immediate" });
  }
  expect(manual).toContain("invocation_logs = false");
  expect(manual).toContain('mode = "immediate"');
});

test("MM2: an unused room that is erased takes no upload with it, and create keeps one that exists", async () => {
  await server.admin("moving in", "/uploads/a?offset=0", new Uint8Array(10));
  await expect(enter("moving in", { name: "x".repeat(65) })).rejects.toMatchObject({ code: "invalid_value" });
  await until(() => server.logs.some(({ event, room }) => event === "abandoned" && room === "moving in"));
  expect(await server.admin("moving in", "/uploads/a")).toEqual({ bytes: 10 });

  const { room } = await (await post("/match", { guestKey: "k", tags: { mode: "kept" } })).json();
  expect(await server.admin(room, "/create", {})).toEqual({ created: false });
  await post(`/restart/${room}`);
  await server.sql(room, "DELETE FROM holds");
  await until(async () => (await server.admin(room)).phase === "resting");
});
