import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Block } from "../../voxel/block.ts";
import { readPatch, writePatch } from "../../voxel/block-codec.ts";
import { generateBlock } from "../../voxel/generate.ts";
import { chunkAt, chunkKey } from "../../voxel/keys.ts";
import type { ChunkSource } from "../../voxel/world.ts";
import type { RoomState } from "../state.ts";
import { decodeChunks, encodeChunks, Regions, regionOf, type StoredChunk } from "./regions.ts";
import { RoomWorld } from "./world.ts";

interface Version {
  version: number;
  source: number;
  /** Whether storage has this version, in a region or by way of the journal. */
  stored: boolean;
}

const AIR = Block.uniform(0);
const scratch = new ByteWriter();

function encodePatch(before: Block | undefined, after: Block): Uint8Array {
  scratch.length = 0;
  writePatch(scratch, before, after);
  return scratch.finish();
}

/** Where the room's chunks come from and go to: the generator, the journal and the regions. */
export class Terrain implements ChunkSource {
  readonly world: RoomWorld;
  readonly regions: Regions;
  readonly viewRadius: number;
  /** This tick's edits, each encoded once, and the version that it applies to. */
  readonly patches = new Map<number, { from: number; bytes: Uint8Array }>();
  /** The chunks that the running handler has edited. */
  readonly handlerEdits = new Set<number>();
  /** The buffer for the chunk section of the frame in hand. */
  readonly section = new ByteWriter();
  /** The blocks that are newer than their regions. They stay in memory until a checkpoint (VX9). */
  readonly unsaved = new Map<number, Block>();
  private readonly versions = new Map<number, Version>();
  /** The blocks that this tick's edits started from. */
  private readonly edited = new Map<number, Block>();
  private readonly encoded = new Map<number, Uint8Array>();
  private generated = 0;
  private readonly state: RoomState;

  constructor(state: RoomState) {
    const { config, store } = state;
    this.state = state;
    this.regions = new Regions(store.regions, () => store.boot !== undefined);
    this.viewRadius = config.world?.viewRadius ?? 0;
    const { materials } = config.game;
    const residentBytes = config.limits.residentChunkBytes;
    this.world = new RoomWorld(state, { materials, bounds: config.world?.bounds, source: this, residentBytes });
  }

  load(cx: number, cy: number, cz: number): Block | "corrupt" {
    const key = chunkKey(cx, cy, cz);
    try {
      return this.read(key) ?? this.generate(key);
    } catch (error) {
      this.state.report("chunk", error, { chunk: [cx, cy, cz] });
      return "corrupt";
    }
  }

  private read(key: number): Block | undefined {
    const stored = this.unsaved.has(key) ? undefined : this.regions.read(regionOf(key)).get(key);
    if (!stored) return this.unsaved.get(key);
    const block = readPatch(new ByteReader(stored.bytes), undefined, this.world.materials.length);
    this.versions.set(key, { version: stored.version, source: stored.source, stored: true });
    return block;
  }

  /** A crash before the next checkpoint has it generated again, perhaps differently, so its version is the epoch. */
  private generate(key: number): Block {
    const { config, seed, epoch } = this.state;
    const generate = config.world?.generate;
    const block = generate ? generateBlock(this.world, ...chunkAt(key), seed, generate) : AIR;
    this.versions.set(key, { version: generate ? epoch : 0, source: config.world?.version ?? 0, stored: false });
    if (generate) {
      this.unsaved.set(key, block);
      this.generated++;
    }
    return block;
  }

  beforeWrite(cells: number): void {
    const { changes, config } = this.state;
    changes.check();
    if (!changes.inHandler) return;
    if (changes.cells + cells > config.limits.handlerCells) {
      throw new RoomError("too_large", `One handler may write ${config.limits.handlerCells} cells. Split the work.`);
    }
    changes.cells += cells;
  }

  beforeEdit(key: number, current: () => Block): void {
    const { changes } = this.state;
    const first = !this.edited.has(key);
    if (!first && (!changes.inHandler || this.handlerEdits.has(key))) return;
    const block = current();
    changes.record(() => {
      this.world.install(...chunkAt(key), block);
      if (first) this.edited.delete(key);
    });
    if (first) this.edited.set(key, block);
    if (changes.inHandler) this.handlerEdits.add(key);
  }

  canEvict(key: number): boolean {
    return !this.unsaved.has(key) && !this.edited.has(key);
  }

  evicted(key: number): void {
    this.versions.delete(key);
  }

  beginHandler(): void {
    this.handlerEdits.clear();
  }

  /** At most what the running handler's edits add to the journal. */
  handlerBytes(): number {
    return this.handlerEdits.values().reduce((sum, key) => sum + (this.blockAt(key)?.byteLength ?? 0), 0);
  }

  blockAt(key: number): Block | undefined {
    const block = this.world.block(...chunkAt(key));
    return typeof block === "string" ? undefined : block;
  }

  /** Loads a chunk if need be. Undefined when it is corrupt. */
  versionOf(key: number): number | undefined {
    return this.blockAt(key) && this.versions.get(key)?.version;
  }

  /** A chunk's version if that can be had without generating it. */
  knownVersion(key: number): number | undefined {
    return this.needsGenerating(key) ? undefined : this.versionOf(key);
  }

  /** Whether streaming may load this chunk in this tick. */
  canAfford(key: number): boolean {
    return this.generated < LIMITS.generatedPerTick || !this.needsGenerating(key);
  }

  private needsGenerating(key: number): boolean {
    if (this.versions.has(key) || !this.state.config.world?.generate) return false;
    try {
      return !this.regions.read(regionOf(key)).has(key);
    } catch {
      // Loading it reports the damage.
      return false;
    }
  }

  /** A whole chunk, encoded once a tick. */
  encode(key: number): Uint8Array {
    const bytes = this.encoded.get(key) ?? encodePatch(undefined, this.blockAt(key) ?? AIR);
    this.encoded.set(key, bytes);
    return bytes;
  }

  /** Gives this tick's edits their versions, and returns them for the journal. */
  takeEdits(): Uint8Array | undefined {
    if (this.edited.size === 0) return undefined;
    const entries: [number, StoredChunk][] = [];
    for (const [key, before] of this.edited) {
      const block = this.blockAt(key);
      const old = this.versions.get(key);
      if (!block || !old) throw new Error("An edited chunk has left memory.");
      const next = { version: Math.max(old.version, this.state.epoch) + 1, source: old.source, stored: true };
      const bytes = encodePatch(before, block);
      this.patches.set(key, { from: old.version, bytes });
      this.versions.set(key, next);
      this.unsaved.set(key, block);
      entries.push([key, { ...next, bytes: old.stored ? bytes : this.encode(key) }]);
    }
    this.edited.clear();
    return encodeChunks(entries);
  }

  /** Applies a journal entry's chunks, before the world has loaded any. */
  replay(bytes: Uint8Array): void {
    for (const [key, { version, source, bytes: patch }] of decodeChunks(bytes)) {
      const before = patch[0] === 0 ? undefined : this.read(key);
      this.unsaved.set(key, readPatch(new ByteReader(patch), before, this.world.materials.length));
      this.versions.set(key, { version, source, stored: true });
    }
  }

  endTick(): void {
    if (this.patches.size > 0) this.patches.clear();
    if (this.encoded.size > 0) this.encoded.clear();
    this.generated = 0;
  }

  /** Inside a commit, writes the unsaved chunks to their regions. Returns those whose region is damaged, for the head. */
  save(): Uint8Array | undefined {
    const stranded: [number, StoredChunk][] = [];
    for (const [index, blocks] of Map.groupBy(this.unsaved, ([key]) => regionOf(key))) {
      const chunks = blocks.map(([key, block]): [number, StoredChunk] => {
        const { version = 0, source = 0 } = this.versions.get(key) ?? {};
        this.versions.set(key, { version, source, stored: true });
        return [key, { version, source, bytes: encodePatch(undefined, block) }];
      });
      try {
        this.regions.write(index, chunks);
        for (const [key] of chunks) this.unsaved.delete(key);
      } catch (error) {
        if (!(error instanceof RoomError && error.code === "corrupt")) throw error;
        this.state.report("checkpoint", error);
        stranded.push(...chunks);
      }
    }
    return stranded.length > 0 ? encodeChunks(stranded) : undefined;
  }
}
