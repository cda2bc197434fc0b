import { defineGame } from "edgeroom";
import { join } from "edgeroom/client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { textOfWait } from "../../src/inspector/value-text.ts";
import { shell } from "../cli/run.js";
import { ADMIN_KEY, startWorker, until } from "../workerd/harness.js";
import { chromiumPath } from "./chromium.js";
import { launchWithoutGpu } from "./inspector-operator.js";

const MARKUP = "<img src=x onerror=1>&#";

let server;
const traveller = new AbortController();

beforeAll(async () => {
  server = await startWorker({ entry: new URL("post-worker.js", import.meta.url) });
  const game = defineGame({ name: "post", entities: {} });
  const { playerId } = await join(game, server.roomUrl("office"), { name: "Ann", signal: traveller.signal });
  await server.admin("office", "/actions/write", { to: ["cave", "cave"] });
  await server.admin("office", "/actions/deport", { playerId, to: MARKUP });
  await until(async () => (await server.admin("office", "")).mail.waiting.every(({ problem }) => problem));
});
afterAll(() => {
  traveller.abort();
  return server?.stop();
});

test("a wait is written in its two largest units", () => {
  const waits = [400, 59_999, 61_000, 3_660_000, 90_000_000];
  expect(waits.map(textOfWait)).toEqual(["0 s", "59 s", "1 min 1 s", "1 h 1 min", "1 d 1 h"]);
});

test("edgeroom status has a line for each room that letters wait for", async () => {
  const { stdout } = await shell().run("status", server.roomUrl("office"));
  expect(stdout).toMatch(/^mail +3 letters, \d+ bytes$/m);
  expect(stdout).toMatch(/^ +2 letters to "cave", for \d+ s: "Nobody is in at cave."$/m);
});

test.skipIf(!chromiumPath)("the inspector shows waiting mail and travellers, with names as text", async () => {
  const browser = await launchWithoutGpu();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const problems = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => problems.push(error.message));
  await page.goto(`${server.url}/admin#room=office`);
  await page.getByLabel("Admin key").fill(ADMIN_KEY);
  await page.keyboard.press("Enter");
  const panel = (name) => page.getByRole("region", { name, exact: true });
  const column = (name, place) =>
    expect.poll(() => panel(name).locator(`td:nth-child(${place})`).allTextContents(), { timeout: 60_000 });

  await column("Mail", 1).toEqual(["cave", `"${MARKUP}"`]);
  await column("Mail", 2).toEqual([expect.stringMatching(/\d s$/), expect.stringMatching(/\d s$/)]);
  await column("Mail", 3).toEqual(["Nobody is in at cave.", `Nobody is in at ${MARKUP}.`]);
  await column("Mail", 4).toEqual(["2", "1"]);
  await column("Players", 3).toEqual([`connected, travelling to "${MARKUP}"`]);
  expect(await page.locator("main img").count()).toBe(0);
  const { SCREENSHOTS } = process.env;
  for (const width of [1200, 390]) {
    await page.setViewportSize({ width, height: 900 });
    await expect
      .poll(() => page.evaluate(() => document.documentElement.scrollWidth), { timeout: 60_000 })
      .toBeLessThanOrEqual(width);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/inspector-mail-${width}.png`, fullPage: true });
  }

  await panel("Mail").getByRole("link").last().click();
  await page.getByRole("heading", { name: MARKUP, exact: true }).waitFor();

  await server.admin("office-2", "/create", {});
  await page.goto(`${server.url}/admin#room=office-2`);
  await page.getByText("No letter is waiting.").waitFor();
  await server.admin("office-2", "/actions/write", { to: Array.from({ length: 52 }, (_, index) => `cave-${index}`) });
  await page.getByText("And 2 more, to rooms that have waited less.").waitFor();
  expect(problems).toEqual([]);
});
