import { expect, test } from "vitest";
import { CHAT_LENGTH, NAME_LENGTH } from "../../../src/sandbox/game.ts";
import { earns, fillsBag, joinAs } from "./moves.js";
import { desktop, errors, phone, photograph, play, server, until } from "./pages.js";
import { layoutFaults } from "./rectangles.js";

/** Each with the height that its keyboard leaves. */
const PHONES = [
  { width: 360, height: 640, aboveKeyboard: 330 },
  { width: 640, height: 360, aboveKeyboard: 140 },
  { width: 390, height: 844, aboveKeyboard: 450 },
  { width: 844, height: 390, aboveKeyboard: 170 },
  { width: 320, height: 568, aboveKeyboard: 270 },
];
const WINDOWS = [
  { width: 1280, height: 720 },
  { width: 800, height: 500 },
  { width: 560, height: 420 },
  { width: 400, height: 600 },
];
const LINES = [
  "W".repeat(CHAT_LENGTH),
  "🦊".repeat(CHAT_LENGTH / 2),
  "مرحبا بكم ".repeat(CHAT_LENGTH / 10).trim(),
  "few words ".repeat(CHAT_LENGTH / 10).trim(),
  "Hello",
];
const DOORSTEP = { x: -30.5, y: 0, z: -25 };
const LONGEST_PROMPT = "Get out of the boat";

/** A page at the door, with gold, a bag and ten lines of chat from players with the widest names. */
async function crowdedPage(room, device) {
  const page = await play(`/rooms/${room}?lite`, device);
  await page.evaluate((name) => sandbox.room.call("rename", { name }), "M".repeat(NAME_LENGTH));
  await earns(page, room, 1750);
  await fillsBag(page);
  await server.edit(
    room,
    await page.evaluate(() => ({ id: sandbox.room.avatar.id, generation: sandbox.room.avatar.generation })),
    DOORSTEP,
  );
  const talkers = await Promise.all(["W".repeat(NAME_LENGTH), "مرحبا"].map((name) => joinAs(room, name)));
  for (const talker of talkers) await Promise.all(LINES.map((text) => talker.call("say", { text })));
  await until(page, () => document.querySelectorAll(".said").length === 10);
  expect(await page.locator(".said .text").allTextContents()).toEqual([...LINES, ...LINES]);
  await page.getByRole("button", { name: "Open the door" }).waitFor();
  return page;
}

/** Shows at once what the game shows only now and then: a banner, a toast, and its longest prompt. */
const showPassingParts = (page) =>
  page.evaluate((prompt) => {
    const texts = {
      reconnecting: "Reconnecting… Your seat is being kept.",
      toast: "Not so fast. Try again in a moment.",
      "prompt-text": prompt,
    };
    for (const [id, textContent] of Object.entries(texts)) {
      // A copy, since the page would put the original right.
      const original = document.getElementById(id);
      original.after(Object.assign(original.cloneNode(), { textContent, hidden: false }));
      original.style.display = "none";
    }
  }, LONGEST_PROMPT);

async function expectTidy(page, situation, visibleHeight) {
  const { width, height } = page.viewportSize();
  const name = `${width}x${height}-${situation}`;
  await photograph(page, name);
  expect.soft(await layoutFaults(page, visibleHeight), name).toEqual([]);
}

/** There is room for a line of text at least, the newest is in view, and the oldest can be scrolled to. */
async function expectReadableChat(page) {
  const chat = await page.locator("#lines").evaluate((lines) => {
    const [view, log] = [lines.getBoundingClientRect(), lines.querySelector("#log")];
    const showsNewest = log.lastChild.getBoundingClientRect().bottom <= view.bottom + 1;
    lines.scrollTop = -lines.scrollHeight;
    const reachesOldest = log.firstChild.getBoundingClientRect().top >= view.top - 1;
    lines.scrollTop = 0;
    return { hasRoom: view.height >= 26, showsNewest, reachesOldest };
  });
  expect
    .soft(chat, JSON.stringify(page.viewportSize()))
    .toEqual({ hasRoom: true, showsNewest: true, reachesOldest: true });
}

async function resize(page, width, height) {
  await page.setViewportSize({ width, height });
  await until(page, ([width, height]) => innerWidth === width && innerHeight === height, [width, height]);
}

/** As the button would, without waiting for it to hold still through frames. */
const press = (page, selector) => page.locator(selector).first().dispatchEvent("click");

export function layoutStories() {
  test("on a phone, either way up and under a keyboard, all chat can be read and nothing covers anything", async () => {
    const page = await crowdedPage("pocket", phone(360, 640));
    await page.getByRole("button", { name: "Got it" }).tap();
    await expectTidy(page, "door");
    await showPassingParts(page);
    for (const { width, height, aboveKeyboard } of PHONES) {
      await resize(page, width, height);
      await expectTidy(page, "shut");
      await expectReadableChat(page);
      for (const control of ["#stick", "#pad", "#prompt", "#bag", "#bar", "#banners", "#toasts", "#nearby"]) {
        expect(await page.isVisible(control), control).toBe(true);
      }
      for (const button of ["gold", "ping", "open-help"]) {
        await press(page, `#${button}`);
        await expectTidy(page, button);
        await expectReadableChat(page);
      }
      await press(page, "#open-help");

      await press(page, "[data-click=chat]");
      await expectTidy(page, "open");
      await resize(page, width, aboveKeyboard);
      await expectTidy(page, "open");
      await expectReadableChat(page);
      await page.focus("#name");
      await expectTidy(page, "renaming");
      await page.keyboard.press("Escape");
      await expectTidy(page, "shut");
    }

    // Safari leaves the page as tall as it was, and only says how much of it can be seen.
    await resize(page, 390, 844);
    await page.getByRole("button", { name: "Chat" }).tap();
    await page.evaluate(() => {
      Object.defineProperty(visualViewport, "height", { value: 450 });
      visualViewport.dispatchEvent(new Event("resize"));
    });
    await expectTidy(page, "covered", 450);
    await page.getByRole("button", { name: "Close the chat" }).tap();
    await page.locator("#stick").waitFor();
    expect(errors).toEqual([]);
  });

  test("in a window of any size, with every panel open, nothing covers anything", async () => {
    const page = await crowdedPage("window", desktop(1280, 720));
    await showPassingParts(page);
    await page.keyboard.press("n");
    await page.keyboard.press("t");
    for (const { width, height } of WINDOWS) {
      await resize(page, width, height);
      await expectTidy(page, "mouse");
      await expectReadableChat(page);
    }
    expect(await page.locator(".panel:visible").count()).toBe(3);
    expect(errors).toEqual([]);
  });
}
