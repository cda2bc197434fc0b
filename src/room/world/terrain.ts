// Where the room's chunks come from, and what has happened to them. A chunk is read from storage or generated when it
// is first needed. An edit is made to the block in memory; at the end of the tick it becomes a patch with a new
// version, which the journal and the clients both get. The chunk then stays in memory until a checkpoint has saved it.
import { ByteReader } from "../../base/bytes.ts";
import { Fault } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { WORK, type WorkMeter } from "../../base/work.ts";
import { lend } from "../../schema/lend.ts";
import { Block } from "../../voxel/block.ts";
import { encodePatch, readPatch } from "../../voxel/block-codec.ts";
import { CHUNK_BYTES } from "../../voxel/chunk.ts";
import { generateBlock } from "../../voxel/generate.ts";
import { chunkAt, chunkKey } from "../../voxel/keys.ts";
import type { ChunkSource } from "../../voxel/world.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomIdentity } from "../core/metadata.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Entities } from "./entities.ts";
import { RoomWorld } from "./room-world.ts";

/** A chunk on its way to or from storage. */
export interface EncodedChunk {
  /** Goes up with each tick that edits it, and never names two different blocks. */
  version: number;
  /** The `world.version` of the generator that made it (VX9). */
  source: number;
  /** A patch: from no block in a checkpoint, and in the journal from the previous version where that is stored. */
  bytes: Uint8Array;
}

/** What one tick did to one chunk. */
export interface ChunkEdit {
  /** The version that `patch` applies to. */
  readonly from: number;
  readonly patch: Uint8Array;
  readonly forJournal: EncodedChunk;
}

interface Version {
  version: number;
  source: number;
  /** Whether storage has this version, in a checkpoint or by way of the journal. */
  stored: boolean;
}

interface Needs {
  config: Config;
  roomName: string;
  identity: RoomIdentity;
  transaction: Transaction;
  state: StateBudget;
  work: WorkMeter;
  log: RoomLog;
  entities: Entities;
  /** A chunk as the last checkpoint has it. Damage throws `corrupt`. */
  readSaved(key: number): EncodedChunk | undefined;
}

const AIR = Block.uniform(0);
/** What the room keeps for a chunk in memory, beside what the world counts; and for one that a handler edits. */
const BOOKKEEPING_BYTES = 200;
const EDIT_BYTES = 1500;
/** A block with two materials, which is the least that a chunk has when a fill changes only part of it. */
const CUT_BLOCK_BYTES = 512;

/** The source of the room's voxel world, and the owner of its chunks' versions. */
export class Terrain implements ChunkSource {
  readonly world: RoomWorld;
  readonly work: WorkMeter;
  /** The blocks that are newer than the last checkpoint. They stay in memory until the next (VX9). */
  private readonly unsavedBlocks = new Map<number, Block>();
  private readonly versions = new Map<number, Version>();
  /** The blocks that this tick's edits started from. */
  private readonly edited = new Map<number, Block>();
  private readonly encoded = new Map<number, Uint8Array>();
  private generated = 0;
  /** The bytes of the chunks that this tick has generated or edited, which cannot leave memory before its end. */
  private heldBytes = 0;
  /** A size that the isolate has asked for, and that unsaved chunks have kept the world from. */
  private owedBytes = Infinity;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    const { config, entities, transaction } = needs;
    this.needs = needs;
    this.work = needs.work;
    this.world = new RoomWorld(entities, transaction, {
      materials: config.game.materials,
      bounds: config.world?.bounds,
      source: this,
      residentBytes: config.limits.residentChunkBytes,
    });
  }

  get unsaved(): ReadonlyMap<number, Block> {
    return this.unsavedBlocks;
  }

  /** The blocks that are newer than the last checkpoint, with the edits that no tick has settled yet. */
  *newerBlocks(): Generator<[key: number, block: Block]> {
    for (const [key, block] of [...this.unsavedBlocks, ...this.edited]) {
      yield [key, (this.edited.has(key) && this.blockAt(key)) || block];
    }
  }

  get cachedBytes(): number {
    return this.world.residentBytes + this.versions.size * BOOKKEEPING_BYTES;
  }

  /** Whether chunks ought to leave memory. Those that are unsaved need a checkpoint first. */
  get isOverfull(): boolean {
    return this.world.residentBytes > Math.min(this.owedBytes, this.needs.config.limits.residentChunkBytes);
  }

  /** Between ticks, drops chunks until `cachedBytes` is this or less. The unsaved ones go at the next `trim`. */
  shrinkTo(bytes: number): void {
    const residentBytes = (bytes * this.world.residentBytes) / Math.max(1, this.cachedBytes);
    this.world.trim(residentBytes);
    if (this.world.residentBytes > residentBytes) this.owedBytes = residentBytes;
  }

  trim(): void {
    this.world.trim(Math.min(this.owedBytes, this.needs.config.limits.residentChunkBytes));
    this.owedBytes = Infinity;
  }

  /** A hook cannot be refused halfway, and streaming has its own limit, so only a handler is stopped (FL8). */
  private checkHeadroom(): void {
    const { transaction, state } = this.needs;
    if (transaction.handler && this.heldBytes > state.headroom) throw state.refusal();
  }

  load(cx: number, cy: number, cz: number): Block | "corrupt" {
    const key = chunkKey(cx, cy, cz);
    this.checkHeadroom();
    try {
      return this.read(key) ?? this.generate(key);
    } catch (error) {
      this.needs.log.report("chunk", error, { chunk: [cx, cy, cz] });
      return "corrupt";
    }
  }

  private read(key: number): Block | undefined {
    const saved = this.unsavedBlocks.has(key) ? undefined : this.needs.readSaved(key);
    if (!saved) return this.unsavedBlocks.get(key);
    const block = readPatch(new ByteReader(saved.bytes), undefined, this.world.materials.length);
    this.versions.set(key, { version: saved.version, source: saved.source, stored: true });
    return block;
  }

  /** A generated chunk's version is the epoch, since after a crash it may be generated again, and differently. */
  private generate(key: number): Block {
    const { config, roomName, identity, transaction } = this.needs;
    const generate = config.world?.generate;
    const room = { seed: identity.seed, roomName, settings: lend(identity.settings) };
    const block = generate
      ? generateBlock(this.world, ...chunkAt(key), room, (chunk) => transaction.refusePromise(generate(chunk)))
      : AIR;
    this.versions.set(key, {
      version: generate ? identity.epoch : 0,
      source: config.world?.version ?? 0,
      stored: false,
    });
    if (generate) {
      this.unsavedBlocks.set(key, block);
      this.generated++;
      this.heldBytes += CHUNK_BYTES + BOOKKEEPING_BYTES + block.byteLength;
    }
    return block;
  }

  beforeWrite(cells: number): void {
    const { transaction } = this.needs;
    transaction.checkWritable();
    transaction.handler?.budget.spendCells(cells);
    this.work.units += WORK.cellWrite + cells * WORK.cell;
  }

  beforeFill(cutChunks: number): void {
    const { handlerBytes } = this.needs.config.limits;
    if (!this.needs.transaction.handler || cutChunks * CUT_BLOCK_BYTES <= handlerBytes) return;
    const problem = `This fill cuts through ${cutChunks} chunks, and one handler may write ${handlerBytes} bytes.`;
    throw new Fault("too_large", `${problem} Split the work.`);
  }

  beforeEdit(key: number, current: () => Block): void {
    const { transaction } = this.needs;
    const { handler } = transaction;
    const first = !this.edited.has(key);
    transaction.witness?.beforeEdit(key, current);
    if (!first && (!handler || handler.chunks.has(key))) return;
    this.checkHeadroom();
    const block = current();
    transaction.recordChunk(key, () => {
      this.world.install(...chunkAt(key), block);
      if (first) this.edited.delete(key);
    });
    if (!first) return;
    this.edited.set(key, block);
    this.heldBytes += EDIT_BYTES + block.byteLength;
    this.work.units += block.byteLength * WORK.editedChunkByte;
  }

  canEvict(key: number): boolean {
    return !this.unsavedBlocks.has(key) && !this.edited.has(key);
  }

  evicted(key: number): void {
    this.versions.delete(key);
  }

  /** Loads a chunk if need be. Undefined when it is corrupt. */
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
    if (this.versions.has(key) || !this.needs.config.world?.generate) return false;
    try {
      return this.needs.readSaved(key) === undefined;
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

  /** Once nothing of the tick can be rolled back: gives its edits their versions, and returns them by key. */
  settle(): ReadonlyMap<number, ChunkEdit> {
    const edits = new Map<number, ChunkEdit>();
    for (const [key, before] of this.edited) {
      const block = this.blockAt(key);
      const old = this.versions.get(key);
      if (!block || !old) throw new Error("An edited chunk has left memory.");
      const { source } = old;
      const version = Math.max(old.version, this.needs.identity.epoch) + 1;
      const patch = encodePatch(before, block);
      this.versions.set(key, { version, source, stored: true });
      this.unsavedBlocks.set(key, block);
      const bytes = old.stored ? patch : this.encode(key);
      edits.set(key, { from: old.version, patch, forJournal: { version, source, bytes } });
    }
    if (edits.size > 0) this.edited.clear();
    return edits;
  }

  endTick(): void {
    if (this.encoded.size > 0) this.encoded.clear();
    this.generated = this.heldBytes = 0;
  }

  /** Applies a chunk from the journal or a checkpoint's head, before the world has loaded any. */
  applyStored(key: number, { version, source, bytes }: EncodedChunk): void {
    const before = bytes[0] === 0 ? undefined : this.read(key);
    this.unsavedBlocks.set(key, readPatch(new ByteReader(bytes), before, this.world.materials.length));
    this.versions.set(key, { version, source, stored: true });
  }

  /** An unsaved chunk, whole, for the checkpoint that is being written. Later patches may build on it. */
  encodeForCheckpoint(key: number): EncodedChunk {
    const block = this.unsavedBlocks.get(key) ?? AIR;
    const { version = 0, source = 0 } = this.versions.get(key) ?? {};
    this.versions.set(key, { version, source, stored: true });
    return { version, source, bytes: encodePatch(undefined, block) };
  }

  /** `readSaved` now gives this chunk as it is, so it may leave memory. */
  markSaved(key: number): void {
    this.unsavedBlocks.delete(key);
  }
}
