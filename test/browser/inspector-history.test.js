// Edits, actions and the past: their routes, and then the inspector's use of them. All share one server.
import { join } from "edgeroom/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { game } from "../history/vault.js";
import { startWorker } from "../workerd/harness.js";
import { chromiumPath } from "./chromium.js";
import { launchWithoutGpu, openInspector } from "./inspector-operator.js";

const MARKUP = "<img src=x>";
const OLD_ROOM_AGE_MS = 7 * 60_000;

let server;
const everyone = new AbortController();
beforeAll(async () => {
  server = await startWorker({ entry: new URL("inspector-history-worker.js", import.meta.url) });
  // Before any other room exists, since they all have the one clock.
  await server.fetch(`/clock/${OLD_ROOM_AGE_MS}`, { method: "POST" });
  await server.admin("old", "/create", {});
  await server.fetch("/clock/0", { method: "POST" });
});
afterAll(() => {
  everyone.abort();
  return server?.stop();
});

/** A room in which Ann has forged a sword. */
async function smithy(name, smith = "Ann") {
  const ann = await join(game, server.roomUrl(name), { name: smith, signal: everyone.signal });
  await ann.call("forge", { edge: 3 });
  const { type, id, generation } = ann.first("sword");
  const admin = (route, body) => server.admin(name, route, body);
  return {
    ann,
    admin,
    sword: { type, id, generation },
    key: `${id}:g${generation}`,
    first: async (ofType) => (await admin(`/entities?type=${ofType}`)).entities[0],
    ledger: async () => (await admin("/tables/ledger")).rows,
    orders: async () => (await admin("/history")).entries.filter(({ cause }) => cause.kind === "admin"),
  };
}

describe.concurrent("the routes", () => {
  test("HI1: an edit takes JSON for every kind of field, and is recorded as the operator's", async () => {
    const { admin, sword, first, orders } = await smithy("kinds");
    await admin("/actions/addChest", { seal: [1, 255] });
    const chest = await first("chest");
    const route = `/entities/${chest.id}:g${chest.generation}`;
    const fields = { seal: [7], keys: JSON.parse('{"__proto__": [[1, 2]], "b": []}'), label: "Mine", holds: sword };
    await admin(route, { fields: { ...fields, ownerId: "bob", team: "red" }, expected: chest.fields });
    const edited = await first("chest");
    expect(edited).toMatchObject({ ownerId: "bob", team: "red" });
    expect(JSON.stringify(edited.fields)).toBe(JSON.stringify(fields));
    await admin(route, { fields: { label: null, holds: null, ownerId: null, team: null }, expected: fields });
    expect(await first("chest")).toMatchObject({ ownerId: null, team: null, fields: { label: null, holds: null } });
    expect((await orders()).map(({ cause }) => cause.name)).toEqual(["addChest", "edit", "edit"]);
  });

  test("an edit that is refused says why, and changes nothing", async () => {
    const { admin, sword, key, first, orders } = await smithy("refusals");
    const before = await first("sword");
    const refusals = [
      [key, { fields: { edge: 9, runes: [1, "two"] } }, 400, "sword.runes[1] must be an integer"],
      [key, { fields: { edge: 9, ownerId: 5 } }, 400, "ownerId must be text or null"],
      [key, { fields: { edge: 9, id: 5 } }, 400, 'sword has no field "id"'],
      [key, {}, 400, "fields must be an object"],
      [key, { fields: { edge: 9 }, expected: { edge: 2 } }, 409, "edge is now 3"],
      [`${sword.id}:g${sword.generation + 1}`, { fields: { edge: 9 } }, 404, "has no entity"],
      [sword.id, { fields: { edge: 9 } }, 400, "its id and generation"],
    ];
    for (const [target, body, status, words] of refusals) {
      const message = expect.stringContaining(words);
      await expect(admin(`/entities/${target}`, body)).rejects.toMatchObject({ status, message });
    }
    await expect(admin("/actions/addChest", { seal: [256] })).rejects.toThrow("whole numbers from 0 to 255");
    expect(await first("sword")).toEqual(before);
    expect(await orders()).toEqual([]);
  });

  test("a row is added, changed and deleted, unless it is not as expected", async () => {
    const { admin, ledger, orders } = await smithy("rows");
    const set = (body) => admin("/tables/ledger/set", { key: "", ...body });
    const remove = (body) => admin("/tables/ledger/delete", { key: "", ...body });
    await set({ fields: { swords: 2 }, expected: null });
    await expect(set({ fields: {}, expected: null })).rejects.toThrow("There is already a row");
    await expect(set({ fields: { swords: 0.5 } })).rejects.toMatchObject({ code: "invalid_value" });
    await set({ fields: { note: "Paid" }, expected: { note: "" } });
    expect(await ledger()).toContainEqual({ key: "", fields: { swords: 2, note: "Paid" } });
    await expect(remove({ expected: { note: "" } })).rejects.toMatchObject({ code: "changed" });
    expect(await remove({ expected: { note: "Paid" } })).toEqual({ deleted: true });
    expect(await remove({})).toEqual({ deleted: false });
    await expect(set({ fields: {}, expected: {} })).rejects.toThrow("has been deleted meanwhile");
    await expect(admin("/tables/toString/set", { key: "a", fields: {} })).rejects.toMatchObject({ status: 404 });
    expect(await orders()).toHaveLength(3);
  });

  test("what has gone is found by key, name or field, newest first and in pages", async () => {
    const { ann, admin, sword, key } = await smithy("gone");
    await ann.call("melt", { sword });
    await admin("/actions/haunt", { count: 7 });
    await admin("/actions/banish", {});
    await admin("/kick", { playerId: ann.playerId });
    // A backup makes a checkpoint, so that the search reads stored history as well as what is still waiting.
    await (await server.adminFetch("gone", "/backup")).arrayBuffer();
    await admin("/actions/haunt", { count: 2 });
    await admin("/actions/banish", {});
    const find = async (search, cursor = "") => {
      const page = await admin(`/gone?${new URLSearchParams({ search, cursor, limit: 2 })}`);
      expect(page.gone.length).toBeLessThanOrEqual(2);
      return [...page.gone, ...(page.cursor ? await find(search, page.cursor) : [])];
    };
    const ghosts = await find("GHOST");
    expect(new Set(ghosts.map(({ id, generation }) => `${id} ${generation}`)).size).toBe(9);
    expect(ghosts.map(({ atMs }) => atMs)).toEqual(ghosts.map(({ atMs }) => atMs).sort((a, b) => b - a));
    for (const search of [key, "edge=3"]) expect(await find(search)).toMatchObject([{ ...sword, fields: { edge: 3 } }]);
    expect(await find("Ann")).toContainEqual(expect.objectContaining({ kind: "player", id: ann.playerId }));
    await expect(find("", "soon")).rejects.toMatchObject({ code: "invalid_value" });
  });
});

describe.skipIf(!chromiumPath).concurrent("an operator in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchWithoutGpu();
  });
  afterAll(() => browser?.close());

  async function inspect(context, room, width) {
    const tab = await openInspector(browser, context, `${server.url}/admin#room=${room}`, { width });
    const story = () => tab.eventually(() => tab.panel("Timeline").getByRole("listitem").allTextContents());
    const problem = () => tab.eventually(() => tab.dialog.getByRole("alert").allTextContents());
    return { ...tab, story, problem };
  }
  const having = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

  test("finds what has gone, reads its timeline and scrubs the map", async (context) => {
    const { expect } = context;
    const { ann, admin, sword, key } = await smithy("past", MARKUP);
    await admin(`/entities/${key}`, { fields: { x: 16, z: -16, curse: "Rust" } });
    await ann.call("build", { x: -16, y: 0, z: 16 });
    await ann.call("melt", { sword });
    await admin("/kick", { playerId: ann.playerId });
    const { page, panel, press, story, eventually, photograph } = await inspect(context, "past");

    await page.getByLabel("Search history").fill("rust");
    await press(`sword ${key}`, panel("History"));
    await story().toEqual(having(/command forge by .* spawned/, /operator edit.*curse "" → "Rust"/, /melt.*destroyed/));

    const map = panel("Map");
    const colorAt = (x, z) =>
      map.locator("canvas").evaluate(
        (canvas, at) => String(canvas.getContext("2d").getImageData(...at, 1, 1).data),
        [x, z].map((cell) => (cell + 32) * 16),
      );
    const shown = () => eventually(() => map.locator(".excerpt").textContent());
    await press("Show on the map", panel("Timeline").getByRole("listitem").nth(1));
    await shown().toContain('curse "Rust"');
    await eventually(() => colorAt(16, -16)).not.toBe(await colorAt(20, -20));
    const unbuilt = await colorAt(-15.5, 16.5);
    await photograph("timeline-desktop", true);
    await page.setViewportSize({ width: 390, height: 844 });
    await photograph("timeline-phone", true);
    await map.getByLabel("Time", { exact: true }).press("End");
    await shown().toContain("was not in the room");
    await eventually(() => colorAt(-15.5, 16.5)).not.toBe(unbuilt);
    expect(await colorAt(16, -16), "where the sword was").toBe(await colorAt(20, -20));
    await press("Show on the map", panel("Timeline").getByRole("listitem").first());
    await shown().toContain('curse ""');
    await press("Play");
    await shown().toContain("was not in the room");
    await press("Back to live");

    await page.getByLabel("Search history").fill("<img");
    await press(MARKUP, panel("History"));
    await story().toEqual(expect.arrayContaining(having(/<img src=x> joined/, /1 cell changed/, /left \(kicked\)/)));
    expect(await page.locator("main img").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
  });

  test("rewinds the map, goes earlier as far as the room's first moment, and comes back later", async (context) => {
    const { expect } = context;
    await server.admin("old", "/actions/haunt", { count: 1 });
    const { panel, press, eventually } = await inspect(context, "old");
    const map = panel("Map");
    const spanMs = async () => Number(await map.getByLabel("Time", { exact: true }).getAttribute("max"));
    const shownTime = () => map.locator("time").textContent();
    const earlier = map.getByRole("button", { name: "Earlier" });

    await press("Rewind");
    const present = await shownTime();
    expect(await spanMs()).toBeGreaterThan(4 * 60_000);
    await press("Earlier");
    await eventually(shownTime).not.toBe(present);
    const past = await shownTime();
    expect(await earlier.isDisabled(), "at the room's first moment").toBe(true);
    expect(await spanMs()).toBeLessThan(5 * 60_000);

    await press("Later");
    await eventually(() => earlier.isEnabled()).toBe(true);
    expect(await shownTime(), "it goes on from where the earlier span ended").toBe(past);
    expect(await spanMs()).toBeGreaterThan(4 * 60_000);
    await press("Back to live");
    await map.getByRole("button", { name: "Rewind" }).waitFor();
  });

  test("shows more of a long timeline, with no entry missed or repeated", async (context) => {
    const { admin, key } = await smithy("long");
    const edges = Array.from({ length: 60 }, (_, index) => index + 4);
    for (const edge of edges) await admin(`/entities/${key}`, { fields: { edge } });
    const { rows, panel, press, story } = await inspect(context, "long");
    await press("Timeline", rows("Entities").filter({ hasText: "sword" }));
    await story().toHaveLength(50);
    await press("Show more");
    await story().toEqual(having(/forge/, ...edges.map((edge) => new RegExp(`edge ${edge - 1} → ${edge}\\b`))));
    context.expect(await panel("Timeline").getByRole("button", { name: "Show more" }).count()).toBe(0);
  });

  test("adds a row, and is told when its key is taken", async (context) => {
    const { ledger } = await smithy("adding");
    const { dialog, press, problem, column } = await inspect(context, "adding");
    async function add(note) {
      await press("Add a row");
      await dialog.getByLabel("The row's key").fill("bob");
      await dialog.getByLabel("note").fill(note);
      await press("Save", dialog);
    }
    await press("ledger");
    await add("Owes");
    await column("Rows of ledger", 1).toContain("bob");
    await add("Paid");
    await problem().toEqual(having(/already a row/));
    context.expect(await ledger()).toContainEqual({ key: "bob", fields: { swords: 0, note: "Owes" } });
    await dialog.getByLabel("Save it all the same").check();
    await press("Save", dialog);
    await column("Rows of ledger", 3).toContain('"Paid"');
  });

  test("edits a field, and is told of a bad value and of one that changed meanwhile", async (context) => {
    const { expect } = context;
    const { ann, admin, key, first } = await smithy("edit");
    const { rows, dialog, press, story, problem, eventually, photograph } = await inspect(context, "edit");
    const row = rows("Entities").filter({ hasText: "sword" });
    await press("Timeline", row);
    await press("Edit", row);
    const save = async (edge) => {
      await dialog.getByLabel(/^edge/).fill(edge);
      await press("Save", dialog);
    };
    await save("sharp");
    await problem().toEqual(["edge must be a whole number."]);
    await admin(`/entities/${key}`, { fields: { edge: 4, curse: "Rust" } });
    await save("9");
    await problem().toEqual(having(/edge is now 4/));
    await photograph("timeline-edit");
    await dialog.getByLabel("Overwrite the newer values").check();
    await save("9");
    await story().toEqual(having(/forge/, /edge 3 → 4/, /operator edit.*edge 4 → 9/));
    expect((await first("sword")).fields).toMatchObject({ edge: 9, curse: "Rust" });
    await eventually(() => ann.first("sword").edge).toBe(9);
  });

  test("runs an action, and edits and deletes a row, at 390 px", async (context) => {
    const { first } = await smithy("orders");
    const { panel, dialog, press, story, problem, column, photograph } = await inspect(context, "orders", 390);
    await press("The room's timeline");
    await press("addChest");
    await press("Run", dialog);
    await problem().toEqual(["A chest needs a seal."]);
    await dialog.getByLabel("seal").fill("[1, 2]");
    await press("Run", dialog);
    await panel("Actions").getByText("Ran addChest. It returned 2").waitFor();
    context.expect((await first("chest")).fields.seal).toEqual([1, 2]);

    await press("ledger");
    await press("Edit", panel("Rows of ledger"));
    await dialog.getByLabel("note").fill(MARKUP);
    await photograph("timeline-row");
    await press("Save", dialog);
    await column("Rows of ledger", 3).toEqual([`"${MARKUP}"`]);
    await press("Delete", panel("Rows of ledger"));
    await press("Delete", dialog);
    const orders = having(/operator addChest with seal \[1, 2\]/, /operator edit.*→ "<img/, /operator edit.*deleted/);
    await story().toEqual(expect.arrayContaining(orders));
  });
});
