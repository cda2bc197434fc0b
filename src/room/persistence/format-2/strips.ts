// Where one type's values lie. It has two shelves, so that a walker rewrites no chest: one for its volatile fields and
// one for the rest. Each is a row of strips, with a cell for every entity. The numbers are one strip together, and any
// other field is a strip of its own, so that a small value never shares a cell with a large one.
import type { Column } from "../../world/columns.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { Shelf } from "./shelf.ts";
import type { Shelves } from "./shelves.ts";

/** A cell's key is its strip's place times this, plus the entity's id. */
export const STRIP_KEYS = 2 ** 32;

export interface ColumnShelf {
  readonly table: EntityTable;
  readonly shelf: Shelf;
  readonly strips: readonly (readonly Column[])[];
}

export function columnShelf(table: EntityTable, volatile: boolean, shelves: Shelves): ColumnShelf {
  const columns = table.columns.filter(({ spec }) => (spec.volatile ?? false) === volatile);
  const numbers = columns.filter(({ scale }) => scale);
  const others = columns.filter(({ scale }) => !scale).map((column) => [column]);
  return {
    table,
    shelf: shelves.ofType(table.index, volatile),
    strips: numbers.length > 0 ? [numbers, ...others] : others,
  };
}

/** Each column of a shelf, with the key of its cell for id 0. */
export function columnsOf({ strips }: ColumnShelf): [column: Column, firstKey: number][] {
  return strips.flatMap((columns, strip) => columns.map((column): [Column, number] => [column, strip * STRIP_KEYS]));
}
