import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { useArena } from "../workerd/arena-server.js";
import { shell } from "./run.js";

const MiB = 1024 * 1024;
const arena = useArena();

/** A way to the Worker that notes each request. `interfere` returns true if it has dealt with one itself. */
async function proxy(interfere) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = method === "GET" ? undefined : Buffer.concat(await request.toArray());
    requests.push(`${method} ${url.replace(/.*\/(uploads|restore)[^?]*/, "$1").replace(/upload=.*/, "upload")}`);
    if (interfere(requests, response)) return;
    const answer = await arena.server.fetch(url, { method, body, headers: { Authorization: headers.authorization } });
    response.writeHead(answer.status).end(await answer.text());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return { requests, roomUrl: (name) => `http://127.0.0.1:${server.address().port}/rooms/${name}` };
}

async function backUpTenMegabytes({ json }, name) {
  await arena.server.admin(name, "/create", {});
  await arena.server.admin(name, "/actions/hoard", { count: 25 });
  await json("backup", arena.server.roomUrl(name), "room.backup");
}

test("ST9 a large restore goes in parts, and a second run goes on where the first broke off", async () => {
  const terminal = shell();
  await backUpTenMegabytes(terminal, "from");
  const { requests, roomUrl } = await proxy(({ length }, response) => length === 3 && response.destroy());
  expect(await terminal.refusal("restore", "room.backup", roomUrl("to"))).toMatch(/4194304 of \d+ bytes are in/);
  expect(await terminal.json("restore", "room.backup", roomUrl("to"))).toMatchObject({ room: "to" });
  expect(requests.slice(3)).toEqual([
    "GET uploads",
    `PUT uploads?offset=${4 * MiB}`,
    `PUT uploads?offset=${8 * MiB}`,
    "POST restore?upload",
  ]);
  expect((await arena.server.admin("to")).entities).toBe(26);
});

test("a Worker that has no uploads route is sent the backup in one request", async () => {
  const terminal = shell();
  await backUpTenMegabytes(terminal, "source");
  const missing = JSON.stringify({ error: { code: "not_found", message: "There is no such route." } });
  const { requests, roomUrl } = await proxy(
    ({ length }, response) => length === 1 && response.writeHead(404).end(missing),
  );
  await terminal.json("restore", "room.backup", roomUrl("older"));
  expect([requests, (await arena.server.admin("older")).entities]).toEqual([["GET uploads", "POST restore"], 26]);
});
