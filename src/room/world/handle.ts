import { trusted, type Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import type { EntityTags } from "../../schema/tags.ts";
import { sameValue } from "../../schema/values.ts";
import type { StateBudget } from "../core/state-budget.ts";
import { MOVED, type Transaction } from "../core/transaction.ts";
import { type Column, type NumberColumn, UNSTORED } from "./columns.ts";
import type { EntityTable } from "./entity-table.ts";

/** An entity as the rules hold it: a key and a row. Its fields are accessors on its type's prototype. */
export class Handle {
  declare readonly $table: EntityTable;
  declare readonly type: string;
  readonly id: number;
  readonly generation: number;
  /** -1 once it is destroyed, when `$last` has the values. */
  $row: number;
  $last: unknown[] | undefined = undefined;

  constructor(id: number, generation: number, row: number) {
    this.id = id;
    this.generation = generation;
    this.$row = row;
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
    const { type, id, generation, alive, ownerId, team, $table } = this;
    const values = this.$last ?? $table.read(this.$row);
    const fields = Object.fromEntries($table.fields.map(({ name }, index) => [name, values[index]]));
    return { type, id, generation, alive, ownerId, team, ...fields };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): Values {
    return this.toJSON();
  }
}

/** A dead entity and a hidden one get the same words, so that a command's sender cannot tell them apart (DS4). */
export function staleEntity(what: string): RoomError {
  return new RoomError("stale_entity", `${what} refers to an entity that is gone.`);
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
  class Entity extends Handle {}
  Object.defineProperties(Entity.prototype, {
    $table: { value: table },
    type: { value: table.name, enumerable: true },
  });
  for (const [place, { name }] of table.fields.entries()) {
    const column = table.columns[place];
    const plain = column.scale && !column.scale.labels;
    const accessors = plain
      ? numberAccessors(table, column, place, writing.transaction)
      : valueAccessors(column, place, writing);
    Object.defineProperty(Entity.prototype, name, { ...accessors, enumerable: true });
  }
  return Entity;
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
  return {
    get(this: Handle) {
      const value = this.$last ? this.$last[place] : column.get(this.$row);
      // Bytes cannot be frozen, and a change made in place would never be stored or sent.
      return value instanceof Uint8Array ? value.slice() : value;
    },
    set(this: Handle, given: unknown) {
      if (!this.alive) throw staleEntity(`A write to ${column.path}`);
      const value = column.check(given);
      const same = sameValue(value, column.get(this.$row));
      if (same && !transaction.handler) return;
      transaction.touch(this, column.spec.volatile ? transaction.volatileMarks : transaction.durableMarks, column.path);
      if (same) return;
      if (!column.scale) {
        const before = heapBytes(column.get(this.$row));
        // Only the value that the tick began with is kept for a rollback.
        state.grow(heapBytes(value) - before, column.isUnjournalled(this.$row) ? 0 : before);
      }
      column.assign(this.$row, value);
    },
  };
}
