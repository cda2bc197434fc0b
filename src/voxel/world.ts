import { CLIENT_LIMITS, RESIDENT_CHUNK_BYTES } from "../base/client-limits.ts";
import { Fault, type RoomError } from "../base/errors.ts";
import { Block } from "./block.ts";
import { cellBox, cellOf, checkBounds, checkPoint, invalid, volume } from "./boxes.ts";
import type { Chunk, Missing } from "./chunk.ts";
import { CELLS, cellIndex, chunkAt, chunkKey, forEachChunk, forEachRow } from "./keys.ts";
import { defineMaterial, defineMaterials } from "./materials.ts";
import { type ChunkSource, ResidentWorld } from "./resident.ts";
import type { Box, Material, MaterialOptions, Model, Occupant, Point, World } from "./types.ts";

export type { ChunkSource };

export interface WorldOptions {
  /** By id, with air first. */
  materials: readonly Material[];
  /** Without bounds every chunk is absent. */
  bounds: Box | undefined;
  source: ChunkSource;
  residentBytes?: number;
}

/** Below this many cells in a chunk, a fill sets them one by one rather than repacking the block. */
const SMALL_FILL = 512;

/** A world with its public writes, each checked in full before it changes anything. */
export class VoxelWorld<M extends string = string> extends ResidentWorld<M> implements World<M> {
  constructor({ materials, bounds, source, residentBytes = RESIDENT_CHUNK_BYTES }: WorldOptions) {
    super(materials, bounds && checkBounds(bounds), source, residentBytes);
  }

  set(px: number, py: number, pz: number, name: M | "air"): void {
    const x = Math.floor(px);
    const y = Math.floor(py);
    const z = Math.floor(pz);
    if (!this.contains(x, y, z)) this.refuse([px, py, pz]);
    const id = this.table.idOf(name);
    this.source.beforeWrite?.(1);
    if (this.source.beforeEdit && this.idAt(x, y, z) !== id) this.tell(this.writable(x >> 4, y >> 4, z >> 4));
    // The pass is the newest pin's number, so taking a pin closes every chunk.
    if (this.window.write(x, y, z, id, this.readers.serial)) this.version++;
    else this.setThroughChunk(x, y, z, id);
  }

  private setThroughChunk(x: number, y: number, z: number, id: number): void {
    const chunk = this.writable(x >> 4, y >> 4, z >> 4);
    const index = cellIndex(x, y, z);
    if (chunk.block.get(index) === id) return;
    this.touch(chunk);
    chunk.write(index, id, this.table);
    chunk.open = !chunk.derived;
    if (chunk.open) this.window.show(chunk.cx, chunk.cy, chunk.cz, chunk.block, this.readers.serial);
  }

  fill(min: Point, max: Point, name: M | "air"): void {
    const box = this.inside({ min, max });
    const id = this.table.idOf(name);
    this.source.beforeWrite?.(volume(box));
    if (volume(box, 4) > CLIENT_LIMITS.fillChunks) {
      throw new Fault("too_large", `One fill may touch ${CLIENT_LIMITS.fillChunks} chunks: split it`);
    }
    this.source.beforeFill?.(volume(box, 4) - wholeChunksIn(box));
    forEachChunk(box, (cx, cy, cz) => this.writable(cx, cy, cz));
    forEachChunk(box, (cx, cy, cz) => this.fillChunk(this.writable(cx, cy, cz), box, id));
  }

  private fillChunk(chunk: Chunk, box: Box, id: number): void {
    const { cx, cy, cz, block } = chunk;
    let count = 0;
    let differs = false;
    forEachRow(box, cx, cy, cz, (start, end) => {
      count += end - start;
      for (let i = start; i < end && !differs; i++) differs = block.get(i) !== id;
    });
    if (!differs) return;
    this.tell(chunk);
    this.touch(chunk);
    if (count === CELLS) {
      chunk.replace(Block.uniform(id));
    } else if (count < SMALL_FILL) {
      forEachRow(box, cx, cy, cz, (start, end) => {
        for (let i = start; i < end; i++) chunk.write(i, id, this.table);
      });
    } else {
      const cells = new Uint16Array(CELLS);
      block.readInto(cells);
      forEachRow(box, cx, cy, cz, (start, end) => cells.fill(id, start, end));
      chunk.replace(Block.from(cells));
    }
  }

  paste(model: Model, at: Point): void {
    const origin = cellOf(at, "The place to paste at");
    checkModel(model);
    const far = (axis: number) => origin[axis] + Math.max(model.size[axis] - 1, 0);
    this.inside({ min: origin, max: [far(0), far(1), far(2)] });
    this.source.beforeWrite?.(model.count);
    const materials: Material[] = [...this.materials];
    const drafts = this.draftModel(model, origin, materials);
    if (materials.length > this.materials.length) this.setMaterials(Object.freeze(materials));
    for (const [key, draft] of drafts) {
      const chunk = this.writable(...chunkAt(key));
      this.tell(chunk);
      this.touch(chunk);
      chunk.replace(draft.publish());
    }
  }

  /** The blocks that a paste would change, made aside so that one that fails halfway leaves no trace. */
  private draftModel(model: Model, origin: Point, materials: Material[]): Map<number, Block> {
    const ids = new Map(this.table.ids);
    const idOf = (material: Material) => {
      const id = ids.get(material.name) ?? materials.push(defineMaterial(material.name, material)) - 1;
      if (id >= CLIENT_LIMITS.materials)
        throw new Fault("too_large", `A world has at most ${CLIENT_LIMITS.materials} materials`);
      if (id === ids.size) ids.set(material.name, id);
      return id;
    };
    for (const material of model.materials) idOf(material);
    const drafts = new Map<number, Block>();
    let key = -1;
    let block = Block.uniform(0);
    let drafted = false;
    model.forEach((dx, dy, dz, material) => {
      const x = origin[0] + Math.floor(dx);
      const y = origin[1] + Math.floor(dy);
      const z = origin[2] + Math.floor(dz);
      if (!this.contains(x, y, z)) this.refuse([x, y, z]);
      if (key !== chunkKey(x >> 4, y >> 4, z >> 4)) {
        key = chunkKey(x >> 4, y >> 4, z >> 4);
        const draft = drafts.get(key);
        drafted = draft !== undefined;
        block = draft ?? this.writable(x >> 4, y >> 4, z >> 4).block;
      }
      const id = idOf(material);
      if (block.get(cellIndex(x, y, z)) === id) return;
      if (!drafted) {
        block = block.draft();
        drafts.set(key, block);
        drafted = true;
      }
      block.set(cellIndex(x, y, z), id);
    });
    return drafts;
  }

  occupy(entity: Occupant, boxes: readonly Box[], name: M | "air"): void {
    checkOccupant(entity);
    const copies = this.checkOverlay(boxes, name);
    this.source.beforeWrite?.(total(copies, 0));
    this.place(entity, copies, name);
  }

  vacate(entity: Occupant): void {
    checkOccupant(entity);
    this.source.beforeWrite?.(0);
    this.remove(entity);
  }

  /** A copy of an overlay's boxes in whole cells, once they and the material have been checked. */
  checkOverlay(boxes: readonly Box[], name: string): Box[] {
    if (!Array.isArray(boxes)) throw invalid("An overlay", "a list of { min, max } boxes", boxes);
    const { overlayBoxes, overlayCells, overlayChunks } = CLIENT_LIMITS;
    const copies = boxes.slice(0, overlayBoxes).map((box) => this.inside(box));
    if (boxes.length > overlayBoxes || total(copies, 0) > overlayCells || total(copies, 4) > overlayChunks) {
      throw new Fault(
        "too_large",
        `One entity may occupy ${overlayBoxes} boxes, ${overlayCells} cells and ${overlayChunks} chunks: use fill for more`,
      );
    }
    this.table.idOf(name);
    return copies;
  }

  private inside(given: Box): Box {
    const box = cellBox(given);
    for (const corner of [box.min, box.max]) if (!this.contains(...corner)) this.refuse(corner);
    return box;
  }

  private refuse(cell: Point): never {
    if (!this.bounds) throw new Fault("out_of_bounds", "The rules have no world: give them world: { bounds }");
    if (!cell.every(Number.isFinite)) throw invalid("A cell", "three finite numbers", cell);
    const { min, max } = this.bounds;
    throw new Fault("out_of_bounds", `The cell [${cell}] is outside the world, which is [${min}] to [${max}]`);
  }

  private writable(cx: number, cy: number, cz: number): Chunk {
    const chunk = this.chunkAt(cx, cy, cz);
    if (chunk.missing !== undefined) throw unwritable(chunk.missing, [cx, cy, cz]);
    return chunk;
  }

  private tell(chunk: Chunk): void {
    this.source.beforeEdit?.(chunkKey(chunk.cx, chunk.cy, chunk.cz), publisher(chunk));
  }
}

function wholeChunksIn({ min, max }: Box): number {
  return min.reduce((count, low, axis) => count * Math.max(0, ((max[axis] + 1) >> 4) - ((low + 15) >> 4)), 1);
}

function unwritable(missing: Missing, chunk: Point): RoomError {
  return missing === "corrupt"
    ? new Fault("corrupt", `The chunk [${chunk}] is damaged, and is not written over`)
    : new Fault("chunk_unavailable", `The chunk [${chunk}] is still loading: try again later`);
}

function publisher(chunk: Chunk): () => Block {
  return () => {
    chunk.publish();
    return chunk.block;
  };
}

function total(boxes: readonly Box[], shift: number): number {
  return boxes.reduce((sum, box) => sum + volume(box, shift), 0);
}

function checkModel(model: Model): void {
  if (!(model?.count >= 0) || !Array.isArray(model.materials) || typeof model.forEach !== "function") {
    throw invalid("A model", "{ size, count, materials, forEach }, as from await readVox(bytes)", model);
  }
  checkPoint(model.size, "A model's size");
}

function checkOccupant(entity: Occupant): void {
  if (!Number.isFinite(entity?.id) || !Number.isFinite(entity.generation)) {
    throw invalid("An overlay's entity", "something with an id and a generation", entity);
  }
}

/**
 * A world outside any room, all air to begin with, and held in memory.
 *
 * @example
 * const world = createWorld({ materials: { stone: { solid: true } }, bounds: { min: [0, 0, 0], max: [63, 31, 63] } });
 * world.fill([0, 0, 0], [63, 0, 63], "stone");
 */
export function createWorld<M extends string>(options: {
  materials: Record<M, MaterialOptions>;
  bounds: Box;
}): World<M> {
  const air = Block.uniform(0);
  return new VoxelWorld<M>({
    materials: Object.freeze(defineMaterials(options?.materials)),
    bounds: checkBounds(options.bounds),
    source: { load: () => air, canEvict: (_key, block) => block === air },
  });
}
