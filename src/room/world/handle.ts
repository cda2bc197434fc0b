import { trusted, type Values } from "../../base/data.ts";
import { Fault, type RoomError } from "../../base/errors.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import { WORK } from "../../base/work.ts";
import { lend } from "../../schema/lend.ts";
import { FrozenMap } from "../../schema/maps.ts";
import { holdsKind } from "../../schema/spec.ts";
import type { EntityTags } from "../../schema/tags.ts";
import { sameValue } from "../../schema/values.ts";
import type { StateBudget } from "../core/state-budget.ts";
import { MOVED, type Transaction } from "../core/transaction.ts";
import { type Column, type NumberColumn, UNSTORED } from "./columns.ts";
import type { EntityTable } from "./entity-table.ts";
import { LiveMap } from "./live-map.ts";

/**
 * An entity as the rules hold it: a key and a row. Its fields are accessors, and its own properties, so that `{ ...hero }`
 * has them as its type says. That costs no memory, since all handles of a type share one shape.
 */
export class Handle {
  declare readonly $table: EntityTable;
  declare readonly type: string;
  readonly id: number;
  readonly generation: number;
  /** -1 once it is destroyed, when `$last` has the values. */
  declare $row: number;
  declare $last: unknown[] | undefined;

  constructor(id: number, generation: number, row: number) {
    this.id = id;
    this.generation = generation;
    Object.defineProperty(this, "$row", { value: row, writable: true });
    Object.defineProperty(this, "$last", { value: undefined, writable: true });
  }

  get alive(): boolean {
    return this.$row >= 0;
  }

  get $tags(): EntityTags | undefined {
    return this.$last ? trusted(this.$last.at(-1)) : this.$table.tags[this.$row];
  }

  get ownerId(): string | null {
    return this.$tags?.ownerId ?? null;
  }

  get team(): string | null {
    return this.$tags?.team ?? null;
  }

  toJSON(): Values {
    const { type, id, generation, alive, ownerId, team } = this;
    return { type, id, generation, alive, ownerId, team, ...fieldsOf(this) };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): Values {
    return this.toJSON();
  }
}

/** A plain copy of an entity's fields, or of those that it last had. */
export function fieldsOf(handle: Handle): Values {
  const copyOf = (value: unknown) => (value instanceof LiveMap ? new FrozenMap(value) : value);
  return Object.fromEntries(handle.$table.fields.map(({ name }) => [name, copyOf(Reflect.get(handle, name))]));
}

/** A dead entity and a hidden one get the same words, so that a command's sender cannot tell them apart (DS4). */
export function staleEntity(what: string): RoomError {
  return new Fault("stale_entity", `${what} refers to an entity that is gone.`);
}

/** What a write through a handle is announced to. */
export interface Writing {
  readonly transaction: Transaction<Handle>;
  readonly state: StateBudget;
}

/**
 * The handles of one table's live entities. Each is made when it is first asked for. From then on it is the one object
 * for that life, and stays with it after its end (ID5).
 */
export class Handles {
  private readonly byRow: (Handle | undefined)[] = [];
  private readonly Entity: typeof Handle;
  private readonly table: EntityTable;
  private readonly generationOf: (id: number) => number;

  constructor(table: EntityTable, writing: Writing, generationOf: (id: number) => number) {
    this.Entity = handleClass(table, writing);
    this.table = table;
    this.generationOf = generationOf;
  }

  at(row: number): Handle | undefined {
    return this.table.alive[row] === 1 ? this.ofLive(row) : undefined;
  }

  all(): Handle[] {
    const { alive, rowCount } = this.table;
    const handles: Handle[] = [];
    for (let row = 0; row < rowCount; row++) if (alive[row] === 1) handles.push(this.ofLive(row));
    return handles;
  }

  first(): Handle | undefined {
    return this.at(this.table.alive.indexOf(1));
  }

  ofLive(row: number): Handle {
    return this.byRow[row] ?? this.create(row);
  }

  private create(row: number): Handle {
    const id = this.table.ids[row];
    const handle = Object.preventExtensions(new this.Entity(id, this.generationOf(id), row));
    // An array that is given a far index turns into a slow dictionary.
    while (this.byRow.length < row) this.byRow.push(undefined);
    this.byRow[row] = handle;
    return handle;
  }

  /** Cuts a handle off from its row, leaving it the last values. */
  detach(handle: Handle): void {
    this.byRow[handle.$row] = undefined;
    handle.$last = handle.$table.read(handle.$row);
    handle.$row = -1;
  }

  reattach(handle: Handle, row: number): void {
    handle.$last = undefined;
    handle.$row = row;
    this.byRow[row] = handle;
  }
}

function handleClass(table: EntityTable, writing: Writing): typeof Handle {
  const accessors = accessorsOf(Handle.prototype, ["alive", "ownerId", "team"]);
  accessors.push(["type", { get: () => table.name, enumerable: true }]);
  for (const [place, { name }] of table.fields.entries()) {
    const column = table.columns[place];
    const plain = column.scale && !column.scale.labels;
    const pair = plain
      ? numberAccessors(table, column, place, writing.transaction)
      : valueAccessors(column, place, writing);
    accessors.push([name, { ...pair, enumerable: true }]);
  }
  class Entity extends Handle {
    constructor(id: number, generation: number, row: number) {
      super(id, generation, row);
      for (const [name, descriptor] of accessors) Object.defineProperty(this, name, descriptor);
    }
  }
  Object.defineProperty(Entity.prototype, "$table", { value: table });
  return Entity;
}

/** Some of a class's accessors, to be made enumerable properties of its instances. */
export function accessorsOf(prototype: object, names: string[]): [name: string, descriptor: PropertyDescriptor][] {
  return names.map((name) => [name, { ...Object.getOwnPropertyDescriptor(prototype, name), enumerable: true }]);
}

/** The hot path of a game's own code. A write is a range check, a look at the row's marks and the stores. */
function numberAccessors(
  table: EntityTable,
  column: NumberColumn,
  place: number,
  transaction: Transaction<Handle>,
): PropertyDescriptor {
  const { min, max } = column.scale;
  const whole = column.spec.kind === "int";
  const volatile = column.spec.volatile === true;
  const moves = column === table.position?.x || column === table.position?.z ? MOVED : 0;
  return {
    get(this: Handle) {
      const row = this.$row;
      return row >= 0 ? column.exact[row] : this.$last?.[place];
    },
    set(this: Handle, value: number) {
      const row = this.$row;
      if (row < 0) throw staleEntity(`A write to ${column.path}`);
      if (!(typeof value === "number" && value >= min && value <= max) || (whole && !Number.isInteger(value))) {
        column.check(value);
      }
      if (column.exact[row] === value && !transaction.handler) return;
      const marks = (volatile ? transaction.volatileMarks : transaction.durableMarks) | moves;
      if ((table.marks[row] & marks) !== marks) transaction.touch(this, marks, column.path);
      column.exact[row] = value + 0;
      column.unstored[row] = UNSTORED;
      column.assigned = true;
    },
  };
}

function valueAccessors(column: Column, place: number, { transaction, state }: Writing): PropertyDescriptor {
  const { spec } = column;
  const holdsBytes = holdsKind(spec, "bytes");
  const read = (handle: Handle) => (handle.$last ? handle.$last[place] : column.get(handle.$row));
  const checkAlive = (handle: Handle) => {
    if (!handle.alive) throw staleEntity(`A write to ${column.path}`);
  };
  const touch = (handle: Handle) =>
    transaction.touch(handle, spec.volatile ? transaction.volatileMarks : transaction.durableMarks, column.path);
  const field = spec.kind === "map" &&
    !column.scale && { column, spec, holdsBytes, transaction, state, read, checkAlive, touch };
  const maps = new WeakMap<Handle, LiveMap<Handle>>();
  return {
    get(this: Handle) {
      if (!field) return holdsBytes ? lend(read(this)) : read(this);
      const map = maps.get(this) ?? new LiveMap(field, this);
      maps.set(this, map);
      return map;
    },
    set(this: Handle, given: unknown) {
      checkAlive(this);
      const value = column.check(given);
      const same = sameValue(value, column.get(this.$row));
      if (same && !transaction.handler) return;
      const bytes = heapBytes(value);
      if (!column.scale && column.isEditable) transaction.handler?.budget.oweWork(bytes * WORK.assignedByte);
      touch(this);
      if (same) return;
      if (!column.scale) {
        const before = heapBytes(column.get(this.$row));
        // Only the value that the tick began with is kept for a rollback.
        state.grow(bytes - before, column.isUnjournalled(this.$row) ? 0 : before);
      }
      column.assign(this.$row, value);
    },
  };
}
