// A long pass of every decoder's fuzz test, under a cap on the heap: `npm run fuzz -- [mutations]`.
import { spawnSync } from "node:child_process";

const mutations = Number(process.argv[2] ?? 5000);
if (!Number.isInteger(mutations) || mutations < 1) {
  console.error("Give the number of mutations, as in `npm run fuzz -- 20000`.");
  process.exit(2);
}

const passes = [
  { runs: mutations, args: ["test/room/fuzz", "test/formats/fuzz"] },
  // This file has two dozen decoders, and most of its runs build two rooms first.
  { runs: Math.ceil(mutations / 10), args: ["test/crossings/fuzz"] },
  {
    runs: mutations,
    args: ["test/workerd/backup", "test/workerd/admin", "test/workerd/directory", "--testNamePattern=mutat"],
  },
  // Each of these runs is a whole story, with many damaged frames.
  { runs: Math.ceil(mutations / 100), args: ["test/replication/convergence"] },
  {
    runs: Math.ceil(mutations / 100),
    args: ["test/crossings/journey", "test/crossings/hops", "test/crossings/upgrades"],
  },
];

for (const { runs, args } of passes) {
  const env = { ...process.env, FUZZ_RUNS: String(runs), NODE_OPTIONS: "--max-old-space-size=512" };
  const vitest = ["node_modules/vitest/vitest.mjs", "run", `--testTimeout=${120_000 + runs * 100}`, ...args];
  if (spawnSync(process.execPath, vitest, { env, stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
