import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { BodyReader, GROUP_FIELDS, KINDS, MORE_GROUPS, STEP, writeDifferences } from "../../protocol/wire-1/records.ts";

type Visit = (field: number, difference: number) => void;

/**
 * By how much one tick changed each entity's rounded numbers. The public differences are kept as the wire's `STEP`
 * records, so they are encoded once: frames copy them, and `rewind` reads them backwards.
 */
export class TickDeltas {
  tick = 0;
  /** For each changed entity: its id less the previous one, and then its record. */
  readonly bytes = new ByteWriter();
  private lastId = 0;
  /** The differences that such a record cannot hold, as id, generation, field and difference. */
  private readonly others: number[] = [];
  /** Where each id's record starts. Built only if this tick is ever rewound. */
  private index: Map<number, number> | undefined;

  /** Empties it for a new tick. */
  open(tick: number): void {
    this.tick = tick;
    this.bytes.clear();
    this.others.length = this.lastId = 0;
    this.index = undefined;
  }

  /** Adds an entity's record, from one difference for each field. Returns where in `bytes` it starts. */
  addStep(id: number, generation: number, differences: Int32Array, first: number, fields: number): number {
    const { bytes } = this;
    const gap = id - this.lastId;
    bytes.shortVarint((gap << 1) ^ (gap >> 31));
    this.lastId = id;
    const start = bytes.length;
    bytes.varint(generation * KINDS + STEP);
    writeDifferences(bytes, differences, first, fields);
    return start;
  }

  addOther(id: number, generation: number, field: number, difference: number): void {
    this.others.push(id, generation, field, difference);
  }

  forEachDifference(id: number, generation: number, visit: Visit): void {
    const { others } = this;
    for (let i = 0; i < others.length; i += 4) {
      if (others[i] === id && others[i + 1] === generation) visit(others[i + 2], others[i + 3]);
    }
    this.index ??= this.buildIndex();
    const reader = new ByteReader(this.bytes.view());
    reader.offset = this.index.get(id) ?? -1;
    if (reader.offset >= 0 && reader.varint() === generation * KINDS + STEP) visitBody(reader, visit);
  }

  private buildIndex(): Map<number, number> {
    const index = new Map<number, number>();
    const reader = new ByteReader(this.bytes.view());
    for (let id = 0; reader.remaining > 0; ) {
      id += reader.zigzag();
      index.set(id, reader.offset);
      reader.varint();
      visitBody(reader);
    }
    return index;
  }
}

/** Reads the record that starts at a place in a tick's `bytes` into a difference for each field. */
export function readStep({ buffer }: ByteWriter, start: number, differences: Int32Array, fields: number): void {
  let at = start;
  while (buffer[at++] >= 0x80);
  for (let field = 0, mask = MORE_GROUPS; field < fields; field++) {
    const bit = field % GROUP_FIELDS;
    if (bit === 0) mask = mask & MORE_GROUPS ? buffer[at++] : 0;
    let zigzag = 0;
    for (let shift = 0, more = mask & (1 << bit); more !== 0; shift += 7) {
      zigzag |= (buffer[at] & 0x7f) << shift;
      more = buffer[at++] & 0x80;
    }
    differences[field] = (zigzag >>> 1) ^ -(zigzag & 1);
  }
}

function visitBody(reader: ByteReader, visit?: Visit): void {
  const body = new BodyReader();
  body.begin(reader);
  for (let field = body.next(reader); field >= 0; field = body.next(reader)) {
    const difference = reader.zigzag();
    visit?.(field, difference);
  }
}
