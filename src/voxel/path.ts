import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { WORK } from "../base/work.ts";
import { cellOf } from "./boxes.ts";
import type { Grid } from "./grid.ts";
import { SOLID } from "./materials.ts";
import { DX, DY, DZ, Nodes, SURVEY_ROWS } from "./path-nodes.ts";
import { DETAIL, KNOWN, STANDS, survey } from "./path-survey.ts";
import { checkRange, type Profile, profileOf } from "./profile.ts";
import type { Agent, Path, PathOptions, Point } from "./types.ts";
import { isBridged, standVerdict } from "./verdict.ts";

/** Costs are multiples of 2⁻²⁸, so that their sums are exact and equally long ways tie. */
const exact = (cost: number) => Math.round(cost * 2 ** 28) / 2 ** 28;
const ROOT2 = exact(Math.SQRT2);
const ROOT3 = exact(Math.sqrt(3));
/** Breaks those ties towards the goal, by less than any real difference. */
const EAGER = 1 + 2 ** -38;

/** Sets of columns are nine bits, at `dx + 3 * dz + 4`. A move is its column, plus 9 times `dy + 128`. */
const OWN = 1 << 4;
const LEVEL = 9 * 128;
const BELOW = 4;
const ABOVE = 22;
const COSTS = Float64Array.from({ length: 2 * LEVEL }, (_, move) =>
  exact(Math.sqrt(DX[move % 9] ** 2 + DZ[move % 9] ** 2 + (Math.floor(move / 9) - 128) ** 2)),
);

/** For each of the 27 directions, the others in its bounding box, and itself. */
const SPANNED = Int32Array.from(DX, (_, i) => {
  const within = (j: number) => [DX, DY, DZ].every((offsets) => offsets[j] === 0 || offsets[j] === offsets[i]);
  return DX.reduce((mask, _, j) => mask | (within(j) ? 1 << j : 0), 0);
});

/** For the columns with room, those that a move may head for: a diagonal needs both columns beside it. */
const CORNERED = new Uint16Array(512).map((_, room) =>
  [0, 2, 6, 8].reduce((open, i) => ((SPANNED[9 + i] >> 9) & ~(room | OWN | (1 << i)) ? open : open | (1 << i)), 0xaa),
);

/** A* over the moves that `moveVerdict` passes. Its scratch memory goes back when it gives a result. */
export class Search {
  private readonly grid: Grid;
  private readonly profile: Profile;
  private readonly nodes: Nodes;
  private readonly from: Point;
  private readonly goal: Int32Array;
  private readonly weight: number = 1.5;
  private readonly maxExpansions: number;
  private start = 0;
  private nearest = 0;
  private nearestEstimate = Infinity;
  private metUnknown = false;
  /** The node being expanded: its offset from the goal, and the length of the way to it. */
  private x = 0;
  private y = 0;
  private z = 0;
  private cost = 0.5;
  expansions = 0;

  constructor(grid: Grid, agent: Agent, from: Point, to: Point, options: PathOptions = {}) {
    this.grid = grid;
    this.profile = profileOf(agent);
    this.weight = EAGER * checkRange(options.weight ?? 1, 1, 1000, "weight");
    this.maxExpansions = checkRange(
      options.maxExpansions ?? CLIENT_LIMITS.pathExpansions,
      0,
      Infinity,
      "maxExpansions",
    );
    this.from = cellOf(from, "A path's start");
    const goal = cellOf(to, "A path's goal");
    this.goal = Int32Array.of(...goal);
    this.nodes = Nodes.take();
    // The start need not be passable, so that a body in mid-air or in a puddle still gets a way out.
    if (grid.flagsAt(...this.from) & SOLID) return;
    const atGoal = standVerdict(grid, this.profile, ...goal);
    this.metUnknown = atGoal === "unknown" || standVerdict(grid, this.profile, ...this.from) === "unknown";
    if (this.metUnknown || atGoal !== "passable") return;
    this.start = this.nearest = this.nodes.at(...this.from);
    this.nodes.costs[this.start] = 0;
    this.nodes.open.push(this.start, 0);
  }

  get byteLength(): number {
    return this.nodes.byteLength;
  }

  /** Runs at most this many expansions, and gives the result if the search has ended. */
  advance(budget: number): Path | undefined {
    const { expansions } = this;
    const path = this.expand(budget);
    this.grid.work.units += (this.expansions - expansions) * WORK.expansion;
    return path;
  }

  private expand(budget: number): Path | undefined {
    const { nodes, goal } = this;
    const { open } = nodes;
    const last = this.expansions + Math.floor(budget);
    while (this.expansions < last) {
      const node = open.pop();
      if (node === undefined) break;
      this.cost = nodes.costs[node];
      if (this.cost < 0) continue;
      nodes.costs[node] = -1;
      this.x = nodes.x(node) - goal[0];
      this.y = nodes.y(node) - goal[1];
      this.z = nodes.z(node) - goal[2];
      const estimate = this.estimate(this.x, this.y, this.z);
      if (estimate < this.nearestEstimate) {
        this.nearest = node;
        this.nearestEstimate = estimate;
      }
      if (estimate === 0) return this.end("found");
      if (this.expansions >= this.maxExpansions || open.length > CLIENT_LIMITS.pathOpen) return this.end("partial");
      this.expansions++;
      if (this.profile.fly) this.expandFlyer(node);
      else this.expandWalker(node);
      if (nodes.full) return this.end("partial");
    }
    return open.length > 0 ? undefined : this.end(this.metUnknown ? "unknown" : "unreachable");
  }

  /** Whether a chunk is in or beside the box from the start to the goal, where the search is likely to go. */
  nears(chunk: Point): boolean {
    return this.from.every((from, axis) => {
      const to = this.goal[axis];
      return chunk[axis] >= (Math.min(from, to) >> 4) - 1 && chunk[axis] <= (Math.max(from, to) >> 4) + 1;
    });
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

  /** The survey of the nine columns around a node, at its level: three sets, in the places of a row's three runs. */
  private around(node: number): number {
    const { nodes } = this;
    if (nodes.surveyed[node >> 9] !== KNOWN) this.look(node);
    const { rows } = nodes;
    const row = (node >> 9) * SURVEY_ROWS + ((node >> 6) & 7) * 10 + ((node >> 3) & 7);
    const x = node & 7;
    const three = 0x701c07;
    return ((rows[row] >> x) & three) | (((rows[row + 1] >> x) & three) << 3) | (((rows[row + 2] >> x) & three) << 6);
  }

  private look(node: number): void {
    const { grid, profile, nodes } = this;
    const page = node >> 9;
    const x = nodes.x(node);
    const y = nodes.y(node);
    const z = nodes.z(node);
    nodes.surveyed[page] ||= survey(grid, profile, x & ~7, y & ~7, z & ~7, nodes.rows, page * SURVEY_ROWS);
    for (let i = 0; i < 9 && nodes.surveyed[page] !== KNOWN && !this.metUnknown; i++) {
      this.metUnknown = standVerdict(grid, profile, x + DX[i], y, z + DZ[i]) === "unknown";
    }
  }

  /** Offers the way through the node being expanded to some columns around `level`, which is `dy` above it. */
  private offer(level: number, columns: number, dy: number): void {
    const { nodes } = this;
    for (let left = columns; left !== 0; left &= left - 1) {
      const column = 31 - Math.clz32(left & -left);
      const move = column + LEVEL + 9 * dy;
      const next = nodes.beside(level, 9 + column);
      const cost = this.cost + COSTS[move];
      if (nodes.costs[next] <= cost) continue;
      nodes.costs[next] = cost;
      nodes.moves[next] = move;
      nodes.open.push(next, cost + this.weight * this.estimate(this.x + DX[column], this.y + dy, this.z + DZ[column]));
    }
  }

  private expandFlyer(node: number): void {
    const below = this.nodes.beside(node, BELOW);
    const above = this.nodes.beside(node, ABOVE);
    const free = (this.around(below) & 511) | ((this.around(node) & 511) << 9) | ((this.around(above) & 511) << 18);
    let allowed = 0;
    if (free === 0x7ffffff && this.weight === EAGER && node !== this.start) {
      // In the open, some shortest way to every cell takes its most diagonal moves first, so no other turn is needed.
      allowed = SPANNED[this.nodes.moves[node] - LEVEL + 9];
    } else {
      for (let i = 0; i < 27; i++) allowed |= +((SPANNED[i] & ~free) === 0) << i;
    }
    this.offer(below, allowed & 511, -1);
    this.offer(node, (allowed >> 9) & 511 & ~OWN, 0);
    this.offer(above, allowed >> 18, 1);
  }

  private expandWalker(node: number): void {
    const cells = this.around(node);
    const open = CORNERED[cells & 511];
    const stands = cells >> STANDS;
    const detail = cells >> DETAIL;
    const swims = (cells & detail & OWN) !== 0;
    const walls = open & detail & ~cells;
    const gaps = this.profile.side > 0 && !swims ? this.gaps(node, walls | (open & stands & ~detail)) : 0;
    this.offer(node, open & stands & ~gaps, 0);
    this.descend(node, open & cells & (detail | ~stands));
    this.ascend(node, walls & ~gaps, swims ? open : 0);
    for (let dy = -1; swims && dy <= 1; dy += 2) {
      const level = this.nodes.beside(node, 13 + 9 * dy);
      this.offer(level, (this.around(level) >> STANDS) & OWN, dy);
    }
  }

  /** Follows columns down for as long as the body fits in them and has not landed. */
  private descend(node: number, columns: number): void {
    for (let dy = -1, level = node, falling = columns; falling !== 0 && -dy <= this.profile.drop; dy--) {
      level = this.nodes.beside(level, BELOW);
      const cells = this.around(level);
      falling &= cells & CORNERED[cells & 511];
      this.offer(level, falling & (cells >> STANDS), dy);
      falling &= (cells >> DETAIL) | ~(cells >> STANDS);
    }
  }

  /** Follows walls up to their tops. A swimmer needs no wall to rise by one cell. */
  private ascend(node: number, walls: number, strokes: number): void {
    let rising = walls;
    for (let dy = 1, level = node; (rising !== 0 || (dy === 1 && strokes !== 0)) && dy <= this.profile.step; dy++) {
      level = this.nodes.beside(level, ABOVE);
      const cells = this.around(level);
      if (!(cells & OWN)) return;
      const open = CORNERED[cells & 511];
      const swum = dy === 1 && (cells >> DETAIL) & OWN ? strokes : 0;
      this.offer(level, (rising | swum) & open & (cells >> STANDS), dy);
      rising &= open & (cells >> DETAIL) & ~cells;
    }
  }

  private gaps(node: number, columns: number): number {
    const { grid, profile, nodes } = this;
    let gaps = 0;
    for (let i = 0; i < 9; i++) {
      const tried = (columns >> i) & 1;
      if (tried && !isBridged(grid, profile, nodes.x(node), nodes.y(node), nodes.z(node), DX[i], DZ[i])) gaps |= 1 << i;
    }
    return gaps;
  }

  /** Ends the search. `found` and `partial` come with the way to the cell that came nearest to the goal. */
  end(status: Path["status"]): Path {
    const { nodes } = this;
    const cells: Point[] = [];
    let length = 0;
    for (let node = status === "found" || status === "partial" ? this.nearest : 0; node !== 0; ) {
      const x = nodes.x(node);
      const y = nodes.y(node);
      const z = nodes.z(node);
      cells.push([x, y, z]);
      if (node === this.start) break;
      const move = nodes.moves[node];
      const dx = DX[move % 9];
      const dy = Math.floor(move / 9) - 128;
      const dz = DZ[move % 9];
      length += Math.sqrt(dx * dx + dy * dy + dz * dz);
      node = nodes.at(x - dx, y - dy, z - dz);
    }
    nodes.release();
    return { status, cells: cells.reverse(), length };
  }
}
