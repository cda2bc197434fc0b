// Reads the section that records.ts lays out.
import { ByteReader } from "../../base/bytes.ts";
import { readNumber, readValue } from "../../schema/codec.ts";
import { applyEdit } from "../../schema/edits.ts";
import type { Scale } from "../../schema/scale.ts";
import type { Spec } from "../../schema/spec.ts";
import { DESPAWN_REASONS } from "../frames.ts";
import { BodyReader, DIFF, EDITS, GROUP_FIELDS, KINDS, MORE_GROUPS, SET, SPAWN, STEP } from "./records.ts";

export interface DespawnRecord {
  id: number;
  generation: number;
  reason: (typeof DESPAWN_REASONS)[number];
}

/** The fields from this one on share a bit. */
export const SHARED_BIT_FIELD = 29;

export function fieldBit(index: number): number {
  return 1 << Math.min(index, SHARED_BIT_FIELD);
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
  /** The body of a `SPAWN` or a `SET`, which cannot be decoded until its type is known. */
  body: Uint8Array | undefined;

  copy(): EntityRecord {
    const own = { differences: this.differences.slice(0, this.count), body: this.body?.slice() };
    return Object.assign(new EntityRecord(), this, own);
  }
}

/** Only the first `count` of `records` belong to it, and only until the reader's next section. */
export interface RecordSection {
  despawns: readonly DespawnRecord[];
  records: readonly EntityRecord[];
  count: number;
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
  private readonly records: EntityRecord[] = [];

  read(bytes: Uint8Array | undefined, tick: number): RecordSection {
    const { records } = this;
    const despawns: DespawnRecord[] = [];
    if (!bytes) return { despawns, records, count: 0 };
    const reader = new ByteReader(bytes, "bad_frame");
    for (let left = reader.varint(); left > 0; left--) {
      despawns.push({
        id: reader.varint(),
        generation: reader.varint(),
        reason: DESPAWN_REASONS[reader.u8()] ?? reader.fail("A despawn has no reason"),
      });
    }
    let count = 0;
    for (let id = -1; reader.offset < bytes.length; count++) {
      id += reader.varint() + 1;
      if (count === records.length) records.push(new EntityRecord());
      readRecord(reader, records[count], id, tick);
    }
    return { despawns, records, count };
  }
}

function readRecord(reader: ByteReader, record: EntityRecord, id: number, tick: number): void {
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

/** A record's values by field. A number stays as the wire has it. */
export type FieldValues = ReadonlyMap<number, unknown>;

/** `held` has, by field, the values that the record's edits apply to. */
export function readFieldValues(
  { body, flags }: EntityRecord,
  fields: readonly { spec: Spec; scale?: Scale; editable: boolean }[],
  held?: ReadonlyMap<number, unknown>,
): FieldValues {
  const reader = new ByteReader(body ?? new Uint8Array(), "bad_frame");
  const masks = new BodyReader();
  const values = new Map<number, unknown>();
  masks.begin(reader);
  for (let index = masks.next(reader); index >= 0; index = masks.next(reader)) {
    const { spec, scale, editable } = fields[index] ?? reader.fail("A record has a field that its type lacks");
    const edits = editable && flags & EDITS ? reader.varint() : 0;
    if (edits > 1) reader.fail("A field has more than one edit");
    if (edits === 1) values.set(index, applyEdit(reader, spec, held?.get(index), "rounded"));
    else values.set(index, scale ? readNumber(reader, scale, "rounded") : readValue(reader, spec, "rounded"));
  }
  if (reader.remaining > 0) reader.fail("A record is longer than its fields");
  return values;
}
