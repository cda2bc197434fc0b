// Builds what the sandbox's Worker serves: its page, and the inspector. wrangler runs this before `dev` and `deploy`.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildInspector } from "./build-inspector.js";

await buildInspector();
await build({
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: ["room.html", "main.ts", "style.css", "icon.svg"].map((file) => `src/sandbox/page/${file}`),
  outdir: ".build/sandbox",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
  minify: true,
  sourcemap: true,
  logLevel: "warning",
});
