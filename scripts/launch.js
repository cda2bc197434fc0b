// Runs a script or a package's command under a Node that the toolchain supports, with the locked packages installed.
// It has no dependencies and runs on old Nodes, because it is what installs everything else.
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { installFromConda } from "./conda.js";

const root = join(dirname(fileURLToPath(import.meta.url)), "..");
const windows = process.platform === "win32";

function stop(message) {
  console.error(message);
  process.exit(1);
}

function findNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;
  const prefix = join(root, ".node");
  const node = windows ? join(prefix, "node.exe") : join(prefix, "bin", "node");
  const notice = `Node ${process.versions.node} is too old for wrangler: installing Node 24 into .node`;
  if (!installFromConda({ prefix, packages: ["nodejs=24"], isInstalled: () => existsSync(node), notice })) {
    stop(`Edgeroom needs Node 22.19 or later and this is ${process.versions.node}: install Node 24.`);
  }
  return node;
}

function install(env) {
  const stamp = join(root, "node_modules", ".installed-lock");
  const lock = createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) return;
  console.error("Installing the locked packages.");
  const options = { cwd: root, env, stdio: ["ignore", 2, 2], shell: windows };
  if (spawnSync("npm", ["ci", "--include=dev", "--ignore-scripts"], options).status !== 0) {
    stop("`npm ci` failed: see its output above.");
  }
  writeFileSync(stamp, lock);
}

const node = findNode();
const env = {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_HIDE_BANNER: "true",
  ...process.env,
  PATH: [dirname(node), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter),
};
install(env);

const [command, ...args] = process.argv.slice(2);
const options = { cwd: root, env, stdio: "inherit" };
const child = /\.[jt]s$/.test(command)
  ? spawn(node, [command, ...args], options)
  : spawn(command, args, { ...options, shell: windows });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => stop(`Could not run ${command}: ${error.message}`));
child.on("exit", (code) => process.exit(code ?? 1));
