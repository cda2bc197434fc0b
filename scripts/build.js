// Builds dist. npm runs this to pack the package and to install it from git, so it has to work on Node 20 too.
import { chmodSync, cpSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildInspector } from "./build-inspector.js";
import { tsc } from "./tsc.js";

const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));

await buildInspector();
rmSync(path("dist"), { recursive: true, force: true });
tsc("--project", "tsconfig.build.json");
cpSync(path("src/cli/starter"), path("dist/cli/starter"), { recursive: true });
chmodSync(path("dist/cli/bin.js"), 0o755);
