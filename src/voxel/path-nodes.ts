import { LIMITS } from "../base/limits.ts";

/** A page is 8³ cells, at `x + 8 * z + 64 * y`. A node is its page's number times 512, plus that. */
const PAGE = 512;
const FIRST_PAGES = 8;

function grown<T extends Float64Array | Int32Array | Uint16Array>(old: T, next: T): T {
  next.set(old);
  return next;
}

/** A search's scratch memory, in pages made as it reaches them, so that it grows with the search and not the world. */
export class Nodes {
  /** The length of the best way found to each node. */
  costs = new Float64Array(FIRST_PAGES * PAGE);
  /** What the search knows of each node. Zero until it has looked. */
  marks = new Uint16Array(FIRST_PAGES * PAGE);
  pages = 0;
  /** Set when a page was refused. Its nodes are then those of page 0, which the search marks as blocked. */
  full = false;
  /** Each page's first cell. */
  private origins = new Int32Array(FIRST_PAGES * 3);
  /** Each page's 27 neighbours, or 0 until one is asked for. */
  private links = new Int32Array(FIRST_PAGES * 27);
  private readonly numbers = new Map<number, number>();
  private readonly start: readonly number[];

  constructor(x: number, y: number, z: number, blocked: number) {
    this.start = [x >> 3, y >> 3, z >> 3];
    this.marks.fill(blocked, 0, PAGE);
    this.pages = 1;
  }

  get byteLength(): number {
    return this.costs.byteLength + this.marks.byteLength + this.links.byteLength;
  }

  x(node: number): number {
    return this.origins[(node >> 9) * 3] + (node & 7);
  }

  y(node: number): number {
    return this.origins[(node >> 9) * 3 + 1] + ((node >> 6) & 7);
  }

  z(node: number): number {
    return this.origins[(node >> 9) * 3 + 2] + ((node >> 3) & 7);
  }

  at(x: number, y: number, z: number): number {
    return this.page(x >> 3, y >> 3, z >> 3) * PAGE + ((x & 7) | ((z & 7) << 3) | ((y & 7) << 6));
  }

  /** The node at most one cell away on each axis. `costs` and `marks` may be new arrays afterwards. */
  beside(node: number, dx: number, dy: number, dz: number): number {
    const x = (node & 7) + dx;
    const y = ((node >> 6) & 7) + dy;
    const z = ((node >> 3) & 7) + dz;
    if (((x | y | z) & 8) === 0) return node + dx + 8 * dz + 64 * dy;
    const link = (node >> 9) * 27 + 13 + (x >> 3) + 3 * (z >> 3) + 9 * (y >> 3);
    return ((this.links[link] || this.link(link, node, dx, dy, dz)) << 9) | (x & 7) | ((z & 7) << 3) | ((y & 7) << 6);
  }

  private link(link: number, node: number, dx: number, dy: number, dz: number): number {
    const page = this.page((this.x(node) + dx) >> 3, (this.y(node) + dy) >> 3, (this.z(node) + dz) >> 3);
    this.links[link] = page;
    return page;
  }

  private page(px: number, py: number, pz: number): number {
    // Pages touch, so none is further from the start than there are pages. Near it, keys are small integers.
    const span = 2 * LIMITS.pathPages;
    const key = ((py - this.start[1]) * span + (pz - this.start[2])) * span + (px - this.start[0]);
    const known = this.numbers.get(key);
    if (known !== undefined) return known;
    if (this.pages === LIMITS.pathPages) {
      this.full = true;
      return 0;
    }
    if (this.pages * PAGE === this.marks.length) this.grow(2 * this.pages);
    const page = this.pages++;
    this.origins[page * 3] = px * 8;
    this.origins[page * 3 + 1] = py * 8;
    this.origins[page * 3 + 2] = pz * 8;
    this.numbers.set(key, page);
    return page;
  }

  private grow(pages: number): void {
    this.costs = grown(this.costs, new Float64Array(pages * PAGE));
    this.marks = grown(this.marks, new Uint16Array(pages * PAGE));
    this.origins = grown(this.origins, new Int32Array(pages * 3));
    this.links = grown(this.links, new Int32Array(pages * 27));
  }
}
