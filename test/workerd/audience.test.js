import { signToken, verifyToken } from "edgeroom/auth";
import { join } from "edgeroom/client";
import { sign } from "hono/jwt";
import { afterAll, beforeAll, expect, test } from "vitest";
import { game } from "./arena.js";
import { SECRET, startWorker } from "./harness.js";

const source = `
import { createApp, roomObject } from "edgeroom/worker";
import { rules } from "./arena.js";

export { Directory } from "edgeroom/worker";
export const Room = roomObject(rules);

function refusal(options) {
  try {
    createApp({ binding: "ROOMS", ...options });
  } catch ({ code, message }) {
    return { code, message };
  }
}
const refusals = [{ audience: "" }, { audience: ["arena"] }, { audience: null }, { audience: "arena", authenticate() {} }].map(refusal);

export default createApp({ binding: "ROOMS", directory: "DIRECTORY", audience: "arena", guests: true })
  .route("/lax", createApp({ binding: "ROOMS" }))
  .get("/refusals", (c) => c.json(refusals));
`;

let server;
beforeAll(async () => {
  server = await startWorker({ source, objects: { ROOMS: "Room", DIRECTORY: "Directory" } });
});
afterAll(() => server?.stop());

const tokenFor = (options) => signToken(SECRET, { playerId: "ann", expiresInS: 600, ...options });
const withAud = (aud) => sign({ sub: "ann", exp: Math.floor(Date.now() / 1000) + 600, aud }, SECRET);
const match = (token) => server.fetch("/match", { method: "POST", body: JSON.stringify({ token }) });

async function enter(token, base = "") {
  const client = await join(game, `${server.url}${base}/rooms/hall`, { token });
  await client.leave();
  return client.playerId;
}

test("a token for the app's audience joins and matches, alone or in a list, and guests still come in", async () => {
  for (const token of [await tokenFor({ audience: "arena" }), await withAud(["billing", "arena"])]) {
    expect(await enter(token)).toBe("ann");
    expect((await match(token)).status).toBe(200);
  }
  expect(await enter(undefined)).toMatch(/^guest:/);
  expect((await match(await tokenFor({ audience: "arena", room: "hall" }))).status, "bound to a room").toBe(401);
});

test.each([[undefined], ["billing"], ["arena-admin"], ["Arena"], [[]], [["billing"]], [[["arena"]]], [7]])(
  "a token whose aud is %j is refused, but only by an app that has an audience",
  async (aud) => {
    const token = await withAud(aud);
    await expect(enter(token)).rejects.toMatchObject({
      code: "unauthorized",
      message: expect.stringMatching(/audience/),
    });
    expect((await match(token)).status).toBe(401);
    expect(await enter(token, "/lax")).toBe("ann");
  },
);

test("an audience that is not text, or that authenticate would pass over, stops the app from being made", async () => {
  const refused = (message) => ({ code: "invalid_definition", message: expect.stringMatching(message) });
  expect(await (await server.fetch("/refusals")).json()).toEqual([
    ...Array(3).fill(refused(/audience must be text/)),
    refused(/verifyToken/),
  ]);
});

test("verifyToken gives who a token names, and checks its room and audience when asked to", async () => {
  const token = await tokenFor({ room: "caf\u00e9", audience: "arena", name: "Ann", claims: { level: 3 } });
  const ann = { playerId: "ann", name: "Ann", claims: { level: 3 } };
  expect(await verifyToken(SECRET, token)).toEqual(ann);
  expect(await verifyToken(SECRET, token, { room: "cafe\u0301", audience: "arena" })).toEqual(ann);
  expect(await verifyToken(SECRET, await tokenFor(), { room: "any" })).toEqual({ playerId: "ann" });
  await expect(verifyToken(SECRET, token, { room: "cellar" })).rejects.toThrow(/another room/);
  await expect(verifyToken(SECRET, token, { audience: "billing" })).rejects.toThrow(/another audience/);
});

test("verifyToken tells a bad token from a bad call", async () => {
  const token = await tokenFor();
  for (const bad of [undefined, null, 7, "", `${token}x`, await tokenFor({ expiresInS: -1 })]) {
    await expect(verifyToken(SECRET, bad)).rejects.toMatchObject({ code: "unauthorized" });
  }
  for (const options of ["hall", null, { aud: "arena" }, { audience: "" }]) {
    await expect(verifyToken(SECRET, token, options)).rejects.toMatchObject({ code: "invalid_value" });
  }
  await expect(verifyToken(undefined, token)).rejects.toMatchObject({ code: "invalid_value" });
  await expect(tokenFor({ audience: ["arena"] })).rejects.toMatchObject({ code: "invalid_value" });
});
