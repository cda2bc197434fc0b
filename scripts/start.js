// Serves the sandbox on this computer. Arguments go to `wrangler dev`, which builds the page first.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

function addMissingSecrets(file) {
  const present = existsSync(file) ? readFileSync(file, "utf8") : "";
  const lines = ["EDGEROOM_SECRET", "EDGEROOM_ADMIN_KEY"]
    .filter((name) => !new RegExp(`^\\s*(export\\s+)?${name}\\s*=`, "m").test(present))
    .map((name) => `${name}=${randomBytes(32).toString("hex")}\n`);
  if (lines.length === 0) return;
  const lineBreak = present === "" || present.endsWith("\n") ? "" : "\n";
  appendFileSync(file, lineBreak + lines.join(""), { mode: 0o600 });
}

addMissingSecrets(join(root, ".dev.vars"));

const args = process.argv.slice(2);
// Left to itself, wrangler would move to another port without a word when this one is taken.
if (!args.some((arg) => /^--port(=|$)/.test(arg))) args.push("--port", "8787");

const wrangler = join(root, "node_modules", "wrangler", "bin", "wrangler.js");
const child = spawn(process.execPath, [wrangler, "dev", ...args], { cwd: root, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 1));
