import { expect, test } from "vitest";
import { says, walksTo } from "./moves.js";
import { DESKTOP, drawsOnce, errors, hasStatus, PHONE, play, seat, server, until } from "./pages.js";

const JETTY = { x: -13.5, z: -24 };

const shows = (page, block) => until(page, ({ cell, name }) => sandbox.room.world.get(...cell)?.name === name, block);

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

async function shareBoat(driver, passenger) {
  await Promise.all([driver, passenger].map((page) => walksTo(page, JETTY, 1.2)));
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

export function togetherStories() {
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
    await says(ann, "<b>hello</b>");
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

  test("the view is drawn, the network panel shows the connection, and its slider lengthens the round trip", async () => {
    const page = await play("/rooms/caf%C3%A9", DESKTOP);
    expect(await page.locator("#room-name").textContent()).toBe("café");
    expect(await drawsOnce(page)).toBeGreaterThan(50);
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
}
