// Runs the benchmarks, each part in a process of its own so that none inherits another's heap or compiled code.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildInspector } from "../scripts/build-inspector.js";
import { messageOf } from "../src/base/errors.ts";
import type { Options, Row } from "./measure.ts";
import { chart, table } from "./report.ts";

interface Part {
  /** The module that exports it, under the part's name. */
  file: string;
  /** It runs servers, in real time, so the quick pass leaves it out. */
  servers?: boolean;
}

const PARTS: Record<string, Part> = {
  replication: { file: "./rooms/replication.ts" },
  scaling: { file: "./rooms/replication.ts" },
  memory: { file: "./rooms/footprint.ts" },
  retention: { file: "./rooms/footprint.ts" },
  waking: { file: "./rooms/footprint.ts" },
  budget: { file: "./rooms/budget.ts" },
  growth: { file: "./rooms/growth.ts" },
  tables: { file: "./rooms/tables.ts" },
  sockets: { file: "./workerd/sockets.js", servers: true },
  size: { file: "./workerd/sockets.js", servers: true },
  players: { file: "./workerd/players.js", servers: true },
  cost: { file: "./workerd/players.js", servers: true },
  mail: { file: "./workerd/mail.js", servers: true },
  voxels: { file: "./voxels/queries.ts" },
  paths: { file: "./voxels/paths.ts" },
  layouts: { file: "./voxels/layouts.ts" },
};

const here = import.meta.dirname;
const docs = join(here, "../docs");

const USAGE = `npm run bench -- [parts...] [options]

Measures Edgeroom beside its peers. docs/performance.md explains each part.
Parts, all by default: ${Object.keys(PARTS).join(" ")}

  --quick        some seconds at small sizes, with no peers and no servers; its figures mean nothing
  --data FOLDER  a folder with vox/ and movingai/ in it, for real worlds and maps
  --write        put the figures and charts into docs/performance.md`;

function stop(message: string): never {
  console.error(message);
  process.exit(1);
}

function readArguments() {
  const flag = { type: "boolean", default: false } as const;
  const options = { quick: flag, write: flag, help: flag, data: { type: "string" } } as const;
  try {
    const parsed = parseArgs({ options, allowPositionals: true });
    const unknown = parsed.positionals.find((name) => !Object.hasOwn(PARTS, name));
    return unknown === undefined ? parsed : stop(`There is no part "${unknown}".\n\n${USAGE}`);
  } catch (error) {
    return stop(`${messageOf(error)}\n\n${USAGE}`);
  }
}

function installPeers(): void {
  const { devDependencies } = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
  if (Object.keys(devDependencies).every((name) => existsSync(join(here, "node_modules", name)))) return;
  console.error("Installing the peers into bench/node_modules.");
  const shell = process.platform === "win32";
  const { status } = spawnSync("npm", ["ci", "--include=dev", "--ignore-scripts"], {
    cwd: here,
    stdio: "inherit",
    shell,
  });
  if (status !== 0) stop("`npm ci` failed in bench/: see its output above.");
}

/** Replaces what stands between a part's markers in docs/performance.md, and draws its chart. */
function publish(name: string, options: Options, rows: Row[], tables: string): void {
  const page = join(docs, "performance.md");
  const command = `npm run bench -- ${name}${options.data && ["paths", "layouts"].includes(name) ? " --data FOLDER" : ""}`;
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  const source = `\`${command}\`, on ${machine}, Node ${process.versions.node}.`;
  const section = [
    `<!-- ${name} -->`,
    source,
    tables,
    `![A chart of these figures](charts/${name}.svg)`,
    "<!-- end -->",
  ];
  const markers = new RegExp(`<!-- ${name} -->.*?<!-- end -->`, "s");
  mkdirSync(join(docs, "charts"), { recursive: true });
  writeFileSync(join(docs, "charts", `${name}.svg`), chart(name, rows));
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(markers, () => section.join("\n\n")),
  );
}

async function runPart(name: string, options: Options, write: boolean): Promise<void> {
  if (PARTS[name].servers) await buildInspector();
  const module = await import(PARTS[name].file);
  const rows: Row[] = await module[name](options);
  const tables: string = module.layoutTables?.(rows) ?? table(rows);
  console.log(`\n## ${name}\n\n${tables}`);
  if (write) publish(name, options, rows, tables);
}

const { values, positionals } = readArguments();
const { quick, write, help, data: given } = values;
if (help) {
  console.log(USAGE);
  process.exit();
}
const data = given && resolve(process.env.INIT_CWD ?? ".", given);
const names =
  positionals.length > 0 ? positionals : Object.keys(PARTS).filter((name) => !(quick && PARTS[name].servers));

if (quick && write) stop("The quick pass's figures mean nothing, so --write does not go with --quick.");
if (data && !existsSync(data)) stop(`There is no folder ${data}.`);
if (names.some((name) => PARTS[name].servers) && (quick || process.platform !== "linux")) {
  stop("The parts sockets, size, players, cost and mail run only in full and on Linux. Name the others.");
}
if (!quick) installPeers();
if (quick || names.length === 1) {
  for (const name of names) await runPart(name, { quick, data }, write);
} else {
  const flags = [...(data ? ["--data", data] : []), ...(write ? ["--write"] : [])];
  const run = (name: string) =>
    spawnSync(process.execPath, [import.meta.filename, name, ...flags], { stdio: "inherit" });
  const failed = names.filter((name) => run(name).status !== 0);
  if (failed.length > 0) stop(`These parts failed: ${failed.join(", ")}.`);
}
