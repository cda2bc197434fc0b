// Two states of an entity, a row or a chunk, as the change that history keeps of them.
import { ByteWriter } from "../../../base/bytes.ts";
import { trusted, type Values } from "../../../base/data.ts";
import { recordedPair, toRecorded } from "../../../protocol/recorded-values.ts";
import type { EntityTags } from "../../../schema/tags.ts";
import { sameValue } from "../../../schema/values.ts";
import type { Block } from "../../../voxel/block.ts";
import { writePatch } from "../../../voxel/block-codec.ts";
import { CELLS, chunkAt } from "../../../voxel/keys.ts";
import type { Material } from "../../../voxel/types.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { StoredCells } from "../format-2/history-items.ts";

/** The cells of one chunk that a change names. Its patches have them all. */
const NAMED_CELLS = 16;

/** A value for each of a table's columns, by name. */
export function namedValues({ fields }: EntityTable, values: readonly unknown[]): Values {
  const named: Values = {};
  for (let place = 0; place < fields.length; place++) named[fields[place].name] = values[place];
  return withTags(named, values.at(-1));
}

/** Adds each tag that is there as a field, under a name that no game's field can have. */
export function withTags(fields: Values, tags: unknown): Values {
  const { ownerId, team, overlay, attachment } = trusted<Partial<EntityTags>>(tags ?? {});
  if (ownerId !== undefined) fields.ownerId = ownerId;
  if (team !== undefined) fields.team = team;
  if (overlay) fields.$overlay = overlay;
  if (attachment) fields.$attachment = attachment;
  return fields;
}

/** The fields that differ, as recorded values. One that a side does not have is left out of it. Undefined if none do. */
export function differingFields(old: Values, now: Values): { before: Values; after: Values } | undefined {
  const [before, after]: Values[] = [{}, {}];
  let differs = false;
  for (const name in old) {
    if (name in now && sameValue(old[name], now[name])) continue;
    differs = true;
    if (name in now) [before[name], after[name]] = recordedPair(old[name], now[name]);
    else before[name] = toRecorded(old[name]);
  }
  for (const name in now) {
    if (name in old) continue;
    differs = true;
    after[name] = toRecorded(now[name]);
  }
  return differs ? { before, after } : undefined;
}

const [oldCells, newCells] = [new Uint16Array(CELLS), new Uint16Array(CELLS)];

/** Undefined if no cell differs. */
export function differingCells(
  key: number,
  old: Block,
  now: Block,
  materials: readonly Material[],
): StoredCells | undefined {
  old.readInto(oldCells);
  now.readInto(newCells);
  const [cx, cy, cz] = chunkAt(key);
  const cells: StoredCells["cells"] = [];
  let count = 0;
  for (let i = 0; i < CELLS; i++) {
    if (oldCells[i] === newCells[i] || count++ >= NAMED_CELLS) continue;
    const [x, y, z] = [16 * cx + (i & 15), 16 * cy + (i >> 8), 16 * cz + ((i >> 4) & 15)];
    cells.push([x, y, z, materials[oldCells[i]].name, materials[newCells[i]].name]);
  }
  return count > 0
    ? { op: "cells", chunk: [cx, cy, cz], count, cells, undo: patchOf(now, old), redo: patchOf(old, now) }
    : undefined;
}

export function patchOf(before: Block | undefined, after: Block): Uint8Array {
  const writer = new ByteWriter();
  writePatch(writer, before, after);
  return writer.finish();
}
