import { WORK, WorkMeter } from "../base/work.ts";
import type { Block } from "./block.ts";
import { CHUNK_BYTES, Chunk, type Missing } from "./chunk.ts";
import { ChunkTable } from "./chunk-table.ts";
import { cellIndex, chunkAt, chunkKey } from "./keys.ts";
import { MaterialTable } from "./materials.ts";
import { Overlay } from "./overlay.ts";
import { Pin, Readers } from "./pin.ts";
import type { Box, Material, Occupant } from "./types.ts";
import { View } from "./view.ts";
import { BlockWindow } from "./window.ts";

/** Where a world's chunks come from, and who is told of edits. */
export interface ChunkSource {
  /** Where the world counts its work, if anyone wants to know. */
  readonly work?: WorkMeter;
  /** Asked when a chunk is not in memory. `"corrupt"` is remembered and `"loading"` is not. */
  load(cx: number, cy: number, cz: number): Block | "loading" | "corrupt";
  /** Called once for each public write, before anything changes. It may throw. */
  beforeWrite?(cells: number): void;
  /** Called before a fill loads any chunk, with how many it covers only in part. It may throw. */
  beforeFill?(cutChunks: number): void;
  /** Called before each change to a chunk's block. `current()` publishes the block as it is, which makes it immutable. */
  beforeEdit?(key: number, current: () => Block): void;
  /** Whether `load` would give this block again. Without it, nothing is evicted. */
  canEvict?(key: number, block: Block): boolean;
  evicted?(key: number): void;
}

const unmetered = { bytes: 0 };
const ABSENT = new Chunk(0, 0, 0, "absent", unmetered);
const LOADING = new Chunk(0, 0, 0, "loading", unmetered);

/** The chunks in memory: loading, eviction, and the changes that come from storage or the network. */
export class ResidentWorld<M extends string = string> extends View<M> {
  readonly readers = new Readers();
  protected readonly source: ChunkSource;
  private readonly chunks = new ChunkTable();
  protected readonly overlay = new Overlay();
  protected readonly window = new BlockWindow(this.bounds !== undefined);
  private readonly meter = { bytes: 0, window: this.window };
  private readonly limitBytes: number;
  private trimAtBytes: number;

  constructor(
    materials: readonly Readonly<Material>[],
    bounds: Box | undefined,
    source: ChunkSource,
    limitBytes: number,
  ) {
    super(materials, bounds, source.work ?? new WorkMeter());
    this.source = source;
    this.limitBytes = this.trimAtBytes = limitBytes;
  }

  /** Blocks, bitmaps and merged blocks in memory. */
  get residentBytes(): number {
    return this.meter.bytes;
  }

  get residentChunks(): number {
    return this.chunks.size;
  }

  protected override idAt(x: number, y: number, z: number): number {
    const id = this.window.idAt(x, y, z);
    return id >= 0 ? id : this.showCell(x, y, z);
  }

  private showCell(x: number, y: number, z: number): number {
    const { missing, block } = this.chunkAt(x >> 4, y >> 4, z >> 4);
    if (missing) return -1;
    this.window.show(x >> 4, y >> 4, z >> 4, block);
    return block.get(cellIndex(x, y, z));
  }

  chunkAt(cx: number, cy: number, cz: number): Chunk {
    const chunk = this.chunks.find(cx, cy, cz);
    if (chunk === undefined) return this.load(cx, cy, cz);
    chunk.recent = true;
    return chunk;
  }

  private load(cx: number, cy: number, cz: number): Chunk {
    if (!this.containsChunk(cx, cy, cz)) return ABSENT;
    this.work.units += WORK.chunkLoaded;
    const content = this.source.load(cx, cy, cz);
    // The source may have installed the chunk itself.
    return this.chunks.find(cx, cy, cz) ?? (content === "loading" ? LOADING : this.admit(cx, cy, cz, content));
  }

  private admit(cx: number, cy: number, cz: number, content: Block | Missing): Chunk {
    const chunk = new Chunk(cx | 0, cy | 0, cz | 0, content, this.meter);
    chunk.setLayers(this.overlay.layersAt(chunkKey(cx, cy, cz)));
    chunk.version = this.version;
    this.meter.bytes += CHUNK_BYTES + chunk.block.byteLength;
    // Trimming first means that a chunk is never evicted by its own arrival.
    if (this.meter.bytes > this.trimAtBytes) this.trim();
    this.chunks.add(chunk);
    return chunk;
  }

  /** Evicts chunks not read lately, down to `bytes` or as near as the source allows. */
  trim(bytes = this.limitBytes): void {
    const { source } = this;
    const over = () => this.meter.bytes > bytes;
    if (source.canEvict) {
      this.chunks.turn(over, (chunk) => {
        if (chunk.recent) {
          // A read through the window leaves no mark, so the next one has to come by the chunk.
          this.window.forget(chunk.cx, chunk.cy, chunk.cz);
          chunk.recent = false;
          return;
        }
        const key = chunkKey(chunk.cx, chunk.cy, chunk.cz);
        if (!source.canEvict?.(key, chunk.block)) return;
        this.drop(chunk);
        source.evicted?.(key);
      });
    }
    // When too little can go, looking again at every load would be quadratic.
    this.trimAtBytes = this.meter.bytes > this.limitBytes ? this.meter.bytes * 1.125 : this.limitBytes;
  }

  private drop(chunk: Chunk): void {
    this.chunks.delete(chunk);
    chunk.discard();
  }

  /** Comes before every change to a chunk in memory. */
  protected touch(chunk: Chunk): void {
    chunk.close(this.version);
    chunk.version = ++this.version;
    if (chunk.keptFor !== this.readers.serial) this.keep(chunk);
  }

  private keep(chunk: Chunk): void {
    const { readers } = this;
    chunk.keptFor = readers.serial;
    readers.keep(chunk.cx, chunk.cy, chunk.cz, readers.pins.size > 0 ? chunk.publish() : undefined, chunk.layers);
  }

  pin(): Pin<M> {
    return new Pin(this, this.readers);
  }

  /** A chunk's block, loaded if need be, and immutable from here on. */
  block(cx: number, cy: number, cz: number): Block | Missing {
    return this.chunkAt(cx, cy, cz).publish();
  }

  isResident(cx: number, cy: number, cz: number): boolean {
    return this.chunks.find(cx, cy, cz) !== undefined;
  }

  /** Replaces a chunk's block without telling the source. Its layers stay. */
  install(cx: number, cy: number, cz: number, block: Block): void {
    if (!this.containsChunk(cx, cy, cz)) return;
    // Only a pin needs to know what an evicted chunk held.
    if (this.readers.pins.size > 0) this.chunkAt(cx, cy, cz);
    const chunk = this.chunks.find(cx, cy, cz) ?? this.admit(cx, cy, cz, "loading");
    this.touch(chunk);
    chunk.replace(block);
  }

  /** Forgets a chunk's block, so that the source is asked again. Its layers stay. */
  unload(cx: number, cy: number, cz: number): void {
    const chunk = this.chunks.find(cx, cy, cz);
    if (!chunk) return;
    this.touch(chunk);
    this.drop(chunk);
  }

  /** Replaces the materials. If an id changes its predicates, pins are cancelled rather than left to mix the two. */
  setMaterials(materials: readonly Readonly<Material>[]): void {
    const before = this.table.flags;
    this.materials = materials;
    this.table = new MaterialTable(materials);
    this.ruleVersion = ++this.version;
    if (this.table.flags.some((flags, id) => id < before.length && flags !== before[id])) {
      for (const pin of this.readers.pins) pin.cancel("the materials changed");
      this.readers.changeAll();
    }
    this.overlay.follow(this.table);
    for (const chunk of this.chunks.all()) chunk.dropDerived();
  }

  /** `occupy` without its checks or the source's `beforeWrite`. The boxes are kept, not copied. */
  place(entity: Occupant, boxes: readonly Box[], name: string): void {
    this.overlay.replace(entity, boxes, name, this.table, (key, layers) => {
      const [cx, cy, cz] = chunkAt(key);
      const chunk = this.chunks.find(cx, cy, cz);
      if (chunk) {
        this.touch(chunk);
        chunk.setLayers(layers);
      } else {
        this.version++;
        this.readers.keep(cx | 0, cy | 0, cz | 0, undefined, this.overlay.layersAt(key));
      }
    });
  }

  /** `vacate` without the source's `beforeWrite`. */
  remove(entity: Occupant): void {
    this.place(entity, [], "air");
  }
}
