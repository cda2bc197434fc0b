import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { textOfKey, textOfValue } from "../../src/inspector/value-text.ts";
import { ADMIN_KEY, startWorker } from "../workerd/harness.js";
import { chromiumPath } from "./chromium.js";
import { launchWithoutGpu } from "./inspector-operator.js";

const MARKUP = "<img src=x onerror=1>";
const ODD_STOCK = Object.fromEntries([
  ["__proto__", 1],
  ["", 2],
  [MARKUP, 3],
  ["toJSON", 4],
  ["a: 1, b", 5],
]);
const ODD_TEXT = `{__proto__: 1, "": 2, "${MARKUP}": 3, toJSON: 4, "a: 1, b": 5}`;
const BIG_STOCK = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`item${index}`, index]));
/** In order of key, with falling scores. */
const MEMBERS = Array.from({ length: 45 }, (_, index) => `m${String(index).padStart(2, "0")}`);

test("values are written so that no text can pass for structure, or hide", () => {
  expect(textOfValue({ list: [1 / 3, null, true], inner: { "a b": 'say "hi"' }, none: {} })).toBe(
    '{list: [0.333, null, true], inner: {"a b": "say \\"hi\\""}, none: {}}',
  );
  expect(textOfKey("ann\u202e\u200b\n")).toBe('"ann\\u202e\\u200b\\n"');
});

describe.skipIf(!chromiumPath)("the inspector's tables in Chromium", () => {
  let server;
  let browser;

  beforeAll(async () => {
    server = await startWorker({ entry: new URL("guild-worker.js", import.meta.url) });
    const act = (name, args) => server.admin("guild", `/actions/${name}`, args);
    await server.admin("guild", "/create", {});
    for (const [index, key] of MEMBERS.entries()) {
      const [name, stock] = [
        [MARKUP, ODD_STOCK],
        ["Hoarder", BIG_STOCK],
      ][index] ?? [`Member ${index}`, { wood: index }];
      await act("enrol", { key, name, score: 100 - index, stock });
    }
    for (const key of ["", "__proto__", MARKUP, "a&b=c #%+"]) await act("note", { key });
    for (const stock of [ODD_STOCK, BIG_STOCK]) await act("addVault", { stock });
    browser = await launchWithoutGpu();
  });
  afterAll(async () => {
    await browser?.close();
    await server?.stop();
  });

  async function inspect(width = 1200) {
    const page = await browser.newPage({ viewport: { width, height: 900 } });
    const problems = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => problems.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(`${server.url}/admin#room=guild`);
    await page.getByLabel("Admin key").fill(ADMIN_KEY);
    await page.keyboard.press("Enter");
    const panel = (name) => page.getByRole("region", { name, exact: true });
    const column = (name, place) =>
      expect.poll(() => panel(name).locator(`td:nth-child(${place})`).allTextContents(), { timeout: 60_000 });
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    return { page, panel, column, press };
  }

  test("tables are listed, and rows are paged by key or by an index, in both directions and under a prefix", async () => {
    const { page, column, press } = await inspect();
    const { tables } = await server.admin("guild", "/tables");
    await column("Tables", 1).toEqual(["member", "note", "unused"]);
    await column("Tables", 2).toEqual(["45", "4", "0"]);
    await column("Tables", 3).toEqual(tables.map(({ bytes }) => bytes.toLocaleString("en")));
    await column("Tables", 4).toEqual(["score (ready)", "none", "none"]);

    const keys = () => column("Rows of member", 1);
    await press("member");
    await keys().toEqual(MEMBERS.slice(0, 20));
    await press("Next");
    await keys().toEqual(MEMBERS.slice(20, 40));
    await press("Next");
    await keys().toEqual(MEMBERS.slice(40));
    expect(await page.getByRole("button", { name: "Next" }).isDisabled()).toBe(true);
    await press("Previous");
    await keys().toEqual(MEMBERS.slice(20, 40));

    await page.getByLabel("Order").selectOption("by score");
    await keys().toEqual(MEMBERS.toReversed().slice(0, 20));
    await press("Next");
    await keys().toEqual(MEMBERS.toReversed().slice(20, 40));
    await page.getByLabel("Direction").selectOption("descending");
    await keys().toEqual(MEMBERS.slice(0, 20));
    await page.getByLabel("Key prefix").fill("m3");
    await keys().toEqual(MEMBERS.slice(30, 40));
    await page.getByLabel("Order").selectOption("by key");
    await keys().toEqual(MEMBERS.slice(30, 40).toReversed());
    await page.getByLabel("Key prefix").fill("nobody");
    await page.getByText("No key starts with that.").waitFor();
  });

  test.each([1200, 390])("maps and keys stay text, and a long map opens, at %i px", async (width) => {
    const { page, panel, column, press } = await inspect(width);
    await press("member");
    await column("Rows of member", 2).toContain(`"${MARKUP}"`);
    await column("Rows of member", 4).toContain(ODD_TEXT);
    await column("Entities", 5).toContain(`stock ${ODD_TEXT} `);
    expect(await page.locator("main img").count()).toBe(0);
    const { SCREENSHOTS } = process.env;
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/inspector-${width}.png`, fullPage: true });
    for (const name of ["Entities", "Rows of member"]) {
      expect(await panel(name).textContent(), name).not.toContain("item199");
      await panel(name).getByRole("button", { name: "Show all 200" }).click();
      await panel(name).getByText("item199: 199}").waitFor();
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);

    await panel("Tables").getByRole("button", { name: "note" }).click();
    await column("Rows of note", 1).toEqual(['""', `"${MARKUP}"`, "__proto__", '"a&b=c #%+"']);
    await page.getByLabel("Key prefix").fill("a&b=c #%+");
    await column("Rows of note", 1).toEqual(['"a&b=c #%+"']);
    await column("Rows of note", 2).toEqual(["null"]);
  });

  test("a refused query says why, and the rows come back when it is put right", async () => {
    const { page, panel, column, press } = await inspect();
    await press("member");
    await page.getByLabel("Key prefix").fill("x".repeat(513));
    expect(await panel("Rows of member").getByRole("alert").textContent()).toContain("at most 512 characters");
    await page.getByLabel("Key prefix").fill("m44");
    await column("Rows of member", 1).toEqual(["m44"]);
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  // A real index is built too soon to be caught at it, so this one answer is made up.
  test("an index that is being built is shown as such", async () => {
    const { page, column } = await inspect();
    const table = { name: "member", rows: 1, bytes: 1, fields: [], indexes: [{ field: "score", built: false }] };
    await page.route(`${server.url}/admin/rooms/guild/tables`, (route) => route.fulfill({ json: { tables: [table] } }));
    await column("Tables", 4).toEqual(["score (building)"]);
  });
});
