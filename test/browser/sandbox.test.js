import { join } from "edgeroom/client";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { game } from "../../src/sandbox/game.ts";
import { ADMIN_KEY, until as eventually } from "../workerd/harness.js";
import { chromiumPath, launchChromium } from "./chromium.js";
import { createSandboxServer } from "./sandbox-server.js";

// WebGL runs in software here, so the pages are small, and `?lite` when there are two.
const DESKTOP = { viewport: { width: 640, height: 400 }, deviceScaleFactor: 0.5 };
const PHONE = { viewport: { width: 360, height: 560 }, deviceScaleFactor: 0.5, hasTouch: true, isMobile: true };

const until = (page, check, argument) => page.waitForFunction(check, argument, { polling: 50 });
const hasStatus = (page, status) => until(page, (status) => document.body.dataset.status === status, status);
const seat = (page) => page.evaluate(() => [sandbox.room.playerId, sandbox.room.avatar.id, sandbox.room.avatar.name]);
const shows = (page, block) => until(page, ({ cell, name }) => sandbox.room.world.get(...cell)?.name === name, block);

/** Runs in a page. No test reads pixels, so it gets about 12 frames per second, and only one in 30 is filled. */
function drawSeldom() {
  let frames = 0;
  const waiting = [];
  globalThis.requestAnimationFrame = (callback) => waiting.push(callback);
  setInterval(() => {
    frames++;
    for (const callback of waiting.splice(0)) callback(performance.now());
  }, 80);
  const gl = WebGL2RenderingContext.prototype;
  for (const name of ["clear", "drawArrays", "drawElements", "drawElementsInstanced"]) {
    const draw = gl[name];
    gl[name] = function (...args) {
      if (frames % 30 === 0) draw.apply(this, args);
    };
  }
}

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

  /** With a `context`, the page is one more tab of that browser. */
  async function open(path, device, context) {
    const page = await (context ? context.newPage() : browser.newPage(device));
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    if (!process.env.SCREENSHOTS) await page.addInitScript(drawSeldom);
    await page.goto(server.url + path);
    return page;
  }

  async function play(path, device, context) {
    const page = await open(path, device, context);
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

  /** Walks to the jetty, steering in each frame from the room, until the boat is in reach. */
  const walksToBoat = (page) =>
    page.evaluate(() => {
      const { room, controls } = sandbox;
      const { promise, resolve } = Promise.withResolvers();
      const steer = () => {
        const { x, z } = room.pose(room.avatar);
        controls.yaw = Math.atan2(x + 13.5, z + 24);
        if (Math.hypot(x + 13.5, z + 24) < 1.2) {
          controls.down.delete("forward");
          stop();
          resolve();
        }
        controls.onSteer();
      };
      const stop = room.on("frame", steer);
      controls.down.add("forward");
      steer();
      return promise;
    });

  async function shareBoat(driver, passenger) {
    await Promise.all([driver, passenger].map(walksToBoat));
    await driver.keyboard.press("e");
    await until(passenger, () => sandbox.room.first("boat").ownerId);
    await passenger.getByRole("button", { name: "Get in the boat" }).tap();
    await passenger.getByText("You are the passenger.").waitFor({ state: "attached" });
    await driver.evaluate(() => sandbox.controls.faceNorth());
    await driver.keyboard.down("w");
    await until(passenger, () => sandbox.room.pose(sandbox.room.avatar).z < -26);
    await driver.keyboard.up("w");

    const thrown = await driver.evaluateHandle(() => {
      const owners = new Set();
      sandbox.room.on("spawn", ({ type, ownerId }) => type === "snowball" && owners.add(ownerId));
      return owners;
    });
    const meshesAtOnce = await driver.evaluate(() => {
      for (const type of ["keydown", "keyup"]) dispatchEvent(new KeyboardEvent(type, { code: "KeyG" }));
      return sandbox.snowballs.group.children.length;
    });
    expect(meshesAtOnce).toBe(1);
    await passenger.getByRole("button", { name: "Snowball" }).tap();
    await until(driver, (owners) => owners.size === 2 && sandbox.snowballs.group.children.length === 0, thrown);
  }

  test("two pages see each other move, build, chat, sail and throw, through a reload and a restart of the server", async () => {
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
    await shareBoat(ann, bob);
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

  const mintAt = (room, { x, y, z }, value) => server.act(room, "mint", { x, y: y + 1, z, value });
  const leaders = (page) =>
    page
      .locator("#leaders li")
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join(" ")));

  /** A coin comes back after it is taken. Up here the room lets a hero take it, but no page does so by itself. */
  const mintOver = (room, { x, y, z }, value) => mintAt(room, { x, y: y + 3.6, z }, value);

  /** A guest who takes one coin and leaves. */
  async function visit(room, name, gold) {
    const guest = await join(game, `${server.url}/rooms/${room}`, { name });
    await mintOver(room, guest.avatar, gold);
    await guest.call("take", { coin: await eventually(() => guest.all("coin").find(({ value }) => value === gold)) });
    await guest.leave();
  }

  /** The page takes a coin in reach by itself. */
  async function earns(page, room, gold) {
    await mintAt(room, await page.evaluate(() => sandbox.room.pose(sandbox.room.avatar)), gold);
    await page.locator("#leaders .mine").waitFor({ state: "attached" });
  }

  /** Digs two bricks that it has built, and the turf and the soil beside the hero. */
  const fillsBag = (page) =>
    page.evaluate(async () => {
      const { room } = sandbox;
      const [x, y, z] = [room.avatar.x + 2, room.avatar.y + 2, room.avatar.z].map(Math.floor);
      for (let round = 0; round < 2; round++) {
        await room.call("build", { x, y, z, block: "brick" });
        await room.call("dig", { x, y, z });
      }
      const { cell } = room.world.raycast([x + 0.5, y, z + 0.5], [0, -1, 0], { maxDistance: 8 });
      for (const down of [0, 2]) await room.call("dig", { x, y: cell[1] - down, z });
    });

  async function expectBag(page) {
    await until(page, () => document.querySelectorAll("#bag li").length === 2);
    expect(await page.locator("#bag li").allTextContents()).toEqual(["grass 1", "dirt 1"]);
    expect(await page.getByRole("button", { name: "brick, 2 dug" }).locator(".count").textContent()).toBe("2");
    expect(await page.locator(".slot.planks .count").textContent()).toBe("");
  }

  test("gold and dug blocks are there on the next visit, and a second tab is another guest", async () => {
    errors = [];
    const context = await browser.newContext(DESKTOP);
    const first = await play("/rooms/return?lite", DESKTOP, context);
    await earns(first, "return", 7);
    await fillsBag(first);
    await expectBag(first);
    const [playerId] = await seat(first);

    const second = await play("/rooms/return?lite", DESKTOP, context);
    expect((await seat(second))[0]).not.toBe(playerId);
    expect(await second.locator("#gold").textContent()).toBe("0");
    await second.close();
    await first.evaluate(() => sandbox.room.leave());
    await first.close();

    const later = await play("/rooms/return?lite", DESKTOP, context);
    expect(await later.evaluate(() => sandbox.room.playerId)).toBe(playerId);
    expect(await later.locator("#gold").textContent()).toBe("7");
    await expectBag(later);
    expect(errors).toEqual([]);
  });

  test.each([
    { room: "desktop", device: { viewport: { width: 1000, height: 620 } }, startsOpen: true },
    { room: "phone", device: { ...PHONE, viewport: { width: 390, height: 700 } }, startsOpen: false },
  ])("the leaderboard fits a $room, with names as text", async ({ room, device, startsOpen }) => {
    errors = [];
    const names = [
      "<img src=x onerror=1>",
      "W".repeat(24),
      "مرحبا",
      ...Array.from("ABCDEFG", (name) => `Guest ${name}`),
    ];
    for (const [place, name] of names.entries()) await visit(room, name, 1900 - place * 100);
    const { SCREENSHOTS } = process.env;
    const page = await play(`/rooms/${room}?lite`, { ...device, deviceScaleFactor: SCREENSHOTS ? 1 : 0.5 });
    const panel = page.getByRole("region", { name: "Leaderboard" });
    expect(await panel.isVisible()).toBe(startsOpen);
    if (!startsOpen) await page.locator("#gold").tap();
    await panel.waitFor();
    expect((await leaders(page)).at(-1)).toBe("Guest G 1,000");

    await earns(page, room, 1750);
    await fillsBag(page);
    await expectBag(page);
    const [, , name] = await seat(page);
    const shown = await leaders(page);
    expect(shown.slice(0, 3)).toEqual([`${names[0]} 1,900`, `${names[1]} 1,800`, `${name} 1,750`]);
    expect(shown).toHaveLength(10);
    expect(await panel.locator("img").count()).toBe(0);
    const overflowing = await page.locator("#leaderboard, header .card, #bag, #bar").evaluateAll((parts) =>
      parts
        .filter((part) => {
          const { left, right } = part.getBoundingClientRect();
          return left < 0 || right > innerWidth || part.scrollWidth > part.clientWidth;
        })
        .map((part) => part.id || part.textContent),
    );
    expect(overflowing).toEqual([]);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/sandbox-${room}.png` });

    await (startsOpen ? page.keyboard.press("l") : page.locator("#gold").tap());
    await panel.waitFor({ state: "hidden" });
    expect(errors).toEqual([]);
  });

  /** Walks at the portal, steering in each frame from the room, until the hero has gone into it. */
  const stepsIn = (page) =>
    page.evaluate(() => {
      const { room, controls } = sandbox;
      const [hero, portal] = [room.avatar, room.first("portal")];
      const { promise, resolve } = Promise.withResolvers();
      const steer = () => {
        if (room.avatar === hero) {
          controls.yaw = Math.atan2(hero.x - portal.x, hero.z - portal.z);
        } else {
          controls.down.delete("forward");
          stop();
          resolve();
        }
        controls.onSteer();
      };
      const stop = room.on("frame", steer);
      controls.down.add("forward");
      steer();
      return promise;
    });

  /** What is drawn, once every chunk has its mesh. Only the village has water, and only the island a sea of lava. */
  async function scenery(page) {
    await until(page, () => globalThis.sandbox?.room.world.get(-11, -1, -30) && sandbox.landscape.backlog === 0);
    return page.evaluate(() => ({
      title: document.querySelector("#room-name").textContent,
      gold: document.querySelector("#gold").textContent,
      name: document.querySelector("#name").value,
      nameTags: document.querySelectorAll(".tag").length,
      strayFigures:
        sandbox.cast.group.children.length -
        ["hero", "creature", "coin", "door", "portal", "boat"].flatMap((type) => sandbox.room.all(type)).length +
        1,
      water: sandbox.landscape.group.children.some(({ material }) => material.customProgramCacheKey().includes("foam")),
    }));
  }

  test("the portal refuses in words, then leads to the island and back, through a reload, with the goods", async () => {
    errors = [];
    const stayer = await join(game, `${server.url}/rooms/port`, { name: "Stayer" });
    onTestFinished(() => stayer.leave());
    await visit("port", "Rich", 90);
    const page = await play("/rooms/port?lite", DESKTOP);
    await mintOver("port", await page.evaluate(() => sandbox.room.pose(sandbox.room.avatar)), 7);
    const coin = await until(page, () => sandbox.room.all("coin").find(({ value }) => value === 7));
    await coin.evaluate((coin) => sandbox.room.call("take", { coin }));
    await fillsBag(page);
    const [, , name] = await seat(page);

    // A village under the island's name refuses the hero.
    const headers = { Authorization: `Bearer ${ADMIN_KEY}` };
    const { entities } = await (await fetch(`${server.url}/admin/rooms/port/entities?type=portal`, { headers })).json();
    await visit(`island-${entities[0].fields.islandId}`, "Squatter", 90);
    await stepsIn(page);
    await page.getByRole("log").getByText("The portal had lost its way").waitFor({ state: "attached" });
    await page.evaluate(() => sandbox.room.call("goHome"));
    expect(await page.locator("#travelling").isVisible()).toBe(false);

    // A slow page can walk on past the portal, to a coin.
    const gold = await page.evaluate(() => String(sandbox.room.avatar.gold));
    const kept = { name, gold, strayFigures: 0 };
    const expectScenery = (expected) =>
      expect.poll(() => scenery(page), { timeout: 90_000 }).toEqual({ ...kept, ...expected });
    async function expectIsland() {
      await expectScenery({ title: "island", nameTags: 0, water: false });
      expect(await leaders(page)).toEqual([`${name} ${gold}`]);
      await expectBag(page);
    }

    await stepsIn(page);
    await expectIsland();
    await page.reload();
    await expectIsland();
    await stepsIn(page);
    await expectScenery({ title: "port", nameTags: 1, water: true });
    expect(await leaders(page)).toEqual(["Rich 90", `${name} ${gold}`]);
    await expectBag(page);
    expect(errors).toEqual([]);
  });

  test("a saved replay seeks both ways and gives the game back, and a damaged one is refused in words", async () => {
    errors = [];
    const page = await play("/rooms/past?lite", PHONE);
    const cell = await page.evaluate(async () => {
      const { room } = sandbox;
      const [x, y, z] = [room.avatar.x + 2, room.avatar.y + 2, room.avatar.z].map(Math.floor);
      await room.call("build", { x, y, z, block: "brick" });
      return [x, y, z];
    });
    const buffer = await server.replay("past");

    const choosing = page.waitForEvent("filechooser");
    await page.getByRole("button", { name: "Replay" }).tap();
    await (await choosing).setFiles({ name: "past.replay", mimeType: "application/octet-stream", buffer });
    const slider = page.getByRole("slider", { name: "Time" });
    await slider.waitFor();
    await slider.press("End");
    await page.getByRole("button", { name: "Play", exact: true }).waitFor();
    const drawn = async () => {
      const found = await until(
        page,
        (cell) => {
          const { replay, scenery } = replays.viewer;
          const [x, y, z] = cell.map((coordinate) => Math.floor(coordinate / 16) * 16);
          const mesh = scenery.landscape.group.children.find(({ position }) => position.equals({ x, y, z }));
          if (!mesh || mesh === globalThis.lastMesh) return undefined;
          globalThis.lastMesh = mesh;
          return {
            block: replay.world.get(...cell).name,
            nameTags: document.querySelectorAll("#replay-tags *").length,
          };
        },
        cell,
      );
      return found.jsonValue();
    };
    expect(await drawn()).toEqual({ block: "brick", nameTags: 1 });
    await slider.press("Home");
    expect(await drawn()).toMatchObject({ block: "air" });
    await slider.press("End");
    expect(await drawn()).toEqual({ block: "brick", nameTags: 1 });

    await page.evaluate(
      (bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "cut.replay"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
      },
      [...buffer.subarray(0, 200)],
    );
    expect(await page.getByRole("dialog").textContent()).toMatch(
      /cut.replay cannot be played\s+.*damaged or cut short/,
    );
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Back to the game" }).tap();
    await page.getByRole("navigation", { name: "Blocks" }).waitFor();
    expect(await page.locator("#replay-tags *").count()).toBe(0);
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
