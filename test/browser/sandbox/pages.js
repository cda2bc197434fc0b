// The one server and the one browser that all of the sandbox's stories share, and the pages that they open.
import { afterAll, afterEach, beforeAll } from "vitest";
import { launchChromium } from "../chromium.js";
import { createSandboxServer } from "../sandbox-server.js";

/** A folder for pictures of the pages, if any are wanted. */
const { SCREENSHOTS } = process.env;
const deviceScaleFactor = SCREENSHOTS ? 1 : 0.5;

export const desktop = (width, height) => ({ viewport: { width, height }, deviceScaleFactor, reducedMotion: "reduce" });
export const phone = (width, height) => ({ ...desktop(width, height), hasTouch: true, isMobile: true });
export const DESKTOP = desktop(640, 400);
export const PHONE = phone(360, 560);

export let server;
export let browser;
/** What the current test's pages have thrown or logged as errors. */
export const errors = [];

export function shareServerAndBrowser() {
  beforeAll(async () => {
    server = await createSandboxServer();
    // Compositing a page through software WebGL costs several times what the browser's own software does.
    [browser] = await Promise.all([launchChromium(["--disable-gpu-compositing"]), server.start()]);
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    errors.length = 0;
  });
  afterAll(async () => {
    await browser?.close();
    await server?.dispose();
  });
}

/** Runs in a page. It gets 10 frames per second unless it `skipsFrames`, and WebGL fills them only if it `fillsFrames`. */
function drawSeldom() {
  const waiting = [];
  globalThis.requestAnimationFrame = (callback) => waiting.push(callback);
  setInterval(() => {
    if (globalThis.skipsFrames) return;
    for (const callback of waiting.splice(0)) callback(performance.now());
  }, 100);
  const gl = WebGL2RenderingContext.prototype;
  for (const name of ["clear", "drawArrays", "drawElements", "drawElementsInstanced"]) {
    const draw = gl[name];
    gl[name] = function (...args) {
      if (globalThis.fillsFrames) draw.apply(this, args);
    };
  }
}

/** Runs in a page. Chat lines fade with time, which a slow machine must not be able to outlast. */
function holdChatLines() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("#log p { animation-play-state: paused !important }");
  document.adoptedStyleSheets = [sheet];
}

export const until = (page, check, argument) => page.waitForFunction(check, argument, { polling: 50 });
export const hasStatus = (page, status) => until(page, (status) => document.body.dataset.status === status, status);
export const seat = (page) =>
  page.evaluate(() => [sandbox.room.playerId, sandbox.room.avatar.id, sandbox.room.avatar.name]);

/** Lets WebGL fill one frame, and counts the colours in it. */
export const drawsOnce = (page) =>
  page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    globalThis.fillsFrames = true;
    await new Promise(requestAnimationFrame);
    globalThis.fillsFrames = false;
    const copy = new OffscreenCanvas(64, 40).getContext("2d");
    copy.drawImage(document.querySelector("#view") ?? new Image(), 0, 0, 64, 40);
    return new Set(new Uint32Array(copy.getImageData(0, 0, 64, 40).data.buffer)).size;
  });

export async function photograph(page, name) {
  if (!SCREENSHOTS) return;
  await drawsOnce(page);
  await page.screenshot({ path: `${SCREENSHOTS}/sandbox-${name}.png` });
}

/** With a `context`, the page is one more tab of that browser. */
export async function open(path, device, context) {
  const page = await (context ? context.newPage() : browser.newPage(device));
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.addInitScript(drawSeldom);
  await page.addInitScript(holdChatLines);
  await page.goto(server.url + path);
  return page;
}

/** For a story that is only about the words and boxes over the game. It saves meshing the land and compiling shaders. */
export async function playUndrawn(path, device, context) {
  if (SCREENSHOTS) return play(path, device, context);
  const tabs = context ?? (await browser.newContext(device));
  await tabs.addInitScript(() => Object.assign(globalThis, { skipsFrames: true }));
  const page = await open(path, device, tabs);
  await until(page, () => globalThis.sandbox);
  return page;
}

export async function play(path, device, context) {
  const page = await open(path, device, context);
  // The chunk under the spawn point is among the first to come, and must not be missed for that.
  await until(page, () =>
    globalThis.sandbox?.landscape.group.children.some(({ position }) => position.equals({ x: -32, y: 0, z: -16 })),
  );
  return page;
}
