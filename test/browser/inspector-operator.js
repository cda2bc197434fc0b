import { chromium } from "playwright-core";
import { ADMIN_KEY } from "../workerd/harness.js";
import { chromiumPath, FEWER_FEATURES } from "./chromium.js";

const PATIENCE = { timeout: 60_000 };

/** The inspector needs no WebGL, and drawing its canvases through an emulated GPU is most of what a tab would cost. */
export function launchWithoutGpu() {
  const args = ["--disable-gpu", "--disable-software-rasterizer", "--disable-background-networking", "--disable-quic"];
  return chromium.launch({ executablePath: chromiumPath, args: [...args, FEWER_FEATURES] });
}

/** A tab of the inspector for one test, which fails if the page throws. `key: null` leaves it at the sign-in form. */
export async function openInspector(browser, { expect, onTestFinished }, url, options = {}) {
  const { key = ADMIN_KEY, width = 1200, fakeClock = false } = options;
  const page = await browser.newPage({ viewport: { width, height: 844 } });
  const problems = [];
  page.setDefaultTimeout(PATIENCE.timeout);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (line) => {
    if (line.type() === "error" && !line.text().startsWith("Failed to load resource")) problems.push(line.text());
  });
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  if (fakeClock) await page.clock.install();
  if (key) await page.addInitScript((kept) => sessionStorage.setItem("edgeroom-admin-key", kept), key);
  await page.goto(url);
  const panel = (name) => page.getByRole("region", { name, exact: true });
  const eventually = (read) => expect.poll(read, PATIENCE);
  return {
    page,
    panel,
    eventually,
    dialog: page.getByRole("dialog"),
    rows: (name) => panel(name).locator("tbody tr"),
    column: (name, place) => eventually(() => panel(name).locator(`td:nth-child(${place})`).allTextContents()),
    alerts: () => eventually(() => page.getByRole("alert").allTextContents()),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    async signIn(typed) {
      await page.getByLabel("Admin key").fill(typed);
      await page.getByRole("button", { name: "Sign in" }).click();
    },
    /** Saves a picture if `SCREENSHOTS` names a folder. */
    async photograph(name, fullPage = false) {
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/inspector-${name}.png`, fullPage });
    },
  };
}
