import { describe, expect, test } from "vitest";
import { ENTRIES, STATES, STEPS } from "./fuse.js";
import { simulate } from "./story.js";

const SEEDS = 200;

/** Seeds that once failed. A change to the story changes what they play, so each fault also has a test in faults.test.js. */
const PINNED = {};

async function play(seed, log) {
  try {
    return await simulate(seed, log);
  } catch (cause) {
    throw new Error(`Seed ${seed} failed. To watch it: npm run simulate -- 1 --from ${seed} --trace`, { cause });
  }
}

describe("the simulator", () => {
  test(`RP10, ID2, CM2, CM5, ST1, DS2: ${SEEDS} seeds hold, stopped in every cell of the lifecycle and at every step`, async () => {
    const runs = [];
    for (let seed = 1; seed <= SEEDS; seed++) runs.push(await play(seed));

    const reached = new Set(runs.flatMap((run) => [...run.reached]));
    const cells = STATES.flatMap((state) => ENTRIES.map((entry) => `${state} × ${entry}`));
    expect([...cells, ...STEPS, "failed commit", "fenced"].filter((point) => !reached.has(point))).toEqual([]);
    const total = (count) => runs.reduce((sum, run) => sum + run[count], 0);
    expect(total("callsDone")).toBeGreaterThan(10 * SEEDS);
    expect(total("replicasAudited")).toBeGreaterThan(4 * SEEDS);
  });

  test("a seed plays the same way twice", async () => {
    const traces = [[], []];
    for (const lines of traces) await play(5, (...words) => lines.push(words.join(" ")));
    expect(traces[0].length).toBeGreaterThan(10);
    expect(traces[1]).toEqual(traces[0]);
  });

  test.each(Object.entries(PINNED))("seed %s: %s", async (seed) => {
    await expect(play(Number(seed))).resolves.toBeDefined();
  });
});
