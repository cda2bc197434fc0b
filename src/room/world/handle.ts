import { trusted, type Values } from "../../base/data.ts";
import { Fault, type RoomError } from "../../base/errors.ts";
import { FrozenMap } from "../../schema/maps.ts";
import type { EntityTags } from "../../schema/tags.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import type { EntityTable } from "./entity-table.ts";
import { LiveMap } from "./live-map.ts";

/**
 * An entity as the rules hold it: a key and a row. Its fields are accessors, and its own properties, so that `{ ...hero }`
 * has them as its type says. That costs no memory, since all handles of a type share one shape.
 */
export class Handle {
  declare readonly $table: EntityTable;
  declare readonly $writing: Writing;
  declare readonly type: string;
  readonly id: number;
  readonly generation: number;
  /** -1 once it is destroyed, when `$last` has the values. */
  declare $row: number;
  declare $last: unknown[] | undefined;

  constructor(table: EntityTable, writing: Writing, row: number, generation: number) {
    this.id = table.ids[row];
    this.generation = generation;
    Object.defineProperty(this, "$table", { value: table });
    Object.defineProperty(this, "$writing", { value: writing });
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
  readonly attachments: { readonly any: boolean; carry(parent: Handle): void };
}

/** Some of a class's accessors, to be made enumerable properties of its instances. */
export function accessorsOf(prototype: object, names: string[]): [name: string, descriptor: PropertyDescriptor][] {
  return names.map((name) => [name, { ...Object.getOwnPropertyDescriptor(prototype, name), enumerable: true }]);
}
