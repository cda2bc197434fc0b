import FlatQueue from "flatqueue";
import { LIMITS } from "../base/limits.ts";
import { cellOf } from "./boxes.ts";
import type { Grid } from "./grid.ts";
import { FLUID, SOLID } from "./materials.ts";
import { Nodes } from "./path-nodes.ts";
import { checkRange, type Profile, profileOf } from "./profile.ts";
import type { Agent, Path, PathOptions, Point } from "./types.ts";
import { bodyFlags, FIRM, groundVerdict, roomVerdict, standVerdict } from "./verdict.ts";

/** A node's mark. Above these bits is the move that reached it: its column in four bits, then `dy + 128`. */
const JUDGED = 1;
const ROOM = 2;
const WET = 4;
const CLOSED = 8;
/** The body has room here, and is held up. `JUDGED` alone is blocked, and `ROOM` alone is mid-air. */
const STANDS = JUDGED | ROOM;
/** Without `ROOM`, the bit of `WET` says that something solid is in the way. */
const WALL = WET;
const SWIMS = ROOM | WET;

/** Costs are multiples of 2⁻²⁸, so that their sums are exact and equally long ways tie. */
const exact = (cost: number) => Math.round(cost * 2 ** 28) / 2 ** 28;
const ROOT2 = exact(Math.SQRT2);
const ROOT3 = exact(Math.sqrt(3));
/** Breaks those ties towards the goal, by less than any real difference. */
const EAGER = 1 + 2 ** -38;

/** The 27 cells around a flyer, with 13 its own: each one's offset, cost, and the cells in that move's bounding box. */
const DX = Int8Array.from({ length: 27 }, (_, i) => (i % 3) - 1);
const DZ = DX.map((_, i) => (Math.floor(i / 3) % 3) - 1);
const DY = DX.map((_, i) => Math.floor(i / 9) - 1);
const COST = Float64Array.from(DX, (dx, i) => exact(Math.sqrt(dx * dx + DY[i] * DY[i] + DZ[i] * DZ[i])));
const SPANNED = Int32Array.from(DX, (_, i) => {
  const within = (j: number) => [DX, DY, DZ].every((offsets) => offsets[j] === 0 || offsets[j] === offsets[i]);
  return DX.reduce((mask, _, j) => mask | (within(j) ? 1 << j : 0), 0);
});

const around = new Int32Array(27);

/** A* over the moves that `moveVerdict` passes, judging each cell once, when it is first reached. */
export class Search {
  private readonly grid: Grid;
  private readonly profile: Profile;
  private readonly nodes: Nodes;
  private readonly open = new FlatQueue<number>();
  private readonly goalX: number;
  private readonly goalY: number;
  private readonly goalZ: number;
  private readonly weight: number;
  private readonly maxExpansions: number;
  private start = 0;
  private nearest = 0;
  private nearestEstimate = Infinity;
  private metUnknown = false;
  expansions = 0;

  constructor(grid: Grid, agent: Agent, from: Point, to: Point, options: PathOptions = {}) {
    this.grid = grid;
    this.profile = profileOf(agent);
    this.weight = EAGER * checkRange(options.weight ?? 1, 1, 1000, "weight");
    this.maxExpansions = checkRange(options.maxExpansions ?? LIMITS.pathExpansions, 0, Infinity, "maxExpansions");
    const start = cellOf(from, "A path's start");
    const goal = cellOf(to, "A path's goal");
    this.goalX = goal[0] | 0;
    this.goalY = goal[1] | 0;
    this.goalZ = goal[2] | 0;
    this.nodes = new Nodes(...start, JUDGED);
    // The start need not be passable, so that a body in mid-air or in a puddle still gets a way out.
    if (grid.flagsAt(...start) & SOLID) return;
    const atGoal = standVerdict(grid, this.profile, ...goal);
    this.metUnknown = atGoal === "unknown" || standVerdict(grid, this.profile, ...start) === "unknown";
    if (this.metUnknown || atGoal !== "passable") return;
    this.start = this.nearest = this.nodes.at(...start);
    this.judge(this.start);
    this.open.push(this.start, 0);
  }

  get byteLength(): number {
    return this.nodes.byteLength + 16 * this.open.ids.length;
  }

  /** Runs at most this many expansions, and gives the result if the search has ended. */
  advance(budget: number): Path | undefined {
    const { nodes, open } = this;
    for (let left = budget; left >= 1; ) {
      const node = open.pop();
      if (node === undefined) break;
      if (nodes.marks[node] & CLOSED) continue;
      nodes.marks[node] |= CLOSED;
      const x = nodes.x(node) - this.goalX;
      const y = nodes.y(node) - this.goalY;
      const z = nodes.z(node) - this.goalZ;
      const estimate = this.estimate(x, y, z);
      if (estimate === 0) return this.trace("found", node);
      if (estimate < this.nearestEstimate) {
        this.nearest = node;
        this.nearestEstimate = estimate;
      }
      if (this.expansions >= this.maxExpansions || open.length > LIMITS.pathOpen) return this.stop();
      this.expansions++;
      left--;
      if (this.profile.fly) this.expandFlyer(node, x, y, z);
      else this.expandWalker(node, x, y, z);
      if (nodes.full) return this.stop();
    }
    return open.length > 0 ? undefined : { status: this.metUnknown ? "unknown" : "unreachable", cells: [], length: 0 };
  }

  /** Whether a chunk is in or beside the box from the start to the goal, where the search is likely to go. */
  nears(chunk: Point): boolean {
    const { nodes, start } = this;
    const from = [nodes.x(start), nodes.y(start), nodes.z(start)];
    return [this.goalX, this.goalY, this.goalZ].every(
      (to, axis) =>
        chunk[axis] >= (Math.min(from[axis], to) >> 4) - 1 && chunk[axis] <= (Math.max(from[axis], to) >> 4) + 1,
    );
  }

  /** The way to the cell that came nearest to the goal. */
  stop(): Path {
    return this.start === 0 ? { status: "partial", cells: [], length: 0 } : this.trace("partial", this.nearest);
  }

  /** The length of the shortest way across this offset, were nothing in it. */
  private estimate(dx: number, dy: number, dz: number): number {
    const x = Math.abs(dx);
    const y = Math.abs(dy);
    const z = Math.abs(dz);
    const short = Math.min(x, z);
    const long = x + z - short;
    if (!this.profile.fly) {
      const level = long + (ROOT2 - 1) * short;
      return Math.sqrt(level * level + y * y);
    }
    const least = Math.min(y, short);
    const most = Math.max(y, long);
    return most + (ROOT2 - 1) * (x + y + z - least - most) + (ROOT3 - ROOT2) * least;
  }

  private markOf(node: number): number {
    return this.nodes.marks[node] || this.judge(node);
  }

  private judge(node: number): number {
    const { grid, profile, nodes } = this;
    const x = nodes.x(node);
    const y = nodes.y(node);
    const z = nodes.z(node);
    const flags = bodyFlags(grid, profile, x, y, z);
    const room = roomVerdict(profile, flags);
    const verdict = room === "passable" ? groundVerdict(grid, profile, x, y, z, flags) : room;
    if (verdict === "unknown") this.metUnknown = true;
    const fit = verdict === "passable" ? STANDS : room === "passable" ? ROOM : JUDGED;
    const mark = fit | (fit === JUDGED ? (flags & FIRM ? WALL : 0) : flags & FLUID ? WET : 0);
    nodes.marks[node] = mark;
    return mark;
  }

  /** Offers `next` the way through a move of (dx, dy, dz) from (x, y, z), which is measured from the goal. */
  private relax(next: number, cost: number, x: number, y: number, z: number, dx: number, dy: number, dz: number): void {
    const { costs, marks } = this.nodes;
    const mark = marks[next];
    if (mark > 255 && costs[next] <= cost) return;
    costs[next] = cost;
    marks[next] = (mark & 15) | ((dx + 3 * dz + 4) << 4) | ((dy + 128) << 8);
    this.open.push(next, cost + this.weight * this.estimate(x + dx, y + dy, z + dz));
  }

  private expandFlyer(node: number, x: number, y: number, z: number): void {
    const { nodes } = this;
    let free = 0;
    let closed = 0;
    for (let i = 0; i < 27; i++) {
      const next = nodes.beside(node, DX[i], DY[i], DZ[i]);
      const mark = this.markOf(next);
      around[i] = next;
      free |= ((mark >> 1) & 1) << i;
      closed |= ((mark >> 3) & 1) << i;
    }
    const cost = nodes.costs[node];
    for (let left = free & ~closed; left !== 0; left &= left - 1) {
      const i = 31 - Math.clz32(left & -left);
      if ((SPANNED[i] & ~free) === 0) this.relax(around[i], cost + COST[i], x, y, z, DX[i], DY[i], DZ[i]);
    }
  }

  private expandWalker(node: number, x: number, y: number, z: number): void {
    const { nodes } = this;
    const swims = (nodes.marks[node] & SWIMS) === SWIMS;
    for (let i = 9; i < 18; i++) {
      if (i === 13) continue;
      const dx = DX[i];
      const dz = DZ[i];
      const there = nodes.beside(node, dx, 0, dz);
      const mark = this.markOf(there);
      if (dx !== 0 && dz !== 0 && !this.hasCorners(node, dx, dz)) continue;
      if ((mark & (STANDS | CLOSED)) === STANDS) this.relax(there, nodes.costs[node] + COST[i], x, y, z, dx, 0, dz);
      if (mark & ROOM && (mark & (STANDS | WET)) !== STANDS) this.climb(node, there, x, y, z, dx, -1, dz);
      if (swims || (mark & SWIMS) === WALL) this.climb(node, there, x, y, z, dx, 1, dz);
    }
    for (let dy = -1; swims && dy <= 1; dy += 2) {
      const next = nodes.beside(node, 0, dy, 0);
      if ((this.markOf(next) & (STANDS | CLOSED)) === STANDS)
        this.relax(next, nodes.costs[node] + 1, x, y, z, 0, dy, 0);
    }
  }

  private hasCorners(node: number, dx: number, dz: number): boolean {
    const { nodes } = this;
    return (this.markOf(nodes.beside(node, dx, 0, 0)) & this.markOf(nodes.beside(node, 0, 0, dz)) & ROOM) !== 0;
  }

  /** Tries the levels of a neighbouring column above or below the node's, as far as the agent reaches and fits. */
  private climb(node: number, level: number, x: number, y: number, z: number, dx: number, sign: number, dz: number) {
    const { nodes, profile } = this;
    const run = dx * dx + dz * dz;
    let here = node;
    let there = level;
    let ledge = true;
    for (let rise = 1; rise <= (sign > 0 ? profile.step : profile.drop); rise++) {
      ledge &&= (nodes.marks[there] & SWIMS) === WALL;
      here = nodes.beside(here, 0, sign, 0);
      there = nodes.beside(there, 0, sign, 0);
      const passing = this.markOf(sign > 0 ? here : there);
      if (!(passing & ROOM) || (sign > 0 && !ledge && !(rise === 1 && passing & WET))) return;
      if (run === 2 && !this.hasCorners(here, dx, dz)) return;
      if ((this.markOf(there) & (STANDS | CLOSED)) !== STANDS) continue;
      this.relax(there, nodes.costs[node] + exact(Math.sqrt(run + rise * rise)), x, y, z, dx, sign * rise, dz);
    }
  }

  private trace(status: "found" | "partial", end: number): Path {
    const { nodes } = this;
    const cells: Point[] = [];
    let length = 0;
    for (let node = end; ; ) {
      const x = nodes.x(node);
      const y = nodes.y(node);
      const z = nodes.z(node);
      cells.push([x, y, z]);
      if (node === this.start) return { status, cells: cells.reverse(), length };
      const mark = nodes.marks[node];
      const dx = DX[(mark >> 4) & 15];
      const dy = (mark >> 8) - 128;
      const dz = DZ[(mark >> 4) & 15];
      length += Math.sqrt(dx * dx + dy * dy + dz * dz);
      node = nodes.at(x - dx, y - dy, z - dz);
    }
  }
}
