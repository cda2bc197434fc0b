import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { Fault } from "../base/errors.ts";
import type { Block } from "./block.ts";
import { CHUNK_BYTES, Chunk, type Missing } from "./chunk.ts";
import { ChunkTable } from "./chunk-table.ts";
import type { Grid } from "./grid.ts";
import { chunkKey } from "./keys.ts";
import type { Layer } from "./overlay.ts";
import type { PinnedWorld } from "./types.ts";
import { View } from "./view.ts";

/** A live world's pins, the memory that they keep, and which chunks have changed since each was taken. */
export class Readers {
  /** Oldest first. */
  readonly pins = new Set<Pin>();
  /** The number of the newest pin. */
  serial = 0;
  private readonly holders = new Map<Block, number>();
  private blockBytes = 0;
  /** The keys of changed chunks, oldest first, and how many came before these. */
  private readonly changes: number[] = [];
  private forgotten = 0;

  get changeCount(): number {
    return this.forgotten + this.changes.length;
  }

  /** Blocks that the world has moved on from and some pin still reads. */
  get retainedBlocks(): number {
    return this.holders.size;
  }

  get retainedBytes(): number {
    let bytes = this.blockBytes;
    for (const pin of this.pins) bytes += pin.meter.bytes;
    return bytes;
  }

  /** What pins retain and what their searches have allocated. */
  get heldBytes(): number {
    let bytes = this.retainedBytes;
    for (const pin of this.pins) bytes += pin.scratchBytes;
    return bytes;
  }

  /** Cancels the oldest readers until the rest hold no more than this. */
  shrinkTo(bytes: number): void {
    for (const pin of this.pins) if (this.heldBytes > bytes) pin.cancel("the isolate's rooms held too much memory");
  }

  /** Counts one more or one fewer pin on a block. Pins share blocks, so each is paid for once. */
  hold(block: Block, change: 1 | -1): void {
    const count = (this.holders.get(block) ?? 0) + change;
    if (count === 0) this.holders.delete(block);
    else this.holders.set(block, count);
    if (count === (change > 0 ? 1 : 0)) this.blockBytes += change * block.byteLength;
  }

  /** Called before a chunk changes, with what it holds. `content` is undefined when only its layers will change. */
  keep(cx: number, cy: number, cz: number, content: Block | Missing | undefined, layers: readonly Layer[]): void {
    if (this.changes.push(chunkKey(cx, cy, cz)) > CLIENT_LIMITS.rememberedChanges) {
      this.forgotten += this.changes.splice(0, CLIENT_LIMITS.rememberedChanges / 4).length;
    }
    for (const pin of this.pins) pin.keep(cx, cy, cz, content, layers);
    this.enforce();
  }

  /** Counts as a change to every chunk. */
  changeAll(): void {
    this.forgotten += this.changes.splice(0).length + 1;
  }

  /** Whether one that `matters` has changed since `changeCount` was `count`, or may have. */
  changedSince(count: number, matters: (key: number) => boolean): boolean {
    return count < this.forgotten || this.changes.slice(count - this.forgotten).some(matters);
  }

  /** Cancels the oldest readers until the rest are within the limits. */
  enforce(): void {
    let scratchBytes = 0;
    for (const pin of this.pins) scratchBytes += pin.scratchBytes;
    let crowded = true;
    for (const pin of this.pins) {
      crowded &&= this.pins.size > CLIENT_LIMITS.pins || this.retainedBytes > CLIENT_LIMITS.retainedBytes;
      if (!crowded && scratchBytes <= CLIENT_LIMITS.slicedSearchBytes) return;
      if (!crowded && pin.scratchBytes === 0) continue;
      scratchBytes -= pin.scratchBytes;
      pin.cancel("the world's readers held too much memory");
    }
  }
}

/** The world as it was. It reads through to the live one, which hands it each chunk before changing it. */
export class Pin<M extends string = string> extends View<M> implements PinnedWorld<M> {
  readonly live: Grid<M>;
  readonly readers: Readers;
  /** The readers' `changeCount` at the pinned moment. */
  readonly moment: number;
  readonly meter = { bytes: 0 };
  /** What a search on this pin has allocated, and how to end it. */
  scratchBytes = 0;
  onCancel: (() => void) | undefined;
  /** When set, it is given the key of each chunk that is read. */
  visited: Set<number> | undefined;
  private lastVisited = -1;
  private kept = new ChunkTable();
  private ended: string | undefined;

  constructor(live: Grid<M>, readers: Readers, parent?: Pin<M>) {
    super((parent ?? live).materials, live.bounds, live.work, (parent ?? live).table);
    this.live = live;
    this.readers = readers;
    readers.serial++;
    this.moment = parent?.moment ?? readers.changeCount;
    for (const { cx, cy, cz, missing, block, layers } of parent?.kept.all() ?? []) {
      this.keep(cx, cy, cz, missing ?? block, layers);
    }
    readers.pins.add(this);
    if (parent || readers.pins.size > CLIENT_LIMITS.pins) readers.enforce();
  }

  /** A kept chunk is never really absent, so `absent` marks one whose layers are kept and whose block is still live. */
  keep(cx: number, cy: number, cz: number, content: Block | Missing | undefined, layers: readonly Layer[]): Chunk {
    let chunk = this.kept.find(cx, cy, cz);
    if (!chunk) {
      chunk = new Chunk(cx, cy, cz, "absent", this.meter);
      chunk.setLayers(layers);
      this.kept.add(chunk);
      this.meter.bytes += CHUNK_BYTES;
    }
    if (chunk.missing !== "absent" || content === undefined) return chunk;
    if (typeof content === "string") {
      chunk.missing = content;
    } else {
      chunk.missing = undefined;
      chunk.block = content;
      this.readers.hold(content, 1);
    }
    return chunk;
  }

  chunkAt(cx: number, cy: number, cz: number): Chunk {
    this.checkLive();
    if (this.visited && this.lastVisited !== chunkKey(cx, cy, cz)) {
      this.lastVisited = chunkKey(cx, cy, cz);
      this.visited.add(this.lastVisited);
    }
    const kept = this.kept.find(cx, cy, cz);
    if (kept && kept.missing !== "absent") return kept;
    const chunk = this.live.chunkAt(cx, cy, cz);
    if (!kept && chunk.missing !== "loading") return chunk;
    return this.keep(cx, cy, cz, chunk.publish(), chunk.layers);
  }

  pin(): Pin<M> {
    this.checkLive();
    return new Pin(this.live, this.readers, this);
  }

  setScratch(bytes: number): void {
    const grew = bytes > this.scratchBytes;
    this.scratchBytes = bytes;
    if (grew) this.readers.enforce();
  }

  private checkLive(): void {
    if (this.ended) throw new Fault("pin_released", `This pin was ${this.ended}: take a new one with pin()`);
  }

  cancel(reason: string): void {
    this.ended ??= `cancelled because ${reason}`;
    this.onCancel?.();
    this.release();
  }

  release(): void {
    this.ended ??= "released";
    this.readers.pins.delete(this);
    for (const chunk of this.kept.all()) if (!chunk.missing) this.readers.hold(chunk.block, -1);
    this.kept = new ChunkTable();
    this.verdicts = this.onCancel = undefined;
  }
}
