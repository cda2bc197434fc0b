import { grown, nextCapacity } from "../../base/arrays.ts";
import { trusted } from "../../base/data.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import { IntList } from "../../base/int-list.ts";
import type { RecordSpec } from "../../schema/spec.ts";
import { type EntityTags, TAGS, turnsWith } from "../../schema/tags.ts";
import { MOVED } from "../core/transaction.ts";
import { type Column, createColumn, NumberColumn, ValueColumn } from "./columns.ts";
import { SpatialGrid } from "./spatial-grid.ts";

/** The memory of an entity's slot, place in the grid, versions and handle; and of a field, exact and published. */
const ROW_BYTES = 128;
const FIELD_BYTES = 21;

interface Position {
  x: NumberColumn;
  y: NumberColumn;
  z: NumberColumn;
  /** What the offsets of attached entities turn with. */
  yaw: NumberColumn | undefined;
  grid: SpatialGrid;
}

/** The entities of one type, as rows of columns. A destroyed entity keeps its row until the end of the tick. */
export class EntityTable {
  readonly name: string;
  readonly index: number;
  readonly fields: RecordSpec["fields"];
  /** The game's fields, and then the tags. */
  readonly columns: Column[];
  readonly position: Position | undefined;
  readonly tagsColumn: ValueColumn;
  readonly tags: readonly (EntityTags | undefined)[];
  /** Live entities, and rows ever used. */
  size = 0;
  rowCount = 0;
  /** By row: the entity's id, 1 while it is alive, and what has happened to it in this tick (see `Transaction`). */
  ids = new Uint32Array(0);
  alive = new Uint8Array(0);
  marks = new Uint8Array(0);
  readonly touched = new IntList();
  private readonly freeRows: number[] = [];
  /** The rows marked `MOVED`, whose place in the grid may be out of date. */
  private readonly moved = new IntList();

  constructor({ name, fields }: RecordSpec, index: number, gridCellSize: number) {
    const own = fields.map((spec) => createColumn(name, spec));
    this.name = name;
    this.index = index;
    this.fields = fields;
    this.tagsColumn = new ValueColumn(name, TAGS);
    this.tags = trusted(this.tagsColumn.values);
    this.columns = [...own, this.tagsColumn];
    const numbers = own.filter((column) => column instanceof NumberColumn);
    const [x, y, z, yaw] = ["x", "y", "z", "yaw"].map((axis) => numbers.find(({ spec }) => spec.name === axis));
    const spatial = x && y && z && fields.some((field) => field.position);
    this.position = spatial
      ? { x, y, z, yaw: turnsWith(yaw?.spec) ? yaw : undefined, grid: new SpatialGrid(gridCellSize) }
      : undefined;
  }

  get capacity(): number {
    return this.ids.length;
  }

  /** Takes a row, whose values the caller then sets. */
  add(id: number): number {
    const row = this.freeRows.pop() ?? this.rowCount++;
    if (row >= this.capacity) this.grow(nextCapacity(row + 1));
    this.ids[row] = id;
    for (const column of this.columns) column.markWritten(row);
    this.revive(row);
    return row;
  }

  private grow(capacity: number): void {
    for (const column of this.columns) column.grow(capacity);
    this.position?.grid.grow(capacity);
    this.ids = grown(this.ids, capacity);
    this.alive = grown(this.alive, capacity);
    this.marks = grown(this.marks, capacity);
  }

  /** Ends a row's life. It keeps its values until `release`, so `revive` can take this back. */
  end(row: number): void {
    this.alive[row] = 0;
    this.position?.grid.remove(row);
    this.size--;
  }

  revive(row: number): void {
    this.alive[row] = 1;
    this.size++;
    this.markMoved(row);
  }

  release(row: number): void {
    for (const column of this.columns) if (!column.scale) column.set(row, undefined);
    this.marks[row] &= MOVED;
    this.freeRows.push(row);
  }

  read(row: number): unknown[] {
    return this.columns.map((column) => column.get(row));
  }

  write(row: number, values: readonly unknown[]): void {
    for (let i = 0; i < values.length; i++) this.columns[i].set(row, values[i]);
    this.markMoved(row);
  }

  /**
   * Returns the way to put a row back as it is now, with its marks, so that a value which is put back is not stored
   * again (ST8).
   */
  save(row: number): () => void {
    const values = this.read(row);
    const unstored = this.columns.map((column) => column.unstored[row]);
    return () => {
      this.write(row, values);
      for (const [place, column] of this.columns.entries()) column.unstored[row] = unstored[place];
    };
  }

  /** What an entity with these values counts for in the room's state. */
  bytesFor(values: readonly unknown[]): number {
    return this.columns.reduce((sum, column, i) => sum + (column.scale ? 0 : heapBytes(values[i])), this.bytesPerRow);
  }

  /** The same for all live entities together. */
  countBytes(): number {
    let bytes = this.size * this.bytesPerRow;
    for (const column of this.columns) if (!column.scale) for (const value of column.values) bytes += heapBytes(value);
    return bytes;
  }

  private get bytesPerRow(): number {
    return ROW_BYTES + FIELD_BYTES * this.columns.length;
  }

  markMoved(row: number): void {
    if (this.marks[row] & MOVED) return;
    this.marks[row] |= MOVED;
    this.moved.push(row);
  }

  /** Fills `found` with every live row. */
  findAll(found: IntList): void {
    found.reserve(this.size + 1);
    const { alive, rowCount } = this;
    const { items } = found;
    let count = 0;
    for (let row = 0; row < rowCount; row++) {
      items[count] = row;
      count += alive[row];
    }
    found.count = count;
  }

  /** Fills `found` with the rows within `radius` of a point, horizontally. */
  findNear(x: number, z: number, radius: number, found: IntList): void {
    const { position } = this;
    if (this.moved.count > 0) this.updateGrid();
    if (position) position.grid.search(x, z, radius, position.x.exact, position.z.exact, found);
    else found.count = 0;
  }

  /** The grid is brought up to date when it is needed and at the end of a tick, so that an assignment stays cheap. */
  updateGrid(): void {
    const { position, marks, alive } = this;
    const { items, count } = this.moved;
    for (let i = 0; i < count; i++) {
      const row = items[i];
      marks[row] &= ~MOVED;
      if (position && alive[row] !== 0) position.grid.place(row, position.x.exact[row], position.z.exact[row]);
    }
    this.moved.reset(count);
  }
}
