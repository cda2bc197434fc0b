import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { schem, schemTags } from "../formats/files.js";
import { useArena } from "../workerd/arena-server.js";
import { shell } from "./run.js";

const arena = useArena();
const RESTARTED = JSON.stringify({ error: { code: "restarted", message: "The room is restarting." } });

/**
 * The URL of a room that restarts the first `times` that it meets each request. It does so after the request has taken
 * effect, which is the harder case for a repeat.
 */
async function restartingRoom(name, { times = 1, afterEach } = {}) {
  const seen = [];
  const proxy = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = method === "GET" ? undefined : Buffer.concat(await request.toArray());
    const answer = await arena.server.fetch(url, { method, body, headers: { Authorization: headers.authorization } });
    const bytes = await answer.bytes();
    await afterEach?.(url);
    seen.push(url);
    if (seen.filter((other) => other === url).length <= times) return response.writeHead(503).end(RESTARTED);
    const ours = [...answer.headers].filter(([header]) => header.startsWith("edgeroom"));
    response.writeHead(answer.status, Object.fromEntries(ours)).end(bytes);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => proxy.close());
  await once(proxy, "listening");
  return { seen, url: `http://127.0.0.1:${proxy.address().port}/rooms/${name}` };
}

test("import, export, backup and reset ride out a restart, and do their work once", async () => {
  const { json, path } = shell();
  const { url } = await restartingRoom("shaky");
  writeFileSync(path("wall.schem"), schem(schemTags([3, 1, 1], { bricks: 0 }, [0, 0, 0])));
  expect(await json("import", "wall.schem", url, "--at", "0,5,0")).toMatchObject({ cells: 3 });
  expect(await json("export", url, "wall.vox", "--min", "-9,0,-9", "--max", "9,9,9")).toMatchObject({ cells: 3 });
  expect((await json("backup", url, "room.backup")).bytes).toBeGreaterThan(100);
  expect(await json("reset", url, "--yes")).toMatchObject({ deleted: true });
});

test("a repeated reset spares the room that a player has made in between", async () => {
  const create = () => arena.server.admin("reborn", "/create", {});
  await create();
  const { url } = await restartingRoom("reborn", { afterEach: (path) => path.endsWith("/reset") && create() });
  expect(await shell().refusal("reset", url, "--yes")).toMatch(/newer one was kept/);
});

test("a restore is not repeated, since it may have happened", async () => {
  const { json, refusal } = shell();
  await arena.server.admin("source", "/create", {});
  await json("backup", arena.server.roomUrl("source"), "room.backup");
  const { seen, url } = await restartingRoom("target");
  expect(await refusal("restore", "room.backup", url)).toMatch(/restarted.*all of the backup or none of it/);
  expect(seen).toEqual(["/admin/rooms/target/restore"]);
});

test("a room that never comes up is given up on, with the way out", async () => {
  const { seen, url } = await restartingRoom("stuck", { times: Infinity });
  expect(await shell().refusal("status", url)).toMatch(/restarted.*edgeroom reset/);
  expect(seen).toHaveLength(6);
});
