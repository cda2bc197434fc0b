// Bundles the inspector into one page, as a module that the Worker serves, so that an app needs no assets for it.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const target = fileURLToPath(new URL("../src/worker/inspector.generated.ts", import.meta.url));

export async function buildInspector() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ["src/inspector/main.tsx"],
    outdir: "inspector",
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
    target: "es2022",
  });
  const [script, style] = [".js", ".css"].map((type) => outputFiles.find(({ path }) => path.endsWith(type)).text);
  const page = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Edgeroom inspector</title>
<meta name="viewport" content="width=device-width,initial-scale=1"><link rel="icon" href="data:,">
<style>${style}</style><body><script type="module">${script}</script></body></html>`;
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; connect-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'`;
  const module = `// Written by scripts/build-inspector.js.
export const INSPECTOR_PAGE: string = ${JSON.stringify(page)};
export const INSPECTOR_POLICY: string = ${JSON.stringify(policy)};
`;
  // A running \`wrangler dev\` watches the file: it is left alone when it is current, and never seen half written.
  if (existsSync(target) && readFileSync(target, "utf8") === module) return;
  writeFileSync(`${target}.${process.pid}`, module);
  renameSync(`${target}.${process.pid}`, target);
}

/** The name under which vitest runs a global setup. */
export const setup = buildInspector;

if (import.meta.main) await buildInspector();
