// The binary section of a frame: a count of despawns, the despawns, then one record for each entity in order of id.
//
//   despawn  id, generation, reason
//   record   gap from the previous id, generation × 4 + kind, and then by kind:
//     STEP   differences                        (the baseline is the previous tick)
//     DIFF   tick − baseline, differences
//     SPAWN  type, length, values
//     SET    tick − baseline, flags, length, values      (in `edgeroom.2`, 0 says that it builds on the frame before)
//
// Differences and values are bodies. Every record can be skipped without knowing its entity.
import type { ByteReader, ByteWriter } from "../../base/bytes.ts";
import type { Despawn } from "../frames.ts";

export const STEP = 0;
export const DIFF = 1;
export const SPAWN = 2;
export const SET = 3;
export const KINDS = 4;

/** SET's flags. The body has every field that the connection may see, so it clears any other. */
export const WHOLE = 1;
/** The entity jumped: it is not to be interpolated from where it was. */
export const RESET = 2;
/** The connection missed changes, so these happened over the whole time since the baseline. */
export const LATE = 4;
/** Only in `edgeroom.2`. A field that holds a list or a map starts with a count: that many edits follow, or with 0 its value. */
export const EDITS = 8;

/** A body is a chain of groups: a mask byte for seven fields, and then their values. Its top bit says that one follows. */
export const GROUP_FIELDS = 7;
export const MORE_GROUPS = 0x80;

export function writeDespawns(writer: ByteWriter, despawns: readonly Despawn[]): void {
  writer.varint(despawns.length);
  for (const { id, generation, reason } of despawns) {
    writer.varint(id);
    writer.varint(generation);
    writer.u8(reason);
  }
}

/** Writes a body's masks. The caller names each field, in rising order, and then writes its value. */
export class BodyWriter {
  private readonly writer: ByteWriter;
  private maskAt = 0;
  private firstField = 0;

  constructor(writer: ByteWriter) {
    this.writer = writer;
  }

  begin(): void {
    this.maskAt = this.writer.length;
    this.firstField = 0;
    this.writer.u8(0);
  }

  field(index: number): void {
    const { writer } = this;
    while (index >= this.firstField + GROUP_FIELDS) {
      writer.buffer[this.maskAt] |= MORE_GROUPS;
      this.maskAt = writer.length;
      this.firstField += GROUP_FIELDS;
      writer.u8(0);
    }
    writer.buffer[this.maskAt] |= 1 << (index - this.firstField);
  }
}

/** Writes a whole body of differences: one for each field, from `start` on, each within ±2^30 and 0 for no change. */
export function writeDifferences(writer: ByteWriter, differences: Int32Array, start: number, fields: number): void {
  writer.reserve(6 * fields + 1);
  if (fields <= GROUP_FIELDS && writeSmallDifferences(writer, differences, start, fields)) return;
  const { buffer } = writer;
  let maskAt = writer.length;
  let end = maskAt + 1;
  let mask = 0;
  for (let field = 0, firstField = 0; field < fields; field++) {
    const difference = differences[start + field];
    if (difference === 0) continue;
    for (; field >= firstField + GROUP_FIELDS; firstField += GROUP_FIELDS) {
      buffer[maskAt] = mask | MORE_GROUPS;
      maskAt = end++;
      mask = 0;
    }
    mask |= 1 << (field - firstField);
    let zigzag = (difference << 1) ^ (difference >> 31);
    for (; zigzag >= 0x80; zigzag >>= 7) buffer[end++] = zigzag | 0x80;
    buffer[end++] = zigzag;
  }
  buffer[maskAt] = mask;
  writer.length = end;
}

/** The usual body, of one group with a byte for each difference, without a branch on which are 0. Returns whether it was one. */
function writeSmallDifferences(writer: ByteWriter, differences: Int32Array, start: number, fields: number): boolean {
  const { buffer, length } = writer;
  let end = length + 1;
  let mask = 0;
  let all = 0;
  for (let field = 0; field < fields; field++) {
    const difference = differences[start + field];
    const zigzag = (difference << 1) ^ (difference >> 31);
    const changed = (0 - zigzag) >>> 31;
    buffer[end] = zigzag;
    end += changed;
    mask |= changed << field;
    all |= zigzag;
  }
  if (all >= 0x80) return false;
  buffer[length] = mask;
  writer.length = end;
  return true;
}

/** Reads a body's masks. The caller reads each field's value before asking for the next. */
export class BodyReader {
  private mask = 0;
  private firstField = 0;

  begin(reader: ByteReader): void {
    this.mask = reader.u8();
    this.firstField = 0;
  }

  /** The next field's index, or -1 at the end. */
  next(reader: ByteReader): number {
    while (this.mask === MORE_GROUPS) {
      this.mask = reader.u8();
      this.firstField += GROUP_FIELDS;
    }
    if (this.mask === 0) return -1;
    const lowest = this.mask & -this.mask;
    this.mask ^= lowest;
    return this.firstField + 31 - Math.clz32(lowest);
  }
}
