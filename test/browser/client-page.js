// A blank page that has the client and the arena's game as globals, served from another origin than the rooms.
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startWorker } from "../workerd/harness.js";
import { chromiumPath, launchChromium } from "./chromium.js";

const source = (path) => fileURLToPath(new URL(`../../src/${path}`, import.meta.url));

const PAGE = `
  import * as client from "edgeroom/client";
  import * as voxel from "edgeroom/voxel";
  import { game, move } from "../workerd/arena.js";
  Object.assign(globalThis, client, voxel, { game, move });`;

/** Guests at the root, and under /members a login by cookie from the page's origin. */
const workerFor = (pageOrigin) => `
  import { createApp, roomObject } from "edgeroom/worker";
  import { Hono } from "hono";
  import { rules } from "./arena.js";
  export { Directory } from "edgeroom/worker";
  export const Room = roomObject(rules);
  const rooms = { binding: "ROOMS", directory: "DIRECTORY" };
  function authenticate({ request }) {
    const playerId = request.headers.get("Cookie")?.match(/member=(\\w+)/)?.[1];
    return playerId ? { playerId } : null;
  }
  export default new Hono()
    .route("/members", createApp({ ...rooms, authenticate, origins: ["${pageOrigin}"] }))
    .route("/", createApp({ ...rooms, guests: true }));`;

async function servePage() {
  const { outputFiles } = await build({
    stdin: { contents: PAGE, resolveDir: fileURLToPath(new URL(".", import.meta.url)) },
    alias: {
      edgeroom: source("index.ts"),
      "edgeroom/client": source("client/index.ts"),
      "edgeroom/voxel": source("voxel/index.ts"),
    },
    bundle: true,
    write: false,
    // Every module is loaded, as under a development server.
    ignoreAnnotations: true,
    treeShaking: false,
  });
  const server = createServer(({ url }, response) => {
    const isScript = url === "/page.js";
    response.setHeader("Content-Type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
    response.end(isScript ? outputFiles[0].text : '<!doctype html><script src="/page.js"></script>');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

/** One browser, page server and workerd for a test file. */
export function useClientPage() {
  let browser;
  let pages;
  const site = {
    server: undefined,
    pageUrl: undefined,
    /** A tab in a browser profile of its own. `prepare` runs in each of that profile's pages before their scripts. */
    async open(prepare) {
      const context = await browser.newContext();
      onTestFinished(() => context.close());
      if (prepare) await context.addInitScript(prepare);
      const page = await context.newPage();
      page.setDefaultTimeout(60_000);
      await page.goto(site.pageUrl);
      return page;
    },
  };
  beforeAll(async () => {
    if (!chromiumPath) return;
    [browser, pages] = await Promise.all([launchChromium(), servePage()]);
    site.pageUrl = `http://127.0.0.1:${pages.address().port}`;
    const objects = { ROOMS: "Room", DIRECTORY: "Directory" };
    site.server = await startWorker({ source: workerFor(site.pageUrl), objects });
  });
  afterAll(async () => {
    await browser?.close();
    pages?.close();
    await site.server?.stop();
  });
  return site;
}
