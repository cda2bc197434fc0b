// The class of one type's handles. It is made once for a game and not for each boot, since the engine gives up on
// optimising a game's code that has met more than a few shapes. So an accessor finds its room through the handle.
import { trusted } from "../../base/data.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import { WORK } from "../../base/work.ts";
import { lend } from "../../schema/lend.ts";
import type { Scale } from "../../schema/scale.ts";
import { holdsKind, type NamedSpec } from "../../schema/spec.ts";
import { sameValue } from "../../schema/values.ts";
import { MOVED } from "../core/transaction.ts";
import { type NumberColumn, UNSTORED } from "./columns.ts";
import type { EntityTable } from "./entity-table.ts";
import { accessorsOf, Handle, staleEntity, type Writing } from "./handle.ts";
import { LiveMap } from "./live-map.ts";

const classes = new WeakMap<EntityTable["fields"], typeof Handle>();

export function handleClass({ name, fields, columns, position }: EntityTable): typeof Handle {
  const known = classes.get(fields);
  if (known) return known;
  const accessors = fields.map((spec, place) => {
    const { scale } = columns[place];
    return scale && !scale.labels
      ? numberAccessors(spec, scale, place, position !== undefined)
      : valueAccessors(spec, place);
  });
  const made = classWith(name, fields, accessors);
  classes.set(fields, made);
  return made;
}

/** Apart from `handleClass`, so that the class keeps nothing of the boot that first asked for it. */
function classWith(type: string, fields: readonly NamedSpec[], pairs: PropertyDescriptor[]): typeof Handle {
  const accessors = accessorsOf(Handle.prototype, ["alive", "ownerId", "team"]);
  accessors.push(["type", { get: () => type, enumerable: true }]);
  for (const [place, { name }] of fields.entries()) accessors.push([name, { ...pairs[place], enumerable: true }]);
  return class Entity extends Handle {
    constructor(table: EntityTable, writing: Writing, row: number, generation: number) {
      super(table, writing, row, generation);
      for (const [name, descriptor] of accessors) Object.defineProperty(this, name, descriptor);
    }
  };
}

/** The hot path of a game's own code. A write is a range check, a look at the row's marks and the stores. */
function numberAccessors(spec: NamedSpec, { min, max }: Scale, place: number, spatial: boolean): PropertyDescriptor {
  const whole = spec.kind === "int";
  const volatile = spec.volatile === true;
  const isAxis = spatial && ["x", "y", "z"].includes(spec.name);
  const carries = isAxis || (spatial && spec.name === "yaw");
  const moves = isAxis && spec.name !== "y" ? MOVED : 0;
  return {
    get(this: Handle) {
      const row = this.$row;
      return row >= 0 ? trusted<NumberColumn>(this.$table.columns[place]).exact[row] : this.$last?.[place];
    },
    set(this: Handle, value: number) {
      const { $row: row, $table: table } = this;
      const { transaction, attachments } = this.$writing;
      const column = trusted<NumberColumn>(table.columns[place]);
      if (
        !(row >= 0 && typeof value === "number" && value >= min && value <= max) ||
        (whole && !Number.isInteger(value))
      ) {
        refuseWrite(column, row, value);
      }
      if (column.exact[row] === value && !transaction.handler) return;
      if (isAxis && attachments.any && table.tags[row]?.attachment) return;
      const marks = (volatile ? transaction.volatileMarks : transaction.durableMarks) | moves;
      if ((table.marks[row] & marks) !== marks) transaction.touch(this, marks, column.path);
      column.exact[row] = value + 0;
      column.unstored[row] = UNSTORED;
      column.assigned = true;
      if (carries && attachments.any) attachments.carry(this);
    },
  };
}

/** Apart from the setter, which is inlined into a game's loops only while it is short. */
function refuseWrite(column: NumberColumn, row: number, value: unknown): void {
  if (row < 0) throw staleEntity(`A write to ${column.path}`);
  column.check(value);
}

function valueAccessors(spec: NamedSpec, place: number): PropertyDescriptor {
  const holdsBytes = holdsKind(spec, "bytes");
  const columnOf = (handle: Handle) => handle.$table.columns[place];
  const read = (handle: Handle) => (handle.$last ? handle.$last[place] : columnOf(handle).get(handle.$row));
  const checkAlive = (handle: Handle) => {
    if (!handle.alive) throw staleEntity(`A write to ${columnOf(handle).path}`);
  };
  const touch = (handle: Handle) => {
    const { transaction } = handle.$writing;
    transaction.touch(
      handle,
      spec.volatile ? transaction.volatileMarks : transaction.durableMarks,
      columnOf(handle).path,
    );
  };
  const maps = new WeakMap<Handle, LiveMap<Handle>>();
  return {
    get(this: Handle) {
      const column = columnOf(this);
      if (spec.kind !== "map" || column.scale) return holdsBytes ? lend(read(this)) : read(this);
      const { transaction, state } = this.$writing;
      const map =
        maps.get(this) ?? new LiveMap({ column, spec, holdsBytes, transaction, state, read, checkAlive, touch }, this);
      maps.set(this, map);
      return map;
    },
    set(this: Handle, given: unknown) {
      const { transaction, state } = this.$writing;
      const column = columnOf(this);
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
