// What players do in the sandbox's stories.
import { join } from "edgeroom/client";
import { expect, onTestFinished } from "vitest";
import { game } from "../../../src/sandbox/game.ts";
import { until as eventually } from "../../workerd/harness.js";
import { server, until } from "./pages.js";

/** A player with no page, who stays until the test ends. */
export async function joinAs(room, name, options) {
  const guest = await join(game, `${server.url}/rooms/${room}`, { name, ...options });
  onTestFinished(() => guest.leave());
  return guest;
}

/** Walks at a spot, steering in each frame from the room, until the hero is that near to it or has left the room. */
export const walksTo = (page, spot, within = 0) =>
  page.evaluate(
    ({ spot, within }) => {
      const { room, controls } = sandbox;
      const hero = room.avatar;
      const { promise, resolve } = Promise.withResolvers();
      const steer = () => {
        const at = room.avatar === hero && room.pose(hero);
        if (at && Math.hypot(at.x - spot.x, at.z - spot.z) >= within) {
          controls.yaw = Math.atan2(at.x - spot.x, at.z - spot.z);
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
    },
    { spot, within },
  );

export async function says(page, text) {
  await page.keyboard.press("t");
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

const mintAt = (room, { x, y, z }, value) => server.act(room, "mint", { x, y: y + 1, z, value });
export const leaders = (page) =>
  page
    .locator("#leaders li")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join(" ")));

/** A coin comes back after it is taken. Up here the room lets a hero take it, but no page does so by itself. */
export const mintOver = (room, { x, y, z }, value) => mintAt(room, { x, y: y + 3.6, z }, value);

/** A guest who takes one coin and leaves. */
export async function visit(room, name, gold) {
  const guest = await join(game, `${server.url}/rooms/${room}`, { name });
  await mintOver(room, guest.avatar, gold);
  await guest.call("take", { coin: await eventually(() => guest.all("coin").find(({ value }) => value === gold)) });
  await guest.leave();
}

/** The page takes a coin in reach by itself. */
export async function earns(page, room, gold) {
  await mintAt(room, await page.evaluate(() => sandbox.room.pose(sandbox.room.avatar)), gold);
  await page.locator("#leaders .mine").waitFor({ state: "attached" });
}

/** Digs two bricks that it has built, and the turf and the soil beside the hero. */
export const fillsBag = (page) =>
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

export async function expectBag(page) {
  await until(page, () => document.querySelectorAll("#bag li").length === 2);
  expect(await page.locator("#bag li").allTextContents()).toEqual(["grass 1", "dirt 1"]);
  expect(await page.getByRole("button", { name: "brick, 2 dug" }).locator(".count").textContent()).toBe("2");
  expect(await page.locator(".slot.planks .count").textContent()).toBe("");
}
