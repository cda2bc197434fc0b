import { expect, test } from "vitest";
import { CHAT_LENGTH, GRACE_MS } from "../../../src/sandbox/game.ts";
import { joinAs, says } from "./moves.js";
import { browser, DESKTOP, errors, hasStatus, PHONE, photograph, playUndrawn, until } from "./pages.js";
import { layoutFaults } from "./rectangles.js";

const said = (page) => page.locator(".said .text").allTextContents();
const hasSaid = (page, text) => page.locator(".said").getByText(text, { exact: true }).waitFor();
const rowsOf = (list) =>
  list
    .locator("li")
    .evaluateAll((rows) => rows.map((row) => `${row.children[0].textContent}: ${row.children[1].textContent}`));

/** Runs in a page. `link.cut()` drops its socket and lets no other open, and `link.mute()` only loses what it sends. */
function addLink() {
  let state = "up";
  let socket;
  const { send } = WebSocket.prototype;
  globalThis.WebSocket = class extends WebSocket {
    constructor(...args) {
      if (state === "cut") throw new Error("The link is cut.");
      super(...args);
      socket = this;
    }
    send(data) {
      if (state === "up") send.call(this, data);
    }
  };
  globalThis.link = {
    mute: () => (state = "mute"),
    cut() {
      state = "cut";
      socket.close();
    },
    restore() {
      state = "up";
      dispatchEvent(new Event("online"));
    },
  };
}

export function chatStories() {
  test("a line that is too long or too fast keeps its text and says why, and old lines fade only while shut", async () => {
    const page = await playUndrawn("/rooms/talk?lite", DESKTOP);
    const box = page.locator("#chat-text");
    const longest = "x".repeat(CHAT_LENGTH);
    await says(page, `${longest}yz`);
    expect(await box.inputValue()).toBe(`${longest}yz`);
    expect(await page.locator("#chat-problem").innerText()).toMatch(/^Too long by 2\./);
    for (const key of ["Backspace", "Backspace", "Enter"]) await page.keyboard.press(key);
    await hasSaid(page, longest);
    await says(page, " \u200b\u3164 ");

    // All in one task, so that no machine is slow enough to stay within the rate.
    const burst = ["1", "2", "3", "4", "5", "6", "7", "8", "<b>9</b>"];
    await box.evaluate((input, burst) => {
      for (input.value of burst) input.form.requestSubmit();
    }, burst);
    const unsent = page.locator("#unsent");
    await unsent.locator("li", { hasText: "<b>9</b>" }).getByText("Not so fast").waitFor();
    const passed = (await said(page)).slice(1);
    const refused = burst.slice(passed.length);
    expect(passed).toEqual(burst.slice(0, passed.length));
    expect(await rowsOf(unsent)).toEqual(
      refused.map((text) => `${text}: Not sent. Not so fast. Try again in a moment.`),
    );
    expect(await box.inputValue()).toBe(refused[0]);
    expect(await layoutFaults(page)).toEqual([]);
    await photograph(page, "too-fast");
    for (const _ of refused) await unsent.getByRole("button", { name: "Discard" }).last().dispatchEvent("click");
    expect({ rows: await rowsOf(unsent), box: await box.inputValue() }).toEqual({ rows: [], box: "" });

    await page.locator("#log p").evaluateAll((lines) => lines.map((line) => line.getAnimations()[0].finish()));
    await page.locator(".said").last().waitFor({ state: "hidden" });
    await page.keyboard.press("t");
    await hasSaid(page, longest);
    expect(errors).toEqual([]);
  });

  test("offline, the banner promises the seat only while it is sure, and no line is lost without a word", async () => {
    const context = await browser.newContext(PHONE);
    await context.addInitScript(addLink);
    // The page's date stands still until the test moves it. Its timers run.
    const startMs = Date.now();
    await context.clock.setFixedTime(startMs);
    const page = await playUndrawn("/rooms/tunnel?lite", PHONE, context);
    const [banner, unsent] = [page.locator("#reconnecting"), page.locator("#unsent")];
    await page.getByRole("button", { name: "Got it" }).tap();

    await page.evaluate(() => link.cut());
    await banner.getByText("Your seat is being kept").waitFor();
    await says(page, "Back soon");
    expect(await rowsOf(unsent)).toEqual(["Back soon: Not sent yet. Waiting for the connection."]);
    await page.evaluate(() => link.restore());
    await hasSaid(page, "Back soon");
    await banner.waitFor({ state: "hidden" });
    expect(await rowsOf(unsent)).toEqual([]);

    await page.evaluate(() => link.mute());
    await says(page, "Anyone there?");
    await unsent.getByText("Not confirmed yet").waitFor();
    await page.evaluate(() => link.cut());
    await hasStatus(page, "reconnecting");
    await says(page, "In a tunnel");
    await context.clock.setFixedTime(startMs + GRACE_MS);
    await banner.getByText("Your seat may be gone").waitFor();
    await page.locator("#ping").getByText("offline").waitFor();
    await page.getByRole("button", { name: "Home" }).tap();
    expect(await page.locator("#toast").textContent()).toMatch(/You are offline/);
    expect(await layoutFaults(page)).toEqual([]);
    await photograph(page, "offline");

    // Ending the seat from elsewhere leaves the room as the end of the grace period would, without the wait.
    const guestKey = await page.evaluate(() => sandbox.room.guestKey);
    await (await joinAs("tunnel", "Ann", { guestKey })).leave();
    await page.evaluate(() => link.restore());
    await page.getByRole("heading", { name: "You were away too long" }).waitFor();
    const lost = [
      "Anyone there?: Perhaps not sent. The connection ended first.",
      "In a tunnel: Not sent. You were offline.",
    ];
    await until(page, () => !document.querySelector("#left-unsent").textContent.includes("Not confirmed"));
    expect(await rowsOf(page.getByRole("alert").getByRole("list"))).toEqual(lost);
    await photograph(page, "seat-ended");

    await page.getByRole("button", { name: "Join again" }).tap();
    await hasStatus(page, "connected");
    await unsent.locator("li").first().waitFor();
    expect(await rowsOf(unsent)).toEqual(lost);
    await unsent.getByRole("button", { name: "Send again" }).last().tap();
    await hasSaid(page, "In a tunnel");
    expect(await rowsOf(unsent)).toEqual([lost[0]]);
    expect(errors).toEqual([]);
  });
}
