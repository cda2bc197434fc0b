import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export interface Options {
  /** A short pass, without the packages in bench/package.json or the data folder. */
  quick: boolean;
  /** A folder with `vox/` and `movingai/` in it. */
  data?: string;
}

export interface Row {
  name: string;
  unit: string;
  ours: number;
  peer?: number;
  peerName?: string;
  better: "lower" | "higher";
  /** The ratio by which ours should beat the peer. */
  target?: number;
  /** The figure that ours should reach, whatever the peer does. */
  goal?: number;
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
  return times.map((side) => percentile(side, 0.5));
}

/** The heap and the array buffers that are in use, after collecting the garbage. Compiled code is left out. */
export function memoryInUse(): { bytes: number; bufferBytes: number } {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  for (let i = 0; i < 3; i++) collect();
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
  return percentile(sizes, 0.5);
}

/** Seeded numbers in [0, 1), from the Lehmer generator. */
export function seeded(seed: number): () => number {
  let state = seed * 7919;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}
