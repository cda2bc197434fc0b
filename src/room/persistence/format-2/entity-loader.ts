// Reading entities back. Slots come first, each from its newest record, so every live entity has its row before any
// value is read. Then the pages fill the columns, and the journal's changes follow. A checkpoint can take several ticks,
// so each page says which entries it includes already.
import { grown, nextCapacity } from "../../../base/arrays.ts";
import { ByteReader } from "../../../base/bytes.ts";
import { readValue } from "../../../schema/codec.ts";
import { applyEdit } from "../../../schema/edits.ts";
import { StorageDamage } from "../../../storage/blobs.ts";
import type { Journal } from "../../../storage/journal.ts";
import type { Column } from "../../world/columns.ts";
import type { SlotLoader } from "../../world/entities.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { EntityUpgrader } from "../stored.ts";
import { splitEntry } from "./entries.ts";
import type { Shelf } from "./shelf.ts";
import type { Shelves } from "./shelves.ts";
import { readSlotCell } from "./slot-cells.ts";
import { columnShelf, columnsOf, STRIP_KEYS } from "./strips.ts";

interface Needs {
  shelves: Shelves;
  journal: Journal;
  /** Keeps a bad id from asking for all memory. */
  idLimit: number;
  loader: SlotLoader;
  /** Of the types as they were stored. */
  tables: readonly EntityTable[];
  /** Given unless those are the room's own tables. */
  upgrade: EntityUpgrader | undefined;
}

export class EntityLoader {
  /** By id: one more than a live entity's type, and its row. */
  private types = new Uint16Array(0);
  private rows = new Uint32Array(0);
  private readonly places = new Map<Column, { shelf: Shelf; firstKey: number }>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  run(): void {
    const { journal, tables, upgrade } = this.needs;
    this.loadSlots();
    for (const table of tables) for (const volatile of [true, false]) this.loadColumns(table, volatile);
    for (const entry of journal.unfolded) this.replayFields(entry);
    for (const { path, unstored } of tables.flatMap(({ columns }) => columns)) {
      if (unstored.some(Boolean)) throw new StorageDamage(`A stored value of ${path} is missing.`);
    }
    if (upgrade) this.handOver(upgrade);
  }

  private loadSlots(): void {
    const { shelves, journal } = this.needs;
    const journalled: number[] = [];
    for (const entry of journal.unfolded.reverse()) {
      for (const reader = new ByteReader(splitEntry(journal.entry(entry)).slots); reader.remaining > 0; ) {
        const id = reader.varint();
        if (this.loadSlot(reader, id)) journalled.push(id);
      }
    }
    shelves.load(shelves.slots, (reader, id) => this.loadSlot(reader, id));
    for (const id of journalled) shelves.slots.markDirty(id);
  }

  /** Returns false if a newer record has filled the slot. */
  private loadSlot(reader: ByteReader, id: number): boolean {
    const { idLimit, loader, tables, upgrade } = this.needs;
    const { generation, type, tombstone } = readSlotCell(reader, id);
    if (id >= idLimit) reader.fail("A slot's id is too large");
    if (!loader.claim(id, generation)) return false;
    if (tombstone) loader.tombstone(tombstone);
    if (type === undefined) return true;
    const table = tables[type] ?? reader.fail("An entity has an unknown type");
    if (id >= this.types.length) {
      this.types = grown(this.types, nextCapacity(id + 1));
      this.rows = grown(this.rows, this.types.length);
    }
    this.types[id] = type + 1;
    this.rows[id] = upgrade ? table.add(id) : loader.entity(id, table);
    return true;
  }

  private loadColumns(table: EntityTable, volatile: boolean): void {
    const { shelves } = this.needs;
    const columns = columnShelf(table, volatile, shelves);
    const { shelf, strips } = columns;
    for (const [column, firstKey] of columnsOf(columns)) this.places.set(column, { shelf, firstKey });
    shelves.load(shelf, (reader, key) => {
      const row = this.rowOf(key >>> 0, table);
      const strip = strips[Math.floor(key / STRIP_KEYS)] ?? reader.fail("A cell belongs to no field");
      for (const column of strip) readInto(column, row, reader);
      return row !== undefined;
    });
  }

  private replayFields(entry: number): void {
    const { journal, tables } = this.needs;
    for (const reader = new ByteReader(splitEntry(journal.entry(entry)).fields); reader.remaining > 0; ) {
      const id = reader.varint();
      const table = tables[reader.varint()] ?? reader.fail("An entity has an unknown type");
      const row = this.rowOf(id, table);
      for (let place = reader.varint(); place > 0; place = reader.varint()) {
        const column = table.columns[place - 1];
        const { shelf, firstKey } = this.places.get(column) ?? reader.fail("A change belongs to no field");
        const applies = row !== undefined && !shelf.includes(firstKey + id, entry);
        const edit = !column.scale && column.isEditable ? reader.bytes() : undefined;
        if (!edit?.length) readInto(column, applies ? row : undefined, reader);
        else if (applies) column.set(row, applyEdit(new ByteReader(edit), column.spec, column.get(row), "exact"));
        if (applies) shelf.markDirty(firstKey + id);
      }
    }
  }

  /** Undefined unless the slot's last life is of this type. An earlier one's values are replaced by the last one's spawn. */
  private rowOf(id: number, table: EntityTable): number | undefined {
    return this.types[id] === table.index + 1 ? this.rows[id] : undefined;
  }

  /** Each entity is let go as it is upgraded, so the room is never in memory twice. */
  private handOver(upgrade: EntityUpgrader): void {
    for (const [id, type] of this.types.entries()) {
      if (type === 0) continue;
      const table = this.needs.tables[type - 1];
      const values = table.read(this.rows[id]);
      table.release(this.rows[id]);
      const fields = Object.fromEntries(table.fields.map(({ name }, place) => [name, values[place]]));
      upgrade(id, { type: table.name, fields }, values.at(-1));
    }
  }
}

/** Without a row, the value is read past. */
function readInto(column: Column, row: number | undefined, reader: ByteReader): void {
  if (row === undefined) readValue(reader, column.spec, "exact");
  else column.decode(reader, row);
}
