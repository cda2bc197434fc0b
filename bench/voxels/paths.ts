import { join } from "node:path";
import type { Node } from "ngraph.graph";
import { FLYER, mapFiles, readMap, type Scenario, TOLERANCE } from "../../scripts/check-paths.ts";
import { Grid } from "../../src/voxel/grid.ts";
import type { Point, World } from "../../src/voxel/index.ts";
import { Search } from "../../src/voxel/path.ts";
import { cpuNs, type Options, type Row, race, row, seeded } from "../measure.ts";
import { PlainSearch } from "./plain-astar.ts";
import { terrain, worldOf } from "./scenes.ts";

const WALKER = { radius: 0.3, height: 1.8, step: 1, drop: 3 };
/** Past this many cells, a map is too large for the plain search's arrays. */
const PLAIN_CELLS = 16_000_000;

const idOf = ([x, y, z]: Point) => x | (z << 10) | (y << 20);
const apart = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** ngraph's A* on every move that the walker can make from these cells on, with the estimate that `findPath` uses. */
async function graphSearch(world: World, starts: Point[]): Promise<(from: Point, to: Point) => number> {
  const { default: createGraph } = await import("ngraph.graph");
  const { aStar } = await import("ngraph.path");
  const graph = createGraph<Point, number>();
  const queue = [...starts];
  for (const cell of queue) graph.addNode(idOf(cell), cell);
  for (const from of queue) {
    for (let i = 0; i < 9 * (WALKER.step + WALKER.drop + 1); i++) {
      const to: Point = [
        from[0] + (i % 3) - 1,
        from[1] + Math.floor(i / 9) - WALKER.drop,
        from[2] + (Math.floor(i / 3) % 3) - 1,
      ];
      if (i % 9 === 4 || world.moveVerdict(WALKER, from, to) !== "passable") continue;
      if (!graph.hasNode(idOf(to))) queue.push(graph.addNode(idOf(to), to).data);
      graph.addLink(idOf(from), idOf(to), apart(from, to));
    }
  }
  const finder = aStar(graph, {
    oriented: true,
    distance: (_from, _to, link) => link.data,
    heuristic({ data: a }, { data: b }) {
      const x = Math.abs(a[0] - b[0]);
      const z = Math.abs(a[2] - b[2]);
      const level = Math.max(x, z) + (Math.SQRT2 - 1) * Math.min(x, z);
      return Math.sqrt(level * level + (a[1] - b[1]) ** 2);
    },
  });
  return (from, to) => {
    const nodes: Node<Point>[] = finder.find(idOf(from), idOf(to));
    return nodes.reduce((sum, node, i) => sum + (i > 0 ? apart(node.data, nodes[i - 1].data) : 0), 0);
  };
}

/** Pairs of cells on the surface, about so far apart, with a way between them. */
function trips(world: World, side: number, distance: number, count: number): [Point, Point][] {
  const random = seeded(distance);
  const somewhere = (): Point => {
    const [x, z] = [Math.floor(random() * side), Math.floor(random() * side)];
    const ground = world.raycast([x + 0.5, 127, z + 0.5], [0, -1, 0], { maxDistance: 128 });
    return [x, ground.status === "hit" ? ground.cell[1] + 1 : 0, z];
  };
  const pairs: [Point, Point][] = [];
  while (pairs.length < count) {
    const [from, to] = [somewhere(), somewhere()];
    const fits = Math.abs(apart(from, to) / distance - 1) < 0.2;
    if (fits && world.findPath(WALKER, from, to).status === "found") pairs.push([from, to]);
  }
  return pairs;
}

async function walking(quick: boolean): Promise<Row[]> {
  const side = quick ? 64 : 256;
  const world = worldOf(terrain(side));
  const sets = (quick ? [32] : [32, 100, 220]).map((distance) => ({
    distance,
    pairs: trips(world, side, distance, quick ? 20 : Math.round(6000 / distance)),
  }));
  const peer = quick
    ? undefined
    : await graphSearch(
        world,
        sets.flatMap(({ pairs }) => pairs.map(([from]) => from)),
      );
  const searches = [(from: Point, to: Point) => world.findPath(WALKER, from, to).length, ...(peer ? [peer] : [])];
  return sets.map(({ distance, pairs }) => {
    const runners = searches.map((search) => ({ run: () => pairs.reduce((sum, pair) => sum + search(...pair), 0) }));
    const [ours, theirs] = race("walking", quick ? 1 : 7, runners).map((ns) => ns / pairs.length / 1e6);
    return row(`walking path, about ${distance} cells apart`, "ms", ours, theirs, "ngraph.path");
  });
}

/** Runs what `findPath` runs, but keeps the count of expansions. */
function fly(world: World, scenarios: Scenario[], weight: number) {
  if (!(world instanceof Grid)) throw new Error("Not a world of the engine's");
  return scenarios.map(({ from, to, length }) => {
    const search = new Search(world, FLYER, from, to, { weight });
    const path = search.advance(Infinity);
    const found = path?.status === "found";
    const right = found
      ? path.length > length - TOLERANCE && path.length < weight * length + TOLERANCE
      : path?.status === "partial";
    if (!right)
      throw new Error(`From [${from}] to [${to}]: ${path?.status} with length ${path?.length}, not ${length}`);
    return { found, length: path?.length ?? 0, optimal: length, expansions: search.expansions };
  });
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function flying(folder: string, file: string): Row[] {
  const name = file.replace(".3dmap", "");
  const { world, scenarios: all } = readMap(join(folder, file), 200);
  const small = (world.bounds?.max ?? []).reduce((cells, last) => cells * (last + 1), 1) <= PLAIN_CELLS;
  const scenarios = small ? all : all.slice(0, 40);
  const plain = small ? new PlainSearch(world) : undefined;
  let results = fly(world, scenarios.slice(0, 5), 1);
  const ours = () => {
    results = fly(world, scenarios, 1);
    return sum(results.map(({ length }) => length));
  };
  const theirs = (search: PlainSearch) => {
    search.expansions = 0;
    return sum(scenarios.map(({ from, to }) => search.length(from, to)));
  };
  const times = plain ? race(name, 3, [{ run: ours }, { run: () => theirs(plain) }]) : [cpuNs(ours)];
  const rate = (1000 * sum(results.map(({ expansions }) => expansions))) / times[0];
  const eager = fly(world, scenarios, 1.5);
  const found = eager.filter((result) => result.found);
  const excess = (100 * sum(found.map(({ length, optimal }) => length / optimal - 1))) / found.length;
  const [oursMs, plainMs] = times.map((ns) => ns / scenarios.length / 1e6);
  const matched = results.filter((result) => result.found).length;
  return [
    row(`flying, ${name}: expansions`, "M/s", rate),
    row(`flying, ${name}: one search`, "ms", oursMs, plainMs, "plain A*"),
    row(`flying, ${name}: lengths matched, the rest partial`, `of ${scenarios.length}`, matched),
    row(`flying, ${name}: found at weight 1.5`, `of ${scenarios.length}`, found.length),
    row(`flying, ${name}: extra length at weight 1.5`, "%", excess),
  ];
}

/** Walking paths on the noise terrain, and flying ones on the Moving AI maps. */
export async function paths({ quick, data }: Options): Promise<Row[]> {
  const rows = await walking(quick);
  if (quick || !data) return rows;
  const folder = join(data, "movingai");
  return rows.concat(mapFiles(folder).flatMap((file) => flying(folder, file)));
}
