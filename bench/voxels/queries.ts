import peerRay from "fast-voxel-raycast";
import peerSweep from "voxel-aabb-sweep";
import type { Point, World } from "../../src/voxel/index.ts";
import { type Options, type Row, race, retainedBytes, row, seeded } from "../measure.ts";
import { Prismarine } from "./prismarine.ts";
import { NAMES, randomCells, randomDirection, terrain, worldOf } from "./scenes.ts";

type Terrain = ReturnType<typeof terrain>;

function timeRow(name: string, [ours, peer]: number[], count: number, peerName: string): Row {
  return row(name, "ns", ours / count, peer && peer / count, peerName);
}

function reading(world: World, peer: Prismarine | undefined, cells: Int32Array, rounds: number): Row {
  const air = world.materials[0];
  const ours = () => {
    let solid = 0;
    for (let i = 0; i < cells.length; i += 3) solid += +(world.get(cells[i], cells[i + 1], cells[i + 2]) !== air);
    return solid;
  };
  const theirs = (columns: Prismarine) => {
    let solid = 0;
    for (let i = 0; i < cells.length; i += 3) solid += +(columns.get(cells[i], cells[i + 1], cells[i + 2]) !== 0);
    return solid;
  };
  const times = race("get", rounds, [{ run: ours }, ...(peer ? [{ run: () => theirs(peer) }] : [])]);
  return timeRow("random get", times, cells.length / 3, "prismarine-chunk");
}

/** Every round writes another of the terrain's six materials to each cell. */
function writing(world: World, peer: Prismarine | undefined, cells: Int32Array, rounds: number): Row {
  const ours = (round: number) => {
    for (let i = 0; i < cells.length; i += 3)
      world.set(cells[i], cells[i + 1], cells[i + 2], NAMES[(cells[i] + round) % 6]);
    return 0;
  };
  const theirs = (columns: Prismarine, round: number) => {
    for (let i = 0; i < cells.length; i += 3) columns.set(cells[i], cells[i + 1], cells[i + 2], (cells[i] + round) % 6);
    return 0;
  };
  const times = race("set", rounds, [
    { run: ours },
    ...(peer ? [{ run: (round: number) => theirs(peer, round) }] : []),
  ]);
  for (let i = 0; peer && i < cells.length; i += 3) {
    const cell: Point = [cells[i], cells[i + 1], cells[i + 2]];
    if (world.get(...cell)?.name !== NAMES[peer.get(...cell)]) throw new Error(`set: the worlds differ at [${cell}]`);
  }
  return timeRow("random set", times, cells.length / 3, "prismarine-chunk");
}

/** Builds the terrain from nothing, a cell at a time, with its chunks and palettes growing on the way. */
function building(scene: Terrain, withPeer: boolean): Row {
  const { size, cells } = scene;
  const [side] = size;
  const empty = { ...scene, forEach() {} };
  let world = worldOf(empty);
  let columns = withPeer ? new Prismarine(empty) : undefined;
  const ours = {
    prepare() {
      world = worldOf(empty);
    },
    run() {
      for (let y = 0, i = 0; y < size[1]; y++) {
        for (let z = 0; z < side; z++)
          for (let x = 0; x < side; x++, i++) if (cells[i]) world.set(x, y, z, NAMES[cells[i]]);
      }
      return NAMES.indexOf(world.get(5, 0, 5)?.name ?? "");
    },
  };
  const theirs = {
    prepare() {
      columns = new Prismarine(empty);
    },
    run() {
      for (let y = 0, i = 0; y < size[1]; y++) {
        for (let z = 0; z < side; z++)
          for (let x = 0; x < side; x++, i++) if (cells[i]) columns?.set(x, y, z, cells[i]);
      }
      return columns?.get(5, 0, 5) ?? 0;
    },
  };
  const times = race("building", withPeer ? 7 : 1, withPeer ? [ours, theirs] : [ours]);
  return timeRow("set, building the terrain", times, cells.filter((id) => id !== 0).length, "prismarine-chunk");
}

/** Points with room for a body: anywhere in the air and the caves, or just above the ground. */
function openPoints(world: World, size: Point, count: number, grounded: boolean): Point[] {
  const random = seeded(9);
  const points: Point[] = [];
  while (points.length < count) {
    let [x, y, z] = size.map((side) => 1 + Math.floor(random() * (side - 4)));
    if (world.verdict({ radius: 1, height: 3, fly: true }, x, y, z) !== "passable") continue;
    while (grounded && world.verdict({ radius: 1, height: 3, fly: true }, x, y - 1, z) === "passable") y--;
    points.push([x + random(), y + random(), z + random()]);
  }
  return points;
}

function casting(world: World, { size, cells }: Terrain, starts: Point[], place: string, rounds: number): Row {
  const [side, height] = size;
  const solidAt = (x: number, y: number, z: number) =>
    (x | y | z) >= 0 && x < side && y < height && z < side ? cells[x + side * (z + side * y)] : 0;
  const random = seeded(10);
  const directions = starts.map(() => randomDirection(random, 1));
  const options = { maxDistance: 64 };
  const ours = () => {
    let total = 0;
    for (let i = 0; i < starts.length; i++) {
      const result = world.raycast(starts[i], directions[i], options);
      if (result.status === "hit") total += starts[i][1] + directions[i][1] * result.distance + result.normal[0];
    }
    return total;
  };
  const [at, normal] = [
    [0.5, 0.5, 0.5],
    [0, 0, 0],
  ];
  const theirs = () => {
    let total = 0;
    for (let i = 0; i < starts.length; i++) {
      if (peerRay(solidAt, starts[i], directions[i], 64, at, normal)) total += at[1] + normal[0];
    }
    return total;
  };
  const times = race("rays", rounds, [{ run: ours }, { run: theirs }]);
  return timeRow(`ray up to 64 long, ${place}`, times, starts.length, "fast-voxel-raycast on a flat array");
}

function sweeping(world: World, { size, cells }: Terrain, starts: Point[], place: string, rounds: number): Row {
  const [side, height] = size;
  const solidAt = (x: number, y: number, z: number) =>
    (x | y | z) >= 0 && x < side && y < height && z < side ? cells[x + side * (z + side * y)] : 1;
  const random = seeded(11);
  const motions = starts.map(() => randomDirection(random, 8 * random()));
  const boxes = starts.map(([x, y, z]): { min: Point; max: Point } => ({
    min: [x, y, z],
    max: [x + 0.6, y + 1.8, z + 0.6],
  }));
  const peerBoxes = boxes.map(({ min, max }) => ({ base: min, max }));
  const stop = () => true;
  const ours = () => {
    let total = 0;
    for (let i = 0; i < boxes.length; i++) total += world.sweep(boxes[i], motions[i]).distance;
    return total;
  };
  const theirs = () => {
    let total = 0;
    for (let i = 0; i < boxes.length; i++) total += peerSweep(solidAt, peerBoxes[i], motions[i], stop, true);
    return total;
  };
  const times = race("sweeps", rounds, [{ run: ours }, { run: theirs }]);
  return timeRow(`box sweep up to 8 long, ${place}`, times, starts.length, "voxel-aabb-sweep on a flat array");
}

/** Reads, writes, memory, rays and sweeps on the noise terrain, through the public API. */
export async function voxels({ quick }: Options): Promise<Row[]> {
  const scene = terrain(quick ? 64 : 256);
  const rounds = quick ? 3 : 15;
  const world = worldOf(scene);
  const peer = quick ? undefined : new Prismarine(scene);
  const cells = randomCells(scene.size, quick ? 20_000 : 500_000, 12);
  const rows = [reading(world, peer, cells, rounds)];
  for (const [place, grounded] of [
    ["from anywhere open", false],
    ["from the ground", true],
  ] as const) {
    const starts = openPoints(world, scene.size, quick ? 5000 : 50_000, grounded);
    rows.push(casting(world, scene, starts, place, rounds), sweeping(world, scene, starts, place, rounds));
  }
  // The peer derives nothing, so it races a world that has not been asked for bitmaps.
  rows.push(writing(worldOf(scene), peer, cells, rounds), building(scene, !quick));
  rows.push({ ...writing(world, undefined, cells, rounds), name: "random set, with bitmaps to keep up" });
  if (peer) {
    const [ours, theirs] = [() => worldOf(scene), () => new Prismarine(scene)].map(
      (build) => retainedBytes(build) / 2 ** 20,
    );
    rows.push(row("memory, noise terrain", "MiB", ours, theirs, "prismarine-chunk"));
  }
  return rows;
}
