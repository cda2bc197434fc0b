// A thread that reads a project's wrangler config with the project's wrangler, and takes wrangler's memory along when it ends.
import { createRequire } from "node:module";
import { parentPort, workerData } from "node:worker_threads";

const { config, env } = workerData;
const wrangler = createRequire(config)("wrangler");
parentPort?.postMessage(JSON.stringify(wrangler.unstable_readConfig({ config, env }, { hideWarnings: true })));
