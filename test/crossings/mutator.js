// Mutations that reach the decoders behind MessagePack and checksums. FUZZ_RUNS=20000 runs longer, and FUZZ_SEED=7 from there.
import { expect } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { unpack } from "../../src/base/unpack.ts";
import { mutate, seeded } from "../workerd/mutations.js";

const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 1);
/** For one input, with all that is done to try it. It is CPU time, so a busy machine does not count. */
const MOST_CPU_MS = 3000;
const MOST_BUFFER_BYTES = 128 * 1024 * 1024;
const NUMBERS = [-1, 0, 1, 2, 0.5, 255, 4096, 2 ** 24, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 1e308, NaN, Infinity];
const ODDITIES = [...NUMBERS, null, true, "", "__proto__", "constructor", "hero", [], [[]], [null], {}, { $map: [1] }];

function unpacked(bytes) {
  try {
    const value = unpack(bytes.slice(), "no");
    return typeof value === "object" ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Each place in a value, with its holder. */
function* placesIn(holder) {
  for (const [key, value] of Object.entries(holder)) {
    yield [holder, key];
    if (value && typeof value === "object" && !(value instanceof Uint8Array)) yield* placesIn(value);
  }
}

/** A copy with one part changed, left out or repeated. Binary parts are favoured, since other decoders lie behind them. */
export function mutateValue(original, random) {
  const root = [structuredClone(original)];
  const places = [...placesIn(root)];
  const binary = places.filter(([holder, key]) => holder[key] instanceof Uint8Array);
  const pick = (items) => items[random(items.length)];
  const [holder, key] = pick(binary.length > 0 && random(2) ? binary : places);
  const [value, way] = [holder[key], random(8)];
  if (value instanceof Uint8Array && way > 0) holder[key] = mutateBytes(value, random);
  else if (way === 1 && Array.isArray(holder)) holder.splice(key, 1, ...pick([[], [value, value]]));
  else if (way === 1) delete holder[key];
  else if (typeof value === "number" && way > 3) holder[key] = pick([...NUMBERS, value - 1, value + 1]);
  else holder[key] = structuredClone(pick(ODDITIES));
  return root[0];
}

/** Bytes that are MessagePack, or that end in it, mostly stay so. */
export function mutateBytes(bytes, random) {
  const starts = random(4) ? Array.from(bytes.subarray(0, 400).keys()) : [];
  const start = starts.find((at) => (at === 0 || bytes[at] >> 4 === 8) && unpacked(bytes.subarray(at)));
  if (start === undefined || (start > 0 && random(2))) return new Uint8Array(mutate(bytes, random));
  const rest = pack(mutateValue(unpacked(bytes.subarray(start)), random) ?? null);
  return new Uint8Array(Buffer.concat([bytes.subarray(0, start), rest]));
}

/** "ok", or the code of a `RoomError`. Anything else that is thrown fails the input. */
export async function named(run) {
  try {
    await run();
    return "ok";
  } catch (error) {
    if (error.name === "RoomError") return error.code;
    throw error;
  }
}

/** Tries one input for each seed, and gives the set of their outcomes. Each different failure is reported, with a seed. */
export async function fuzz(usualRuns, attempt) {
  const [outcomes, failures] = [new Set(), new Map()];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + Number(process.env.FUZZ_RUNS ?? usualRuns); seed++) {
    const [cpu, { arrayBuffers }] = [process.cpuUsage(), process.memoryUsage()];
    try {
      for (const outcome of [await attempt(seeded(seed), seed)].flat()) outcomes.add(outcome);
      expect(process.cpuUsage(cpu).user / 1000, "its CPU time").toBeLessThan(MOST_CPU_MS);
      expect(process.memoryUsage().arrayBuffers - arrayBuffers, "its buffers").toBeLessThan(MOST_BUFFER_BYTES);
    } catch (error) {
      const where = error.stack?.match(/src\/.*/)?.[0] ?? "";
      failures.set(
        `${where} ${error.message.replace(/\d+/g, "").slice(0, 90)}`,
        `seed ${seed}: ${error.message} ${where}`,
      );
    }
  }
  expect([...failures.values()]).toEqual([]);
  return [...outcomes];
}
