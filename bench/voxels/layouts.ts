import { deflateRawSync } from "node:zlib";
import type { Point } from "../../src/voxel/index.ts";
import { type Options, percentile, type Row, race, row, seeded } from "../measure.ts";
import { Octree } from "./octree.ts";
import { house, islands, randomCells, randomDirection, type Scene, terrain } from "./scenes.ts";
import { Bitmaps, Dense, Paletted, RawChunks, type Store } from "./stores.ts";

type Workloads = typeof import("./workloads.ts");
type Side = { store: Store; work: Workloads };
type Report = (measure: string, unit: string, values: number[]) => void;

const LAYOUTS: [string, new (size: Point) => Store][] = [
  ["paletted (shipped)", Paletted],
  ["dense array", Dense],
  ["raw chunks", RawChunks],
  ["octree", Octree],
  ["bitmap (holds less)", Bitmaps],
];
/** The layouts before this one hold every material. */
const BITMAP = 4;
const BATCH = 32;

/** Each layout gets a copy of the workloads, so that V8 compiles their loops for it alone. */
function sidesFor(size: Point): Promise<Side[]> {
  return Promise.all(
    LAYOUTS.map(async ([, Layout], i) => ({
      store: new Layout(size),
      work: await import(`./workloads.ts?layout=${i}`),
    })),
  );
}

function triples(cells: Int32Array, count = cells.length / 3): Point[] {
  return Array.from({ length: count }, (_, i) => [cells[3 * i], cells[3 * i + 1], cells[3 * i + 2]]);
}

/** Air cells beside solid ones, where players look and build. */
function surfaceCells(scene: Scene, store: Store, count: number): Int32Array {
  const found: number[] = [];
  const [width, height, depth] = scene.size;
  scene.forEach((x, y, z) => {
    const inside = x > 0 && z > 0 && x < width - 1 && y < height - 2 && z < depth - 1;
    if (inside && !store.isSolid(x, y + 1, z)) found.push(x, y + 1, z);
  });
  const random = seeded(5);
  const picks = Array.from({ length: count }, () => 3 * Math.floor((random() * found.length) / 3));
  return Int32Array.from({ length: 3 * count }, (_, i) => found[picks[Math.floor(i / 3)] + (i % 3)]);
}

/** Cubes of 4³ cells, one after another, around surface cells. */
function brushCells(surface: Int32Array, size: Point): Int32Array {
  return surface.map((_, i) => {
    const [cell, axis] = [Math.floor(i / 3), i % 3];
    return Math.min(surface[3 * (cell >> 6) + axis], size[axis] - 4) + ((cell >> (2 * axis)) & 3);
  });
}

function measureSpace(sides: Side[], chunks: Point[], surface: Int32Array, report: Report): void {
  const kib = (measure: string, bytes: (store: Store) => number) =>
    report(
      measure,
      "KiB",
      sides.map(({ store }) => bytes(store) / 1024),
    );
  const encoded = (store: Store, some: Point[], pack = (bytes: Uint8Array) => bytes) =>
    some.reduce((sum, chunk) => sum + pack(store.encode(...chunk)).length, 0);
  const inView = chunks.filter(([x, , z]) => Math.hypot(x + 8 - surface[0], z + 8 - surface[2]) <= 64);
  kib("resident memory", (store) => store.residentBytes());
  kib("stored, without empty chunks", (store) => encoded(store, chunks));
  kib("streamed to a view of 64", (store) => encoded(store, inView));
  kib("streamed, each chunk deflated", (store) => encoded(store, inView, deflateRawSync));
  kib("retained by a reader over 64 edits", (store) => store.retainedBytes(triples(surface, 64)));
}

function measureTimes(sides: Side[], scene: Scene, surface: Int32Array, rounds: number, report: Report): void {
  const count = surface.length / 3;
  const anywhere = randomCells(scene.size, count, 6);
  const time = (measure: string, name: Exclude<keyof Workloads, "rays">, cells: Int32Array, end: number) => {
    const runners = sides.map(({ store, work }) => ({
      run: (round: number) => work[name](store, cells, 0, end, round),
    }));
    report(
      measure,
      "ns",
      race(measure, rounds, runners).map((ns) => ns / end),
    );
  };
  // One operation is shorter than the clock's own cost, so percentiles are of small batches, by the wall clock.
  const spread = (measure: string, name: "reads" | "edits", cells: Int32Array) => {
    const batches = sides.map(({ store, work }) =>
      Array.from({ length: count / BATCH }, (_, i) => {
        const start = performance.now();
        work[name](store, cells, i * BATCH, (i + 1) * BATCH, rounds + 2);
        return ((performance.now() - start) * 1e6) / BATCH;
      }),
    );
    for (const p of [50, 99])
      report(
        `${measure}, p${p}`,
        "ns",
        batches.map((times) => percentile(times, p / 100)),
      );
  };
  time("random read", "reads", anywhere, count);
  spread("random read", "reads", anywhere);
  time("6 neighbours", "sixNeighbours", surface, count / 2);
  time("26 neighbours", "allNeighbours", surface, count / 8);

  const random = seeded(7);
  const rays = triples(surface, count / 8).map(([x, y, z]): [Point, Point] => [
    [x + random(), y + random(), z + random()],
    randomDirection(random, 1),
  ]);
  const casting = sides.map(({ store, work }) => ({ run: () => work.rays(store, scene.size, rays, 512) }));
  report(
    "ray up to 512 long",
    "ns",
    race("rays", rounds, casting).map((ns) => ns / rays.length),
  );

  const brushes = brushCells(surface, scene.size);
  time("edit on a ragged boundary", "edits", surface, count);
  spread("edit on a ragged boundary", "edits", surface);
  time("local edit, in cubes of 4³", "edits", brushes, count);
  for (const cells of [anywhere, surface, brushes]) checkSame(sides, triples(cells));
}

function checkSame(sides: Side[], cells: Point[]): void {
  for (const cell of cells) {
    const id = sides[0].store.get(...cell);
    if (sides.some(({ store }, i) => store.get(...cell) !== (i === BITMAP ? Math.sign(id) : id))) {
      throw new Error(`The layouts differ at [${cell}]`);
    }
  }
}

function measureStreaming(sides: Side[], chunks: Point[], rounds: number, report: Report): void {
  const unloading = sides.map(({ store }) => {
    const stored = chunks.map((chunk) => store.encode(...chunk));
    const load = () => {
      for (const [i, chunk] of chunks.entries()) store.load(...chunk, stored[i]);
      return 0;
    };
    const unload = () => {
      for (const chunk of chunks) {
        store.encode(...chunk);
        store.unload(...chunk);
      }
      return 0;
    };
    return { prepare: load, run: unload };
  });
  const loading = unloading.map(({ prepare, run }) => ({ prepare: run, run: prepare }));
  const each = (times: number[]) => times.map((ns) => ns / chunks.length / 1000);
  report("encode and unload a chunk", "µs", each(race("unload", rounds, unloading)));
  report("decode and load a chunk", "µs", each(race("load", rounds, loading)));
}

/** Each is one edit to a chunk of so many materials, in which only cell 0 has the last, and the id that it writes. */
const CHANGES: [measure: string, materials: number, cell: number, id: number][] = [
  ["uniform to paletted", 1, 1, 9],
  ["palette past a width (4 to 5 materials)", 4, 1, 9],
  ["paletted to raw (256 to 257)", 256, 1, 299],
  ["raw to paletted (257 to 256)", 257, 0, 1],
  ["palette clean-up (5 to 4)", 5, 0, 1],
  ["paletted to uniform", 2, 0, 1],
];

async function measureChanges(count: number, rounds: number, report: Report): Promise<void> {
  const sides = await sidesFor([16 * count, 16, 16]);
  const chunks = Array.from({ length: count }, (_, i): Point => [16 * i, 0, 0]);
  for (const [measure, materials, cell, id] of CHANGES) {
    const runners = sides.map(({ store }) => {
      for (let i = 0; i < 4096; i++) {
        store.set(i & 15, i >> 8, (i >> 4) & 15, i === 0 ? materials : 1 + ((i >> 3) % Math.max(materials - 1, 1)));
      }
      const start = store.encode(0, 0, 0);
      const prepare = () => {
        for (const chunk of chunks) store.load(...chunk, start);
      };
      const run = () => {
        for (const [x] of chunks) {
          store.set(x + cell, 0, 0, id);
          store.settle?.(x, 0, 0);
        }
        return 0;
      };
      return { prepare, run };
    });
    report(
      measure,
      "µs",
      race(measure, rounds, runners).map((ns) => ns / count / 1000),
    );
    checkSame(sides, triples(randomCells([16, 16, 16], 4096, 8)).concat([[cell, 0, 0]]));
  }
}

/** The same worlds held five ways. The chart sets the shipped layout against the best of the others that hold as much. */
export async function layouts({ quick, data }: Options): Promise<Row[]> {
  const rows: Row[] = [];
  const reporter =
    (world: string): Report =>
    (measure, unit, values) => {
      const peer = Math.min(...values.slice(1, BITMAP));
      const columns = Object.fromEntries(LAYOUTS.map(([name], i) => [name, values[i]]));
      rows.push({ ...row(measure, unit, values[0], peer, "the best of the others"), group: world, columns });
    };
  const rounds = quick ? 1 : 7;
  const scenes = quick ? [terrain(48), islands(256)] : [terrain(256), islands(1024)];
  if (data && !quick) scenes.unshift(await house(data));
  for (const scene of scenes) {
    const sides = await sidesFor(scene.size);
    const used = new Map<number, Point>();
    scene.forEach((x, y, z, id) => {
      for (const { store } of sides) store.set(x, y, z, id);
      used.set((x >> 4) | ((z >> 4) << 10) | ((y >> 4) << 20), [x & ~15, y & ~15, z & ~15]);
    });
    const chunks = [...used.values()];
    for (const chunk of chunks) sides[0].store.settle?.(...chunk);
    const surface = surfaceCells(scene, sides[1].store, quick ? 4096 : 131_072);
    measureSpace(sides, chunks, surface, reporter(scene.name));
    measureStreaming(sides, chunks, rounds, reporter(scene.name));
    measureTimes(sides, scene, surface, rounds, reporter(scene.name));
  }
  await measureChanges(quick ? 16 : 512, rounds, reporter("one edit that changes a chunk's form"));
  return rows;
}
