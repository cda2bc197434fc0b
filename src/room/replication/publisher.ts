import type { ByteWriter } from "../../base/bytes.ts";
import { IntList, type ReadonlyIntList } from "../../base/int-list.ts";
import type { Config } from "../core/config.ts";
import { JUMPED, SPAWNED } from "../core/transaction.ts";
import type { WorldChanges } from "../world/changes.ts";
import { EVERYONE } from "../world/columns.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import { EditLog } from "./edit-log.ts";
import { IdSet } from "./id-set.ts";
import { type PublishedColumn, type PublishedNumbers, PublishedTable } from "./published.ts";
import { StepCodes } from "./step-codes.ts";
import { TickDeltas } from "./tick-deltas.ts";

/** A difference past this is sent as a value instead, so that a client can add differences in 32 bits. */
const LARGEST_DIFFERENCE = 2 ** 30;
/** Rows are encoded this many at a time, a column at a time, which keeps each loop tight and its arrays in the cache. */
const BATCH_ROWS = 128;

// What has happened to a row of a batch: a change that everyone may see, and one that its differences do not tell.
const CHANGED = 1;
const UNTOLD = 2;

/** The written rows of one table that wait to be encoded. */
class Batch {
  readonly type: PublishedTable;
  readonly written = new IdSet();
  anyWritten = false;
  /** The next of them. */
  readonly rows = new Int32Array(BATCH_ROWS);
  readonly outcomes = new Uint8Array(BATCH_ROWS);
  count = 0;

  constructor(type: PublishedTable) {
    this.type = type;
  }
}

/** What one tick has published, for all of its frames. It is good until the next tick's. */
export interface PublishedTick {
  readonly tick: number;
  /** The ids spawned, written or destroyed. */
  readonly changedIds: ReadonlyIntList;
  /** By id: where in `steps` the `STEP` record is. A length of 0 means that none tells the whole change. */
  readonly steps: ByteWriter;
  readonly stepAt: Uint32Array;
  readonly stepLength: Uint16Array;
  readonly stepCodes: StepCodes;
}

/** Makes each tick's writes the published values, and encodes their differences once, however many are sent them. */
export class Publisher {
  /** By type. */
  readonly types: readonly PublishedTable[];
  /** The last few ticks, in a ring. Keeping bytes that were encoded anyway is all that `rewind` costs until it is used. */
  readonly recentDeltas: readonly TickDeltas[];
  private readonly changedIds = new IntList();
  private readonly writtenRows = new IntList();
  private stepAt = new Uint32Array(0);
  private stepLength = new Uint16Array(0);
  private readonly stepCodes = new StepCodes();
  private readonly editLog = new EditLog();
  private readonly batches: Batch[];
  /** For each row of a batch, the public difference of each field. */
  private readonly differences: Int32Array;
  private readonly slots: ReadonlySlots;

  constructor({ schema, maxRewindMs, tickMs }: Config, slots: ReadonlySlots) {
    this.slots = slots;
    this.types = slots.tables.map((table) => new PublishedTable(table, schema.entities[table.index].fields));
    this.recentDeltas = Array.from({ length: Math.ceil(maxRewindMs / tickMs) + 1 }, () => new TickDeltas());
    this.batches = this.types.map((type) => new Batch(type));
    this.differences = new Int32Array(BATCH_ROWS * Math.max(0, ...this.types.map(({ columns }) => columns.length)));
  }

  /** At boot, publishes every entity as of a tick before any baseline. */
  publishAll(): void {
    for (const type of this.types) {
      const { alive, rowCount } = type.table;
      type.fit();
      for (let row = 0; row < rowCount; row++) if (alive[row] !== 0) type.publishNew(row, 0);
    }
  }

  publish(changes: WorldChanges, tick: number): PublishedTick {
    const { types, batches } = this;
    const { contents, rows } = this.slots;
    const { ids, marks } = changes.rows;
    const deltas = this.recentDeltas[tick % this.recentDeltas.length];
    deltas.open(tick);
    this.editLog.trim();
    this.forgetSteps();
    this.listChanged(changes);
    for (const { type, written } of batches) {
      type.fit();
      written.fit(type.table.capacity);
    }
    for (const { handle, row } of changes.destroyed) types[handle.$table.index].forget(row);
    for (let i = 0; i < ids.count; i++) {
      const id = ids.items[i];
      const batch = batches[contents[id] - LIVE];
      if (marks[i] & SPAWNED) {
        batch.type.publishNew(rows[id], tick);
        continue;
      }
      if (marks[i] & JUMPED) batch.type.resetAt[rows[id]] = tick;
      batch.written.add(rows[id]);
      batch.anyWritten = true;
    }
    for (const batch of batches) if (batch.anyWritten) this.encodeWritten(batch, deltas);
    const { changedIds, stepAt, stepLength, stepCodes } = this;
    return { tick, changedIds, steps: deltas.bytes, stepAt, stepLength, stepCodes };
  }

  private forgetSteps(): void {
    const capacity = this.slots.contents.length;
    if (this.stepAt.length < capacity) {
      this.stepAt = new Uint32Array(capacity);
      this.stepLength = new Uint16Array(capacity);
    }
    const { items, count } = this.changedIds;
    for (let i = 0; i < count; i++) this.stepLength[items[i]] = 0;
    this.stepCodes.open(capacity, this.changedIds);
  }

  private listChanged({ rows: { ids }, destroyed }: WorldChanges): void {
    const { changedIds } = this;
    changedIds.reset(ids.count + destroyed.length);
    const { items } = changedIds;
    for (let i = 0; i < ids.count; i++) items[i] = ids.items[i];
    changedIds.count = ids.count;
    for (const { handle } of destroyed) items[changedIds.count++] = handle.id;
  }

  /** In order of row, so that each column is read from front to back. */
  private encodeWritten(batch: Batch, deltas: TickDeltas): void {
    const { writtenRows } = this;
    const { resetAt } = batch.type;
    batch.written.drainInto(writtenRows);
    batch.anyWritten = false;
    const { items, count } = writtenRows;
    for (let first = 0; first < count; first += BATCH_ROWS) {
      batch.count = Math.min(BATCH_ROWS, count - first);
      for (let i = 0; i < batch.count; i++) {
        const row = items[first + i];
        batch.rows[i] = row;
        batch.outcomes[i] = resetAt[row] === deltas.tick ? CHANGED | UNTOLD : 0;
      }
      this.encode(batch, deltas);
    }
  }

  private encode(batch: Batch, deltas: TickDeltas): void {
    const { columns } = batch.type;
    this.differences.fill(0, 0, batch.count * columns.length);
    for (const column of columns) {
      if (!column.source.assigned) continue;
      if (column.audience === EVERYONE && column.scale?.integral) this.publishSteps(batch, column, deltas);
      else this.publishOthers(batch, column, deltas);
    }
    this.writeSteps(batch, deltas);
  }

  /** Which rows have changed follows no pattern, so this is written with masks in place of branches. */
  private publishSteps(batch: Batch, column: PublishedNumbers, deltas: TickDeltas): void {
    const { rows, outcomes, count } = batch;
    const { differences } = this;
    const { tick } = deltas;
    const { scale, rounded, changedAt } = column;
    const { exact } = column.source;
    const fields = batch.type.columns.length;
    for (let i = 0, at = column.index; i < count; i++, at += fields) {
      const row = rows[i];
      const now = scale.round(exact[row]);
      const difference = scale.wrap(now - rounded[row]);
      const changed = +(difference !== 0);
      rounded[row] = now;
      changedAt[row] ^= (changedAt[row] ^ tick) & -changed;
      outcomes[i] |= changed * CHANGED;
      if (Math.abs(difference) < LARGEST_DIFFERENCE) differences[at] = difference;
      else this.noteOther(batch, i, column, difference, deltas);
    }
  }

  private publishOthers(batch: Batch, column: PublishedColumn, deltas: TickDeltas): void {
    for (let i = 0; i < batch.count; i++) {
      const change = column.publish(batch.rows[i], deltas.tick, this.editLog);
      if (change) this.noteOther(batch, i, column, Number(change), deltas);
    }
  }

  /** Notes a change that a `STEP` record cannot hold. */
  private noteOther(batch: Batch, i: number, column: PublishedColumn, difference: number, deltas: TickDeltas): void {
    const { type, rows, outcomes } = batch;
    const id = type.table.ids[rows[i]];
    if (column.audience === EVERYONE) outcomes[i] = CHANGED | UNTOLD;
    else type.privateAt[rows[i]] = deltas.tick;
    if (column.scale) deltas.addOther(id, this.slots.generations[id], column.index, difference);
  }

  private writeSteps({ type, rows, outcomes, count }: Batch, deltas: TickDeltas): void {
    const { differences, stepAt, stepLength } = this;
    const { priorAt, changedAt } = type;
    const { ids } = type.table;
    const { generations } = this.slots;
    const fields = type.columns.length;
    for (let i = 0; i < count; i++) {
      if (outcomes[i] === 0) continue;
      const row = rows[i];
      const id = ids[row];
      const start = deltas.addStep(id, generations[id], differences, i * fields, fields);
      priorAt[row] = changedAt[row];
      changedAt[row] = deltas.tick;
      stepAt[id] = start;
      stepLength[id] = outcomes[i] & UNTOLD ? 0 : deltas.bytes.length - start;
      if (outcomes[i] & UNTOLD) type.forgetStep(row);
      else this.stepCodes.add(type, row, deltas.tick, differences, i * fields);
    }
  }
}
