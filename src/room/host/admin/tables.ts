import { RoomError, show } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { InspectedTable, RowPage } from "../../../protocol/inspection.ts";
import { mapFields } from "../../../schema/values.ts";
import type { Tables } from "../../world/tables/tables.ts";

export interface RowQuery {
  prefix: string | undefined;
  by: string | undefined;
  descending: boolean;
  limit: number;
  /** From the page before: JSON of its last key, and of that row's value for `by`. */
  cursor: string | undefined;
}

export function describeTables(tables: Tables): InspectedTable[] {
  return tables.all.map((table) => ({
    name: table.codec.name,
    ...tables.sizeOf(table),
    fields: table.codec.fields.map(({ name }) => name),
    indexes: table.indexes.map((index) => ({ field: index.field.name, built: tables.indexes.isBuilt(index) })),
  }));
}

export function pageOfRows(tables: Tables, name: string, { cursor, ...options }: RowQuery): RowPage {
  const table = tables.all.find(({ codec }) => codec.name === name);
  if (!table) throw new RoomError("not_found", `The rules have no table ${show(name)}.`);
  const { by, limit } = options;
  // A game's own query would finish the index on the spot. An operator's must not hold up a tick.
  if (table.indexes.some((index) => index.field.name === by && !tables.indexes.isBuilt(index))) {
    throw new RoomError("index_building", "That index is still being built. Try again soon.");
  }
  const page: RowPage = { rows: [] };
  let [length, last] = [0, ""];
  for (const [key, row] of tables.query(table, { ...options, after: cursor && readCursor(cursor) }).rows()) {
    if (page.rows.length === limit || length > LIMITS.pageLength) return { ...page, cursor: last };
    page.rows.push({ key, fields: mapFields(table.codec.fields, (field) => row[field.name] ?? null) });
    length += key.length + JSON.stringify(row).length;
    last = JSON.stringify([key, by === undefined ? {} : { [by]: row[by] }]);
  }
  return page;
}

function readCursor(cursor: string): unknown {
  try {
    return JSON.parse(cursor);
  } catch {
    throw new RoomError("invalid_value", `The cursor ${show(cursor)} is not from a page of this table.`);
  }
}
