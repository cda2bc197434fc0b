// The sandbox as `npm start` serves it: the real wrangler.toml, build and assets, on a free port and scratch storage.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ADMIN_KEY, until } from "../workerd/harness.js";

const script = fileURLToPath(new URL("../../scripts/start.js", import.meta.url));
const OFFLINE = { CLOUDFLARE_CF_FETCH_ENABLED: "false", WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

export async function createSandboxServer() {
  const port = await freePort();
  const storage = mkdtempSync(join(tmpdir(), "edgeroom-sandbox-"));
  const url = `http://127.0.0.1:${port}`;
  const args = ["--ip", "127.0.0.1", "--port", port, "--inspector-port", 0, "--persist-to", storage].map(String);
  args.push("--var", `EDGEROOM_ADMIN_KEY:${ADMIN_KEY}`);
  let child;
  let closed;

  async function start() {
    let output = "";
    child = spawn(process.execPath, [script, ...args], { env: { ...process.env, ...OFFLINE }, stdio: "pipe" });
    // The pipes close only when wrangler's own children have ended too.
    closed = once(child, "close");
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    await until(() => {
      if (child.exitCode !== null) throw new Error(`The sandbox did not start:\n${output}`);
      return output.includes("Ready on");
    }, 100_000);
  }

  async function stop() {
    child?.kill("SIGTERM");
    await closed;
  }

  async function dispose() {
    await stop();
    rmSync(storage, { recursive: true, force: true });
  }

  /** A request to the admin API of a room. A body makes it a POST. */
  async function admin(room, path, body) {
    const headers = { Authorization: `Bearer ${ADMIN_KEY}` };
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    const response = await fetch(`${url}/admin/rooms/${room}${path}`, request);
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  const act = (room, action, values) => admin(room, `/actions/${action}`, values);
  const edit = (room, { id, generation }, fields) => admin(room, `/entities/${id}:g${generation}`, { fields });
  const replay = async (room) => Buffer.from(await (await admin(room, "/replay")).arrayBuffer());

  return { url, start, stop, admin, act, edit, replay, dispose };
}
