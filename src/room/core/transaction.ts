// A tick is one transaction, and each handler in it is a smaller one that can be taken back. Every change announces
// itself here before it is made. A write to an entity's field calls `touch`, which notes the row once and, inside a
// handler, saves its values; a byte of marks on the row lets all later writes skip the call. Any other change calls
// `record` with the way to undo it. So the transaction alone knows what may be written, what to undo when a handler
// throws, which rows changed, and whether the tick has to be stored.
import { isValues } from "../../base/data.ts";
import { Fault } from "../../base/errors.ts";
import { IntList, type ReadonlyIntList } from "../../base/int-list.ts";
import type { Limits } from "../../base/limits.ts";
import { WORK, type WorkMeter } from "../../base/work.ts";
import type { Cause } from "../../protocol/history.ts";
import { HandlerBudget } from "./handler-budget.ts";
import type { RoomLog } from "./log.ts";
import type { Witness } from "./witness.ts";

// A row's marks, which last until the end of the tick.
/** It is among the touched rows. */
const TOUCHED = 1;
/** It goes into this tick's journal entry. */
export const DURABLE = 2;
/** The running handler has saved its values for a rollback. */
const SAVED = 4;
/** Its place in the grid may be out of date. The table sets and clears this one, which shares the byte to save a load. */
export const MOVED = 8;
/** It was spawned in this tick. */
export const SPAWNED = 16;
/** It was teleported or reset in this tick. */
export const JUMPED = 32;
/** No row has these, so a write that needs one always comes to `touch`, which shows it to the guard and the witness, or refuses it. */
export const GUARDED = 64;
const REFUSED = 128;

/** What a transaction needs of an entity. `$row` is -1 once it is destroyed. */
interface Row {
  readonly $row: number;
  readonly $table: MarkedTable;
}

interface MarkedTable {
  readonly ids: Uint32Array;
  readonly alive: Uint8Array;
  readonly marks: Uint8Array;
  /** The rows that this tick has touched. Only the transaction uses it. */
  readonly touched: IntList;
  /** Returns the way to put a row back as it is now. */
  save(row: number): () => void;
  markMoved(row: number): void;
}

/** The handler that is running, and what it has written so far. */
export interface RunningHandler<R extends Row = Row> {
  /** One may be here more than once. */
  readonly rows: readonly R[];
  /** In order, with those that it has destroyed again. */
  readonly spawned: readonly R[];
  /** The keys of the chunks. */
  readonly chunks: ReadonlySet<number>;
  readonly budget: HandlerBudget;
  /** Whether it runs inside another, which keeps all that it would take to undo this one. */
  readonly isNested: boolean;
}

/** What a tick did. The lists are reused, so they are good only until the next tick ends. */
export interface RowChanges {
  /** Whether it needs a journal entry. */
  readonly durable: boolean;
  /** Whether it changed anything that storage holds, durable or volatile. */
  readonly any: boolean;
  /** The entities that it spawned or wrote and that are still alive, and at the same places their marks. */
  readonly ids: ReadonlyIntList;
  readonly marks: ArrayLike<number>;
  /** A field that made it durable outside any handler, for the warning about rooms that write every tick. */
  readonly costlyField: string | undefined;
}

export interface WriteGuard<R> {
  /** May throw. */
  beforeWrite(entity: R): void;
}

interface Scope<R extends Row> extends RunningHandler<R> {
  readonly rows: R[];
  readonly spawned: R[];
  readonly chunks: Set<number>;
  readonly undo: (() => void)[];
  /** How many of `rows` have had their `SAVED` mark cleared. */
  unmarked: number;
}

/** What may be written: anything, volatile fields, nothing, nothing until the next tick, or nothing ever again. */
type Access = "all" | "volatile" | "none" | "late" | "gone";

const REFUSALS = {
  volatile: "move and motion may write only volatile fields: do the rest in onTick or a command.",
  none: "Neither a visible rule nor onPark may change the room.",
  late: "The room cannot be changed after an await or from a callback: a tick is synchronous. Use a task.",
  gone: "This belongs to an earlier boot of the room. Look it up again.",
};

/** The owner of the undo log, of what may be written, and of the list of what this tick has changed. */
export class Transaction<R extends Row = Row> {
  /** The marks that a write to a volatile field and to a durable one have to find, or else go through `touch`. */
  volatileMarks = TOUCHED;
  durableMarks = TOUCHED | DURABLE;
  /**
   * Goes up as a handler, a cause or a tick begins or ends, when a rollback or history may keep the current values.
   * Within one era, a value that was copied for writing can be changed in place.
   */
  era = 0;
  private currentWitness: Witness<R> | undefined;
  private running: Scope<R> | undefined;
  private access: Access = "all";
  /** What may be written while the room is running none of its own code. */
  private outside: "all" | "late" | "gone" = "all";
  private guard: WriteGuard<R> | undefined;
  private durable = false;
  private costlyField: string | undefined;
  private touchedTables: MarkedTable[] = [];
  private readonly ids = new IntList();
  private marks = new Uint8Array(0);
  private readonly limits: Limits;
  private readonly meter: WorkMeter;
  private readonly log: RoomLog;
  /** Called before a change, so that one made between ticks gets a tick. */
  private readonly onChange: () => void;

  constructor(limits: Limits, meter: WorkMeter, log: RoomLog, onChange: () => void) {
    this.log = log;
    this.limits = limits;
    this.meter = meter;
    this.onChange = onChange;
  }

  get handler(): RunningHandler<R> | undefined {
    return this.running;
  }

  /** Undefined unless the room keeps history. */
  get witness(): Witness<R> | undefined {
    return this.currentWitness;
  }

  /** Has every durable change shown to history first. It is called once, as the room is wired. */
  showChangesTo(witness: Witness<R>): void {
    this.currentWitness = witness;
    this.allow(this.access);
  }

  /** Runs code whose changes have a cause. Inside a handler they keep that one's, since they may be taken back with it. */
  because<T>(cause: Cause, run: () => T): T {
    const { witness } = this;
    if (!witness || this.running) return run();
    const outer = witness.switchTo(cause);
    this.era++;
    try {
      return run();
    } finally {
      witness.switchTo(outer);
      this.era++;
    }
  }

  /** Whether anything has changed since the last `finish`. */
  get hasChanges(): boolean {
    return this.durable || this.touchedTables.length > 0;
  }

  /** Comes before every change that is neither to a field nor durable. Throws if nothing may be changed now. */
  checkWritable(field?: string): void {
    if (this.access !== "all") {
      const problem = (field === undefined ? "" : `${field} cannot be written. `) + REFUSALS[this.access];
      throw new Fault(this.access === "gone" ? "stale_entity" : "read_only", problem);
    }
    this.onChange();
  }

  /** Whether its boot has ended. */
  get isRetired(): boolean {
    return this.outside === "gone";
  }

  /** Comes before a read of storage, which a later boot may have taken over. */
  checkCurrent(): void {
    if (this.isRetired) throw new Fault("stale_entity", REFUSALS.gone);
  }

  /** Comes before a durable change that is not to a field. Only one that no handler can make may leave `undo` out. */
  record(undo?: () => void): void {
    this.checkWritable();
    this.durable = true;
    if (undo) this.onRollback(undo);
  }

  /** For what is not stored itself, but has to be taken back with the running handler. */
  onRollback(undo: () => void): void {
    this.running?.undo.push(undo);
  }

  /** Comes before the first edit of a chunk in a tick, and in each handler. */
  recordChunk(key: number, undo: () => void): void {
    this.record(undo);
    this.running?.chunks.add(key);
  }

  /** Comes before a write to a live entity. `field` is the path of the field, if it is one. */
  touch(entity: R, marks = this.durableMarks, field?: string): void {
    if (marks & REFUSED) this.checkWritable(field);
    if (marks & GUARDED) this.guard?.beforeWrite(entity);
    if (marks & DURABLE) this.currentWitness?.beforeWrite(entity, marks);
    const { $table: table, $row: row } = entity;
    const missing = marks & ~table.marks[row];
    if (missing & TOUCHED) {
      if (table.touched.count === 0) this.touchTable(table);
      table.touched.push(row);
    }
    if (missing & SAVED) this.save(entity);
    if (missing & SPAWNED) this.running?.spawned.push(entity);
    if (missing & MOVED) table.markMoved(row);
    if (marks & DURABLE) {
      this.durable = true;
      if (!this.running) this.costlyField = field ?? this.costlyField;
    }
    table.marks[row] |= marks & ~GUARDED;
  }

  private touchTable(table: MarkedTable): void {
    if (this.touchedTables.length === 0) this.onChange();
    this.touchedTables.push(table);
  }

  private save(entity: R): void {
    const { $table: table, $row: row } = entity;
    const marks = table.marks[row] & ~MOVED;
    const restore = table.save(row);
    this.running?.rows.push(entity);
    this.onRollback(() => {
      table.marks[row] = marks | TOUCHED | (table.marks[row] & MOVED);
      restore();
    });
  }

  /**
   * Runs a handler. All that it writes is durable; if it throws, none of it happened (CM2, CM4). Inside another handler
   * it shares that one's budget, and is taken back with it too.
   */
  atomically<T>(handler: (running: RunningHandler<R>) => T): T {
    const { durable, access, running: outer } = this;
    const budget = outer?.budget ?? new HandlerBudget(this.limits, this.meter);
    const scope: Scope<R> = {
      rows: [],
      spawned: [],
      chunks: new Set(),
      budget,
      isNested: !!outer,
      undo: [],
      unmarked: 0,
    };
    if (outer) unmarkSaved(outer);
    this.running = scope;
    this.era++;
    this.allow("all");
    try {
      const value = handler(scope);
      if (outer) handOver(scope, outer);
      return value;
    } catch (error) {
      this.running = undefined;
      for (const undo of scope.undo.reverse()) undo();
      this.durable = durable;
      throw error;
    } finally {
      this.meter.units += scope.undo.length * WORK.change + scope.chunks.size * WORK.chunkEdited;
      unmarkSaved(scope);
      this.running = outer;
      this.era++;
      this.allow(access);
    }
  }

  /** Runs a tick, or other work in which the room calls the game. */
  turn<T>(run: () => T): T {
    if (this.outside !== "gone") this.allow("all");
    try {
      return run();
    } finally {
      this.allow(this.outside);
    }
  }

  /**
   * Throws if a game's function has returned a promise. Nothing tells what goes on after its `await` from any other code,
   * so for the rest of this boot the room can be changed only in its own turns (CM8).
   */
  refusePromise(returned: unknown): void {
    if (!isValues(returned) || typeof returned.then !== "function") return;
    Promise.resolve(returned).catch((error) => this.log.report("promise", error));
    if (this.outside === "all") this.outside = "late";
    throw new TypeError("A handler returned a promise, but a tick is synchronous. Use a task.");
  }

  /** Runs code that may write only volatile fields, or nothing at all. */
  restricted<T>(access: "volatile" | "none", run: () => T): T {
    const before = this.access;
    this.allow(access);
    try {
      return run();
    } finally {
      this.allow(before);
    }
  }

  /** Until the next call, each write to a volatile field is first shown to `guard`. */
  guardWrites(guard: WriteGuard<R> | undefined): void {
    this.guard = guard;
    this.allow(this.access);
  }

  /** Refuses every later write, since the game may have kept entities of a boot that has ended. */
  retire(): void {
    this.outside = "gone";
    this.allow("gone");
  }

  private allow(access: Access): void {
    this.access = access;
    const witnessed = this.currentWitness ? GUARDED : 0;
    const handlerMarks = this.running ? DURABLE | SAVED | witnessed : 0;
    const volatile = access === "all" || access === "volatile" ? 0 : REFUSED;
    this.volatileMarks = TOUCHED | handlerMarks | volatile | (this.guard ? GUARDED : 0);
    this.durableMarks = TOUCHED | DURABLE | witnessed | handlerMarks | (access === "all" ? 0 : REFUSED);
  }

  /** Ends the tick's writing: gives what it changed, and clears the marks for the next. */
  finish(): RowChanges {
    const { touchedTables, ids, durable, costlyField, hasChanges } = this;
    ids.reset(touchedTables.reduce((sum, { touched }) => sum + touched.count, 0));
    if (this.marks.length !== ids.items.length) this.marks = new Uint8Array(ids.items.length);
    const { marks } = this;
    for (const { touched, alive, ids: rowIds, marks: rowMarks } of touchedTables) {
      for (let i = 0; i < touched.count; i++) {
        const row = touched.items[i];
        // A row is listed again if a spawn that was rolled back has left it to another.
        if (alive[row] === 0 || (rowMarks[row] & TOUCHED) === 0) continue;
        marks[ids.count] = rowMarks[row];
        ids.items[ids.count++] = rowIds[row];
        rowMarks[row] &= MOVED;
      }
      touched.reset(touched.count);
    }
    this.touchedTables = [];
    this.era++;
    this.durable = false;
    this.costlyField = undefined;
    return { durable, any: hasChanges, ids, marks, costlyField };
  }
}

/** The next write to each of these rows saves it again. */
function unmarkSaved<R extends Row>(scope: Scope<R>): void {
  for (; scope.unmarked < scope.rows.length; scope.unmarked++) {
    const { $table, $row } = scope.rows[scope.unmarked];
    if ($row >= 0) $table.marks[$row] &= ~SAVED;
  }
}

function handOver<R extends Row>(inner: Scope<R>, outer: Scope<R>): void {
  for (const row of inner.rows) outer.rows.push(row);
  for (const row of inner.spawned) outer.spawned.push(row);
  for (const key of inner.chunks) outer.chunks.add(key);
  outer.undo.push(() => {
    for (const undo of inner.undo.reverse()) undo();
  });
}
