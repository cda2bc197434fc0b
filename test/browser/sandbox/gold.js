import { expect, test } from "vitest";
import { earns, expectBag, fillsBag, leaders, visit } from "./moves.js";
import { browser, DESKTOP, desktop, errors, phone, photograph, play, seat } from "./pages.js";

export function goldStories() {
  test("gold and dug blocks are there on the next visit, and a second tab is another guest", async () => {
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
    { room: "desktop", device: desktop(1000, 620), startsOpen: true },
    { room: "phone", device: phone(390, 700), startsOpen: false },
  ])("the leaderboard fits a $room, with names as text", async ({ room, device, startsOpen }) => {
    const names = [
      "<img src=x onerror=1>",
      "W".repeat(24),
      "مرحبا",
      ...Array.from("ABCDEFG", (name) => `Guest ${name}`),
    ];
    await Promise.all(names.map((name, place) => visit(room, name, 1900 - place * 100)));
    const page = await play(`/rooms/${room}?lite`, device);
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
    await photograph(page, room);

    await (startsOpen ? page.keyboard.press("l") : page.locator("#gold").tap());
    await panel.waitFor({ state: "hidden" });
    expect(errors).toEqual([]);
  });
}
