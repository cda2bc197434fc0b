// Type-checks the source, after writing the one module that is generated. Arguments go to tsc.
// What a page imports is checked once more, against only what the oldest supported browser has (CL1).
// The templates are checked as `init` lays them out. Their vite.config.ts is left to check-package, which has its plugin.
// The benchmarks are checked against the types of their peers, which are installed if need be.
import { installPeers } from "../bench/peers.ts";
import { buildInspector } from "./build-inspector.js";
import { tsc } from "./tsc.js";

await buildInspector();
tsc(...process.argv.slice(2));
tsc("--project", "tsconfig.starter.json");
tsc("--project", "test/client/oldest-browser");
installPeers("typed");
tsc("--project", "bench");
