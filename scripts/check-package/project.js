// Does with a project that `init` has written what its README says to do.
import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { npx, run, start } from "./commands.js";
import { playInBrowser } from "./players.js";

/** By template: what `npm start` prints when it is ready, and a file of the page that a deploy has to build. */
export const TEMPLATES = {
  plain: { ready: "Ready on", built: "public/build/page.js", flags: ["--inspector-port", "0"] },
  react: { ready: "Local:", built: "dist/index.html", flags: [] },
};

/** Without a `browser`, the page is only fetched. */
export async function checkProject(template, folder, { browser, screenshots }) {
  await run(folder, "npm", "install");
  // The deploy comes first, since it would build the page again under a running `npm start`.
  await Promise.all([dryRun(template, folder), run(folder, "npm", "run", "typecheck"), run(folder, "npm", "test")]);
  const project = await serve(template, folder);
  assert.match(await (await fetch(project.origin)).text(), /<title>Vault/);
  const afterwards = template === "react" ? (page) => editComponent(project, page) : undefined;
  if (browser) await playInBrowser(browser, project, { screenshots, afterwards });
  // Only now, since a quick match could have chosen its room.
  await playFromNode(project);
  await editWorker(project);
  project.server.stop();
}

async function dryRun(template, folder) {
  const output = await run(folder, "npm", "run", "deploy", "--", "--dry-run");
  assert.match(output, /Read \d+ files from the assets directory/);
  assert.match(readFileSync(join(folder, TEMPLATES[template].built), "utf8"), /vault/i);
}

async function serve(template, folder) {
  const { ready, flags } = TEMPLATES[template];
  // Port 8787 may be someone's own `wrangler dev`.
  const port = await freePort();
  const server = start(folder, "npm", "start", "--", "--ip", "127.0.0.1", "--port", `${port}`, ...flags);
  await server.until("npm start", () => server.output.includes(ready));
  return { template, folder, server, origin: `http://127.0.0.1:${port}` };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function playFromNode({ folder, origin }) {
  const url = `${origin}/rooms/robots`;
  assert.match(await run(folder, "npm", "run", "play", "--", url), /^\+10\nI have 10 gold\.$/m);
  assert.match(await npx(folder, "edgeroom", "status", url), /^game +vault$/m);
}

/** Hot reloading shows the edit, and the player keeps the seat and so the gold. */
async function editComponent({ folder }, page) {
  const path = join(folder, "src/Play.tsx");
  writeFileSync(path, readFileSync(path, "utf8").replace(/^( +)Leave$/m, "$1Go home"));
  await page.getByRole("button", { name: "Go home" }).waitFor();
  await page.getByRole("button", { name: "Take coin" }).click();
  await page.getByText(/^20 gold$|^Walk closer/).waitFor();
  assert.match(await page.locator(".gold").textContent(), /^[12]0 gold$/);
}

/** The Worker reloads for an edit to a file that was not there when it started. */
async function editWorker({ folder, server }) {
  const write = (word) => writeFileSync(join(folder, "src/added.ts"), `console.log("The Worker is ${word}.");\n`);
  write("new");
  appendFileSync(join(folder, "src/worker.ts"), 'import "./added.ts";\n');
  await server.until("the Worker to load a new file", () => server.output.includes("The Worker is new."));
  write("newer");
  await server.until("the Worker to reload that file", () => server.output.includes("The Worker is newer."));
}
