import { ByteReader } from "../base/bytes.ts";
import type { Values } from "../base/data.ts";
import { crossChange } from "../protocol/recorded-values.ts";
import { BAD_REPLAY, badReplay, type Moment, type OpeningScene, type RecordedEntity } from "../protocol/replay-file.ts";
import { Block } from "../voxel/block.ts";
import { readPatch } from "../voxel/block-codec.ts";

/** A copy of the state is kept at least this many changes after the last, so that going back never has far to come. */
const CHANGES_BETWEEN_MARKS = 20_000;

/** The recorded state after some of the moments. Neither an entity nor a block is ever changed, so copies share them. */
interface ReelState {
  /** How many moments it has had. */
  count: number;
  entities: Map<number, RecordedEntity>;
  blocks: Map<number, Block | Uint8Array>;
}

/** The entity ids and the chunk keys that may have changed. */
export interface Touched {
  ids: Set<number>;
  keys: Set<number>;
}

/** Winds a replay's recorded state to any moment. Going back is going forwards from an earlier mark. */
export class Reel {
  private state: ReelState;
  private readonly marks: ReelState[];
  private changesSinceMark = 0;
  private readonly moments: readonly Moment[];
  private readonly materialCount: number;

  constructor(scene: OpeningScene, moments: readonly Moment[]) {
    const entities = new Map(scene.entities.map((entity) => [entity[0], entity]));
    this.state = { count: 0, entities, blocks: new Map(scene.chunks) };
    this.marks = [copyOf(this.state)];
    this.moments = moments;
    this.materialCount = scene.materials.length;
  }

  get count(): number {
    return this.state.count;
  }

  get entities(): ReadonlyMap<number, RecordedEntity> {
    return this.state.entities;
  }

  chunkKeys(): Iterable<number> {
    return this.state.blocks.keys();
  }

  /** Chunks are decoded when they are first asked for. */
  block(key: number): Block | undefined {
    const known = this.state.blocks.get(key);
    if (!known || known instanceof Block) return known;
    const block = this.patched(undefined, known);
    this.state.blocks.set(key, block);
    return block;
  }

  private patched(before: Block | undefined, patch: Uint8Array): Block {
    return readPatch(new ByteReader(patch, BAD_REPLAY), before, this.materialCount);
  }

  /** To the state after all the moments up to a time. */
  windTo(atMs: number): Touched {
    const { moments } = this;
    const touched: Touched = { ids: new Set(), keys: new Set() };
    let count = this.state.count;
    while (count > 0 && moments[count - 1].atMs > atMs) noteTouched(moments[--count], touched);
    while (count < moments.length && moments[count].atMs <= atMs) noteTouched(moments[count++], touched);
    if (count < this.state.count)
      this.state = copyOf(this.marks.findLast((mark) => mark.count <= count) ?? this.marks[0]);
    while (this.state.count < count) this.apply(moments[this.state.count]);
    return touched;
  }

  private apply({ destroyed = [], spawned = [], changed = [], chunks = [] }: Moment): void {
    const { state, marks } = this;
    const { entities, blocks } = state;
    for (const id of destroyed) entities.delete(id);
    for (const entity of spawned) entities.set(entity[0], entity);
    for (const [id, values, removed] of changed) {
      const entity = entities.get(id);
      if (!entity) throw badReplay("The replay changes an entity that it does not have.");
      const gone: Values = Object.fromEntries(removed.map((name) => [name, null]));
      entities.set(id, [id, entity[1], entity[2], crossChange(entity[3], gone, values, BAD_REPLAY)]);
    }
    for (const [key, patch] of chunks) if (blocks.has(key)) blocks.set(key, this.patched(this.block(key), patch));
    if (++state.count <= marks[marks.length - 1].count) return;
    this.changesSinceMark += 1 + destroyed.length + spawned.length + changed.length + 100 * chunks.length;
    if (this.changesSinceMark < CHANGES_BETWEEN_MARKS + entities.size + blocks.size) return;
    marks.push(copyOf(state));
    this.changesSinceMark = 0;
  }
}

function copyOf({ count, entities, blocks }: ReelState): ReelState {
  return { count, entities: new Map(entities), blocks: new Map(blocks) };
}

function noteTouched(
  { destroyed = [], spawned = [], changed = [], chunks = [] }: Moment,
  { ids, keys }: Touched,
): void {
  for (const id of destroyed) ids.add(id);
  for (const [id] of [...spawned, ...changed]) ids.add(id);
  for (const [key] of chunks) keys.add(key);
}
