// Runs commands as a new user's shell would, and can end all that they have started.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const STEP_MS = 300_000;
const running = new Set();
let hasStopped = false;

const env = {
  // What `npm run` says of this checkout, its tools and its secrets must not help the new project along.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(EDGEROOM_|npm_config_local)/.test(name))),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(":"),
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_HIDE_BANNER: "true",
  NO_COLOR: "1",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

/** Each command leads a process group, so that stopping it stops what it started. */
export function start(cwd, command, ...args) {
  if (hasStopped) throw new Error("The check has ended.");
  console.log(`${basename(cwd)}$ ${command} ${args.join(" ")}`);
  const child = spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const job = {
    output: "",
    closed: once(child, "close").finally(() => running.delete(job)),
    stop: () => killGroup(child.pid),
    /** Waits for a condition, for as long as the command runs. */
    async until(what, check) {
      for (const deadline = Date.now() + STEP_MS; !(await check()); await sleep(100)) {
        if (!running.has(job) || Date.now() > deadline) throw new Error(`Gave up waiting for ${what}:\n${job.output}`);
      }
    },
  };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (job.output += text));
  running.add(job);
  return job;
}

function killGroup(pid) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** Gives the command's output, and throws if it fails. */
export async function run(cwd, command, ...args) {
  const job = start(cwd, command, ...args);
  const timer = setTimeout(job.stop, STEP_MS);
  const [code] = await job.closed.finally(() => clearTimeout(timer));
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} failed with ${code ?? "a timeout"}:\n${job.output}`);
  return job.output;
}

export const npx = (cwd, ...args) => run(cwd, "npx", "--no", "--", ...args);

export async function stopAll() {
  hasStopped = true;
  for (const job of running) job.stop();
  await Promise.allSettled([...running].map((job) => job.closed));
}
