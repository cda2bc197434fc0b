// dev.ts: `npm start`. Vite serves the page with hot reloading, and passes the Worker's routes on to it.
import { parseArgs } from "node:util";
import { createServer } from "vite";
import { unstable_startWorker } from "wrangler";

/** Put your own routes under /api, or add them here. */
const WORKER_ROUTES = "^/(rooms|match|admin|health|api)([/?]|$)";

const { values: options } = parseArgs({
  options: { ip: { type: "string", default: "localhost" }, port: { type: "string", default: "8787" } },
});

const worker = await unstable_startWorker({
  config: "wrangler.toml",
  // Vite has the page, so wrangler need not build it.
  build: { custom: { command: "" } },
  assets: "public",
  dev: { server: { hostname: "127.0.0.1", port: 0 }, inspector: false, watch: true, persist: ".wrangler/state" },
});

const vite = await createServer({
  clearScreen: false,
  server: {
    host: options.ip,
    port: Number(options.port),
    proxy: { [WORKER_ROUTES]: { target: (await worker.url).origin, ws: true } },
    watch: { ignored: ["**/.wrangler/**", "**/.edgeroom/**"] },
  },
});
await vite.listen();
// wrangler prints the Worker's own address as it starts. The page's comes last, since it is the one to open.
await worker.fetch("http://localhost/health");
vite.printUrls();
