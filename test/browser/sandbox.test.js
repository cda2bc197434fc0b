import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { chromiumPath, launchChromium } from "./chromium.js";
import { createSandboxServer } from "./sandbox-server.js";

// WebGL runs in software here, at a few frames a second, so the pages are small, and `?lite` when there are two.
const DESKTOP = { viewport: { width: 640, height: 400 }, deviceScaleFactor: 0.5 };
const PHONE = { viewport: { width: 360, height: 560 }, deviceScaleFactor: 0.5, hasTouch: true, isMobile: true };

const until = (page, check, argument) => page.waitForFunction(check, argument, { polling: 50 });
const hasStatus = (page, status) => until(page, (status) => document.body.dataset.status === status, status);
const seat = (page) => page.evaluate(() => [sandbox.room.playerId, sandbox.room.avatar.id, sandbox.room.avatar.name]);
const shows = (page, block) => until(page, ({ cell, name }) => sandbox.room.world.get(...cell)?.name === name, block);

describe.skipIf(!chromiumPath)("the sandbox in Chromium", { timeout: 300_000 }, () => {
  let server;
  let browser;
  let errors = [];

  beforeAll(async () => {
    server = await createSandboxServer();
    await server.start();
    browser = await launchChromium();
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(async () => {
    await browser?.close();
    await server?.dispose();
  });

  async function open(path, device) {
    const page = await browser.newPage(device);
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await page.goto(server.url + path);
    return page;
  }

  async function play(path, device) {
    const page = await open(path, device);
    // The chunk under the spawn point is among the first to come, and must not be missed for that.
    await until(page, () =>
      globalThis.sandbox?.landscape.group.children.some(({ position }) => position.equals({ x: -32, y: 0, z: -16 })),
    );
    return page;
  }

  /** Puts a finger on an element, at a share of its height, and gives the function that lifts it. */
  async function touch(page, selector, share = 0.5) {
    const { x, y, width, height } = await page.locator(selector).boundingBox();
    const session = await page.context().newCDPSession(page);
    const touchPoints = [{ x: x + width / 2, y: y + height * share }];
    await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
    return () => session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }

  /** Holds a control until the watcher has seen the other hero walk south, clear of the spawn point. */
  async function seesWalk(watcher, hold) {
    const other = await watcher.evaluateHandle(() => {
      const hero = sandbox.room.all("hero").find((hero) => hero !== sandbox.room.avatar);
      return { hero, z: hero.z };
    });
    const release = await hold();
    await until(watcher, ({ hero, z }) => hero.z > z + 5, other);
    await release();
  }

  /** Looks down at the ground ahead, builds there with `press`, and gives the block that appeared. */
  async function builds(page, name, press) {
    await page.evaluate(() => Object.assign(sandbox.controls, { pitch: -0.75 }));
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await press();
    const found = await until(
      page,
      (name) => {
        const { world, avatar } = sandbox.room;
        const offsets = Array.from({ length: 17 }, (_, index) => index - 8);
        const cells = offsets.flatMap((dy) => offsets.map((dz) => [avatar.x, avatar.y + dy, avatar.z + dz]));
        return cells.map((cell) => cell.map(Math.floor)).find((cell) => world.get(...cell)?.name === name);
      },
      name,
    );
    return { name, cell: await found.jsonValue() };
  }

  test("two pages see each other move, build and chat, through a reload and a restart of the server", async () => {
    const ann = await play("/rooms/lobby?lite", DESKTOP);
    const bob = await play("/rooms/lobby?lite", PHONE);
    await until(ann, () => sandbox.room.all("hero").length === 2);

    // How far a hero walks depends on the frame rate, so each builds at the spawn point while the other is away.
    await seesWalk(ann, () => touch(bob, "#stick", 0.9));
    await ann.keyboard.press("5");
    const slate = await builds(ann, "slate", () => ann.keyboard.press("r"));
    await shows(bob, slate);
    await seesWalk(bob, () => ann.keyboard.down("s").then(() => () => ann.keyboard.up("s")));
    await bob.evaluate(() => sandbox.room.call("goHome"));
    await until(bob, () => sandbox.room.pose(sandbox.room.avatar).z < -3);
    const planks = await builds(bob, "planks", async () => (await touch(bob, "[data-hold=build]"))());
    await shows(ann, planks);

    const markup = "<img src=x onerror=1>";
    await ann.evaluate((name) => sandbox.room.call("rename", { name }), markup);
    await ann.keyboard.press("t");
    await ann.keyboard.insertText("<b>hello</b>");
    await ann.keyboard.press("Enter");
    expect(await bob.locator(".said").textContent()).toBe(`${markup} <b>hello</b>`);
    await until(bob, (markup) => document.querySelector(".tag").textContent === markup, markup);
    expect(await bob.locator("#log img, #log b, #tags img").count()).toBe(0);

    const seats = [await seat(ann), await seat(bob)];
    await ann.reload();
    await until(ann, () => globalThis.sandbox);
    expect(await seat(ann)).toEqual(seats[0]);
    expect(errors).toEqual([]);

    const epoch = await ann.evaluate(() => sandbox.room.epoch);
    await server.stop();
    for (const page of [ann, bob]) await page.locator("#reconnecting").waitFor();
    await server.start();
    for (const page of [ann, bob]) await hasStatus(page, "connected");
    expect(await ann.evaluate(() => sandbox.room.epoch)).toBeGreaterThan(epoch);
    expect([await seat(ann), await seat(bob)]).toEqual(seats);
    // A reload drops the chunks that the page held, so these come from the room's storage.
    await bob.reload();
    await until(bob, () => globalThis.sandbox);
    for (const page of [ann, bob]) for (const block of [slate, planks]) await shows(page, block);
    // The browser itself logs each attempt to connect while the server is down, and no page can prevent that.
    expect(errors.filter((text) => !text.startsWith("WebSocket connection to"))).toEqual([]);
  });

  test("the network panel shows the connection, and its slider lengthens the round trip", async () => {
    errors = [];
    const page = await play("/rooms/caf%C3%A9", DESKTOP);
    expect(await page.locator("#room-name").textContent()).toBe("café");
    await page.keyboard.press("n");
    await until(page, () => /Epoch1Tick\d+Round trip\d+ ms/.test(document.querySelector("#figures").textContent));
    await page.locator("#latency").fill("500");
    const tookMs = await page.evaluate(async () => {
      const sentAt = performance.now();
      await sandbox.room.call("goHome");
      return performance.now() - sentAt;
    });
    // Only a lower bound, which a slow machine cannot break.
    expect(tookMs).toBeGreaterThanOrEqual(499);
    expect(errors).toEqual([]);
  });

  test("/ leads to a room", async () => {
    expect((await fetch(server.url)).url).toBe(`${server.url}/rooms/lobby`);
  });

  test("a refused join says why", async () => {
    const page = await open(`/rooms/${"x".repeat(200)}`, DESKTOP);
    await hasStatus(page, "closed");
    expect(await page.locator("#curtain-text").textContent()).toMatch(/128 bytes/);
    expect(await page.locator("#rejoin").isVisible()).toBe(true);
  });
});
