// One browser and one workerd for the hooks' tests, and for each test a page that has test/react/page.js loaded.
import { once } from "node:events";
import { createServer } from "node:http";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { startWorker } from "../workerd/harness.js";
import { chromiumPath, launchChromium } from "./chromium.js";

async function servePage() {
  const { outputFiles } = await build({ entryPoints: ["test/react/page.js"], bundle: true, write: false });
  const server = createServer(({ url }, response) => {
    const isScript = url === "/page.js";
    response.setHeader("Content-Type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
    response.end(isScript ? outputFiles[0].text : '<!doctype html><main></main><script src="/page.js"></script>');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

export function useReactPage() {
  let browser;
  let pages;
  let page;
  const problems = [];
  const site = {
    server: undefined,
    /** Loads the page afresh. The test fails if it throws or React warns. */
    async open() {
      onTestFinished(() => expect(problems.splice(0)).toEqual([]));
      await page.goto(`http://127.0.0.1:${pages.address().port}`);
      return page;
    },
    /** Runs a story on a fresh page, and gives its result. */
    async tell(story, argument) {
      return (await site.open()).evaluate(story, argument);
    },
  };
  beforeAll(async () => {
    if (!chromiumPath) return;
    const worker = { entry: "test/react/worker.js", objects: { ROOMS: "Room", DIRECTORY: "Directory" } };
    [browser, pages, site.server] = await Promise.all([launchChromium(), servePage(), startWorker(worker)]);
    // One tab serves all the tests, since opening one takes longer than most of them.
    page = await browser.newPage();
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (line) => line.type() === "error" && problems.push(line.text()));
    await page.addInitScript((origin) => {
      Object.assign(globalThis, { serverUrl: origin, urlOf: (name) => `${origin}/rooms/${name}` });
    }, site.server.url);
  });
  afterAll(async () => {
    await browser?.close();
    pages?.close();
    await site.server?.stop();
  });
  return site;
}
