import { ByteReader } from "../../../base/bytes.ts";
import type { Values } from "../../../base/data.ts";
import { isEntityChange } from "../../../protocol/history.ts";
import { crossChange } from "../../../protocol/recorded-values.ts";
import type { Moment, RecordedEntity } from "../../../protocol/replay-file.ts";
import { Block } from "../../../voxel/block.ts";
import { encodePatch, readPatch } from "../../../voxel/block-codec.ts";
import { chunkKey } from "../../../voxel/keys.ts";
import type { FieldSamples, StoredEntry } from "../format-2/history-items.ts";

/** What undoing an item has taken away, in the form that puts it back. */
type Redo = Omit<Moment, "atMs">;

/** A copy of a room's entities and cells, which is taken back in time one item after another. */
export class Past {
  /** By id. */
  readonly entities: Map<number, RecordedEntity>;
  /** By key, each as a patch from no block until it has to be changed. */
  private readonly chunks: Map<number, Uint8Array | Block>;
  private readonly materialCount: number;

  constructor(entities: Map<number, RecordedEntity>, chunks: Map<number, Uint8Array>, materialCount: number) {
    this.entities = entities;
    this.chunks = chunks;
    this.materialCount = materialCount;
  }

  encodedChunks(): [number, Uint8Array][] {
    return Array.from(this.chunks, ([key, chunk]) => [
      key,
      chunk instanceof Block ? encodePatch(undefined, chunk) : chunk,
    ]);
  }

  undoEntry({ cause, changes }: StoredEntry): Redo {
    const redo: Required<Redo> = {
      cause: { ...cause },
      destroyed: [],
      spawned: [],
      changed: [],
      chunks: [],
      notes: [],
    };
    for (const change of changes.toReversed()) {
      if (change.op === "cells") {
        redo.chunks.push([this.undoCells(chunkKey(...change.chunk), change.undo), change.redo]);
      } else if (!isEntityChange(change)) {
        redo.notes.unshift({ ...change });
      } else if (change.op === "destroy") {
        this.entities.set(change.id, [change.id, change.generation, change.type, change.before]);
        redo.destroyed.push(change.id);
      } else if (change.op === "spawn") {
        this.entities.delete(change.id);
        redo.spawned.unshift([change.id, change.generation, change.type, change.after]);
      } else {
        const { id, before, after, jumped = false } = change;
        if (this.setFields(id, after, before))
          redo.changed.push([id, after, Object.keys(before).filter((name) => !(name in after)), jumped]);
      }
    }
    return redo;
  }

  private undoCells(key: number, patch: Uint8Array): number {
    const read = (bytes: Uint8Array, before?: Block) => readPatch(new ByteReader(bytes), before, this.materialCount);
    const chunk = this.chunks.get(key);
    // One that is missing is in a damaged region.
    if (chunk) this.chunks.set(key, read(patch, chunk instanceof Block ? chunk : read(chunk)));
    return key;
  }

  undoSamples(samples: readonly FieldSamples[]): Redo {
    const moved = new Map<number, { before: Values; after: Values }>();
    for (const [type, field, step, ids, before, after] of samples) {
      for (const [place, id] of ids.entries()) {
        if (this.entities.get(id)?.[2] !== type) continue;
        const values = moved.get(id) ?? { before: {}, after: {} };
        values.before[field] = step > 0 ? Number(before[place]) * step : before[place];
        values.after[field] = step > 0 ? (Number(before[place]) + Number(after[place])) * step : after[place];
        moved.set(id, values);
      }
    }
    for (const [id, { before, after }] of moved) this.setFields(id, after, before);
    return { changed: Array.from(moved, ([id, { after }]) => [id, after, [], false]) };
  }

  private setFields(id: number, from: Values, to: Values): boolean {
    const entity = this.entities.get(id);
    if (entity) entity[3] = crossChange(entity[3], from, to, "corrupt");
    return entity !== undefined;
  }
}
