import { join } from "edgeroom/client";
import { expect, test } from "vitest";
import { game, ROOM_NAME_BYTES } from "../../../src/sandbox/game.ts";
import { joinAs } from "./moves.js";
import { DESKTOP, hasStatus, open, PHONE, photograph, server } from "./pages.js";

const LONGEST_NAME = "é".repeat(ROOM_NAME_BYTES / 2);
const WRONG = [
  { path: "/rooms", status: 404, words: /names no room/ },
  { path: "/rooms/", status: 404, words: /names no room/ },
  { path: "/rooms/a/b", status: 404, words: /nothing at this address/ },
  { path: "/<b>nowhere", status: 404, words: /nothing at this address/ },
  { path: "/room.html", status: 404, words: /nothing at this address/ },
  { path: "/admin/rooms", status: 401, words: /opens at \/admin/ },
  { path: "/rooms/100%", status: 400, words: /a % that cannot be read/ },
  { path: "/rooms/a%0Ab", status: 400, words: /line break/ },
  { path: `/rooms/${LONGEST_NAME}x`, status: 400, words: /128 bytes/ },
  { path: `/rooms/${"x".repeat(300)}`, status: 400, words: /128 bytes/ },
];

export function addressStories() {
  test("/ leads to a room", async () => {
    expect((await fetch(server.url)).url).toBe(`${server.url}/rooms/lobby`);
  });

  test("a wrong address gives a browser plain words and a link", async () => {
    const page = await open("/nowhere", PHONE);
    for (const { path, status, words } of WRONG) {
      const response = await page.goto(server.url + path);
      expect({ path, status: response.status() }).toEqual({ path, status });
      expect(await page.locator("main").innerText()).toMatch(words);
      expect(await page.getByRole("link", { name: "Go to the lobby" }).getAttribute("href")).toBe("/rooms/lobby");
    }
    await photograph(page, "wrong-address");
  });

  test("the longest name that a room can have gets the game, and a longer one is refused to a program too", async () => {
    const page = await fetch(`${server.url}/rooms/${LONGEST_NAME}`, { headers: { Accept: "text/html" } });
    expect(await page.text()).toContain('<canvas id="view">');
    expect((await joinAs(LONGEST_NAME, "Ann")).name).toBe(LONGEST_NAME);
    for (const name of [`${LONGEST_NAME}x`, "100%", "a/b"]) {
      await expect(join(game, `${server.url}/rooms/${name}`)).rejects.toMatchObject({ code: "invalid_room_name" });
    }
  });

  test.each(["*/*", "application/json", "text/html, image/gif, image/jpeg, */*; q=.2"])(
    "a program that accepts %s gets JSON and the statuses of the API",
    async (Accept) => {
      const get = (path) => fetch(server.url + path, { headers: { Accept } });
      for (const path of ["/rooms", "/rooms/"]) expect(await (await get(path)).json()).toEqual({ rooms: [] });
      const refusal = await get("/admin/rooms");
      expect(refusal.status).toBe(401);
      expect(await refusal.json()).toMatchObject({ error: { code: "unauthorized" } });
      expect(await (await get("/rooms/a/b")).text()).toBe("404 Not Found");
    },
  );

  test("a refused join says why", async () => {
    const settings = { village: "elsewhere" };
    await server.admin("isle", "/create", { settings });
    const page = await open("/rooms/isle?lite", DESKTOP);
    await hasStatus(page, "closed");
    expect(await page.locator("#curtain-text").textContent()).toMatch(/the portal in the room elsewhere/);
    expect(await page.locator("#rejoin").isVisible()).toBe(true);
  });
}
