import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome.exe"];
const ADVICE = "install Chromium on the PATH, or set CHROMIUM_PATH to a Chromium or Chrome executable";

function findChromium() {
  const chosen = process.env.CHROMIUM_PATH;
  if (chosen) {
    if (!existsSync(chosen)) throw new Error(`CHROMIUM_PATH is ${chosen}, which does not exist.`);
    return chosen;
  }
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (found) return found;
  if (process.env.CI) throw new Error(`CI has to run the browser tests: ${ADVICE}.`);
  // The test runner hides what a skipped file logs through the console.
  process.stderr.write(`Skipping a browser test, because no browser was found: ${ADVICE}.\n`);
  return undefined;
}

/** The browser's executable, or undefined when there is none: use it as `test.skipIf(!chromiumPath)`. */
export const chromiumPath = findChromium();

const UNWANTED_FEATURES = [
  // Each window would load the pop-ups of an address bar that it never shows, which takes a second of CPU.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
  // This flag replaces Playwright's own, so it has to turn off again what makes traffic or upsets a test.
  "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
  "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,PaintHolding,ThirdPartyStoragePartitioning",
  "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
];
export const FEWER_FEATURES = `--disable-features=${UNWANTED_FEATURES.join()}`;

/** Starts headless Chromium, with WebGL 2 in software and no traffic of its own. */
export function launchChromium(moreArgs = []) {
  return chromium.launch({
    executablePath: chromiumPath,
    args: [
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--no-first-run",
      FEWER_FEATURES,
      ...moreArgs,
    ],
  });
}
