import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Runs the project's own compiler under this Node, whatever is on the PATH, and exits if it fails. */
export function tsc(...args) {
  const compiler = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
  const options = { cwd: new URL("..", import.meta.url), stdio: ["ignore", 2, 2] };
  const { status } = spawnSync(process.execPath, [compiler, ...args], options);
  if (status !== 0) process.exit(status ?? 1);
}
