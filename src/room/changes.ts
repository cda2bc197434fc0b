import { RoomError } from "../base/errors.ts";
import type { Column } from "./entities/columns.ts";
import type { Handle } from "./entities/handle.ts";

// A row's marks.
/** It is in `touched`. */
export const TOUCHED = 1;
/** It goes into this tick's journal entry. */
export const DURABLE = 2;
/** The running handler has saved its values for a rollback. */
const SAVED = 4;
/** Its place in the grid may be out of date. */
export const MOVED = 8;
/** It was spawned, or reset, in this tick. */
export const FRESH = 16;
export const RESET = 32;
/** It has changed since it was last in the journal. This one outlasts the tick. */
export const UNJOURNALLED = 64;
/** No row has this, so a write that needs it always comes to `touch`, which refuses it. */
const REFUSED = 128;

/** What may be written: anything, as `move` may, nothing, or nothing ever again. */
type Access = "all" | "volatile" | "none" | "gone";

const REFUSALS = {
  volatile: "move may write only volatile fields: do the rest in onTick or a command.",
  none: "A visible rule may not change the room.",
  gone: "This belongs to an earlier boot of the room. Look it up again.",
};

/** One tick's log of changes. It serves rollback, the journal and replication. */
export class Changes {
  /** The entities spawned or written in this tick, destroyed or not. */
  readonly touched: Handle[] = [];
  /** Whether this tick needs a journal entry. */
  durable = false;
  /** A field that made it so outside any handler, for the warning about rooms that write every tick. */
  culprit: Column | undefined;
  /** The marks that a write to a volatile field and to a durable one have to find, or else go through `touch`. */
  volatileMarks = TOUCHED;
  durableMarks = TOUCHED | DURABLE;
  inHandler = false;
  /** The entities that the running handler has spawned or written, and the cells and other bytes that it has. */
  readonly written: Handle[] = [];
  cells = 0;
  bytes = 0;
  /** Called before a change, so that one made between ticks gets a tick. */
  onChange: () => void = () => {};
  private access: Access = "all";
  private readonly undo: (() => void)[] = [];

  allow(access: Access): void {
    this.access = access;
    const handlerMarks = this.inHandler ? DURABLE | SAVED : 0;
    this.volatileMarks = TOUCHED | handlerMarks | (access === "all" || access === "volatile" ? 0 : REFUSED);
    this.durableMarks = TOUCHED | DURABLE | handlerMarks | (access === "all" ? 0 : REFUSED);
  }

  /** Runs code that may only read. */
  readOnly<T>(read: () => T): T {
    const { access } = this;
    this.allow("none");
    try {
      return read();
    } finally {
      this.allow(access);
    }
  }

  /** Comes before every change that is not to a field. */
  check(): void {
    if (this.access !== "all")
      throw new RoomError(this.access === "gone" ? "stale_entity" : "read_only", REFUSALS[this.access]);
    this.onChange();
  }

  /** Comes before a durable change that is not to a field, and is told how to take it back. */
  record(undo: () => void): void {
    this.check();
    this.durable = true;
    this.onRollback(undo);
  }

  onRollback(undo: () => void): void {
    if (this.inHandler) this.undo.push(undo);
  }

  /** Comes before a write to a live entity. */
  touch(handle: Handle, marks = this.durableMarks, column?: Column): void {
    if (marks & REFUSED) this.check();
    const { $table: table, $row: row } = handle;
    const missing = marks & ~table.marks[row];
    if (missing & TOUCHED) {
      if (this.touched.length === 0) this.onChange();
      this.touched.push(handle);
    }
    if (missing & SAVED) this.save(handle);
    if (missing & MOVED) table.markMoved(row);
    if (marks & DURABLE) {
      this.durable = true;
      if (!this.inHandler) this.culprit = column ?? this.culprit;
    }
    table.marks[row] |= marks;
  }

  private save(handle: Handle): void {
    const { $table: table, $row: row } = handle;
    const marks = table.marks[row] & ~MOVED;
    const values = table.read(row);
    this.written.push(handle);
    this.undo.push(() => {
      table.marks[row] = marks | TOUCHED | (table.marks[row] & MOVED);
      table.write(row, values);
    });
  }

  /** Runs a handler. All that it writes is durable; if it throws, none of it happened (CM2, CM4). */
  transact<T>(handler: () => T): T {
    if (this.inHandler) throw new Error("Handlers do not nest.");
    const { durable } = this;
    this.inHandler = true;
    this.written.length = this.cells = this.bytes = 0;
    this.allow("all");
    try {
      return handler();
    } catch (error) {
      this.inHandler = false;
      for (const undo of this.undo.reverse()) undo();
      this.durable = durable;
      throw error;
    } finally {
      for (const { $table, $row } of this.written) if ($row >= 0) $table.marks[$row] &= ~SAVED;
      this.inHandler = false;
      this.undo.length = 0;
      this.allow("all");
    }
  }

  clear(): void {
    this.touched.length = 0;
    if (this.written.length > 0) this.written.length = 0;
    this.durable = false;
    this.culprit = undefined;
  }
}
