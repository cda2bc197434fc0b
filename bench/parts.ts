// The parts of the benchmark. Run as a program, this makes one run of one part and sends its rows to its parent.
import type { Options, Row } from "./measure.ts";

interface Part {
  run(options: Options): Promise<Row[]>;
  /** It runs servers, in real time, so the quick pass leaves it out. */
  servers?: boolean;
  /** It measures more when it is given the data folder. */
  readsData?: boolean;
}

export const PARTS: Record<string, Part> = {
  replication: { run: async (options) => (await import("./rooms/replication.ts")).replication(options) },
  scaling: { run: async (options) => (await import("./rooms/replication.ts")).scaling(options) },
  memory: { run: async (options) => (await import("./rooms/footprint.ts")).memory(options) },
  retention: { run: async (options) => (await import("./rooms/footprint.ts")).retention(options) },
  waking: { run: async (options) => (await import("./rooms/footprint.ts")).waking(options) },
  writes: { run: async (options) => (await import("./rooms/writes.ts")).writes(options) },
  budget: { run: async (options) => (await import("./rooms/budget.ts")).budget(options) },
  growth: { run: async (options) => (await import("./rooms/growth.ts")).growth(options) },
  tables: { run: async (options) => (await import("./rooms/tables.ts")).tables(options) },
  history: { run: async (options) => (await import("./rooms/history.ts")).history(options) },
  sockets: { run: async () => (await import("./workerd/sockets.ts")).sockets(), servers: true },
  size: { run: async () => (await import("./workerd/sockets.ts")).size(), servers: true },
  players: { run: async () => (await import("./workerd/players.ts")).players(), servers: true },
  cost: { run: async () => (await import("./workerd/cost.ts")).cost(), servers: true },
  mail: { run: async () => (await import("./workerd/mail.ts")).mail(), servers: true },
  voxels: { run: async (options) => (await import("./voxels/queries.ts")).voxels(options) },
  paths: { run: async (options) => (await import("./voxels/paths.ts")).paths(options), readsData: true },
  layouts: { run: async (options) => (await import("./voxels/layouts.ts")).layouts(options), readsData: true },
};

if (process.argv[1] === import.meta.filename) {
  const [name, data] = process.argv.slice(2);
  const rows = await PARTS[name].run({ quick: false, data });
  process.send?.(rows, () => process.exit());
}
