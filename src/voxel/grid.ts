import type { WorkMeter } from "../base/work.ts";
import type { Chunk } from "./chunk.ts";
import { CELLS, cellIndex } from "./keys.ts";
import { MaterialTable, SOLID, UNKNOWN } from "./materials.ts";
import type { Box, ChunkState, Material, Occupant } from "./types.ts";

/** The cells of a world, live or pinned: all that rays, sweeps, verdicts and searches read. */
export abstract class Grid<M extends string = string> {
  readonly bounds: Box | undefined;
  materials: readonly Material<M>[];
  table: MaterialTable;
  /** What queries, writes and loads have cost. A pin shares its world's. */
  readonly work: WorkMeter;
  /** Goes up with every change to a block, a layer or the materials, and never back. */
  version = 1;
  /** The `version` at which the materials last changed. */
  ruleVersion = 0;
  readonly minX: number = 0;
  readonly minY: number = 0;
  readonly minZ: number = 0;
  readonly maxX: number = 0;
  readonly maxY: number = 0;
  readonly maxZ: number = 0;

  constructor(
    materials: readonly Material<M>[],
    bounds: Box | undefined,
    work: WorkMeter,
    table = new MaterialTable(materials),
  ) {
    this.work = work;
    this.bounds = bounds;
    this.materials = materials;
    this.table = table;
    const { min, max } = bounds ?? { min: [32, 32, 32], max: [-32, -32, -32] };
    this.minX = min[0] | 0;
    this.minY = min[1] | 0;
    this.minZ = min[2] | 0;
    this.maxX = max[0] | 0;
    this.maxY = max[1] | 0;
    this.maxZ = max[2] | 0;
  }

  /** The chunk at whole coordinates, loaded if need be. Its `missing` says when it has no cells. */
  abstract chunkAt(cx: number, cy: number, cz: number): Chunk;

  /** Whether a whole cell is inside the bounds. False for NaN. */
  contains(x: number, y: number, z: number): boolean {
    return x >= this.minX && x <= this.maxX && y >= this.minY && y <= this.maxY && z >= this.minZ && z <= this.maxZ;
  }

  containsChunk(cx: number, cy: number, cz: number): boolean {
    return (
      cx >= this.minX >> 4 &&
      cx <= this.maxX >> 4 &&
      cy >= this.minY >> 4 &&
      cy <= this.maxY >> 4 &&
      cz >= this.minZ >> 4 &&
      cz <= this.maxZ >> 4
    );
  }

  get(px: number, py: number, pz: number): Material<M> | undefined {
    const x = Math.floor(px);
    const y = Math.floor(py);
    const z = Math.floor(pz);
    if (!this.contains(x, y, z)) return undefined;
    const id = this.idAt(x, y, z);
    return id < 0 ? undefined : this.table.byId[id];
  }

  /** The static material id of a cell inside the bounds, or -1 when it is not known. */
  protected idAt(x: number, y: number, z: number): number {
    const chunk = this.chunkAt(x >> 4, y >> 4, z >> 4);
    return chunk.missing === undefined ? chunk.block.get(cellIndex(x, y, z)) : -1;
  }

  chunkState(px: number, py: number, pz: number): ChunkState {
    const x = Math.floor(px);
    const y = Math.floor(py);
    const z = Math.floor(pz);
    if (!this.contains(x, y, z)) return "absent";
    const block = this.chunkAt(x >> 4, y >> 4, z >> 4).publish();
    if (typeof block === "string") return block;
    return block.bits === 0 && block.get(0) === 0 ? "empty" : "loaded";
  }

  chunk(cx: number, cy: number, cz: number): Uint16Array | undefined {
    if (![cx, cy, cz].every(Number.isInteger) || !this.containsChunk(cx, cy, cz)) return undefined;
    const chunk = this.chunkAt(cx | 0, cy | 0, cz | 0);
    if (chunk.missing) return undefined;
    const cells = new Uint16Array(CELLS);
    chunk.block.readInto(cells);
    return cells;
  }

  /** The predicate bits of one cell. Outside the bounds it is `SOLID`, since nothing moves there. */
  flagsAt(x: number, y: number, z: number, self?: Partial<Occupant>): number {
    if (!this.contains(x, y, z)) return SOLID;
    const chunk = this.chunkAt(x >> 4, y >> 4, z >> 4);
    return chunk.missing === undefined ? chunk.flagsAt(x, y, z, this.table.flags, self) : UNKNOWN;
  }

  /** The union of `flagsAt` over a box of cells. */
  flagsIn(x0: number, y0: number, z0: number, x1: number, y1: number, z1: number, self?: Partial<Occupant>): number {
    let flags = 0;
    for (let y = y0; y <= y1; y++) {
      for (let z = z0; z <= z1; z++) for (let x = x0; x <= x1; x++) flags |= this.flagsAt(x, y, z, self);
    }
    return flags;
  }
}
