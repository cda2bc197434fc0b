// The packages that Edgeroom is measured against. They have a package.json of their own, so that no user installs them.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;

/**
 * Installs what is missing, or exits. The type check needs only `dependencies`. prismarine-chunk brings 500 MB of
 * data and none of its types are used, so it is under `devDependencies`.
 */
export function installPeers(which: "typed" | "all"): void {
  const listed: Record<string, object> = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
  const names = Object.keys({ ...listed.dependencies, ...(which === "all" && listed.devDependencies) });
  if (names.every((name) => existsSync(join(here, "node_modules", name)))) return;
  console.error("Installing the peers into bench/node_modules.");
  const flags = [which === "all" ? "--include=dev" : "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  const shell = process.platform === "win32";
  if (spawnSync("npm", ["ci", ...flags], { cwd: here, stdio: ["ignore", 2, 2], shell }).status === 0) return;
  console.error("`npm ci` failed in bench/: see its output above.");
  process.exit(1);
}
