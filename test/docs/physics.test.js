// Runs the code of docs/physics.md on workerd, as wrangler bundles it.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { promisify } from "node:util";
import { join } from "edgeroom/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startWorker, until } from "../workerd/harness.js";
import { extractPage, pages, root } from "./examples.js";

const home = joinPath(root, ".build/physics");

/** The page's Worker, and a route that tells how large Rapier's memory is and how many worlds were built and freed. */
const WATCHED_WORKER = `
import { instance, World } from "./rapier.ts";
import app from "./worker.ts";
export { Room } from "./worker.ts";

const stepped = new WeakSet();
const counts = { built: 0, freed: 0 };
const { step, free } = World.prototype;
World.prototype.step = function () {
  if (!stepped.has(this)) counts.built++;
  stepped.add(this);
  step.call(this);
};
World.prototype.free = function () {
  counts.freed++;
  free.call(this);
};

export default {
  fetch: (request, env, context) =>
    request.url.endsWith("/rapier")
      ? Response.json({ ...counts, bytes: instance.exports.memory.buffer.byteLength })
      : app.fetch(request, env, context),
};
`;

async function bundleWithWrangler() {
  const config = { name: "crates", main: "watched.js", compatibility_date: "2026-12-08" };
  writeFileSync(joinPath(home, "watched.js"), WATCHED_WORKER);
  writeFileSync(joinPath(home, "wrangler.json"), JSON.stringify({ ...config, tsconfig: "../../tsconfig.json" }));
  const wrangler = joinPath(root, "node_modules/wrangler/bin/wrangler.js");
  const offline = {
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_HIDE_BANNER: "true",
  };
  await promisify(execFile)(
    process.execPath,
    [wrangler, "deploy", "--dry-run", "--config", "wrangler.json", "--outdir", "out"],
    { cwd: home, env: { ...process.env, ...offline } },
  );
  const read = (name) => readFileSync(joinPath(home, "out", name));
  const wasm = readdirSync(joinPath(home, "out")).find((name) => name.endsWith(".wasm"));
  // Each park would otherwise take 5 s.
  const script = String(read("watched.js")).replace(/PARK_AFTER_MS = \w+/, "PARK_AFTER_MS = 10");
  expect(script.includes("PARK_AFTER_MS = 10"), "the wait before parking is shortened").toBe(true);
  const modules = { "index.js": { type: "esm", contents: script }, [wasm]: { type: "wasm", contents: read(wasm) } };
  return { mainModule: "index.js", modules };
}

let server;
let game;

beforeAll(async () => {
  rmSync(home, { recursive: true, force: true });
  extractPage(
    pages.find(({ path }) => path === "docs/physics.md"),
    home,
  );
  ({ game } = await import(joinPath(home, "game.ts")));
  server = await startWorker({ source: "export {};", config: { manifest: await bundleWithWrangler() } });
});

afterAll(() => server?.stop());

const rapier = async () => (await server.fetch("/rapier")).json();
const bottomUp = (client) => client.all("crate").toSorted((a, b) => a.y - b.y);
const heights = (client) => bottomUp(client).map(({ y }) => Math.round(y * 10) / 10);
const problems = () => server.logs.filter(({ level }) => level === "error");
const boots = (name) => server.logs.filter(({ event, room }) => event === "boot" && room === name).length;

/** Waits until the room has parked with its `count`th world, and gives the size of Rapier's memory. */
function untilFreed(count) {
  return until(async () => {
    expect(problems()).toEqual([]);
    const { freed, bytes } = await rapier();
    return freed >= count && bytes;
  }, 20_000);
}

test("crates sleep and the room parks; they move again after a wake in memory and after hibernation", async () => {
  const { freed } = await rapier();
  const ann = await join(game, server.roomUrl("yard"));
  await untilFreed(freed + 1);
  const [bottom, middle, top] = bottomUp(ann);
  expect(heights(ann)).toEqual([0.5, 1.5, 2.5]);

  await ann.call("kick", { crate: top });
  await untilFreed(freed + 2);
  expect(heights(ann)).toEqual([0.5, 0.5, 1.5]);
  expect(top.x).toBeGreaterThan(2);
  expect(boots("yard"), "the room has stayed in memory").toBe(0);

  const landed = { x: top.x, z: top.z };
  await server.hibernate("yard");
  await ann.call("smash", { crate: bottom });
  await untilFreed(freed + 3);
  expect(boots("yard")).toBe(1);
  expect(middle, "it fell when its support went").toMatchObject({ y: expect.closeTo(0.5, 1), asleep: true });
  expect(top).toMatchObject({ x: expect.closeTo(landed.x, 1), z: expect.closeTo(landed.z, 1), asleep: true });
  await ann.leave();
});

test("a crate keeps its speed through 30 parks and wakes, and Rapier's memory does not grow", async () => {
  const sizes = [];
  for (let cycle = 1; cycle <= 30; cycle++) {
    const { freed } = await rapier();
    const ann = await join(game, server.roomUrl("range"));
    await ann.call("kick", { crate: bottomUp(ann).at(-1) });
    // A room that its last player has left stops ticking, and parks with its crates awake.
    await ann.leave();
    sizes.push(await untilFreed(freed + 1));
    if (cycle % 3 === 0) await server.hibernate("range");
  }
  expect(sizes.at(-1)).toBe(sizes[1]);
  const { built, freed } = await rapier();
  expect(freed).toBe(built);

  const { entities } = await server.admin("range", "/entities");
  const fastest = Math.max(...entities.map(({ fields }) => fields.velocity.x));
  expect(fastest, "each kick of 4 has added to those before").toBeGreaterThan(20);
  expect(boots("range")).toBeGreaterThanOrEqual(10);
});
