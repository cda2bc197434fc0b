// Installs packages from conda-forge. It has no dependencies and runs on old Nodes, because it is what installs a new one.
import { spawnSync } from "node:child_process";

/** Tries each conda tool that is on the PATH until `isInstalled`, and returns whether it is. */
export function installFromConda({ prefix, packages, isInstalled, notice }) {
  for (const tool of ["micromamba", "mamba", "conda"]) {
    if (isInstalled()) break;
    if (spawnSync(tool, ["--version"]).status !== 0) continue;
    console.error(`${notice} with ${tool}.`);
    const create = ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages];
    spawnSync(tool, create, { stdio: ["ignore", 2, 2] });
  }
  return isInstalled();
}
