// Runs the benchmarks. Each run of each part is a process of its own, so that none inherits a heap or compiled code.
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/base/errors.ts";
import { type Row, skipCollections } from "./measure.ts";
import { publish } from "./page.ts";
import { PARTS } from "./parts.ts";
import { installPeers } from "./peers.ts";
import { tables } from "./report.ts";

/** A published range is of this many runs at least. */
const RUNS = 3;

const USAGE = `npm run bench -- [parts...] [options]

Measures Edgeroom beside its peers. docs/performance.md explains each part.
Parts, all by default: ${Object.keys(PARTS).join(" ")}

  --quick        some seconds at small sizes, with no peers and no servers; its figures mean nothing
  --runs N       how often to run each part; ${RUNS} by default
  --data FOLDER  a folder with vox/ and movingai/ in it, for real worlds and maps
  --write        put the figures and charts into docs/performance.md`;

function stop(message: string): never {
  console.error(message);
  process.exit(1);
}

function readArguments() {
  const flag = { type: "boolean", default: false } as const;
  const text = { type: "string" } as const;
  const options = { quick: flag, write: flag, help: flag, data: text, runs: text };
  try {
    const parsed = parseArgs({ options, allowPositionals: true });
    const unknown = parsed.positionals.find((name) => !Object.hasOwn(PARTS, name));
    return unknown === undefined ? parsed : stop(`There is no part "${unknown}".\n\n${USAGE}`);
  } catch (error) {
    return stop(`${messageOf(error)}\n\n${USAGE}`);
  }
}

/** Undefined if a run fails. */
async function runApart(name: string, count: number, data: string | undefined): Promise<Row[][] | undefined> {
  const runs: Row[][] = [];
  for (let run = 1; run <= count; run++) {
    const child = fork(new URL("parts.ts", import.meta.url), data ? [name, data] : [name], {
      serialization: "advanced",
    });
    child.on("message", (rows: Row[]) => runs.push(rows));
    await once(child, "close");
    if (child.exitCode !== 0 || runs.length !== run) return undefined;
  }
  return runs;
}

const { values, positionals } = readArguments();
const { quick, write, help } = values;
if (help) {
  console.log(USAGE);
  process.exit();
}
const count = Number(values.runs ?? RUNS);
const data = values.data && resolve(process.env.INIT_CWD ?? ".", values.data);
const names =
  positionals.length > 0 ? positionals : Object.keys(PARTS).filter((name) => !(quick && PARTS[name].servers));
const withServers = names.filter((name) => PARTS[name].servers);

if (!Number.isInteger(count) || count < 1) stop("--runs takes a whole number, from 1.");
if (quick && write) stop("The quick pass's figures mean nothing, so --write does not go with --quick.");
if (write && count < RUNS) stop(`--write needs ${RUNS} runs or more, to give each figure a range.`);
if (data && !existsSync(data)) stop(`There is no folder ${data}.`);
if (withServers.length > 0 && (quick || process.platform !== "linux")) {
  stop(`These parts run only in full and on Linux: ${withServers.join(", ")}. Name the others.`);
}
if (quick) skipCollections();
else installPeers("all");
if (withServers.length > 0) await (await import("../scripts/build-inspector.js")).buildInspector();

const failed: string[] = [];
for (const name of names) {
  const startMs = performance.now();
  const runs = quick ? [await PARTS[name].run({ quick, data })] : await runApart(name, count, data);
  if (!runs) {
    failed.push(name);
    continue;
  }
  console.log(`\n## ${name} (${((performance.now() - startMs) / 1000).toFixed(1)} s)\n\n${tables(runs)}`);
  if (write) publish(name, `npm run bench -- ${name}${data && PARTS[name].readsData ? " --data FOLDER" : ""}`, runs);
}
if (failed.length > 0) stop(`These parts failed: ${failed.join(", ")}.`);
