import FlatQueue from "flatqueue";
import type { Point, World } from "../../src/voxel/index.ts";

const OFFSETS = Array.from(
  { length: 27 },
  (_, i): Point => [(i % 3) - 1, Math.floor(i / 9) - 1, (Math.floor(i / 3) % 3) - 1],
);
const COSTS = Float64Array.from(OFFSETS, (offset) => Math.hypot(...offset));
/** For each move, the neighbours in its bounding box. */
const NEEDS = Int32Array.from(OFFSETS, (move) =>
  OFFSETS.reduce((mask, cell, i) => (cell.every((d, axis) => d === 0 || d === move[axis]) ? mask | (1 << i) : mask), 0),
);
const [DX, DY, DZ] = [0, 1, 2].map((axis) => Int8Array.from(OFFSETS, (offset) => offset[axis]));

function octile(x: number, y: number, z: number): number {
  const least = Math.min(x, y, z);
  const most = Math.max(x, y, z);
  return most + (Math.SQRT2 - 1) * (x + y + z - least - most) + (COSTS[0] - Math.SQRT2) * least;
}

/** A* for a one-cell flyer on typed arrays as large as the map, allocated beforehand and with a solid border. */
export class PlainSearch {
  expansions = 0;
  private readonly width: number;
  private readonly layer: number;
  private readonly steps: Int32Array;
  private readonly free: Uint8Array;
  private readonly costs: Float64Array;
  /** Twice the number of the search that last reached a cell, plus one once it is closed. */
  private readonly stamps: Uint32Array;
  private reached = 0;

  constructor(world: World) {
    const [width, height, depth] = (world.bounds?.max ?? [0, 0, 0]).map((last) => last + 3);
    this.width = width;
    this.layer = width * depth;
    this.steps = Int32Array.from(OFFSETS, ([x, y, z]) => x + width * z + this.layer * y);
    this.free = new Uint8Array(this.layer * height).map((_, i) =>
      world.get((i % width) - 1, Math.floor(i / this.layer) - 1, (Math.floor(i / width) % depth) - 1)?.solid === false
        ? 1
        : 0,
    );
    this.costs = new Float64Array(this.free.length);
    this.stamps = new Uint32Array(this.free.length);
  }

  length(from: Point, to: Point): number {
    const { width, layer, steps, free, costs, stamps } = this;
    const [start, goal] = [from, to].map(([x, y, z]) => x + 1 + width * (z + 1) + layer * (y + 1));
    this.reached += 2;
    const { reached } = this;
    const open = new FlatQueue<number>();
    costs[start] = 0;
    for (let cell: number | undefined = start; cell !== undefined; cell = open.pop()) {
      if (cell === goal) return costs[cell];
      if (stamps[cell] > reached) continue;
      stamps[cell] = reached + 1;
      this.expansions++;
      const x = (cell % width) - 1 - to[0];
      const y = ((cell / layer) | 0) - 1 - to[1];
      const z = (((cell % layer) / width) | 0) - 1 - to[2];
      let around = 0;
      for (let i = 0; i < 27; i++) around |= free[cell + steps[i]] << i;
      for (let i = 0; i < 27; i++) {
        const next = cell + steps[i];
        if (NEEDS[i] & ~around || stamps[next] > reached) continue;
        const cost = costs[cell] + COSTS[i];
        if (stamps[next] === reached && costs[next] <= cost + 1e-9) continue;
        stamps[next] = reached;
        costs[next] = cost;
        open.push(next, cost + (1 + 1e-11) * octile(Math.abs(x + DX[i]), Math.abs(y + DY[i]), Math.abs(z + DZ[i])));
      }
    }
    return Infinity;
  }
}
