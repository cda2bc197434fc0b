import type { Entities } from "../../world/entities.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { ReadonlySlots } from "../../world/slots.ts";
import type { Cells, Shelf } from "./shelf.ts";
import type { Shelves } from "./shelves.ts";
import { writeSlotCell } from "./slot-cells.ts";
import { type ColumnShelf, columnShelf, columnsOf, STRIP_KEYS } from "./strips.ts";

/** The pages of slots and of entities' values: which of them are out of date, and writing those. */
export class EntityPages {
  private readonly slotShelf: Shelf;
  /** By type: the volatile shelf and the other. */
  private readonly byType: ColumnShelf[][];
  /** In the order of writing. The volatile ones come first, since the journal does not have what they lack. */
  private readonly sources: { shelf: Shelf; cells: Cells }[];
  private readonly entities: Entities;

  constructor(entities: Entities, shelves: Shelves) {
    const { slots } = entities;
    this.entities = entities;
    this.slotShelf = shelves.slots;
    this.byType = slots.tables.map((table) => [columnShelf(table, true, shelves), columnShelf(table, false, shelves)]);
    const inOrder = [0, 1].flatMap((place) => this.byType.map((pair) => pair[place]));
    this.sources = [
      ...inOrder.map((columns) => ({ shelf: columns.shelf, cells: columnCells(columns, slots) })),
      { shelf: this.slotShelf, cells: slotCells(slots) },
    ];
  }

  markSpawned(id: number): void {
    this.slotShelf.markDirty(id);
  }

  markDestroyed(id: number, table: EntityTable): void {
    this.slotShelf.markDirty(id);
    for (const { shelf, strips } of this.byType[table.index]) {
      for (let strip = 0; strip < strips.length; strip++) shelf.markDirty(strip * STRIP_KEYS + id);
    }
  }

  markFreed(): void {
    for (const id of this.entities.takeFreedIds()) this.slotShelf.markDirty(id);
  }

  /** A checkpoint begins, and has to write every page that has changed until now. */
  oweChanged(): void {
    this.markFreed();
    for (const columns of this.byType.flat()) {
      const { shelf, table } = columns;
      for (const [column, firstKey] of columnsOf(columns)) {
        column.takeUnsavedRows((row) => shelf.markDirty(firstKey + table.ids[row]));
      }
    }
    for (const { shelf } of this.sources) shelf.oweDirty();
  }

  /** Inside a commit, writes about `budget` bytes of what is owed. Returns whether that was all of it. */
  writeOwed(asOf: number, budget: number): boolean {
    // A page may take a write that was made since the last commit, whose edit a boot would then apply a second time.
    for (const { columns } of this.entities.slots.tables) {
      for (const column of columns) if (!column.scale) column.forgetStored();
    }
    let left = budget;
    for (const { shelf, cells } of this.sources) left -= shelf.writeOwed(cells, asOf, left);
    return left > 0 || !this.sources.some(({ shelf }) => shelf.isOwed);
  }
}

function slotCells(slots: ReadonlySlots): Cells {
  return {
    nextKey: (id) => (id < slots.count ? id : Infinity),
    write: (writer, id) => writeSlotCell(writer, slots, id),
  };
}

function columnCells({ table, strips }: ColumnShelf, slots: ReadonlySlots): Cells {
  return {
    nextKey(key) {
      for (let strip = Math.floor(key / STRIP_KEYS), from = key >>> 0; strip < strips.length; strip++, from = 0) {
        const id = slots.nextOf(table, from);
        if (id >= 0) return strip * STRIP_KEYS + id;
      }
      return Infinity;
    },
    write(writer, key) {
      const row = slots.rows[key >>> 0];
      for (const column of strips[Math.floor(key / STRIP_KEYS)]) column.encode(writer, row);
    },
  };
}
