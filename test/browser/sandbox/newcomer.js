import { expect, test } from "vitest";
import { joinAs } from "./moves.js";
import { DESKTOP, errors, PHONE, photograph, playUndrawn, seat, server, until } from "./pages.js";

const focused = (page) => page.evaluate(() => document.activeElement.id || "the game");
const hasText = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor({ state: "attached" });
const isNamed = (page, name) => until(page, (name) => sandbox.room.avatar.name === name, name);

export function newcomerStories() {
  test("a phone is told how to look around and rename, once, and counts only the others who are there", async () => {
    const page = await playUndrawn("/rooms/arrival?lite", PHONE);
    const help = page.getByRole("region", { name: "Help" });
    expect(await help.innerText()).toMatch(/Drag the view to look around.\s+Tap your name to change it./);
    await photograph(page, "arrival");
    expect(await page.locator("#nearby").innerText()).toBe("0 nearby");
    const other = await joinAs("arrival", "Bob");
    await hasText(page, "#nearby", "1 nearby");
    await server.edit("arrival", other.avatar, { away: true });
    await hasText(page, "#nearby", "0 nearby");

    await page.getByRole("button", { name: "Got it" }).tap();
    await page.getByRole("textbox", { name: "Your name" }).tap();
    await page.keyboard.insertText("Ann");
    await page.touchscreen.tap(180, 400);
    await isNamed(page, "Ann");

    await page.reload();
    await until(page, () => globalThis.sandbox);
    expect(await help.isVisible()).toBe(false);
    await page.getByRole("button", { name: "Help" }).tap();
    await help.waitFor();
    expect(errors).toEqual([]);
  });

  test("Escape leaves a box, keys that are meant for the game stay out of it, and a name cannot be blank", async () => {
    const page = await playUndrawn("/rooms/keys?lite", DESKTOP);
    const { keyboard } = page;
    const box = page.getByRole("textbox", { name: "Your name" });
    const [, , name] = await seat(page);

    // A second `down` is the key's repeat.
    await keyboard.down("s");
    await box.click();
    await keyboard.down("s");
    await keyboard.up("s");
    expect(await box.inputValue()).toBe(name);
    expect(await page.locator("#renaming").innerText()).toMatch(/Esc cancels/);
    await keyboard.type("wasd");
    await keyboard.press("Escape");
    expect({ focus: await focused(page), name: await box.inputValue() }).toEqual({ focus: "the game", name });

    await box.fill("\u200b\u3164");
    await keyboard.press("Enter");
    await hasText(page, "#toast", "A name cannot be blank.");
    await until(page, (name) => document.querySelector("#name").value === name, name);
    await box.fill("Ann");
    await keyboard.press("Enter");
    await isNamed(page, "Ann");
    expect(await page.locator(".news", { hasText: "is now" }).allTextContents()).toEqual([`${name} is now Ann`]);

    await keyboard.down("t");
    await keyboard.down("t");
    await keyboard.up("t");
    await keyboard.type("to");
    await keyboard.press("Escape");
    expect({ focus: await focused(page), draft: await page.inputValue("#chat-text") }).toEqual({
      focus: "the game",
      draft: "to",
    });

    await page.getByText("Click to play").click();
    await until(page, () => document.pointerLockElement);
    for (let presses = 0; presses < 3; presses++) await keyboard.press("Tab");
    expect(await focused(page)).toBe("the game");
    // What a real Escape does while the mouse is captured.
    await keyboard.press("t");
    await page.evaluate(() => document.exitPointerLock());
    await page.locator("#chat-text").waitFor({ state: "hidden" });
    expect(errors).toEqual([]);
  });
}
