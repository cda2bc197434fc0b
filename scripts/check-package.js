// Uses the package as a new user would, in an empty folder: from the `npm pack` tarball, or with --git from the last commit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const STEP_MS = 300_000;
const { values: options } = parseArgs({ options: { git: { type: "boolean" } } });
const root = fileURLToPath(new URL("..", import.meta.url)).replace(/\/$/, "");
const scratch = mkdtempSync(join(tmpdir(), "edgeroom-package-"));
const project = join(scratch, "my game");
const running = new Set();

const env = {
  // What `npm run` says of this checkout, its tools and its secrets must not help the new project along.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(EDGEROOM_|npm_config_local)/.test(name))),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(":"),
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_HIDE_BANNER: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

/** Each command leads a process group, so that stopping it stops what it started. */
function start(cwd, command, args) {
  console.log(`$ ${command} ${args.join(" ")}`);
  const child = spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const job = { child, output: "", closed: once(child, "close").finally(() => running.delete(job)) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (job.output += text));
  running.add(job);
  return job;
}

function stop({ child }) {
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

async function run(cwd, command, ...args) {
  const job = start(cwd, command, args);
  const timer = setTimeout(() => stop(job), STEP_MS);
  const [code] = await job.closed.finally(() => clearTimeout(timer));
  if (code !== 0) throw new Error(`It failed with ${code ?? "a timeout"}:\n${job.output}`);
  return job.output;
}

const npx = (...args) => run(project, "npx", "--no", "--", ...args);

function demand(condition, problem) {
  if (!condition) throw new Error(problem);
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function pack() {
  await run(root, "npm", "pack", "--pack-destination", scratch);
  const name = readdirSync(scratch).find((file) => file.endsWith(".tgz"));
  await run(root, "npx", "--no", "--", "publint", "--strict", join(scratch, name));
  return join(scratch, name);
}

async function play() {
  const port = await freePort();
  const ports = ["--ip", "127.0.0.1", "--port", `${port}`, "--inspector-port", "0"];
  const server = start(project, "npm", ["start", "--", ...ports]);
  for (const deadline = Date.now() + STEP_MS; !server.output.includes("Ready on"); await sleep(100)) {
    demand(running.has(server) && Date.now() < deadline, `wrangler dev did not start:\n${server.output}`);
  }
  // Port 8787 may be someone's own `wrangler dev`.
  const script = join(project, "play.ts");
  writeFileSync(script, readFileSync(script, "utf8").replace("localhost:8787", `127.0.0.1:${port}`));
  const played = await run(project, "node", "play.ts");
  demand(played.includes("+10") && /^10$/m.test(played), `play.ts did not take the coin:\n${played}`);
  for (const path of ["/", "/page.js"]) {
    demand((await fetch(`http://127.0.0.1:${port}${path}`)).ok, `${path} is not served.`);
  }
  const status = await npx("edgeroom", "status", `http://127.0.0.1:${port}/rooms/lobby`);
  demand(/^game +vault$/m.test(status), `The status is not the starter's:\n${status}`);
}

async function cleanUp() {
  for (const job of running) stop(job);
  await Promise.allSettled([...running].map((job) => job.closed));
  rmSync(scratch, { recursive: true, force: true });
}

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(1)));
try {
  const source = options.git ? `git+${pathToFileURL(root)}` : await pack();
  // `npx --package` would do, but leaves a copy in npm's cache at every run.
  const installer = join(scratch, "installer");
  for (const folder of [installer, project]) mkdirSync(folder);
  writeFileSync(join(installer, "package.json"), "{}");
  await run(installer, "npm", "install", source);
  await run(project, join(installer, "node_modules/.bin/edgeroom"), "init", ".");
  rmSync(installer, { recursive: true });
  await run(project, "npm", "install");
  await npx("tsc", "--noEmit");
  await run(project, "npm", "test");
  await npx("wrangler", "deploy", "--dry-run");
  await play();
  console.log(`The package works from ${options.git ? "git" : "its tarball"}.`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await cleanUp();
}
