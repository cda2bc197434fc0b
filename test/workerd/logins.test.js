import { signToken } from "edgeroom/auth";
import { sign } from "hono/jwt";
import { expect, test } from "vitest";
import { offerProtocols } from "../../src/protocol/handshake.ts";
import { closeOf, useArena } from "./arena-server.js";
import { SECRET, until } from "./harness.js";

const arena = useArena();
const tokenFor = (options) => signToken(SECRET, { playerId: "ann", expiresInS: 600, ...options });
const inAnHour = () => Math.floor(Date.now() / 1000) + 3600;
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

test("a token gives its id, name and claims, and its name wins", async () => {
  const token = await tokenFor({ playerId: "안나", room: "cafe\u0301", name: "Ann", claims: { role: "captain\r\n" } });
  const ann = await arena.join("caf\u00e9", { token, name: "Mallory" }, "/members");
  expect(ann.playerId).toBe("안나");
  expect([ann.avatar.name, ann.avatar.role]).toEqual(["Ann", "captain\r\n"]);
});

test.each([
  ["missing", async () => undefined, /pass a token/],
  ["expired", () => tokenFor({ expiresInS: -1 }), /expired/],
  ["forged", () => signToken("another secret", { playerId: "ann", expiresInS: 600 }), /not valid/],
  [
    "altered",
    async () => (await tokenFor()).replace(/\..*\./, `.${base64({ sub: "bob", exp: inAnHour() })}.`),
    /not valid/,
  ],
  ["unsigned", async () => `${base64({ alg: "none" })}.${base64({ sub: "ann", exp: inAnHour() })}.`, /not valid/],
  ["wrong-room", () => tokenFor({ room: "elsewhere" }), /another room/],
  ["never-expiring", () => sign({ sub: "ann" }, SECRET), /no expiry/],
  ["nameless", () => sign({ exp: inAnHour() }, SECRET), /playerId/],
  ["guest-claiming (CM6)", () => sign({ sub: "guest:1", exp: inAnHour() }, SECRET), /guest/],
  ["oversized", async () => "x".repeat(8193), /at most 8192/],
])("a %s token is refused before any room wakes, and is not logged", async (kind, make, message) => {
  const { server } = arena;
  const token = await make();
  const before = await server.objectIds();
  await expect(arena.join(kind, { token }, "/members")).rejects.toMatchObject({
    code: "unauthorized",
    message: expect.stringMatching(message),
  });
  expect(await server.objectIds()).toEqual(before);
  await until(() => server.logs.some((line) => line.event === "join_refused" && line.room === kind));
  if (token) expect(JSON.stringify(server.logs)).not.toContain(token);
});

test("a bad token does not fall back to a guest where guests are admitted", async () => {
  await expect(arena.join("open", { token: "nonsense" })).rejects.toMatchObject({ code: "unauthorized" });
});

test("CM6 a guest is known by a hash of its key, and an empty key is refused", async () => {
  const guestKey = "a key that only this guest knows";
  const [first, again, other] = await Promise.all([
    arena.join("guests-1", { guestKey }),
    arena.join("guests-2", { guestKey }),
    arena.join("guests-2"),
  ]);
  expect(first.playerId).toMatch(/^guest:[0-9a-f]{32}$/);
  expect(again.playerId).toBe(first.playerId);
  expect(other.playerId).not.toBe(first.playerId);
  await expect(arena.join("guests-1", { guestKey: "" })).rejects.toMatchObject({ code: "unauthorized" });
  expect(JSON.stringify(arena.server.logs)).not.toContain(guestKey);
});

test("a foreign origin is refused with a reason that a page can read", async () => {
  const { server } = arena;
  const url = `${server.url}/members/rooms/origins`;
  const foreign = { Origin: "https://game.example.evil.example" };
  const protocols = offerProtocols({ token: await tokenFor() });
  expect(await closeOf(url, protocols, foreign)).toMatchObject({
    code: 4002,
    reason: expect.stringMatching(/^forbidden_origin/),
  });
  const listing = await server.fetch("/members/rooms", { headers: foreign });
  expect([listing.status, listing.headers.get("Access-Control-Allow-Origin")]).toEqual([403, foreign.Origin]);
  const match = await server.fetch("/members/match", { method: "POST", headers: foreign });
  expect(match.status).toBe(403);
  // A listed origin and the server's own get as far as the token.
  for (const Origin of ["https://game.example", server.url]) {
    expect((await closeOf(url, offerProtocols({}), { Origin })).code).toBe(4001);
  }
});

test("authenticate replaces the token check", async () => {
  const enter = (token) => arena.join("custom", { token }, "/custom/v1");
  const bob = await enter("user:bob");
  expect([bob.playerId, bob.avatar.name, bob.avatar.role]).toEqual(["bob", "From the app", "GET object custom"]);
  for (const token of [undefined, await tokenFor(), "user:", "user:guest:1"]) {
    await expect(enter(token)).rejects.toMatchObject({ code: "unauthorized" });
  }
  await expect(enter("banned")).rejects.toMatchObject({ code: "banned", message: "Until Monday." });
});

test("an authenticate that throws is logged without the token", async () => {
  const { server } = arena;
  const closed = await closeOf(`${server.url}/custom/v1/rooms/custom`, offerProtocols({ token: "crash-me-1234" }));
  expect(closed.reason).toMatch(/^internal/);
  const line = await until(() => server.logs.find((line) => line.event === "authenticate_failed"));
  expect(line.error).toContain("cannot parse [redacted]");
  expect(JSON.stringify(server.logs)).not.toContain("crash-me-1234");
});

test("the rate-limit binding refuses joins past its limit", async () => {
  // The limit is 2 in a window, and the attempts can straddle two windows.
  const reasons = [];
  for (let i = 0; i < 5; i++) {
    reasons.push((await closeOf(`${arena.server.url}/limited/rooms/a`, offerProtocols({}))).reason.split(":")[0]);
  }
  expect(reasons.slice(0, 2)).toEqual(["unauthorized", "unauthorized"]);
  expect(reasons).toContain("rate_limited");
});

test("a request that an app forwards as it came can claim no identity and reach no admin route", async () => {
  const identity = { "Edgeroom-Identity": encodeURIComponent('{"playerId":"ann"}') };
  expect((await closeOf(`${arena.server.url}/raw/forged/join`, offerProtocols({}), identity)).code).toBe(1006);
  expect((await arena.server.fetch("/raw/forged/create", { method: "POST" })).status).toBe(401);
});

test.each([
  ["", {}],
  [SECRET, { playerId: "" }],
  [SECRET, { playerId: "guest:1" }],
  [SECRET, { name: "n".repeat(65) }],
  [SECRET, { claims: { text: "c".repeat(4096) } }],
  [SECRET, { expiresInS: undefined }],
])("signToken refuses what could never be admitted (%#)", async (secret, options) => {
  const signing = signToken(secret, { playerId: "ann", expiresInS: 60, ...options });
  await expect(signing).rejects.toMatchObject({ code: "invalid_value" });
});

test("signToken without options says what it needs", async () => {
  await expect(signToken(SECRET)).rejects.toMatchObject({ code: "invalid_value" });
});

test("a token function is asked again when the client reconnects, so a rotated secret keeps the seat", async () => {
  let secret = SECRET;
  const token = () => signToken(secret, { playerId: "ann", expiresInS: 60 });
  const ann = await arena.join("refresh", { token }, "/members");
  await ann.call("withdraw");
  const { epoch } = ann;
  await arena.server.kill();
  secret = "a PRIVATE secret, which is not a PEM key";
  await arena.server.restart({ vars: { EDGEROOM_SECRET: secret } });
  await until(() => ann.epoch > epoch && ann.status === "connected");
  expect(await ann.call("withdraw")).toBe(2);
});
