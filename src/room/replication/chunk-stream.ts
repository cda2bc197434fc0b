import type { ChunkRecord } from "../../protocol/frames.ts";
import { chunkAt, chunkKey } from "../../voxel/keys.ts";
import type { Point } from "../../voxel/types.ts";
import type { Config } from "../core/config.ts";
import type { ChunkEdit, Terrain } from "../world/terrain.ts";
import type { Flow } from "./flow.ts";
import type { Viewpoint } from "./viewpoint.ts";

/** In place of a version: the client has been told that the chunk is corrupt. */
const TOLD_CORRUPT = -1;
/** Chunks are kept this much further out than they are sent, so that pacing at a border costs nothing. */
const MARGIN_CHUNKS = 1;
const CHUNKS_PER_FRAME = 512;
/** The part of the budget that patches can count on. They get no more once whole chunks have had no turn for a while. */
const PATCH_SHARE = 3 / 4;
const PATIENCE_TICKS = 20;

type Edits = ReadonlyMap<number, ChunkEdit>;
type SizeOf = (record: ChunkRecord) => number;
/** Puts the record that a chunk is owed into the frame, and gives its bytes. */
type AddChunk = (key: number) => number;

/** Keeps one client's chunks current: the nearest first, edits as patches, and those left behind unloaded (VX10). */
export class ChunkStream {
  /** The version that the client has of each chunk. */
  private held = new Map<number, number>();
  private waitingSince = 0;
  private newIsNext = false;
  /** The chunks in range that the client lacks, the nearest last. */
  private wanted: number[] = [];
  private readonly stale = new Set<number>();
  /** The chunks that its own commands edited, which go with their results whatever the budget (CM3). */
  private readonly promised = new Set<number>();
  private readonly unloads: number[] = [];
  private centre: Point | undefined;
  private readonly terrain: Terrain;
  private readonly config: Config;

  constructor(terrain: Terrain, config: Config) {
    this.terrain = terrain;
    this.config = config;
  }

  /** The tick since which whole chunks have been waiting for the budget, or 0. */
  get owedSince(): number {
    return this.waitingSince;
  }

  private get radiusInChunks(): number {
    return (this.config.world?.viewRadius ?? 0) / 16;
  }

  /** The versions of the chunks that the client holds. */
  heldVersions(): Map<number, number> {
    return new Map([...this.held].filter(([, version]) => version !== TOLD_CORRUPT));
  }

  /** Takes a client's word for what it holds, until `verify`. */
  assume(held: Map<number, number>): void {
    this.held = held;
    this.centre = undefined;
    this.wanted = [];
    this.unloads.length = 0;
    this.stale.clear();
  }

  promise(key: number): void {
    this.promised.add(key);
  }

  noteEdits(edits: Edits): void {
    if (edits.size === 0 || this.held.size === 0) return;
    for (const key of edits.keys()) if (this.held.has(key)) this.stale.add(key);
  }

  /** Before a snapshot: keeps the held chunks that the room can vouch for, and promises those that are out of date. */
  verify(): ReadonlyMap<number, number> {
    const { centre } = this;
    for (const [key, version] of this.held) {
      const near = centre && this.inRange(chunkAt(key), centre, MARGIN_CHUNKS);
      const current = near && version !== TOLD_CORRUPT ? this.terrain.knownVersion(key) : undefined;
      if (current === undefined) this.held.delete(key);
      else if (current !== version) this.promised.add(key);
    }
    this.unloads.length = 0;
    if (centre) this.findWanted(centre);
    return this.held;
  }

  /** A view with no centre has chunks only in a game without interest, where it is at the origin. */
  follow({ x, y, z }: Viewpoint): void {
    if (x === Infinity && this.config.interest) return;
    const [cx, cy, cz] = [x === Infinity ? 0 : x, y, z].map((at) => Math.floor(at / 16));
    if (this.centre?.[0] === cx && this.centre[1] === cy && this.centre[2] === cz) return;
    this.centre = [cx, cy, cz];
    for (const key of this.held.keys()) {
      if (this.inRange(chunkAt(key), this.centre, MARGIN_CHUNKS)) continue;
      this.held.delete(key);
      this.stale.delete(key);
      this.unloads.push(key);
    }
    this.findWanted(this.centre);
  }

  /** Whether any cell of a chunk may be within the view radius, a cylinder, of any point in the centre's chunk. */
  private inRange([cx, cy, cz]: Point, centre: Point, margin: number): boolean {
    const reach = this.radiusInChunks + margin;
    const gap = (offset: number) => Math.max(0, Math.abs(offset) - 1);
    const near = gap(cx - centre[0]) ** 2 + gap(cz - centre[2]) ** 2 < reach ** 2 && gap(cy - centre[1]) < reach;
    return near && this.terrain.world.containsChunk(cx, cy, cz);
  }

  private findWanted(centre: Point): void {
    const { bounds } = this.terrain.world;
    if (!bounds) return;
    const reach = Math.ceil(this.radiusInChunks);
    const low = (axis: number) => Math.max(centre[axis] - reach, bounds.min[axis] >> 4);
    const high = (axis: number) => Math.min(centre[axis] + reach, bounds.max[axis] >> 4);
    const wanted: [key: number, distance: number][] = [];
    for (let cy = low(1); cy <= high(1); cy++) {
      for (let cz = low(2); cz <= high(2); cz++) {
        for (let cx = low(0); cx <= high(0); cx++) {
          const key = chunkKey(cx, cy, cz);
          if (this.held.has(key) || !this.inRange([cx, cy, cz], centre, 0)) continue;
          wanted.push([key, (cx - centre[0]) ** 2 + (cy - centre[1]) ** 2 + (cz - centre[2]) ** 2]);
        }
      }
    }
    this.wanted = wanted.sort((a, b) => b[1] - a[1]).map(([key]) => key);
  }

  /** Chooses this frame's chunk records, and spends the budget on them. `sizeOf` gives a record's bytes on the wire. */
  plan(edits: Edits, flow: Flow, tick: number, sizeOf: SizeOf): ChunkRecord[] | undefined {
    const { stale, wanted, promised, centre } = this;
    if (this.unloads.length + promised.size + stale.size + wanted.length === 0) {
      this.waitingSince = 0;
      return undefined;
    }
    const records = this.unloads.splice(0).map((key): ChunkRecord => ({ kind: "unload", key }));
    const add = (key: number) => {
      const record = this.update(key, edits.get(key));
      if (record) records.push(record);
      return record ? sizeOf(record) : 0;
    };
    for (const key of promised) if (this.held.has(key) || (centre && this.inRange(chunkAt(key), centre, 0))) add(key);
    promised.clear();
    const starving = this.waitingSince > 0 && tick - this.waitingSince >= PATIENCE_TICKS;
    flow.spend(this.addPatches(edits, flow, starving, add, sizeOf));
    const moved = this.addWholeChunks(flow, add);
    this.waitingSince = stale.size + wanted.length === 0 ? 0 : moved ? tick : this.waitingSince || tick;
    return records.length > 0 ? records : undefined;
  }

  /**
   * A chunk that misses one patch has to be sent whole, and is out of date again by the time its turn comes round. So
   * patches go first, and their part of each tick's bytes is theirs even when the budget is in debt (FL9). Returns their bytes.
   */
  private addPatches(edits: Edits, flow: Flow, starving: boolean, add: AddChunk, sizeOf: SizeOf): number {
    const most = Math.max(flow.bytesPerTick * PATCH_SHARE, starving ? 0 : flow.allowance);
    let spent = 0;
    for (const [key, { from, patch }] of edits) {
      if (this.held.get(key) !== from) continue;
      if (spent + sizeOf({ kind: "patch", key, version: from + 1, from, bytes: patch }) <= most) spent += add(key);
    }
    return spent;
  }

  /** Chunks that are out of date and chunks that are new take turns. Returns whether any was sent. */
  private addWholeChunks(flow: Flow, add: AddChunk): boolean {
    const { terrain, stale, wanted } = this;
    const { allowance } = flow;
    let fresh = 0;
    while (flow.allowance > 0) {
      const [oldest] = stale;
      // Each connection gets one new chunk, so that none waits on the others' generation for ever.
      const hasNew =
        wanted.length > 0 && fresh < CHUNKS_PER_FRAME && (fresh === 0 || terrain.canAfford(wanted[wanted.length - 1]));
      if (oldest === undefined && !hasNew) break;
      this.newIsNext = oldest === undefined || (hasNew && this.newIsNext);
      if (this.newIsNext) fresh++;
      flow.spend(add(this.newIsNext ? (wanted.pop() ?? 0) : oldest));
      this.newIsNext = !this.newIsNext;
    }
    return flow.allowance < allowance;
  }

  /** The record that brings the client's copy of a chunk up to date, unless it is. */
  private update(key: number, edit: ChunkEdit | undefined): ChunkRecord | undefined {
    const version = this.terrain.versionOf(key) ?? TOLD_CORRUPT;
    const had = this.held.get(key);
    this.stale.delete(key);
    if (version === had) return undefined;
    this.held.set(key, version);
    if (version === TOLD_CORRUPT) return { kind: "corrupt", key };
    if (edit && edit.from === had) return { kind: "patch", key, version, from: had, bytes: edit.patch };
    return { kind: "whole", key, version, bytes: this.terrain.encode(key) };
  }
}
