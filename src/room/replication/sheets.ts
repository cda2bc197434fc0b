import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { BodyReader, BodyWriter } from "../../protocol/records.ts";
import { DURABLE, FRESH, MOVED, RESET, UNJOURNALLED } from "../changes.ts";
import { EVERYONE } from "../entities/columns.ts";
import type { Handle } from "../entities/handle.ts";
import { PAGE_BITS } from "../entities/registry.ts";
import type { RoomState } from "../state.ts";

/** A difference past this is sent as a value instead, so that a client can add differences in 32 bits. */
const LARGEST_DIFFERENCE = 2 ** 30;

/** One tick's changes, each encoded once. Frames copy from it, and `rewind` reads it backwards. */
export class Sheet {
  tick = 0;
  /** For each written entity: its id, its generation, and a body of its public differences. */
  readonly bytes = new ByteWriter();
  readonly body = new BodyWriter(this.bytes);
  /** The differences that such a body cannot hold, as id, generation, field and difference. */
  readonly others: number[] = [];
  /** Where each id's entry goes on. Built only if this tick is ever rewound. */
  private index: Map<number, number> | undefined;

  open(tick: number): void {
    this.tick = tick;
    this.bytes.length = this.others.length = 0;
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
      while (reader.remaining > 0) {
        this.index.set(reader.varint(), reader.offset);
        reader.varint();
        read();
      }
    }
    reader.offset = this.index.get(id) ?? -1;
    if (reader.offset >= 0 && reader.varint() === generation) read(visit);
  }
}

/** The sheets of the last few ticks. Keeping bytes that were encoded anyway is all that `rewind` costs until it is used. */
export class Sheets {
  /** The ids spawned, written or destroyed in this tick. */
  readonly changed: number[] = [];
  readonly ring: Sheet[];
  current: Sheet;
  private readonly state: RoomState;

  constructor(state: RoomState) {
    const { maxRewindMs, tickMs } = state.config;
    this.state = state;
    this.ring = Array.from({ length: Math.ceil(maxRewindMs / tickMs) + 1 }, () => new Sheet());
    this.current = this.ring[0];
  }

  /** Makes this tick's writes the values that the wire carries, and clears their marks. */
  publish(): void {
    const { changes, destroyed, registry, tagging, tick } = this.state;
    this.current = this.ring[tick % this.ring.length];
    this.current.open(tick);
    this.changed.length = 0;
    for (const { id } of destroyed) this.changed.push(id);
    for (const handle of changes.touched) {
      const { $table: table, $row: row, id } = handle;
      if (row < 0) continue;
      const marks = table.marks[row];
      if (marks & FRESH) table.settle(row, tick);
      else this.encode(handle, (marks & RESET) !== 0);
      table.marks[row] = (marks & MOVED) | (marks & DURABLE ? 0 : UNJOURNALLED);
      if (table.tags[row]?.overlay) tagging.measure(handle);
      registry.dirtyPages[id >> PAGE_BITS] = true;
      this.changed.push(id);
    }
    for (const table of registry.tables) table.locate();
  }

  private encode({ $table: table, $row: row, id, generation }: Handle, reset: boolean): void {
    const { bytes, body, others, tick } = this.current;
    bytes.varint(id);
    bytes.varint(generation);
    const start = bytes.length;
    let changed = reset;
    let told = !reset;
    body.begin();
    for (const column of table.shown) {
      if (!column.publish(row, tick)) continue;
      const open = column.audience === EVERYONE;
      changed ||= open;
      if (!open) table.privateAt[row] = tick;
      if (open && column.scale?.integral && Math.abs(column.difference) < LARGEST_DIFFERENCE) {
        body.field(column.index);
        bytes.zigzag(column.difference);
      } else {
        told &&= !open;
        if (column.scale) others.push(id, generation, column.index, column.difference);
      }
    }
    if (!changed) return;
    if (reset) table.resetAt[row] = tick;
    table.priorAt[row] = table.changedAt[row];
    table.changedAt[row] = tick;
    table.bodyAt[row] = start;
    table.bodyLength[row] = told ? bytes.length - start : 0;
  }
}
