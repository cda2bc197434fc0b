import { ByteReader } from "../base/bytes.ts";
import {
  BodyReader,
  DESPAWN_REASONS,
  DIFF,
  GROUP_FIELDS,
  KINDS,
  MORE_GROUPS,
  SET,
  SPAWN,
  STEP,
} from "../protocol/records.ts";
import { readNumber, readValue } from "../schema/codec.ts";
import { fieldBit, type Mirror, type WireType } from "./mirror.ts";

export interface DespawnRecord {
  id: number;
  generation: number;
  reason: (typeof DESPAWN_REASONS)[number];
}

/** One record. The reader reuses them, so one that has to wait is copied. */
export class EntityRecord {
  kind = STEP;
  id = 0;
  generation = 0;
  version = 0;
  baseline = 0;
  flags = 0;
  /** A spawn's type. */
  type = 0;
  /** Pairs of field and difference, for `STEP` and `DIFF`, up to `count`. */
  differences: number[] = [];
  count = 0;
  /** Those fields as a set of `fieldBit`s. */
  fields = 0;
  /** The body of a `SPAWN` or a `SET`, and then its values by field, once its type is known. */
  body: Uint8Array | undefined;
  values: Map<number, unknown> | undefined;
  /** The entity that it has been found to apply to. */
  mirror: Mirror | undefined;
}

const MOST_FIELDS = 65;

/** Most of a client's work on a frame, so it reads the bytes itself wherever a difference is a single one. */
function readDifferences(reader: ByteReader, record: EntityRecord): void {
  const { buffer } = reader;
  const { differences } = record;
  let count = 0;
  let fields = 0;
  for (let firstField = 0, mask = MORE_GROUPS; mask >= MORE_GROUPS; firstField += GROUP_FIELDS) {
    mask = reader.u8();
    let { offset } = reader;
    for (let left = mask & ~MORE_GROUPS; left !== 0; left &= left - 1) {
      const field = firstField + 31 - Math.clz32(left & -left);
      const byte = buffer[offset];
      if (field >= MOST_FIELDS) reader.fail("A record has too many fields");
      fields |= fieldBit(field);
      differences[count++] = field;
      if (byte < 0x80) {
        differences[count++] = (byte >> 1) ^ -(byte & 1);
        offset++;
      } else {
        reader.offset = offset;
        differences[count++] = reader.zigzag();
        offset = reader.offset;
      }
    }
    reader.offset = offset;
  }
  record.count = count;
  record.fields = fields;
}

/** Splits a frame's binary section into records, which needs no knowledge of their entities. Throws `bad_frame`. */
export class RecordReader {
  despawns: DespawnRecord[] = [];
  readonly records: EntityRecord[] = [];
  count = 0;
  private readonly body = new BodyReader();

  read(bytes: Uint8Array | undefined, tick: number): void {
    this.despawns = [];
    this.count = 0;
    if (!bytes) return;
    const reader = new ByteReader(bytes, "bad_frame");
    for (let left = reader.varint(); left > 0; left--) {
      this.despawns.push({
        id: reader.varint(),
        generation: reader.varint(),
        reason: DESPAWN_REASONS[reader.u8()] ?? reader.fail("A despawn has no reason"),
      });
    }
    for (let id = -1; reader.offset < bytes.length; this.count++) {
      id += reader.varint() + 1;
      if (this.count === this.records.length) this.records.push(new EntityRecord());
      this.readRecord(reader, this.records[this.count], id, tick);
    }
  }

  /** Lets go of a snapshot's worth of records. */
  shrink(): void {
    this.records.length = this.count = 0;
  }

  private readRecord(reader: ByteReader, record: EntityRecord, id: number, tick: number): void {
    const head = reader.varint();
    const kind = head & (KINDS - 1);
    record.kind = kind;
    record.id = id;
    record.generation = head < 2 ** 30 ? head >> 2 : (head - kind) / KINDS;
    record.version = tick;
    if (kind === SPAWN) record.type = reader.varint();
    else record.baseline = tick - (kind === STEP ? 1 : reader.varint());
    if (kind === STEP || kind === DIFF) {
      readDifferences(reader, record);
    } else {
      record.flags = kind === SET ? reader.u8() : 0;
      record.body = reader.bytes();
    }
  }

  /** Decodes a body of values. A number stays as the wire has it. */
  readValues(bytes: Uint8Array | undefined, type: WireType): Map<number, unknown> {
    const reader = new ByteReader(bytes ?? new Uint8Array(), "bad_frame");
    const values = new Map<number, unknown>();
    this.body.begin(reader);
    for (let index = this.body.next(reader); index >= 0; index = this.body.next(reader)) {
      const { spec, scale } = type.fields[index] ?? reader.fail("A record has a field that its type lacks");
      values.set(index, scale ? readNumber(reader, scale, "rounded") : readValue(reader, spec, "rounded"));
    }
    if (reader.remaining > 0) reader.fail("A record is longer than its fields");
    return values;
  }
}
