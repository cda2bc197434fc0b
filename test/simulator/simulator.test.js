import { describe, expect, test } from "vitest";
import { ENTRIES, STATES, STEPS } from "./fault-injector.js";
import { simulate } from "./story.js";

const SEEDS = 200;
const BATCH = 20;
const FIRSTS = Array.from({ length: SEEDS / BATCH }, (_, index) => 1 + index * BATCH);

/** Of the seeds, the share that has to reach each point. */
const LEAST_SHARES = {
  "both wires": 0.7,
  "motion section": 0.8,
  "shared section": 0.08,
  guess: 0.7,
  mispredicted: 0.5,
  "confirmed spawn": 0.2,
  "named guess": 0.08,
  "guess in a snapshot": 0.4,
  "guess in a stream": 0.02,
  "keys in a snapshot": 0.02,
  "exact others": 0.05,
  "drawn rider": 0.25,
  "whole history": 0.25,
  "expired history": 0.03,
  "replayed motion": 0.12,
  "recorded migration": 0.06,
};

async function play(seed, log) {
  try {
    return await simulate(seed, log);
  } catch (cause) {
    throw new Error(`Seed ${seed} failed. To watch it: npm run simulate -- 1 --from ${seed} --trace`, { cause });
  }
}

const batches = new Map();

async function playBatch(first) {
  if (batches.has(first)) return batches.get(first);
  const runs = [];
  for (let seed = first; seed < first + BATCH; seed++) runs.push(await play(seed));
  batches.set(first, runs);
  return runs;
}

describe("the simulator", () => {
  test.each(FIRSTS)(`RP10, ID2, CM2, CM5, ST1, DS2: ${BATCH} seeds from %i keep the contract`, async (first) => {
    expect(await playBatch(first)).toHaveLength(BATCH);
  });

  test("those seeds stop the room in every cell of the lifecycle table, and at every step of a tick", async () => {
    const runs = [];
    for (const first of FIRSTS) runs.push(...(await playBatch(first)));
    const reached = new Set(runs.flatMap((run) => [...run.reached]));
    const cells = STATES.flatMap((state) => ENTRIES.map((entry) => `${state} × ${entry}`));
    const faults = ["failed commit", "fenced", "lost hello", "lost update", "lost command", "late record", "busy tick"];
    const sizes = ["full room", "job_refused", "streamed snapshot", "piece", "edgeroom.1", "edgeroom.2"];
    const matches = ["held", "declined", "abandoned"];
    expect([...cells, ...STEPS, ...faults, ...sizes, ...matches].filter((point) => !reached.has(point))).toEqual([]);
    const total = (count) => runs.reduce((sum, run) => sum + run[count], 0);
    expect(total("callsDone")).toBeGreaterThan(10 * SEEDS);
    expect(total("replicasAudited")).toBeGreaterThan(4 * SEEDS);
  });

  test("PR1, PR2, PR3, HI1, HI2: many of those seeds mix both wires, and meet each part of prediction and of history", async () => {
    const runs = [];
    for (const first of FIRSTS) runs.push(...(await playBatch(first)));
    const shareOf = (point) => runs.filter(({ reached }) => reached.has(point)).length / SEEDS;
    for (const [point, least] of Object.entries(LEAST_SHARES)) expect(shareOf(point), point).toBeGreaterThan(least);
  });

  test("a seed plays the same way twice", async () => {
    const traces = [[], []];
    for (const lines of traces) await play(5, (...words) => lines.push(words.join(" ")));
    expect(traces[0].length).toBeGreaterThan(10);
    expect(traces[1]).toEqual(traces[0]);
  });
});
