// Serves the sandbox on this computer. Arguments go to `wrangler dev`, which builds the page first.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { withMissingSecrets } from "../src/cli/secrets.ts";

const root = fileURLToPath(new URL("..", import.meta.url));

const secrets = withMissingSecrets(root);
if (secrets) writeFileSync(join(root, secrets.file), secrets.content, { mode: 0o600 });

const args = process.argv.slice(2);
// Left to itself, wrangler would move to another port without a word when this one is taken.
if (!args.some((arg) => /^--port(=|$)/.test(arg))) args.push("--port", "8787");

const wrangler = join(root, "node_modules", "wrangler", "bin", "wrangler.js");
const child = spawn(process.execPath, [wrangler, "dev", ...args], { cwd: root, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 1));
