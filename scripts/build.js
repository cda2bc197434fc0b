// Builds dist. npm runs this to pack the package and to install it from git, so it has to work on Node 20 too.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { tsc } from "./tsc.js";

const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));

// `npm pack` in a fresh clone installs nothing by itself. Its standard output is the tarball's name, so this keeps off it.
if (!existsSync(path("node_modules/typescript"))) {
  execSync("npm ci --include=dev --ignore-scripts --no-dry-run", { cwd: path("."), stdio: ["ignore", 2, 2] });
}
const { buildInspector } = await import("./build-inspector.js");
await buildInspector();
rmSync(path("dist"), { recursive: true, force: true });
tsc("--project", "tsconfig.build.json");
cpSync(path("src/cli/starter"), path("dist/cli/starter"), { recursive: true });
chmodSync(path("dist/cli/bin.js"), 0o755);
