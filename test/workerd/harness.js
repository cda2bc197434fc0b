// Runs a Worker on real workerd, on loopback, with storage that outlives the process.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";

export const ADMIN_KEY = "the admin key of the tests";
export const SECRET = "the token secret of the tests, long enough";

const root = fileURLToPath(new URL("../..", import.meta.url));
const WORKER = "game";

// Miniflare does not give out its workerd, so each child process is noted by the server that spawned it.
const spawner = new AsyncLocalStorage();
subscribe("child_process", ({ process: child }) => spawner.getStore()?.push(child));

/** Resolves with the first truthy value of `check`, which may be async. */
export async function until(check, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still false after ${timeoutMs} ms: ${check}`);
    await sleep(10);
  }
}

/**
 * Bundles a Worker from `entry` (a path or file URL) or `source` (text; its imports start from test/workerd). `tree` is
 * the folder whose `src` stands for the package.
 */
export async function bundleWorker({ entry, source, define, tree = root }) {
  const input = source
    ? { stdin: { contents: source, loader: "ts", resolveDir: join(root, "test/workerd") } }
    : { entryPoints: [entry instanceof URL ? fileURLToPath(entry) : entry] };
  const edgeroom = {
    name: "edgeroom",
    setup(bundler) {
      bundler.onResolve({ filter: /^edgeroom(\/\w+)?$/ }, ({ path }) => ({
        path: join(tree, path.replace("edgeroom", "src"), "index.ts"),
      }));
    },
  };
  const { outputFiles } = await build({
    ...input,
    absWorkingDir: root,
    bundle: true,
    write: false,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    plugins: [edgeroom],
    define,
  });
  return outputFiles[0].text;
}

/**
 * Starts a Worker. Options, beside those of `bundleWorker`:
 * - `objects`: Durable Object classes by binding, `{ ROOMS: "Room" }` by default
 * - `vars`: text bindings, added to the two secrets above; undefined removes one
 * - `bindings`: any other bindings, in Miniflare's form
 * - `inspect`: opens a DevTools port, at `miniflare.getInspectorURL()`
 * - `config`: more of Miniflare's worker config, such as `assets`
 */
export async function startWorker(options) {
  const server = new Server();
  try {
    await server.restart(options);
  } catch (error) {
    await server.stop();
    throw error;
  }
  return server;
}

class Server {
  /** What the Worker logged: objects for Edgeroom's structured lines, and `{ level, text }` for the rest. */
  logs = [];
  /** workerd's own socket, which does not negotiate compression. It stays the same across restarts. */
  url;
  /** The same Worker behind Miniflare's front door, which also serves assets. */
  frontUrl;
  miniflare;
  #options = {};
  #bundle;
  #children = [];
  #storage = mkdtempSync(join(tmpdir(), "edgeroom-"));

  get #workerd() {
    return this.#children.findLast((child) => child.spawnfile.includes("workerd"));
  }

  get pid() {
    return this.#workerd.pid;
  }

  roomUrl(name) {
    return `${this.url}/rooms/${encodeURIComponent(name)}`;
  }

  fetch(path, init) {
    return fetch(this.url + path, init);
  }

  /** A request to `/admin/rooms/NAME` + `path`. A body makes it a POST, and a plain object is sent as JSON. */
  adminFetch(name, path = "", body = undefined) {
    return this.fetch(`/admin/rooms/${encodeURIComponent(name)}${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { Authorization: `Bearer ${ADMIN_KEY}` },
      body: body?.constructor === Object ? JSON.stringify(body) : body,
      duplex: "half",
    });
  }

  /** As `adminFetch`, giving the answer's JSON, or throwing an error with its `code` and `status`. */
  async admin(name, path, body) {
    const response = await this.adminFetch(name, path, body);
    const answer = await response.json();
    if (response.ok) return answer;
    throw Object.assign(new Error(answer.error.message), { code: answer.error.code, status: response.status });
  }

  /** Drops the object from memory and keeps its sockets. It waits for the room's timers to end, so for it to park. */
  hibernate(name, className = "Room") {
    return this.miniflare.unsafeEvictDurableObject(WORKER, className, { name, webSockets: "hibernate" });
  }

  /** As `hibernate`, but its sockets are closed. */
  evict(name, className = "Room") {
    return this.miniflare.unsafeEvictDurableObject(WORKER, className, { name, webSockets: "close" });
  }

  /** Runs SQL in a room's database, which constructs the object and loads nothing. */
  async sql(name, query, ...bindings) {
    const storage = await this.miniflare.unsafeGetDurableObjectStorage(WORKER, "Room", { name });
    return storage.exec(query, ...bindings);
  }

  /** The ids of the objects that have ever been reached. */
  objectIds(className = "Room") {
    return this.miniflare.listDurableObjectIds(className, WORKER);
  }

  /** Sends workerd SIGKILL. It stays down until `restart`. */
  async kill() {
    const workerd = this.#workerd;
    const exited = once(workerd, "exit");
    process.kill(workerd.pid, "SIGKILL");
    // Disposing before the exit is seen keeps Miniflare from starting another by itself.
    await Promise.all([this.#dispose(), exited]);
  }

  /** Starts again on the same ports and storage. Any options replace the earlier ones, as a deploy would. */
  async restart(changes = {}) {
    await this.#dispose();
    this.#options = { ...this.#options, ...changes };
    if (changes.entry || changes.source || changes.define) this.#bundle = await bundleWorker(this.#options);
    await spawner.run(this.#children, async () => {
      this.miniflare = new Miniflare(this.#miniflareOptions());
      this.frontUrl = (await this.miniflare.ready).origin;
      this.url = (await this.miniflare.unsafeGetDirectURL(WORKER)).origin;
    });
  }

  async stop() {
    await this.#dispose();
    rmSync(this.#storage, { recursive: true, force: true });
  }

  async #dispose() {
    const { miniflare } = this;
    this.miniflare = undefined;
    await miniflare?.dispose();
  }

  #miniflareOptions() {
    const { objects = { ROOMS: "Room" }, vars, bindings, config } = this.#options;
    const env = { ...bindings };
    const exports = {};
    for (const [name, value] of Object.entries({ EDGEROOM_ADMIN_KEY: ADMIN_KEY, EDGEROOM_SECRET: SECRET, ...vars })) {
      if (value !== undefined) env[name] = { type: "text", value };
    }
    for (const [name, exportName] of Object.entries(objects)) {
      env[name] = { type: "durable-object", worker: WORKER, exportName };
      exports[exportName] = { type: "durable-object", storage: "sqlite" };
    }
    const portOf = (url) => (url ? Number(new URL(url).port) : 0);
    const manifest = { mainModule: "index.js", modules: { "index.js": { type: "esm", contents: this.#bundle } } };
    const compatibility = { compatibilityDate: "2026-12-08", compatibilityFlags: ["no_web_socket_compression"] };
    return {
      host: "127.0.0.1",
      port: portOf(this.frontUrl),
      cf: false,
      resourcePersistencePath: this.#storage,
      unsafeInspectDurableObjects: true,
      inspectorPort: this.#options.inspect ? 0 : undefined,
      handleStructuredLogs: (line) => this.#log(line),
      workers: [
        {
          config: { name: WORKER, ...compatibility, manifest, env, exports, ...config },
          dev: { unsafeDirectSockets: [{ host: "127.0.0.1", port: portOf(this.url) }] },
        },
      ],
    };
  }

  #log({ level, message }) {
    if (process.env.WORKER_LOGS) console.log(message);
    this.logs.push(message.startsWith('{"') ? JSON.parse(message) : { level, text: message });
  }
}
