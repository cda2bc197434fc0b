import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "edgeroom/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { dollarsPerHour, ratesBetween } from "../../src/inspector/rates.ts";
import { game } from "../workerd/arena.js";
import { ADMIN_KEY, startWorker, until } from "../workerd/harness.js";
import { chromiumPath } from "./chromium.js";
import { launchWithoutGpu, openInspector } from "./inspector-operator.js";

const API = "**/admin/rooms**";

let server;
const everyone = new AbortController();

beforeAll(async () => {
  const entry = new URL("inspector-worker.js", import.meta.url);
  server = await startWorker({ entry, objects: { ROOMS: "Room", DIRECTORY: "Directory" } });
  // It is made first, so that it has parked by the time that it is looked at.
  await server.admin("idle", "/create", {});
});
afterAll(() => {
  everyone.abort();
  return server?.stop();
});

const seat = (room, name, origin = server.url) =>
  join(game, `${origin}/rooms/${encodeURIComponent(room)}`, { name, signal: everyone.signal });

/** Seats a player through a relay, and gives them with a function that cuts their link for good. */
async function seatOnWeakLink(room, name) {
  const sockets = [];
  const relay = createServer((near) => {
    const far = connect(new URL(server.url).port, "127.0.0.1");
    sockets.push(near, far);
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  const player = await seat(room, name, `http://127.0.0.1:${relay.address().port}`);
  const cut = () => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  };
  return { player, cut };
}

test("the estimate prices time awake, messages, rows and the inspector's own requests", () => {
  const start = { epoch: 1, now: 0, phase: "ticking", bytesSent: 0, messagesReceived: 0, rowsWritten: 0, requests: 0 };
  const busy = ratesBetween(start, { ...start, now: 2000, messagesReceived: 2000, rowsWritten: 40 });
  expect(dollarsPerHour([busy])).toEqual({ total: expect.closeTo(0.00576 + 0.027 + 0.072, 6), watching: 0 });
  const watched = ratesBetween(start, { ...start, now: 1000, phase: "parked", requests: 10 });
  const dollars = expect.closeTo(0.00576 + 0.0162, 6);
  expect(dollarsPerHour([watched])).toEqual({ total: dollars, watching: dollars });
  expect(ratesBetween(start, { ...start, now: 1000, epoch: 2 })).toBeUndefined();
});

test("entities are searched by their fields and owners, but not by what the chosen player is not sent", async () => {
  const ann = await seat("search", "Ann Lee");
  await seat("search", "Joanna");
  await server.admin("search", "/actions/drop", { x: 3, count: 20 });
  const found = async (query) => {
    const { entities } = await server.admin("search", `/entities?${new URLSearchParams(query)}`);
    return entities.map(({ type, fields }) => fields.name ?? type);
  };
  expect(await found({ search: "ANN" })).toEqual(["Ann Lee", "Joanna"]);
  expect(await found({ search: "name=ann" })).toEqual([]);
  expect(await found({ search: "name = ann lee" })).toEqual(["Ann Lee"]);
  expect(await found({ search: "value=1" })).toEqual(["coin"]);
  expect(await found({ search: `${ann.avatar.id}:g${ann.avatar.generation}` })).toEqual(["Ann Lee"]);
  expect(await found({ search: ann.playerId })).toEqual(["Ann Lee"]);
  expect(await found({ owner: ann.playerId })).toEqual(["Ann Lee"]);
  expect(await found({ search: "suspicion=7" })).toEqual(["Ann Lee", "Joanna"]);
  expect(await found({ search: "suspicion=7", player: ann.playerId })).toEqual([]);
  await expect(found({ search: "x".repeat(201) })).rejects.toMatchObject({ code: "invalid_value" });
});

// Each story has a room and a tab of its own, and spends its time waiting for polls, so they run side by side.
describe.skipIf(!chromiumPath).concurrent("an operator in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchWithoutGpu();
  });
  afterAll(() => browser?.close());

  const inspect = (context, room, options) =>
    openInspector(browser, context, `${server.url}/members/admin#${room ? `room=${room}` : "rooms"}`, options);

  test("sees a live room and a player's view, with names as text and the key in no URL", async (context) => {
    const { expect } = context;
    const name = "<b>hall</b> 100%";
    const ann = await seat(name, "Ann");
    await seat(name, "<img src=x>");
    await server.admin(name, "/actions/drop", { x: 9, count: 2 });
    await server.admin(name, "/actions/sweep", {});
    await server.admin(name, "/actions/drop", { x: 8, z: 8 });
    await server.admin(name, "/actions/drop", { x: 70, z: -40 });

    const { page, panel, rows, column, eventually, press, signIn } = await inspect(context, "", { key: null });
    const urls = [];
    page.on("request", (request) => urls.push(decodeURIComponent(request.url())));
    await signIn(ADMIN_KEY);
    await page.getByRole("link", { name }).click();
    await column("Players", 1).toEqual(["Ann", "<img src=x>"]);
    await eventually(() => rows("Entities").count()).toBe(5);
    await eventually(() => rows("Tombstones").count()).toBe(2);
    expect(await page.locator("h1").textContent()).toBe(name);
    expect(await page.locator("dl").textContent()).toContain(`epoch${ann.epoch}`);
    await ann.call("withdraw");
    await rows("Entities").filter({ hasText: "Ann" }).filter({ hasText: "gold 1 suspicion 7" }).waitFor();
    expect(await panel("Traffic").locator("canvas").count()).toBe(3);

    // The map spans x and z from -128 and -131, at 4 pixels a cell.
    const read = (map, at) => [...map.getContext("2d").getImageData(...at, 1, 1).data];
    const pixel = (x, z) => page.locator("canvas.map").evaluate(read, [(x + 128) * 4, (z + 131) * 4]);
    await until(async () => `${await pixel(-8, 8)}` === "117,117,117,255" && (await pixel(70, -40))[3] === 255);
    await press("View", rows("Players").first());
    await eventually(() => rows("Entities").count()).toBe(4);
    expect(await panel("Entities").textContent()).not.toContain("suspicion");
    await until(async () => (await pixel(70, -40))[3] === 0);
    // The ring around Ann.
    await eventually(() => pixel(0, 4)).toEqual([255, 214, 10, 255]);

    await page.reload();
    await panel("Players").waitFor();
    const isForeign = (url) => !(url.startsWith(server.url) || url.startsWith("data:"));
    expect(urls.filter((url) => url.includes(ADMIN_KEY) || isForeign(url))).toEqual([]);
  });

  test("kicks the Guest under the focus or the pointer, though the one above has left", async (context) => {
    const { expect } = context;
    const guests = [await seat("guests", "Guest")];
    const { page, panel, rows, column, dialog, press, photograph } = await inspect(context, "guests");
    for (const aim of ["focus", "hover"]) {
      guests.push(await seat("guests", "Guest"), await seat("guests", "Guest"));
      const [first, second, third] = guests.slice(-3);
      await column("Players", 2).toEqual([first.playerId, second.playerId, third.playerId]);
      const kick = rows("Players").nth(1).getByRole("button", { name: "Kick" });
      await kick[aim]();
      const { x, y, width, height } = await kick.boundingBox();
      await first.leave();
      if (aim === "focus") {
        await column("Players", 2).toEqual([second.playerId, third.playerId]);
        await page.keyboard.press("Enter");
      } else {
        await panel("Players").locator("tr[inert]").waitFor();
        await photograph("player-left");
        await page.mouse.click(x + width / 2, y + height / 2);
      }
      await dialog.getByText(`Guest ${second.playerId}`).waitFor();
      await dialog.getByText("suspicion").waitFor();
      await press("Kick", dialog);
      await page.getByRole("status").getByText(second.playerId).waitFor();
      await page.mouse.move(0, 0);
      await until(() => second.status === "closed");
      expect(third.status, aim).not.toBe("closed");
    }
    await column("Players", 2).toEqual([guests.at(-1).playerId]);
  });

  test("closes a room only by typing its name, and is told that it is closed", async (context) => {
    const { expect } = context;
    const ann = await seat("doomed", "Ann");
    const { page, dialog, press, alerts, photograph } = await inspect(context, "doomed");
    await press("Close room");
    const typed = dialog.getByLabel("Type the room's name");
    for (const wrong of ["", "doom"]) {
      await typed.fill(wrong);
      await typed.press("Enter");
      expect(await dialog.getByRole("button", { name: "Close room" }).isDisabled()).toBe(true);
    }
    await seat("doomed", "Bob");
    await dialog.getByText("2 players will be removed: 2 connected, 0 away.").waitFor();
    await photograph("close");
    await typed.fill("doomed");
    await typed.press("Enter");
    await page.getByRole("status").getByText("You closed the room, and removed 2 players.").waitFor();
    await until(() => ann.status === "closed");
    await alerts().toEqual([]);
    await photograph("closed");
  });

  test("is told that a room keeps no history, and can still edit it", async (context) => {
    await server.admin("forgetful", "/create", {});
    const { page, panel, column, dialog, press } = await inspect(context, "forgetful");
    await panel("History").getByText("This room keeps no history").waitFor();
    context.expect(await page.getByRole("button", { name: /Timeline|Rewind/ }).count()).toBe(0);
    await press("Edit");
    await dialog.getByLabel("gold").fill("12");
    await press("Save", dialog);
    await column("Entities", 5).toEqual([expect.stringContaining("gold 12 ")]);
    await context.expect(server.admin("forgetful", "/gone")).rejects.toMatchObject({ code: "no_history" });
  });

  test("reads players and entities at 390 px, and learns in the dialog why a kick failed", async (context) => {
    const { expect } = context;
    const ann = await seat("phone", "Annabel");
    await seat("phone", "W".repeat(32));
    const tab = await inspect(context, "phone", { width: 390 });
    const { page, rows, column, dialog, press, alerts, eventually, photograph } = tab;
    await column("Entities", 2).toEqual(["bank", "hero", "hero"]);
    await column("Players", 1).toHaveLength(2);
    await photograph("phone", true);
    const offScreen = (all) =>
      all.filter((one) => one.getBoundingClientRect().right > innerWidth).map((one) => one.outerHTML);
    expect(await page.locator("td, td *").evaluateAll(offScreen), "cells out of sight").toEqual([]);
    const wrapped = (all) => all.filter((one) => one.offsetHeight > 30).map((one) => one.textContent);
    expect(await rows("Entities").nth(1).locator(".field").evaluateAll(wrapped), "fields on two lines").toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);

    await press("Kick", rows("Players").first());
    await page.route("**/kick", (route) => route.fulfill({ status: 502, body: "<h1>Bad gateway" }), { times: 1 });
    await press("Kick", dialog);
    const problem = () => eventually(() => dialog.getByRole("alert").allTextContents());
    await problem().toEqual(["The server is not available (HTTP 502). It is not known whether this took effect."]);
    await photograph("phone-kick");
    await ann.leave();
    await press("Kick", dialog);
    await problem().toEqual(["This player has already left the room. Nobody was kicked."]);
    await press("Cancel", dialog);
    await alerts().toEqual([]);
  });

  test("is warned while requests hang or fail, and loses no choice", async (context) => {
    const { expect } = context;
    await seat("flaky", "Ann");
    const tab = await inspect(context, "flaky", { fakeClock: true });
    const { page, panel, rows, column, press, alerts, photograph } = tab;
    await press("View");
    await press("Zoom in");
    await page.getByLabel("Entity type").selectOption("hero");
    await page.getByLabel("Search entities").fill("ann");
    await Promise.all([/search=ann/, /terrain.*span=128/, /map.*span=128/].map((url) => page.waitForResponse(url)));
    await column("Entities", 2).toEqual(["hero"]);
    const choices = async () => ({
      viewed: await rows("Players").getByRole("button", { name: "View" }).getAttribute("aria-pressed"),
      type: await page.getByLabel("Entity type").inputValue(),
      search: await page.getByLabel("Search entities").inputValue(),
      map: await panel("Map").locator("p.quiet").textContent(),
      entities: await rows("Entities").allTextContents(),
    });
    const before = await choices();
    const warning = page.getByRole("alert").filter({ hasText: "These figures are old." });
    const warned = (why, stepMs = 3000) =>
      until(async () => {
        await page.clock.fastForward(stepMs);
        return (await warning.allTextContents()).join().includes(why);
      });

    let answer = () => {};
    await page.route(API, (route) => answer(route));
    await warned("The server is slow to answer.", 500);
    await warned("The server did not answer in 10 s.");
    await alerts().toHaveLength(1);
    const { y, height } = await warning.boundingBox();
    expect(y > 0 && y + height < page.viewportSize().height, "the warning is in sight").toBe(true);
    await photograph("old-figures");
    answer = (route) => route.fulfill({ status: 502, body: "<h1>Bad gateway" });
    await warned("The server is not available (HTTP 502).");
    answer = (route) => route.abort();
    await page.context().setOffline(true);
    await warned("You are offline.");
    expect(await choices()).toEqual(before);

    await page.context().setOffline(false);
    await page.unroute(API);
    await page.clock.fastForward(10_000);
    await alerts().toEqual([]);
    expect(await choices()).toEqual(before);
  });

  test("is told in plain words what is wrong with a key or a name, until it is put right", async (context) => {
    const { page, panel, alerts, signIn } = await inspect(context, "idle", { key: "the key of last week" });
    await alerts().toEqual([expect.stringContaining("no longer accepts the key")]);
    await signIn("wrong");
    await alerts().toEqual(["That is not the admin key."]);
    await signIn(`${ADMIN_KEY}\u200b`);
    await alerts().toEqual([expect.stringContaining(`Character ${ADMIN_KEY.length + 1} cannot be part of a key.`)]);
    await page.getByLabel("Admin key").clear();
    await alerts().toEqual([]);
    await page.route(API, (route) => route.fulfill({ body: "<h1>Log in" }), { times: 1 });
    await signIn(ADMIN_KEY);
    await alerts().toEqual([expect.stringContaining("Something other than the admin API answered")]);
    await signIn(` ${ADMIN_KEY} `);
    await panel("Players").waitFor();
    await page.evaluate(() => location.assign("#room=.."));
    await alerts().toEqual([expect.stringContaining("cannot be . or ..")]);
    await page.evaluate(() => location.assign("#room=nowhere"));
    await alerts().toEqual(["There is no such room."]);
  });

  test("finds a renamed player by a field, and sees their entity first, also when they are away", async (context) => {
    const { expect } = context;
    await seat("crowd", "Guest");
    await server.admin("crowd", "/actions/drop", { x: 3, count: 60 });
    const { player, cut } = await seatOnWeakLink("crowd", "Guest");
    await server.admin("crowd", "/actions/rename", { playerId: player.playerId, name: "Zed the Bold" });
    const { page, panel, rows, column, press, eventually, photograph } = await inspect(context, "crowd");
    await page.getByLabel("Search entities").fill("zed");
    await column("Entities", 5).toEqual([expect.stringContaining("Zed the Bold")]);
    await press("Guest", panel("Entities"));
    await page.getByLabel("Search entities").clear();
    const marked = (name) => panel(name).locator("tr[aria-current]");
    expect(await marked("Players").textContent()).toContain(player.playerId);
    await eventually(() => rows("Entities").count()).toBe(51);
    expect(await rows("Entities").first().and(marked("Entities")).textContent()).toContain("Zed the Bold");
    await photograph("desktop", true);

    cut();
    await panel("Entities").getByText("Guest is away").waitFor();
    await column("Entities", 5).toEqual([expect.stringMatching(/Zed the Bold.*suspicion/)]);
    expect(await marked("Entities").count()).toBe(1);
    await server.admin("crowd", "/kick", { playerId: player.playerId });
    await page.getByRole("status").getByText("Guest has left").waitFor();
  });

  test("searches a room that is too large for one request", async (context) => {
    const { expect } = context;
    await server.admin("vast", "/create", {});
    for (let count = 0; count < 2; count++) await server.admin("vast", "/actions/hoard", { count: 3 });
    await server.admin("vast", "/actions/drop", { x: 77 });
    expect(await server.admin("vast", "/entities?search=77")).toEqual({ entities: [], cursor: expect.any(String) });
    const { page, column } = await inspect(context, "vast");
    await page.getByLabel("Search entities").fill("77");
    await column("Entities", 2).toEqual(["coin"]);
    await page.getByLabel("Search entities").fill("78");
    await page.getByText("No entity matches.").waitFor();
    await server.admin("vast", "/close", {});
    await page.getByRole("status").getByText("The room has been closed or deleted.").waitFor();
  });

  test("reads how rooms are joined, and what watching an idle one costs", async (context) => {
    await server.admin("duel", "/create", { tags: { mode: "duel" } });
    await seat("lobby", "Ann");
    const { page, panel, rows, eventually, photograph } = await inspect(context, "");
    await rows("Rooms")
      .filter({ hasText: /^lobby.*name only/ })
      .waitFor();
    await rows("Rooms")
      .filter({ hasText: /^duel.*name or matchmaking/ })
      .waitFor();
    await photograph("rooms");
    await until(async () => (await server.admin("idle", "")).phase === "parked");
    await page.getByLabel("Room name").fill("idle");
    await page.keyboard.press("Enter");
    const cost = () => panel("Traffic").locator("p").textContent();
    await eventually(cost).toMatch(/^estimated (\$0\.(?!00[0-5])\d{4}) an hourof which \1 is for watching/);
  });
});
