// Uses the package as a new user would, with each template in an empty folder: from the `npm pack` tarball, or with --git
// from the last commit. With --screenshots FOLDER it also keeps pictures of the pages.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { chromiumPath, launchChromium } from "../test/browser/chromium.js";
import { npx, run, stopAll } from "./check-package/commands.js";
import { checkProject, TEMPLATES } from "./check-package/project.js";

const { values: options } = parseArgs({ options: { git: { type: "boolean" }, screenshots: { type: "string" } } });
const root = fileURLToPath(new URL("..", import.meta.url)).replace(/\/$/, "");
const scratch = mkdtempSync(join(tmpdir(), "edgeroom-package-"));
/** `init` is the first thing that a user runs, so it has to work on the Node that ran npm, even one too old for a project. */
const machineNode = process.env.npm_node_execpath ?? process.execPath;
let browser;

async function pack() {
  await run(root, "npm", "pack", "--pack-destination", scratch);
  const name = readdirSync(scratch).find((file) => file.endsWith(".tgz"));
  return join(scratch, name);
}

/** Gives each template's folder. */
async function initProjects(source) {
  // `npx --package` would do, but leaves a copy in npm's cache at every run.
  const installer = join(scratch, "installer");
  mkdirSync(installer);
  writeFileSync(join(installer, "package.json"), "{}");
  await run(installer, "npm", "install", source);
  const projects = Object.keys(TEMPLATES).map(async (template) => {
    const folder = join(scratch, `my ${template} game`);
    const flags = template === "plain" ? [] : ["--template", template];
    mkdirSync(folder);
    await run(folder, machineNode, join(installer, "node_modules/.bin/edgeroom"), "init", ".", ...flags);
    return { template, folder };
  });
  return Promise.all(projects).finally(() => rmSync(installer, { recursive: true }));
}

async function cleanUp() {
  await Promise.all([stopAll(), browser?.close()]);
  rmSync(scratch, { recursive: true, force: true });
}

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(1)));
try {
  const source = options.git ? `git+${pathToFileURL(root)}` : await pack();
  const [projects] = await Promise.all([initProjects(source), options.git || npx(root, "publint", "--strict", source)]);
  browser = chromiumPath && (await launchChromium());
  const { screenshots } = options;
  await Promise.all(projects.map(({ template, folder }) => checkProject(template, folder, { browser, screenshots })));
  const seconds = Math.round(performance.now() / 1000);
  console.log(`The package works from ${options.git ? "git" : "its tarball"}. The check took ${seconds} s.`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await cleanUp();
}
