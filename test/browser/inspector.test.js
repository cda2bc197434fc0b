import { expect, onTestFinished, test } from "vitest";
import { dollarsPerHour, ratesBetween } from "../../src/inspector/rates.ts";
import { useArena } from "../workerd/arena-server.js";
import { ADMIN_KEY, until } from "../workerd/harness.js";
import { chromiumPath, launchChromium } from "./chromium.js";

const arena = useArena();

test("the estimate prices time awake, messages and rows", () => {
  const start = { epoch: 1, now: 0, phase: "ticking", bytesSent: 0, messagesReceived: 0, rowsWritten: 0 };
  const busy = ratesBetween(start, { ...start, now: 2000, messagesReceived: 2000, rowsWritten: 40 });
  expect(dollarsPerHour([busy])).toBeCloseTo(0.00576 + 0.027 + 0.072, 6);
  expect(dollarsPerHour([ratesBetween(start, { ...start, now: 1000, phase: "parked" })])).toBe(0);
  expect(ratesBetween(start, { ...start, now: 1000, epoch: 2 })).toBeUndefined();
});

test.skipIf(!chromiumPath)("the inspector shows a live room, a player's view, and kicks and closes", async () => {
  const { server } = arena;
  const name = "<b>hall</b> 100%";
  const ann = await arena.join(name, { name: "Ann" });
  const bob = await arena.join(name, { name: "<img src=x>" });
  await server.admin(name, "/actions/drop", { x: 9, count: 2 });
  await server.admin(name, "/actions/sweep", {});
  await server.admin(name, "/actions/drop", { x: 8, z: 8 });
  await server.admin(name, "/actions/drop", { x: 70, z: -40 });

  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  page.setDefaultTimeout(60_000);
  const problems = [];
  const urls = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "console",
    (line) => line.type() === "error" && !/status of 40[149]/.test(line.text()) && problems.push(line.text()),
  );
  page.on("request", (request) => urls.push(decodeURIComponent(request.url())));
  page.on("dialog", (dialog) => dialog.accept("Because."));
  const panel = (title) => page.getByRole("region", { name: title });
  const rows = (title) => panel(title).locator("tbody tr");
  const rowCount = (title, count) => until(async () => (await rows(title).count()) === count);

  await page.goto(`${server.url}/members/admin`);
  await page.getByLabel("Admin key").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByText("That is not the admin key.").waitFor();
  await page.getByLabel("Admin key").fill(ADMIN_KEY);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name }).click();

  await rowCount("Players", 2);
  await rowCount("Entities", 5);
  await rowCount("Tombstones", 2);
  expect(await page.locator("h1").textContent()).toBe(name);
  expect(await rows("Players").nth(1).locator("td").first().textContent()).toBe("<img src=x>");
  expect(await page.locator("dl").textContent()).toContain(`epoch${ann.epoch}`);
  await ann.call("withdraw");
  await rows("Entities").filter({ hasText: "Ann" }).filter({ hasText: "gold 1 suspicion 7" }).waitFor();
  await panel("Traffic")
    .getByText(/estimated \$0\.\d+ an hour/)
    .waitFor();
  expect(await panel("Traffic").locator("canvas").count()).toBe(3);

  // The map spans x and z from -128 and -131, at 4 pixels a cell.
  const pixel = (x, z) =>
    page
      .locator("canvas.map")
      .evaluate((map, at) => [...map.getContext("2d").getImageData(...at, 1, 1).data], [(x + 128) * 4, (z + 131) * 4]);
  await until(async () => `${await pixel(-8, 8)}` === "117,117,117,255" && (await pixel(70, -40))[3] === 255);
  await rows("Players").first().getByRole("button", { name: "View" }).click();
  await rowCount("Entities", 4);
  expect(await panel("Entities").textContent()).not.toContain("suspicion");
  await until(async () => (await pixel(70, -40))[3] === 0);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true });

  await page.reload();
  await rows("Players").nth(1).getByRole("button", { name: "Kick" }).click();
  await until(() => bob.status === "closed");
  await rowCount("Players", 1);
  await page.getByRole("button", { name: "Close room" }).click();
  await until(() => ann.status === "closed");
  await page.getByRole("alert").first().waitFor();
  expect(problems).toEqual([]);
  expect(
    urls.filter((url) => url.includes(ADMIN_KEY) || !(url.startsWith(server.url) || url.startsWith("data:"))),
  ).toEqual([]);
});
