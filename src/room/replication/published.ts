// Entities as clients have been shown them. A published value follows the exact one once a tick, after the commit, and
// is rounded as the wire carries it. Beside it is the tick of its last change, which is all that a frame needs to tell
// what a connection has missed: a record carries the fields that changed after that connection's baseline.
import { grown, padTo } from "../../base/arrays.ts";
import { moves } from "../../protocol/wire-2/motion.ts";
import type { Scale } from "../../schema/scale.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { EVERYONE, type NumberColumn, OWNER, TEAM, type ValueColumn } from "../world/columns.ts";
import type { EntityTable } from "../world/entity-table.ts";
import type { EditLog, FieldEdits } from "./edit-log.ts";
import { PARENT_HIDDEN } from "./view.ts";

export class PublishedNumbers {
  readonly source: NumberColumn;
  readonly scale: Scale;
  readonly audience: number;
  /** Its place among the fields that the wire carries. */
  readonly index: number;
  rounded: Int32Array | Float64Array;
  changedAt = new Uint32Array(0);

  constructor(source: NumberColumn, index: number) {
    this.source = source;
    this.scale = source.scale;
    this.audience = source.audience;
    this.index = index;
    this.rounded = source.scale.narrow ? new Int32Array(0) : new Float64Array(0);
  }

  grow(capacity: number): void {
    this.rounded = grown(this.rounded, capacity);
    this.changedAt = grown(this.changedAt, capacity);
  }

  /** Catches up with the exact value, and returns by how much the rounded one changed. */
  publish(row: number, tick: number): number {
    const rounded = this.scale.round(this.source.exact[row]);
    const before = this.rounded[row];
    if (rounded === before) return 0;
    this.rounded[row] = rounded;
    this.changedAt[row] = tick;
    return this.scale.wrap(rounded - before);
  }
}

export class PublishedValues {
  readonly source: ValueColumn;
  readonly scale = undefined;
  readonly audience: number;
  readonly index: number;
  readonly values: unknown[] = [];
  /** Undefined unless it holds a list or a map. */
  readonly edits: FieldEdits | undefined;
  changedAt = new Uint32Array(0);

  constructor(source: ValueColumn, index: number) {
    this.source = source;
    this.edits = source.isEditable ? new Map() : undefined;
    this.audience = source.audience;
    this.index = index;
  }

  grow(capacity: number): void {
    this.changedAt = grown(this.changedAt, capacity);
    padTo(this.values, capacity);
  }

  /** Catches up with the exact value, and returns whether that is a change. A new entity has no edit to `log`. */
  publish(row: number, tick: number, log?: EditLog): boolean {
    const { source, edits } = this;
    const [before, value] = [this.values[row], source.values[row]];
    if (value === before) return false;
    if (edits) log?.add(edits, row, source.spec, { before, after: value, since: this.changedAt[row], tick });
    this.values[row] = value;
    this.changedAt[row] = tick;
    return true;
  }
}

export type PublishedColumn = PublishedNumbers | PublishedValues;

/** The published side of one entity type, in the rows of its table. */
export class PublishedTable {
  readonly table: EntityTable;
  /** The fields that the wire carries, and then the tags. */
  readonly columns: PublishedColumn[];
  /** For each audience, the widest one that gets the same fields of this type. */
  readonly audiences: number[];
  /** The fields whose next difference the motion section predicts; and for each row, their last differences. */
  readonly movingFields: Int32Array;
  lastSteps = new Int32Array(0);
  /** The ticks of the last two changes that everyone may see, of the last private one, and of the last reset. */
  changedAt = new Uint32Array(0);
  priorAt = new Uint32Array(0);
  privateAt = new Uint32Array(0);
  resetAt = new Uint32Array(0);

  /** `shown` has the fields that clients are told of, in the wire's order. */
  constructor(table: EntityTable, shown: readonly NamedSpec[]) {
    const own = shown.flatMap(({ name }) => table.columns.filter(({ spec }) => spec.name === name));
    this.table = table;
    this.columns = [...own, table.tagsColumn].map((column, index) =>
      column.scale ? new PublishedNumbers(column, index) : new PublishedValues(column, index),
    );
    const moving = this.columns.filter(({ source }) => moves(source.spec, source.scale));
    this.movingFields = Int32Array.from(moving, ({ index }) => index);
    const used = this.columns.map((column) => column.audience);
    this.audiences = [0, EVERYONE, TEAM, OWNER].map((level) => Math.max(0, ...used.filter((other) => other <= level)));
  }

  /** Makes room for every row of the table. */
  fit(): void {
    const { capacity } = this.table;
    if (capacity === this.changedAt.length) return;
    for (const column of this.columns) column.grow(capacity);
    this.lastSteps = grown(this.lastSteps, capacity * this.movingFields.length);
    this.changedAt = grown(this.changedAt, capacity);
    this.priorAt = grown(this.priorAt, capacity);
    this.privateAt = grown(this.privateAt, capacity);
    this.resetAt = grown(this.resetAt, capacity);
  }

  /** Publishes a row that no connection has yet, so that its next change is a difference from here. */
  publishNew(row: number, tick: number): void {
    for (const column of this.columns) column.publish(row, tick);
    this.changedAt[row] = this.priorAt[row] = tick;
    this.privateAt[row] = this.resetAt[row] = 0;
    this.forgetStep(row);
  }

  /** For a change that is not sent as a step, after which no client predicts one. */
  forgetStep(row: number): void {
    const { lastSteps, movingFields } = this;
    for (let i = 0; i < movingFields.length; i++) lastSteps[row * movingFields.length + i] = 0;
  }

  /** Lets go of a destroyed entity's values. */
  forget(row: number): void {
    for (const column of this.columns) if (!column.scale) column.values[row] = undefined;
  }

  /** Whether anything that an audience may see has changed. A private change is no step for anyone else (DS2). */
  changedSince(row: number, audience: number, baseline: number): boolean {
    return this.changedAt[row] > baseline || (audience !== EVERYONE && this.changedPrivately(row, audience, baseline));
  }

  changedPrivately(row: number, audience: number, baseline: number): boolean {
    if (this.privateAt[row] <= baseline) return false;
    const widest = audience % PARENT_HIDDEN;
    for (const column of this.columns) {
      if (column.audience !== EVERYONE && column.audience <= widest && column.changedAt[row] > baseline) return true;
    }
    return false;
  }
}
