import { describe, expect, test } from "vitest";
import { until } from "../workerd/harness.js";
import { chromiumPath } from "./chromium.js";
import { useClientPage } from "./client-page.js";

const site = useClientPage();
const browserTest = test.skipIf(!chromiumPath);

/** Joins as the page's global `room`, and gives the player's id. */
const enter = (page, name) =>
  page.evaluate(async (url) => {
    globalThis.room = await join(game, url);
    return room.playerId;
  }, site.server.roomUrl(name));

function deleteWhatSafari15Lacks() {
  const iterators = Object.getPrototypeOf(Object.getPrototypeOf([].values()));
  const copying = "toSorted toReversed toSpliced with";
  const newer = [
    [Promise, "withResolvers try"],
    [URL, "canParse parse"],
    [URLSearchParams.prototype, "size"],
    [AbortSignal, "timeout any"],
    [String.prototype, "isWellFormed toWellFormed"],
    [iterators, "map filter take drop flatMap reduce toArray forEach some every find"],
    [Array, "fromAsync"],
    [Array.prototype, `${copying} findLast findLastIndex`],
    [Object.getPrototypeOf(Uint8Array.prototype), `${copying} findLast findLastIndex`],
    [Uint8Array, "fromBase64 fromHex"],
    [Uint8Array.prototype, "toBase64 toHex"],
    [Object, "groupBy"],
    [Map, "groupBy"],
    [Map.prototype, "getOrInsert getOrInsertComputed"],
    [Set.prototype, "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom"],
    [ArrayBuffer.prototype, "transfer transferToFixedLength resize"],
    [Response.prototype, "bytes"],
    [globalThis, "Iterator Float16Array requestIdleCallback"],
  ];
  for (const [owner, names] of newer) for (const name of names.split(" ")) delete owner[name];
}

browserTest("CL1: a page plays with all that is newer than Safari 15.4 deleted", async () => {
  const page = await site.open(deleteWhatSafari15Lacks);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  await page.evaluate(async (url) => {
    globalThis.room = await joinOrCreate(game, url, { name: "안나 😀", move, signal: new AbortController().signal });
    room.setInput({ dx: 1 });
  }, site.server.url);
  await page.waitForFunction(() => room.avatar.x > 0 && room.pose(room.avatar).x > 0 && room.world.get(0, -1, 0));
  const seen = await page.evaluate(async (url) => {
    const agent = { radius: 0.3, height: 1.8, step: 1 };
    const results = {
      isOld: !Promise.withResolvers,
      name: room.avatar.name,
      gold: await room.call("withdraw"),
      path: room.world.findPath(agent, [0, 0, 0], [3, 0, 3]).status,
      isListed: (await listRooms(url)).rooms.some(({ name }) => name === room.name),
      badUrl: await join(game, "http://").catch(({ code }) => code),
    };
    await room.leave();
    return results;
  }, site.server.url);
  expect(seen).toEqual({
    isOld: true,
    name: "안나 😀",
    gold: 1,
    path: "found",
    isListed: true,
    badUrl: "invalid_value",
  });
  expect(problems).toEqual([]);
});

/** Gives the page `killSockets()`, after which the sockets so far carry nothing and say nothing. */
function makeSocketsMortal() {
  const sockets = [];
  globalThis.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      sockets.push(this);
      for (const type of ["message", "close"]) {
        this.addEventListener(type, (event) => this.dead && event.stopImmediatePropagation());
      }
    }
  };
  globalThis.killSockets = () => {
    for (const socket of sockets) Object.assign(socket, { dead: true, send() {}, close() {} });
  };
}

browserTest.each([
  ["the online event", () => dispatchEvent(new Event("online"))],
  ["a change of connection", () => navigator.connection.dispatchEvent(new Event("change"))],
  ["a return to the tab", () => document.dispatchEvent(new Event("visibilitychange"))],
  ["a sleep", () => Object.assign(Date, { now: () => performance.timeOrigin + performance.now() + 60_000 })],
])("CL2: after %s, a call does not wait for a dead socket's silence to run out", async (name, wake) => {
  const page = await site.open(makeSocketsMortal);
  await enter(page, name);
  await page.evaluate(() => killSockets());
  const startMs = performance.now();
  await page.evaluate(`void (${wake})()`);
  expect(await page.evaluate(() => room.call("withdraw"))).toBe(1);
  // The 3 s are checked on the virtual clock. Here a busy machine has to pass, and the 20 s of silence must not.
  expect(performance.now() - startMs).toBeLessThan(12_000);
});

describe.each([
  ["with Web Locks", undefined],
  ["without Web Locks, as over plain http", () => delete Navigator.prototype.locks],
])("%s", (name, prepare) => {
  async function openCopy(page) {
    const [copy] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location.href))]);
    await copy.waitForFunction(() => globalThis.game);
    return copy;
  }

  browserTest("CL3: a tab and its copy are two guests, and each is the same one after a reload", async () => {
    const first = await site.open(prepare);
    const ann = await enter(first, name);
    const second = await openCopy(first);
    expect(await second.evaluate(() => sessionStorage.length), "the storage was copied").toBe(1);
    const bob = await enter(second, name);
    expect(bob).not.toBe(ann);
    expect(await first.evaluate(() => room.call("withdraw"))).toBe(1);
    for (let reloads = 0; reloads < 3; reloads++) {
      await Promise.all([first.reload(), second.reload()]);
      expect(await enter(second, name)).toBe(bob);
      expect(await enter(first, name)).toBe(ann);
    }
    expect(await first.evaluate(() => room.avatar.gold)).toBe(1);
  });

  browserTest("CL3: so are a tab and a copy that was made before either had joined", async () => {
    const first = await site.open(prepare);
    await enter(first, `earlier ${name}`);
    await first.reload();
    const second = await openCopy(first);
    expect(await enter(second, `later ${name}`)).not.toBe(await enter(first, `later ${name}`));
  });

  browserTest("CL3: one tab is one guest in all of its rooms, and after a visit to another page", async () => {
    const page = await site.open(prepare);
    const urls = ["one", "two"].map((room) => site.server.roomUrl(`${room} ${name}`));
    const joinAll = (all) => Promise.all(all.map(async (url) => (await join(game, url)).playerId));
    const [ann, annElsewhere] = await page.evaluate(joinAll, urls);
    expect(annElsewhere).toBe(ann);
    await page.goto(`${site.pageUrl}/help`);
    await page.goBack();
    expect(await enter(page, `one ${name}`)).toBe(ann);
  });
});

browserTest("CL3: an effect that mounts, cleans up and mounts again has one seat, whenever it cleans up", async () => {
  const page = await site.open();
  const mountTwice = async ([url, cleanUpAt]) => {
    const mount = new AbortController();
    const cleanedUp = new Promise((resolve) => mount.signal.addEventListener("abort", resolve));
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (data) {
      send.call(this, data);
      if (cleanUpAt === "hello" && typeof data !== "string") queueMicrotask(() => mount.abort());
    };
    join(game, url, { signal: mount.signal }).then(
      () => mount.abort(),
      () => {},
    );
    if (cleanUpAt === "once") mount.abort();
    await cleanedUp;
    WebSocket.prototype.send = send;
    const kept = await join(game, url);
    return { gold: await kept.call("withdraw"), heroes: kept.all("hero").length };
  };
  for (const cleanUpAt of ["once", "hello", "joined"]) {
    const outcome = await page.evaluate(mountTwice, [site.server.roomUrl(`mount ${cleanUpAt}`), cleanUpAt]);
    expect(outcome, cleanUpAt).toEqual({ gold: 1, heroes: 1 });
  }
});

browserTest("MM1: a login by cookie from another origin works for join and for joinOrCreate", async () => {
  const page = await site.open();
  const dialled = [];
  page.on("websocket", (socket) => dialled.push(socket.url()));
  const joinBothWays = async (base) => {
    const playerOf = (joining) =>
      joining.then(
        ({ playerId }) => playerId,
        ({ code }) => code,
      );
    return {
      join: await playerOf(join(game, `${base}/rooms/club`)),
      joinOrCreate: await playerOf(joinOrCreate(game, base, { tags: { members: "only" } })),
    };
  };
  const base = `${site.server.url}/members`;
  expect(await page.evaluate(joinBothWays, base)).toEqual({ join: "unauthorized", joinOrCreate: "unauthorized" });
  await page.context().addCookies([{ name: "member", value: "ann", url: site.server.url, httpOnly: true }]);
  expect(await page.evaluate(joinBothWays, base)).toEqual({ join: "ann", joinOrCreate: "ann" });
  await until(() => dialled.some((url) => url.endsWith("?matched")));
});
