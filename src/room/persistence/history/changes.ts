// Two states of an entity, a row or a chunk, as the change that history keeps of them.
import { sameBytes } from "../../../base/bytes.ts";
import { trusted, type Values } from "../../../base/data.ts";
import { pack } from "../../../base/msgpack.ts";
import type { EntityChange } from "../../../protocol/history.ts";
import { recordedPair, toRecorded } from "../../../protocol/recorded-values.ts";
import { byName } from "../../../schema/spec.ts";
import type { EntityTags } from "../../../schema/tags.ts";
import { sameValue } from "../../../schema/values.ts";
import type { Block } from "../../../voxel/block.ts";
import { encodePatch } from "../../../voxel/block-codec.ts";
import { CELLS, chunkAt } from "../../../voxel/keys.ts";
import type { Material } from "../../../voxel/types.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { Handle } from "../../world/handle.ts";
import type { StoredCells, StoredEntry } from "../format-2/history-items.ts";

/** The cells of one chunk that a change names. Its patches have them all. */
const NAMED_CELLS = 16;

/** An entity as it was before the cause. `values` is undefined if it did not exist. */
export interface Earlier {
  values: unknown[] | undefined;
  jumped: boolean;
  way?: { from: string } | { to: string };
}

export interface WrittenRow {
  table: string;
  key: string;
  old: Values | undefined;
  now: Values | undefined;
}

/**
 * What a cause did to an entity: usually one change, or none. One that came or went by mail, and lived only inside the
 * cause, has both its spawn and its destroy.
 */
export function entityChanges(entity: Handle, { values, jumped, way }: Earlier): EntityChange[] {
  const { type, id, generation, ownerId, $table: table, $row: row, $last: last } = entity;
  // A crash may take the samples that a splice of a volatile field would build on.
  const isVolatile = (name: string) => byName(table.fields, name)?.volatile === true;
  const between = (old?: unknown[], now?: unknown[], more?: Partial<EntityChange>): EntityChange[] => {
    const fields = differingFields(old ? namedValues(table, old) : {}, now ? namedValues(table, now) : {}, isVolatile);
    if (old && now && !fields) return [];
    const op = old ? (now ? "change" : "destroy") : "spawn";
    return [{ op, type, id, generation, ownerId, before: {}, after: {}, ...fields, ...more }];
  };
  if (entity.alive) return between(values, table.read(row), jumped && values ? { jumped, ...way } : way);
  if (values) return between(values, undefined, way);
  if (!way) return [];
  const [came, went] = "from" in way ? [way, {}] : [{}, way];
  return [...between(undefined, last, came), ...between(last, undefined, went)];
}

export function rowChanges({ table, key, old, now }: WrittenRow): StoredEntry["changes"] {
  const fields = differingFields(old ?? {}, now ?? {});
  if (!fields && !old === !now) return [];
  return [
    { op: "row", table, key, before: old ? (fields?.before ?? {}) : null, after: now ? (fields?.after ?? {}) : null },
  ];
}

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

/**
 * The fields that differ, as recorded values. One that a side does not have is left out of it. Undefined if none do.
 * A field that `isWhole` is never a splice, and differs even if only the names inside it do.
 */
export function differingFields(
  old: Values,
  now: Values,
  isWhole: (name: string) => boolean = () => false,
): { before: Values; after: Values } | undefined {
  const [before, after]: Values[] = [{}, {}];
  let differs = false;
  for (const name in old) {
    if (name in now && (old[name] === now[name] || (isWhole(name) ? sameRecord : sameValue)(old[name], now[name])))
      continue;
    differs = true;
    if (!(name in now)) before[name] = toRecorded(old[name]);
    else if (isWhole(name)) [before[name], after[name]] = [toRecorded(old[name]), toRecorded(now[name])];
    else [before[name], after[name]] = recordedPair(old[name], now[name]);
  }
  for (const name in now) {
    if (name in old) continue;
    differs = true;
    after[name] = toRecorded(now[name]);
  }
  return differs ? { before, after } : undefined;
}

function sameRecord(a: unknown, b: unknown): boolean {
  return sameValue(a, b) && sameBytes(pack(toRecorded(a)), pack(toRecorded(b)));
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
    ? { op: "cells", chunk: [cx, cy, cz], count, cells, undo: encodePatch(now, old), redo: encodePatch(old, now) }
    : undefined;
}
