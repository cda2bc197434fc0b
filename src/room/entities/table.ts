import { grown, nextCapacity } from "../../base/arrays.ts";
import { trusted } from "../../base/data.ts";
import type { RecordSpec } from "../../schema/spec.ts";
import { TAGS, type Tags } from "../../schema/tags.ts";
import type { Point } from "../../voxel/types.ts";
import { type Changes, MOVED } from "../changes.ts";
import type { Config, Hook } from "../rules.ts";
import { type Column, createColumn, EVERYONE, NumberColumn, OWNER, SERVER, TEAM, ValueColumn } from "./columns.ts";
import { Grid } from "./grid.ts";
import { type Handle, handleClass } from "./handle.ts";

/** The entities of one type, as rows of columns. A destroyed entity keeps its row until the end of the tick. */
export class Table {
  readonly name: string;
  readonly index: number;
  readonly fields: RecordSpec["fields"];
  /** The game's fields, and then the tags. */
  readonly columns: Column[];
  /** Those of them that the wire carries. */
  readonly shown: Column[];
  readonly position: { x: NumberColumn; y: NumberColumn; z: NumberColumn; grid: Grid } | undefined;
  readonly visible: Hook | undefined;
  readonly priority: number;
  /** For each audience, the widest one that gets the same fields of this type. */
  readonly audiences: number[];
  readonly tagsColumn: ValueColumn;
  readonly tags: (Tags | undefined)[];
  readonly handles: (Handle | undefined)[] = [];
  /** Live entities. */
  size = 0;
  ids = new Uint32Array(0);
  /** What has happened to each row in this tick: see `Changes`. */
  marks = new Uint8Array(0);
  /** The ticks of the last two changes that everyone may see, of the last private one, and of the last reset. */
  changedAt = new Uint32Array(0);
  priorAt = new Uint32Array(0);
  privateAt = new Uint32Array(0);
  resetAt = new Uint32Array(0);
  private readonly Handle: new (
    id: number,
    generation: number,
    row: number,
  ) => Handle;
  private readonly freeRows: number[] = [];
  /** The rows marked `MOVED`, whose place in the grid may be out of date. */
  private readonly moved: number[] = [];

  constructor({ name, fields }: RecordSpec, index: number, config: Config, changes: Changes) {
    let shownCount = 0;
    const own = fields.map((spec) => createColumn(name, spec, spec.visibleTo === "server" ? -1 : shownCount++));
    this.name = name;
    this.index = index;
    this.fields = fields;
    this.tagsColumn = new ValueColumn(name, TAGS, shownCount);
    this.tags = trusted(this.tagsColumn.values);
    this.columns = [...own, this.tagsColumn];
    this.shown = this.columns.filter((column) => column.audience !== SERVER);
    this.visible = config.visible.get(name);
    this.priority = config.priority.get(name) ?? 1;
    const used = this.shown.map((column) => column.audience);
    this.audiences = [0, EVERYONE, TEAM, OWNER].map((level) => Math.max(0, ...used.filter((other) => other <= level)));
    const [x, y, z] = ["x", "y", "z"].map((axis) => own.find((column) => column.spec.name === axis));
    const spatial = x instanceof NumberColumn && y instanceof NumberColumn && z instanceof NumberColumn;
    const grid = new Grid(Math.max(4, (config.interest?.radius ?? 32) / 2));
    this.position = spatial && fields.some((field) => field.position) ? { x, y, z, grid } : undefined;
    this.Handle = handleClass(this, changes);
  }

  /** Takes a row, whose values the caller then sets. */
  add(id: number, generation: number): Handle {
    const row = this.freeRows.pop() ?? this.handles.length;
    if (row >= this.ids.length) this.grow(nextCapacity(row + 1));
    const handle = Object.preventExtensions(new this.Handle(id, generation, row));
    this.handles[row] = handle;
    this.ids[row] = id;
    this.size++;
    this.markMoved(row);
    return handle;
  }

  private grow(capacity: number): void {
    for (const column of this.columns) column.grow(capacity);
    this.position?.grid.grow(capacity);
    this.ids = grown(this.ids, capacity);
    this.marks = grown(this.marks, capacity);
    this.changedAt = grown(this.changedAt, capacity);
    this.priorAt = grown(this.priorAt, capacity);
    this.privateAt = grown(this.privateAt, capacity);
    this.resetAt = grown(this.resetAt, capacity);
  }

  /** Cuts a handle off from its row, leaving it the last values (ID5). */
  detach(handle: Handle): void {
    const row = handle.$row;
    handle.$last = this.read(row);
    handle.$row = -1;
    this.handles[row] = undefined;
    this.position?.grid.remove(row);
    this.size--;
  }

  reattach(handle: Handle, row: number): void {
    handle.$last = undefined;
    handle.$row = row;
    this.handles[row] = handle;
    this.size++;
    this.markMoved(row);
  }

  /** Frees a detached row. */
  release(row: number): void {
    for (const column of this.columns) if (!column.scale) column.clear(row);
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

  /** Publishes a row that no connection has yet, so that its next change is a difference from here. */
  settle(row: number, tick: number): void {
    for (const column of this.shown) column.publish(row, tick);
    this.changedAt[row] = this.priorAt[row] = tick;
    this.privateAt[row] = this.resetAt[row] = 0;
  }

  markMoved(row: number): void {
    if (this.marks[row] & MOVED) return;
    this.marks[row] |= MOVED;
    this.moved.push(row);
  }

  /** Brings the grid up to date. It is done when the grid is needed, so that an assignment stays cheap. */
  locate(): void {
    const { position, marks, handles } = this;
    for (const row of this.moved) {
      marks[row] &= ~MOVED;
      if (position && handles[row]) position.grid.place(row, position.x.exact[row], position.z.exact[row]);
    }
    this.moved.length = 0;
  }

  near([x, y, z]: Point, radius: number): { handle: Handle; distance: number }[] {
    const { position } = this;
    if (!position) return [];
    this.locate();
    const count = position.grid.search(x, z, radius, position.x.exact, position.z.exact);
    return Array.from(position.grid.found.subarray(0, count)).flatMap((row) => {
      const handle = this.handles[row];
      const distance = Math.hypot(position.x.exact[row] - x, position.y.exact[row] - y, position.z.exact[row] - z);
      return handle && distance <= radius ? [{ handle, distance }] : [];
    });
  }

  all(): Handle[] {
    return this.handles.filter((handle) => handle !== undefined);
  }
}
