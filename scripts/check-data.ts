// Checks the readers and the path finder against a folder of real files. docs/files.md describes its layout.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf, RoomError } from "../src/base/errors.ts";
import { readSchem, readVox, writeVox } from "../src/formats/index.ts";
import type { Model } from "../src/voxel/types.ts";
import { checkPaths } from "./check-paths.ts";

/** MurmurHash3's finalizer. */
function mix(value: number): number {
  let h = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
  return (h ^ (h >>> 16)) >>> 0;
}

function measure(model: Model, zUp: boolean): Record<string, unknown> {
  let count = 0;
  let shapeHash = 0;
  let colorHash = 0;
  model.forEach((x, y, z, { color }) => {
    const h = zUp ? mix(mix(mix(x + 1) + model.size[2] - 1 - z) + y) : mix(mix(mix(x + 1) + y) + z);
    count++;
    shapeHash = (shapeHash + h) >>> 0;
    colorHash = (colorHash + mix(h ^ Number.parseInt(color.slice(1), 16))) >>> 0;
  });
  if (count !== model.count) throw new Error(`count is ${model.count}, but forEach visits ${count} cells`);
  return { size: model.size, count, shapeHash, colorHash };
}

function compare(label: string, actual: Record<string, unknown>, expected: Record<string, unknown>): void {
  for (const [key, value] of Object.entries(expected)) {
    if (String(actual[key]) !== String(value)) throw new Error(`${label}: ${key} is ${actual[key]}, not ${value}`);
  }
}

const isVox = (name: string) => name.startsWith("vox/");
const read = (name: string) => (isVox(name) ? readVox : readSchem)(readFileSync(join(folder, name)));

async function checkModel(name: string, expected: Record<string, unknown>): Promise<string> {
  const start = performance.now();
  const model = await read(name);
  const ms = Math.round(performance.now() - start);
  compare("read", measure(model, isVox(name)), expected);
  // A schematic's margin of air is not written, so only its count is comparable.
  const again = measure(await readVox(writeVox(model)), true);
  compare("written and read back", again, isVox(name) ? expected : { count: model.count });
  return `${model.count} cells, ${model.materials.length} materials, ${ms} ms`;
}

async function checkRefusal(name: string): Promise<string> {
  try {
    await read(name);
  } catch (error) {
    if (error instanceof RoomError) return `${error.code}: ${error.message}`;
    throw error;
  }
  throw new Error("it was read, and should have been refused");
}

async function report(name: string, check: () => Promise<string>): Promise<void> {
  try {
    console.log(`ok    ${name}: ${await check()}`);
  } catch (error) {
    console.log(`FAIL  ${name}: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scenarios: { type: "string", default: "20" } },
});
const scenarios = Number(values.scenarios);
// npm runs scripts from the package's root, and says where it was called.
const folder = resolve(process.env.INIT_CWD ?? ".", positionals[0] ?? "");
if (positionals.length !== 1 || !(scenarios >= 1) || !existsSync(join(folder, "expected.json"))) {
  console.error("Usage: npm run check-data -- FOLDER [--scenarios COUNT], where FOLDER holds an expected.json.");
  process.exit(2);
}

const answers: Record<string, Record<string, unknown>> = JSON.parse(
  readFileSync(join(folder, "expected.json"), "utf8"),
);
for (const [name, expected] of Object.entries(answers)) await report(name, () => checkModel(name, expected));
for (const refused of ["vox/unsupported", "schem/unsupported"].filter((path) => existsSync(join(folder, path)))) {
  for (const file of readdirSync(join(folder, refused))) {
    await report(`${refused}/${file}`, () => checkRefusal(`${refused}/${file}`));
  }
}
if (existsSync(join(folder, "movingai"))) {
  await report("movingai", async () => {
    const failures = checkPaths(join(folder, "movingai"), { scenarios });
    if (failures.length > 0) throw new Error(failures.join("\n      "));
    return `the first ${scenarios} scenarios of each map`;
  });
}
