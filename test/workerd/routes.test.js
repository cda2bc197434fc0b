import { spawnSync } from "node:child_process";
import { join } from "edgeroom/client";
import { expect, test } from "vitest";
import { offerProtocols } from "../../src/protocol/handshake.ts";
import { game } from "./arena.js";
import { closeOf, useArena } from "./arena-server.js";
import { ADMIN_KEY } from "./harness.js";

const arena = useArena();
const guest = offerProtocols({ guestKey: "key" });
const headers = { Authorization: `Bearer ${ADMIN_KEY}` };

async function onStub(room, method, ...args) {
  const response = await arena.server.fetch("/stub", { method: "POST", body: JSON.stringify({ room, method, args }) });
  return response.json();
}

test("health answers, and a visit to a room's URL falls through to the app's own page", async () => {
  expect(await (await arena.server.fetch("/health")).json()).toEqual({ ok: true });
  expect(await (await arena.server.fetch("/rooms/lobby")).text()).toBe("the game's page");
});

test("an app's own middleware may add headers to a join, and refuse its own routes", async () => {
  expect((await arena.join("wrapped", {}, "/extended")).status).toBe("connected");
  await expect(arena.join("wrapped", { token: "bad" }, "/extended")).rejects.toMatchObject({ code: "unauthorized" });
  const refused = await arena.server.fetch("/extended/staff");
  expect([refused.status, refused.headers.has("WWW-Authenticate")]).toEqual([401, true]);
});

test("a name means one object on every route, and different names never merge", async () => {
  const { server } = arena;
  const names = [
    "a b",
    "a+b",
    "a%20b",
    "a/b",
    "a%2Fb",
    "%",
    "%25",
    "A B",
    " a b",
    "a?b#c",
    "a\\b",
    "...",
    "rooms",
    "방",
    "é".repeat(64),
  ];
  const instances = await Promise.all(
    names.map(async (name) => {
      const path = `/rooms/${encodeURIComponent(name)}`;
      const found = new Set();
      for (const ending of ["", "/", "?x=1/2", "/?x"]) {
        const client = await join(game, server.url + path + ending);
        expect([client.name, client.first("bank").room]).toEqual([name, name]);
        await client.leave();
        found.add((await (await server.fetch(`/admin${path}${ending}`, { headers })).json()).instance);
      }
      found.add((await (await server.fetch(`/custom/v1/admin${path}`, { headers })).json()).instance);
      expect(await onStub(name, "create")).toEqual({ value: false });
      expect([...found]).toEqual([expect.any(String)]);
      return [...found][0];
    }),
  );
  expect(new Set(instances).size).toBe(names.length);
});

test.each(["é", "한글"])("the composed and decomposed spellings of %s are one name", async (name) => {
  const [composed, decomposed] = [name.normalize("NFC"), name.normalize("NFD")];
  const [first, second] = [await arena.join(decomposed), await arena.join(composed)];
  expect([first.name, second.all("hero").length]).toEqual([composed, 2]);
  expect(await arena.server.admin(decomposed)).toMatchObject({ name: composed, players: 2 });
  // getByName cannot normalise, so the other object refuses to become a room.
  expect((await onStub(decomposed, "create")).error.code).toBe("invalid_room_name");
});

test.each(["%", "%FF", "a%0Ab", "%00", `${"%C3%A9".repeat(64)}e`])("the name %s is refused", async (segment) => {
  const { server } = arena;
  expect((await closeOf(`${server.url}/rooms/${segment}`, guest)).reason).toMatch(/^invalid_room_name/);
  const response = await server.fetch(`/admin/rooms/${segment}`, { headers });
  expect([response.status, (await response.json()).error.code]).toEqual([400, "invalid_room_name"]);
});

test.each(["/rooms/a/b", "/rooms/", "/rooms"])("a join to %s is refused by name", async (path) => {
  expect((await closeOf(arena.server.url + path, guest)).reason).toMatch(/^invalid_room_name/);
});

test("a client of another protocol version, and a missing binding, get named errors", async () => {
  const { url } = arena.server;
  expect((await closeOf(`${url}/rooms/a`, ["edgeroom.99"])).reason).toMatch(/^unsupported_protocol/);
  expect((await closeOf(`${url}/rooms/a`, [])).reason).toMatch(/^unsupported_protocol/);
  expect((await closeOf(`${url}/unbound/rooms/a`, guest)).reason).toMatch(/^misconfigured.*NOWHERE/);
});

test("a client that also offers a later version of the wire is answered in the one that the room knows", async () => {
  const socket = new WebSocket(`${arena.server.url.replace("http", "ws")}/rooms/a`, ["edgeroom.99", ...guest]);
  await new Promise((resolve) => socket.addEventListener("open", resolve));
  expect(socket.protocol).toBe("edgeroom.2");
  socket.close();
});

test.each([
  ["GET", "/nothing"],
  ["GET", "/kick"],
  ["POST", "/players"],
  ["DELETE", "/close"],
  ["HEAD", "/backup"],
  ["POST", "/actions/a/b"],
])("the admin API has no route %s %s", async (method, route) => {
  await arena.server.admin("routed", "/create", {});
  const response = await fetch(`${arena.server.url}/admin/rooms/routed${route}`, { method, headers });
  expect(response.status).toBe(404);
  if (method !== "HEAD") expect((await response.json()).error.message).toContain(`no route ${method}`);
});

test("CM3 the stub creates a room once and runs its actions, and error codes survive RPC", async () => {
  expect((await onStub("stub", "act", "drop", { x: 1 })).error.code).toBe("not_found");
  expect((await onStub("stub", "create", { level: 10 })).error.code).toBe("invalid_value");
  expect(await onStub("stub", "create", { level: 3 })).toEqual({ value: true });
  expect(await onStub("stub", "create", { level: 4 })).toEqual({ value: false });
  expect(await onStub("stub", "act", "drop", { x: 1, count: 2 })).toEqual({ value: 2 });
  expect((await onStub("stub", "act", "drop", { x: "one" })).error.code).toBe("invalid_value");
  expect((await onStub("stub", "act", "refuse")).error).toEqual({
    name: "RoomError",
    code: "not_today",
    message: "Come back tomorrow.",
  });
  const client = await arena.join("stub");
  expect([client.first("bank").level, client.all("coin").length]).toEqual([3, 2]);
});

test("the stub's create and act are typed from the rules", () => {
  const args = ["node_modules/typescript/bin/tsc", "--project", "test/workerd/types"];
  expect(spawnSync(process.execPath, args, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});

test("admin routes refuse a wrong key, and do not exist without one", async () => {
  const { server } = arena;
  const paths = ["/admin/rooms", "/admin/rooms/locked", "/admin/rooms/locked/backup"];
  const before = await server.objectIds();
  for (const Authorization of ["", "Bearer", "Bearer wrong", `Bearer ${ADMIN_KEY}x`, ADMIN_KEY]) {
    for (const path of paths) expect((await server.fetch(path, { headers: { Authorization } })).status).toBe(401);
  }
  expect((await server.fetch("/admin/rooms/locked/create", { method: "POST" })).status).toBe(401);
  expect(await server.objectIds()).toEqual(before);
  for (const key of [undefined, ""]) {
    await server.restart({ vars: { EDGEROOM_ADMIN_KEY: key } });
    for (const path of ["/admin", ...paths]) {
      expect((await server.fetch(path, { headers: { Authorization: `Bearer ${key}` } })).status).toBe(404);
    }
  }
});
