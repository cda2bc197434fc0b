import FlatQueue from "flatqueue";
import { grown } from "../base/arrays.ts";
import { CLIENT_LIMITS } from "../base/client-limits.ts";

/** A page is 8³ cells, at `x + 8 * z + 64 * y`. A node is its page's number times 512, plus that. */
const PAGE = 512;
/** A page's survey: for each of its 8 levels, 10 rows along x, since it reaches one cell past the page's sides. */
export const SURVEY_ROWS = 80;
const FIRST_PAGES = 8;
/** Scratch up to this size is kept for the next search, which saves more than a short search takes. */
const SPARE_BYTES = 8 * 2 ** 20;

/** The 27 cells around a node, with 13 its own. */
export const DX = Int8Array.from({ length: 27 }, (_, i) => (i % 3) - 1);
export const DZ = DX.map((_, i) => (Math.floor(i / 3) % 3) - 1);
export const DY = DX.map((_, i) => Math.floor(i / 9) - 1);

/** For each cell of a page and each of those 27: which neighbouring page it is in, times 512, plus its place there. */
const STEPS = new Uint16Array(PAGE * 27).map((_, at) => {
  const cell = (at / 27) | 0;
  const x = (cell & 7) + DX[at % 27];
  const y = (cell >> 6) + DY[at % 27];
  const z = ((cell >> 3) & 7) + DZ[at % 27];
  return (13 + (x >> 3) + 3 * (z >> 3) + 9 * (y >> 3)) * PAGE + placeOf(x, y, z);
});

function placeOf(x: number, y: number, z: number): number {
  return (x & 7) | ((z & 7) << 3) | ((y & 7) << 6);
}

let spare: Nodes | undefined;

/** A search's scratch memory, in pages made as it reaches them, so that it grows with the search and not the world. */
export class Nodes {
  readonly open = new FlatQueue<number>();
  /** The length of the best way found to each node: infinite before there is one, and -1 once it is expanded. */
  costs = new Float64Array(FIRST_PAGES * PAGE).fill(-1, 0, PAGE);
  /** The last move of that way. */
  moves = new Uint16Array(FIRST_PAGES * PAGE);
  rows = new Int32Array(FIRST_PAGES * SURVEY_ROWS);
  /** How each page's survey went, or 0 before it. */
  surveyed = new Uint8Array(FIRST_PAGES).fill(1, 0, 1);
  /** Set when a page was refused. Its nodes are then those of page 0, which has no room and is all expanded. */
  full = false;
  private pages = 1;
  /** Each page's first cell. */
  private origins = new Int32Array(FIRST_PAGES * 3);
  /** The first nodes of each page's 27 neighbours, or 0 until one is asked for. */
  private links = new Int32Array(FIRST_PAGES * 27);
  private readonly firstNodes = new Map<number, number>();

  static take(): Nodes {
    const nodes = spare ?? new Nodes();
    spare = undefined;
    return nodes;
  }

  release(): void {
    if (this.byteLength > SPARE_BYTES) return;
    this.open.clear();
    this.firstNodes.clear();
    this.pages = 1;
    this.full = false;
    spare = this;
  }

  get byteLength(): number {
    const arrays = [this.costs, this.moves, this.rows, this.links];
    return arrays.reduce((bytes, array) => bytes + array.byteLength, 16 * this.open.ids.length);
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

  /** The node of a cell. The first cell that is asked for is the start. */
  at(x: number, y: number, z: number): number {
    const { origins } = this;
    // Pages touch, so none is further from the first than there are pages. Near it, keys are small integers.
    const span = 2 * CLIENT_LIMITS.pathPages;
    const key = (((y - origins[4]) >> 3) * span + ((z - origins[5]) >> 3)) * span + ((x - origins[3]) >> 3);
    return (this.firstNodes.get(key) ?? this.addPage(this.pages === 1 ? 0 : key, x, y, z)) | placeOf(x, y, z);
  }

  /** One of the 27 nodes around this one. The arrays may be new ones afterwards. */
  beside(node: number, direction: number): number {
    const step = STEPS[(node & 511) * 27 + direction];
    const link = (node >> 9) * 27 + (step >> 9);
    return (this.links[link] || this.link(link, node, direction)) | (step & 511);
  }

  private link(link: number, node: number, direction: number): number {
    const first =
      this.at(this.x(node) + DX[direction], this.y(node) + DY[direction], this.z(node) + DZ[direction]) & ~511;
    this.links[link] = first;
    return first;
  }

  private addPage(key: number, x: number, y: number, z: number): number {
    this.full = this.pages === CLIENT_LIMITS.pathPages;
    if (this.full) return 0;
    if (this.pages === this.surveyed.length) this.grow(2 * this.pages);
    const page = this.pages++;
    this.origins[page * 3] = x & ~7;
    this.origins[page * 3 + 1] = y & ~7;
    this.origins[page * 3 + 2] = z & ~7;
    this.costs.fill(Infinity, page * PAGE, (page + 1) * PAGE);
    this.links.fill(0, page * 27, (page + 1) * 27)[page * 27 + 13] = page * PAGE;
    this.surveyed[page] = 0;
    this.firstNodes.set(key, page * PAGE);
    return page * PAGE;
  }

  private grow(pages: number): void {
    this.costs = grown(this.costs, pages * PAGE);
    this.moves = grown(this.moves, pages * PAGE);
    this.rows = grown(this.rows, pages * SURVEY_ROWS);
    this.surveyed = grown(this.surveyed, pages);
    this.origins = grown(this.origins, pages * 3);
    this.links = grown(this.links, pages * 27);
  }
}
