// Type-checks the source, after writing the one module that is generated. Arguments go to tsc.
import { buildInspector } from "./build-inspector.js";
import { tsc } from "./tsc.js";

await buildInspector();
tsc(...process.argv.slice(2));
