import { expect, test } from "vitest";
import { expectBag, fillsBag, joinAs, leaders, mintOver, visit, walksTo } from "./moves.js";
import { DESKTOP, errors, play, seat, server, until } from "./pages.js";

const stepsIn = async (page) =>
  walksTo(page, await page.evaluate(() => sandbox.room.pose(sandbox.room.first("portal"))));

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

export function portalStories() {
  test("the portal refuses in words, then leads to the island and back, through a reload, with the goods", async () => {
    await joinAs("port", "Stayer");
    await visit("port", "Rich", 90);
    const page = await play("/rooms/port?lite", DESKTOP);
    await mintOver("port", await page.evaluate(() => sandbox.room.pose(sandbox.room.avatar)), 7);
    const coin = await until(page, () => sandbox.room.all("coin").find(({ value }) => value === 7));
    await coin.evaluate((coin) => sandbox.room.call("take", { coin }));
    await fillsBag(page);
    const [, , name] = await seat(page);

    // A village under the island's name refuses the hero.
    const { entities } = await (await server.admin("port", "/entities?type=portal")).json();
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
}
