import { signToken } from "edgeroom/auth";
import { joinOrCreate, listRooms } from "edgeroom/client";
import { expect, test } from "vitest";
import { fuzz, mutateValue } from "../crossings/mutator.js";
import { game } from "./arena.js";
import { useArena } from "./arena-server.js";
import { ADMIN_KEY, SECRET, until } from "./harness.js";
import { mutate } from "./mutations.js";

const arena = useArena();
const match = async (options, base = "") => arena.keep(await joinOrCreate(game, arena.server.url + base, options));
const listed = async (tags) => (await listRooms(arena.server.url, { tags })).rooms;
const names = async (tags) => (await listed(tags)).map(({ name }) => name);
const setListing = (room, open, tags) =>
  arena.server.admin(room, "/actions/list", { open, tags: JSON.stringify(tags) });

async function shardSql(tag, query) {
  const name = JSON.stringify(["DIRECTORY", "ROOMS", JSON.stringify(tag)]);
  return (await arena.server.miniflare.unsafeGetDurableObjectStorage("game", "Directory", { name })).exec(query);
}

test("racing joins fill rooms, without overfilling them or opening one each", async () => {
  const tags = { mode: "race" };
  const clients = await Promise.all(Array.from({ length: 22 }, () => match({ tags })));
  const sizes = Object.values(Object.groupBy(clients, (client) => client.name)).map((group) => group.length);
  expect(sizes.sort()).toEqual([2, 4, 4, 4, 4, 4]);
  await until(async () => (await listed(tags)).reduce((sum, room) => sum + room.players, 0) === 22);
  expect(await listed(tags)).toHaveLength(6);
});

test("a freed seat is filled before a room is opened, and a seated player is sent back to their own", async () => {
  const tags = { mode: "refill" };
  const [first, second] = await Promise.all(Array.from({ length: 4 }, () => match({ tags })));
  await first.leave();
  await until(async () => (await listed(tags))[0].players === 3);
  expect((await match({ tags })).name).toBe(second.name);
  await setListing(second.name, false, tags);
  expect((await match({ tags, guestKey: second.guestKey })).name).toBe(second.name);
});

test("a match needs every tag asked for, passes over rooms that are not open, and passes settings on", async () => {
  await arena.server.admin("dunes", "/create", { tags: { mode: "duel", map: "dunes" } });
  expect((await match({ tags: { mode: "duel" } })).name).toBe("dunes");
  const caves = await match({ tags: { mode: "duel", map: "caves" }, settings: { level: 5 } });
  expect([caves.name === "dunes", caves.first("bank").level]).toEqual([false, 5]);
  await setListing("dunes", false, { mode: "duel", map: "dunes" });
  expect((await match({ tags: { mode: "duel" } })).name).toBe(caves.name);
  expect(["dunes", caves.name]).not.toContain((await match()).name);
});

test("a listing follows its room's tags and seats, and goes when the room closes", async () => {
  const { server } = arena;
  await server.admin("moving", "/create", { tags: { stage: "lobby", region: "eu" } });
  expect(await listed({ stage: "lobby" })).toEqual([
    { name: "moving", tags: { stage: "lobby", region: "eu" }, open: true, players: 0, maxPlayers: 4 },
  ]);
  await setListing("moving", true, { stage: "playing", region: "eu" });
  await until(
    async () => (await names({ stage: "lobby" })).length === 0 && (await names({ stage: "playing" })).length === 1,
  );
  await server.admin("moving", "/close", {});
  await until(async () => (await names({ region: "eu" })).length + (await names({ stage: "playing" })).length === 0);
});

test("pages meet every open room once, across shards, and the admin sees the others too", async () => {
  const { server } = arena;
  const made = Array.from({ length: 24 }, (_, i) => `page-${i}`);
  await Promise.all(
    made.map((name, i) => server.admin(name, "/create", { tags: { group: `${i % 19}`, set: "paged" } })),
  );
  await setListing(made.pop(), false, { set: "paged" });
  await until(async () => (await names({ set: "paged" })).length === made.length);
  for (const [tags, limit] of [
    [{ set: "paged" }, 5],
    [{}, 1],
    [{}, 7],
    [{}, 1000],
  ]) {
    const found = [];
    let cursor;
    do {
      const page = await listRooms(server.url, { tags, limit, cursor });
      expect(page.rooms.length).toBeLessThanOrEqual(limit);
      found.push(...page.rooms.map(({ name }) => name).filter((name) => name.startsWith("page-")));
      cursor = page.cursor;
    } while (cursor);
    expect(found.sort()).toEqual(made.toSorted());
  }
  const cursor = encodeURIComponent(JSON.stringify([JSON.stringify(["set", "paged"]), ""]));
  const all = await server.fetch(`/admin/rooms?cursor=${cursor}`, {
    headers: { Authorization: `Bearer ${ADMIN_KEY}` },
  });
  expect((await all.json()).rooms).toContainEqual(expect.objectContaining({ name: "page-23", open: false }));
});

test("a stale listing expires: its room is asked, and only one that exists stays", async () => {
  const tags = { mode: "stale" };
  await arena.server.admin("real", "/create", { tags });
  const ghost = "SELECT 'ghost', tags, shards, home, open, 3, maxPlayers, playerIds, expiresAt FROM rooms";
  await shardSql(["mode", "stale"], `INSERT INTO rooms ${ghost}`);
  expect(await names(tags)).toEqual(["ghost", "real"]);
  await shardSql(["mode", "stale"], "UPDATE rooms SET expiresAt = 0, players = 2");
  expect(await listed(tags)).toMatchObject([{ name: "real", players: 0 }]);
  // Even before it expires, nobody is sent to a room that is not there.
  await shardSql(["mode", "stale"], `INSERT INTO rooms ${ghost}`);
  expect((await match({ tags })).name).toBe("real");
  await expect(arena.server.admin("ghost")).rejects.toMatchObject({ code: "not_found" });
});

test("a hibernated room is matched without being loaded, and reports again once it is joined", async () => {
  const { server } = arena;
  const tags = { mode: "asleep" };
  const boots = () => server.logs.filter((line) => line.event === "boot" && line.room === "sleeper").length;
  await server.admin("sleeper", "/create", { tags });
  await until(async () => (await server.admin("sleeper")).phase === "parked");
  await server.hibernate("sleeper");
  const response = await server.fetch("/match", { method: "POST", body: JSON.stringify({ guestKey: "key", tags }) });
  expect(await response.json()).toEqual({ room: "sleeper" });
  expect(boots()).toBe(0);
  expect((await match({ tags, guestKey: "key" })).epoch).toBe(2);
  await until(async () => boots() === 1 && (await listed(tags))[0].players === 1);
});

test("each tag has its own shard, and one that is only searched stores nothing", async () => {
  await Promise.all(["red", "blue"].map((side) => arena.server.admin(side, "/create", { tags: { side } })));
  expect(await shardSql(["side", "red"], "SELECT name FROM rooms")).toEqual([{ name: "red" }]);
  expect(await listed({ side: "green'; --" })).toEqual([]);
  expect(await shardSql(["side", "green'; --"], "SELECT name FROM sqlite_master WHERE name = 'rooms'")).toEqual([]);
});

test("a match needs the login that a join does", async () => {
  const token = (options) => signToken(SECRET, { playerId: "ann", expiresInS: 60, ...options });
  const tags = { mode: "members" };
  await expect(match({ tags }, "/members")).rejects.toMatchObject({ code: "unauthorized" });
  await expect(match({ tags, token: await token({ room: "a" }) }, "/members")).rejects.toMatchObject({
    code: "unauthorized",
  });
  expect(await listed(tags)).toEqual([]);
  expect((await match({ tags, token: () => token() }, "/members/")).playerId).toBe("ann");
});

test("bad requests get named errors and make no room", async () => {
  const { server } = arena;
  const invalid = { code: "invalid_value" };
  const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`tag${i}`, "v".repeat(64)]));
  expect(await listed(many(8))).toEqual([]);
  for (const options of [
    { tags: many(9) },
    { tags: { a: 1 } },
    { tags: { a: "v".repeat(65) } },
    { limit: 1001 },
    { cursor: "7" },
  ]) {
    await expect(listRooms(server.url, options)).rejects.toMatchObject(invalid);
  }
  await expect(match({ tags: { mode: "bad" }, settings: { level: 99 } })).rejects.toMatchObject(invalid);
  expect(await listed({ mode: "bad" })).toEqual([]);
  expect((await server.fetch("/match", { method: "POST", body: "{" })).status).toBe(400);
  expect((await server.fetch("/match", { method: "POST", body: " ".repeat(65_537) })).status).toBe(413);
  await expect(listRooms(`${server.url}/custom/v1`)).rejects.toMatchObject({ code: "no_directory" });
  await expect(listRooms(`${server.url}/nothing`)).rejects.toMatchObject({ code: "unreachable" });
});

test("a room made by its URL is neither listed nor matched until it calls setListing", async () => {
  const guest = await arena.join("unlisted");
  const known = async () =>
    (await arena.server.fetch("/admin/rooms", { headers: { Authorization: `Bearer ${ADMIN_KEY}` } })).text();
  await until(async () => (await known()).includes('"unlisted"'));
  expect(await names()).not.toContain("unlisted");
  expect((await match({})).name).not.toBe(guest.name);

  await setListing("unlisted", true, { shown: "now" });
  await until(async () => (await names({ shown: "now" })).includes("unlisted"));
});

/** Texts that mean something to JSON, SQL, an object or a URL. */
const ODD_TEXTS = [
  "",
  "\0",
  "\ud800",
  '","',
  "'; --",
  "%",
  "$[0]",
  "__proto__",
  "\u{1f3b2}".repeat(64),
  "x".repeat(3000),
];

/** A value as JSON, with one of its parts, one of its texts or a few of its bytes changed. */
function mutatedJson(value, random) {
  const text = JSON.stringify(value);
  const way = random(4);
  if (way === 0) return mutate(text, random).toString();
  if (way === 1) return JSON.stringify(mutateValue(value, random) ?? null);
  const texts = [...text.matchAll(/"(?:[^"\\]|\\.)*"/g)];
  const { index, 0: old } = texts[random(texts.length)];
  return text.slice(0, index) + JSON.stringify(ODD_TEXTS[random(ODD_TEXTS.length)]) + text.slice(index + old.length);
}

test("FL3: a mutated search or match is answered, or refused by name", async () => {
  const { server } = arena;
  const tags = { map: "dunes", mode: "odd" };
  await server.admin("odd", "/create", { tags });
  const cursor = [JSON.stringify(["map", "dunes"]), "a"];
  const search = (query) => server.fetch(`/rooms?${new URLSearchParams(query)}`);
  const requests = [
    (random) => search({ tags: mutatedJson(tags, random) }),
    (random) => search({ cursor: mutatedJson(cursor, random), ...(random(2) && { tags: JSON.stringify(tags) }) }),
    (random, seed) => {
      const body = mutatedJson({ guestKey: `key ${seed}`, tags, settings: { level: 2 } }, random);
      return server.fetch("/match", { method: "POST", body });
    },
  ];
  const outcomes = await fuzz(90, async (random, seed) => {
    const response = await requests[seed % 3](random, seed);
    const { error } = await response.json();
    expect(response.status, error?.message).toBeLessThan(500);
    return error?.code ?? "ok";
  });
  expect(outcomes).toEqual(expect.arrayContaining(["ok", "invalid_value"]));
  expect(await names(tags)).toContain("odd");
});
