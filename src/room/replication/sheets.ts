import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { BodyReader, KINDS, STEP, writeDifferences } from "../../protocol/records.ts";
import { DURABLE, FRESH, MOVED, RESET, UNJOURNALLED } from "../changes.ts";
import { type Column, EVERYONE, type NumberColumn } from "../entities/columns.ts";
import type { Handle } from "../entities/handle.ts";
import { PAGE_BITS } from "../entities/registry.ts";
import type { Table } from "../entities/table.ts";
import type { RoomState } from "../state.ts";

/** A difference past this is sent as a value instead, so that a client can add differences in 32 bits. */
const LARGEST_DIFFERENCE = 2 ** 30;
/** Rows are encoded this many at a time, a column at a time, which keeps each loop tight and its arrays in the cache. */
const BATCH_ROWS = 128;

// What has happened to a row of a batch: a change that everyone may see, and one that its differences do not tell.
const CHANGED = 1;
const UNTOLD = 2;

/** The written rows of one table that wait to be encoded. */
class Batch {
  readonly table: Table;
  readonly rows = new Int32Array(BATCH_ROWS);
  readonly outcomes = new Uint8Array(BATCH_ROWS);
  count = 0;

  constructor(table: Table) {
    this.table = table;
  }
}

/** One tick's changes, each encoded once. Frames copy from it, and `rewind` reads it backwards. */
export class Sheet {
  tick = 0;
  /** For each written entity: its id less the previous one, and a `STEP` record of its public differences. */
  readonly bytes = new ByteWriter();
  lastId = 0;
  /** The differences that such a body cannot hold, as id, generation, field and difference. */
  readonly others: number[] = [];
  /** Where each id's entry goes on. Built only if this tick is ever rewound. */
  private index: Map<number, number> | undefined;

  open(tick: number): void {
    this.tick = tick;
    this.bytes.clear();
    this.others.length = this.lastId = 0;
    this.index = undefined;
  }

  /** Tells by how much each of an entity's rounded numbers changed in this tick. */
  forEachDifference({ id, generation }: Handle, visit: (field: number, difference: number) => void): void {
    const { others } = this;
    for (let i = 0; i < others.length; i += 4) {
      if (others[i] === id && others[i + 1] === generation) visit(others[i + 2], others[i + 3]);
    }
    const reader = new ByteReader(this.bytes.view());
    const body = new BodyReader();
    const read = (each?: typeof visit) => {
      body.begin(reader);
      for (let field = body.next(reader); field >= 0; field = body.next(reader)) {
        const difference = reader.zigzag();
        each?.(field, difference);
      }
    };
    if (!this.index) {
      this.index = new Map();
      for (let each = 0; reader.remaining > 0; ) {
        each += reader.zigzag();
        this.index.set(each, reader.offset);
        reader.varint();
        read();
      }
    }
    reader.offset = this.index.get(id) ?? -1;
    if (reader.offset >= 0 && reader.varint() === generation * KINDS + STEP) read(visit);
  }
}

/** The sheets of the last few ticks. Keeping bytes that were encoded anyway is all that `rewind` costs until it is used. */
export class Sheets {
  /** The ids spawned, written or destroyed in this tick. */
  readonly changed: number[] = [];
  /** By id: where this tick's `STEP` record is in the sheet. A length of 0 means that none tells the whole change. */
  stepAt = new Uint32Array(0);
  stepLength = new Uint16Array(0);
  readonly ring: Sheet[];
  current: Sheet;
  private readonly batches: Batch[];
  /** For each row of the batch in hand, the public difference of each field. */
  private readonly differences: Int32Array;
  private readonly state: RoomState;

  constructor(state: RoomState) {
    const { maxRewindMs, tickMs } = state.config;
    const { tables } = state.registry;
    this.state = state;
    this.ring = Array.from({ length: Math.ceil(maxRewindMs / tickMs) + 1 }, () => new Sheet());
    this.current = this.ring[0];
    this.batches = tables.map((table) => new Batch(table));
    this.differences = new Int32Array(BATCH_ROWS * Math.max(0, ...tables.map(({ shown }) => shown.length)));
  }

  /** Makes this tick's writes the values that the wire carries, and clears their marks. */
  publish(): void {
    const { changes, destroyed, registry, tagging, tick } = this.state;
    this.current = this.ring[tick % this.ring.length];
    this.current.open(tick);
    this.forgetSteps();
    for (const { id } of destroyed) this.changed.push(id);
    const overlays = tagging.overlaid.size > 0;
    for (const handle of changes.touched) {
      const { $table: table, $row: row, id } = handle;
      if (row < 0) continue;
      const marks = table.marks[row];
      if (marks & FRESH) table.settle(row, tick);
      else this.add(table, row, (marks & RESET) !== 0);
      table.marks[row] = (marks & MOVED) | (marks & DURABLE ? 0 : UNJOURNALLED);
      if (overlays && table.tags[row]?.overlay) tagging.measure(handle);
      registry.dirtyPages[id >> PAGE_BITS] = true;
      this.changed.push(id);
    }
    for (const batch of this.batches) {
      if (batch.count === 0) continue;
      this.encode(batch);
      for (const column of batch.table.shown) column.assigned = false;
    }
    for (const table of registry.tables) table.locate();
  }

  private forgetSteps(): void {
    const capacity = this.state.registry.contents.length;
    if (this.stepAt.length < capacity) {
      this.stepAt = new Uint32Array(capacity);
      this.stepLength = new Uint16Array(capacity);
    }
    for (const id of this.changed) this.stepLength[id] = 0;
    this.changed.length = 0;
  }

  /** Appends the differences of an entity's `STEP` record, without the varint that heads it. */
  copyBody(id: number, to: ByteWriter): void {
    const { bytes } = this.current;
    let start = this.stepAt[id];
    while (bytes.buffer[start++] >= 0x80);
    to.copy(bytes, start, this.stepAt[id] + this.stepLength[id] - start);
  }

  private add(table: Table, row: number, reset: boolean): void {
    const batch = this.batches[table.index];
    if (reset) table.resetAt[row] = this.current.tick;
    batch.rows[batch.count] = row;
    batch.outcomes[batch.count] = reset ? CHANGED | UNTOLD : 0;
    if (++batch.count === BATCH_ROWS) this.encode(batch);
  }

  private encode(batch: Batch): void {
    const { shown } = batch.table;
    this.differences.fill(0, 0, batch.count * shown.length);
    for (const column of shown) {
      if (!column.assigned) continue;
      if (column.audience === EVERYONE && column.scale?.integral) this.publishSteps(batch, column);
      else this.publishOthers(batch, column);
    }
    this.writeSteps(batch);
    batch.count = 0;
  }

  private publishSteps(batch: Batch, column: NumberColumn): void {
    const { rows, outcomes, count } = batch;
    const { differences } = this;
    const { tick } = this.current;
    const fields = batch.table.shown.length;
    for (let i = 0; i < count; i++) {
      if (!column.publish(rows[i], tick)) continue;
      outcomes[i] |= CHANGED;
      if (Math.abs(column.difference) < LARGEST_DIFFERENCE) differences[i * fields + column.index] = column.difference;
      else this.noteOther(batch, column, i);
    }
  }

  private publishOthers(batch: Batch, column: Column): void {
    const { rows, count } = batch;
    const { tick } = this.current;
    for (let i = 0; i < count; i++) if (column.publish(rows[i], tick)) this.noteOther(batch, column, i);
  }

  /** Notes a change that a body of differences cannot hold. */
  private noteOther({ table, rows, outcomes }: Batch, column: Column, i: number): void {
    const { others, tick } = this.current;
    const id = table.ids[rows[i]];
    if (column.audience === EVERYONE) outcomes[i] = CHANGED | UNTOLD;
    else table.privateAt[rows[i]] = tick;
    if (column.scale) others.push(id, this.state.registry.generations[id], column.index, column.difference);
  }

  private writeSteps({ table, rows, outcomes, count }: Batch): void {
    const { differences, stepAt, stepLength } = this;
    const { current } = this;
    const { bytes, tick } = current;
    const { ids, priorAt, changedAt, shown } = table;
    const { generations } = this.state.registry;
    for (let i = 0; i < count; i++) {
      if (outcomes[i] === 0) continue;
      const row = rows[i];
      const id = ids[row];
      bytes.zigzag(id - current.lastId);
      current.lastId = id;
      const start = bytes.length;
      bytes.varint(generations[id] * KINDS + STEP);
      writeDifferences(bytes, differences, i * shown.length, shown.length);
      priorAt[row] = changedAt[row];
      changedAt[row] = tick;
      stepAt[id] = start;
      stepLength[id] = outcomes[i] & UNTOLD ? 0 : bytes.length - start;
    }
  }
}
