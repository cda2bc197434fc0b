import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export interface Options {
  /** A short pass, without the packages in bench/package.json or the data folder. */
  quick: boolean;
  /** A folder with `vox/` and `movingai/` in it. */
  data?: string;
}

/** One figure of one run. */
export interface Row {
  /** Rows of one group share a table, which has this as its title. */
  group?: string;
  name: string;
  unit: string;
  ours: number;
  peer?: number;
  peerName?: string;
  /** Figures by the titles of their columns, where the table has more sides than Edgeroom and one peer. */
  columns?: Record<string, number>;
}

export function row(name: string, unit: string, ours: number, peer?: number, peerName?: string): Row {
  return peer === undefined ? { name, unit, ours } : { name, unit, ours, peer, peerName };
}

export function grouped(group: string, rows: Row[]): Row[] {
  return rows.map((each) => ({ ...each, group }));
}

/** One side of a race. `run` gives a digest of its answers, and `prepare` is not timed. */
export interface Runner {
  prepare?(): void;
  run(round: number): number;
}

const WARM_UP_ROUNDS = 2;

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function cpuNs(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) * 1000;
}

/** Runs the sides in turn, and gives each one's median CPU nanoseconds. Throws when their answers differ. */
export function race(name: string, rounds: number, runners: readonly Runner[]): number[] {
  const times = runners.map((): number[] => []);
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    const answers: number[] = [];
    for (let turn = 0; turn < runners.length; turn++) {
      const side = (turn + round) % runners.length;
      runners[side].prepare?.();
      const time = cpuNs(() => {
        answers[side] = runners[side].run(round);
      });
      if (round >= WARM_UP_ROUNDS) times[side].push(time);
    }
    if (!answers.every((answer) => Math.abs(answer - answers[0]) <= 1e-9 * Math.abs(answers[0]))) {
      throw new Error(`${name}: the answers differ: ${answers.join(", ")}`);
    }
  }
  return times.map((side) => median(side));
}

setFlagsFromString("--expose-gc");
const collect: () => void = runInNewContext("gc");
let collections = 3;

/** For the quick pass, which would spend half of its time collecting garbage for figures that nobody reads. */
export function skipCollections(): void {
  collections = 0;
}

/** The heap and the array buffers that are in use, after collecting the garbage. Compiled code is left out. */
export function memoryInUse(): { bytes: number; bufferBytes: number } {
  for (let i = 0; i < collections; i++) collect();
  const { arrayBuffers } = process.memoryUsage();
  const spaces = getHeapSpaceStatistics().filter(({ space_name }) => !/code|trusted/.test(space_name));
  const heapUsed = spaces.reduce((sum, space) => sum + space.space_used_size, 0);
  return { bytes: heapUsed + arrayBuffers, bufferBytes: arrayBuffers };
}

/** The memory that what `build` makes keeps alive: the median of three. */
export function retainedBytes(build: () => unknown): number {
  const used = () => memoryInUse().bytes;
  const kept: unknown[] = [];
  const sizes = [0, 1, 2].map(() => {
    const before = used();
    kept.push(build());
    return used() - before;
  });
  return median(sizes);
}

/** Seeded numbers in [0, 1), from the Lehmer generator. */
export function seeded(seed: number): () => number {
  let state = seed * 7919;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}
