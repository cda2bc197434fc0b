import { describe, expect, test } from "vitest";
import { FAULTS, STEPS, simulateRooms } from "./story.js";

const SEEDS = 160;
const BATCH = 10;
const FIRSTS = Array.from({ length: SEEDS / BATCH }, (_, index) => 1 + index * BATCH);

const REFUSALS = ["spoiled", "internal", "not_found", "room_closed", "no_entry", "room_full", "already_seated"];
const OUTCOMES = [
  ...["lost", "late", "repeated", "twinned"].flatMap((fate) => [`${fate} batch`, `${fate} reply`]),
  ...[...REFUSALS, "too_many_entities"].map((code) => `refused ${code}`),
  ...["failed commit", "hibernation", "created again", "awaited a field", "awaited a version", "job_refused"],
  ...["message awaited an index", "refund awaited an index"],
  ...["carried reference", "deepest call", "followed", "forwarded join", "inquiry", "call travelled", "page kicked"],
  ...[
    "edgeroom.1",
    "guess mispredicted",
    "guess travelled",
    "named guess",
    "carried rider",
    "parted rider",
    "drawn rider",
  ],
];

async function play(seed, log) {
  try {
    return await simulateRooms(seed, log);
  } catch (cause) {
    throw new Error(`Seed ${seed} failed. To watch it: npm run simulate -- 1 --rooms --from ${seed} --trace`, {
      cause,
    });
  }
}

const played = new Map();

async function playSeeds(first, count) {
  const seeds = Array.from({ length: count }, (_, index) => first + index);
  for (const seed of seeds) if (!played.has(seed)) played.set(seed, await play(seed));
  return seeds.map((seed) => played.get(seed));
}

describe("the simulation of several rooms", () => {
  test.each(FIRSTS)(`XR1, XR2, XR3, XR4: ${BATCH} seeds from %i keep the contract`, async (first) => {
    expect(await playSeeds(first, BATCH)).toHaveLength(BATCH);
  });

  test("those seeds stop a room at every step, and meet every fault and refusal", async () => {
    const runs = await playSeeds(1, SEEDS);
    const reached = new Set(runs.flatMap((run) => [...run.reached]));
    expect([...STEPS, ...FAULTS, ...OUTCOMES].filter((point) => !reached.has(point))).toEqual([]);
    const total = (count) => runs.reduce((sum, run) => sum + run[count], 0);
    expect(total("callsDone")).toBeGreaterThan(4 * SEEDS);
    expect(total("letters")).toBeGreaterThan(8 * SEEDS);
  });

  test("a seed plays the same way twice", async () => {
    const traces = [[], []];
    for (const lines of traces) await play(5, (...words) => lines.push(words.join(" ")));
    expect(traces[0].length).toBeGreaterThan(10);
    expect(traces[1]).toEqual(traces[0]);
  });
});
