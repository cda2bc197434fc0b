import { nextCapacity } from "./arrays.ts";
import { RoomError } from "./errors.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Past this size a buffer grows more slowly, and `clear` may let it go. */
const KEPT_BYTES = 64 * 1024;

/** Appends little-endian values to a buffer that grows and is meant to be reused. */
export class ByteWriter {
  buffer: Uint8Array;
  length = 0;
  private data: DataView;
  private capacity = 0;

  constructor(capacity = 256) {
    this.buffer = new Uint8Array(capacity);
    this.capacity = capacity;
    this.data = new DataView(this.buffer.buffer);
  }

  /** Makes room for `count` more bytes. `buffer` may be a new array afterwards. */
  reserve(count: number): void {
    if (this.length + count > this.capacity) this.grow(count);
  }

  /** Starts again. A buffer that one large use has grown is let go once the uses are small. */
  clear(): void {
    const oversized = this.capacity > KEPT_BYTES && this.length < this.capacity / 8;
    if (oversized) this.adopt(new Uint8Array(2 * this.length));
    this.length = 0;
  }

  private grow(count: number): void {
    const next = this.capacity < KEPT_BYTES ? this.capacity * 2 : nextCapacity(this.capacity);
    const grown = new Uint8Array(Math.max(this.length + count, next));
    grown.set(this.buffer);
    this.adopt(grown);
  }

  private adopt(buffer: Uint8Array): void {
    this.buffer = buffer;
    this.capacity = buffer.length;
    this.data = new DataView(buffer.buffer);
  }

  u8(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  u32(value: number): void {
    this.reserve(4);
    this.data.setUint32(this.length, value, true);
    this.length += 4;
  }

  f64(value: number): void {
    this.reserve(8);
    this.data.setFloat64(this.length, value, true);
    this.length += 8;
  }

  /** A non-negative safe integer as LEB128. */
  varint(value: number): void {
    if (value < 0x80) this.u8(value);
    else this.longVarint(value);
  }

  /** The same, where one byte and two are both common, so that a branch between them would often be guessed wrong. */
  shortVarint(value: number): void {
    if (value >= 0x4000) {
      this.longVarint(value);
      return;
    }
    this.reserve(2);
    const { buffer, length } = this;
    const more = (0x7f - value) >>> 31;
    buffer[length] = (value & 0x7f) | (more << 7);
    buffer[length + 1] = value >> 7;
    this.length = length + 1 + more;
  }

  private longVarint(value: number): void {
    this.reserve(8);
    const { buffer } = this;
    let { length } = this;
    let rest = value;
    for (; rest > 0x7fffffff; rest = Math.floor(rest / 0x80)) buffer[length++] = rest | 0x80;
    let low = rest | 0;
    for (; low >= 0x80; low >>= 7) buffer[length++] = low | 0x80;
    buffer[length] = low;
    this.length = length + 1;
  }

  /** Any safe integer, zigzagged. The first byte is split off by hand, since doubling could pass 2^53. */
  zigzag(value: number): void {
    const magnitude = value < 0 ? -value - 1 : value;
    const low = ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0);
    if (magnitude < 0x40) {
      this.u8(low);
    } else {
      this.u8(low | 0x80);
      this.varint(Math.floor(magnitude / 0x40));
    }
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Copies part of what another has written. For the few bytes of a record, a loop beats making a view. */
  copy({ buffer: source }: ByteWriter, start: number, count: number): void {
    if (count > 64) {
      this.raw(source.subarray(start, start + count));
      return;
    }
    this.reserve(count);
    const { buffer, length } = this;
    for (let i = 0; i < count; i++) buffer[length + i] = source[start + i];
    this.length = length + count;
  }

  /** `varint` and then `copy`, as most records of a frame are written. When both are short it takes three stores. */
  varintAndCopy(value: number, source: ByteWriter, start: number, count: number): void {
    const { data, length } = this;
    if (value >= 0x4000 || count > 8 || start + 8 > source.capacity || length + 10 > this.capacity) {
      this.varint(value);
      this.copy(source, start, count);
      return;
    }
    const more = +(value >= 0x80);
    const at = length + 1 + more;
    data.setUint16(length, (value & 0x7f) | (more << 7) | ((value >> 7) << 8), true);
    data.setInt32(at, source.data.getInt32(start, true), true);
    data.setInt32(at + 4, source.data.getInt32(start + 4, true), true);
    this.length = at + count;
  }

  /** Bytes after their length. */
  bytes(bytes: Uint8Array): void {
    this.varint(bytes.length);
    this.raw(bytes);
  }

  string(text: string): void {
    this.bytes(encoder.encode(text));
  }

  /** Starts a section that `endSized` will prefix with its length. */
  beginSized(): number {
    this.u8(0);
    return this.length;
  }

  endSized(start: number): void {
    const size = this.length - start;
    if (size < 0x80) {
      this.buffer[start - 1] = size;
      return;
    }
    const section = this.buffer.slice(start, this.length);
    this.length = start - 1;
    this.bytes(section);
  }

  /** What has been written, valid until the next write. */
  view(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** A copy of what has been written. */
  finish(): Uint8Array {
    return this.buffer.slice(0, this.length);
  }
}

/** How many bytes `ByteWriter.varint` writes for a value. */
export function varintBytes(value: number): number {
  let bytes = 1;
  for (let rest = value; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes++;
  return bytes;
}

const scratch = new DataView(new ArrayBuffer(8));

/** Reads what `ByteWriter` wrote. Anything short or malformed throws a `RoomError` with the given code. */
export class ByteReader {
  readonly buffer: Uint8Array;
  offset = 0;
  private readonly end: number = 0;
  /** The code of the errors that it throws. */
  readonly code: string;

  constructor(buffer: Uint8Array, code = "corrupt") {
    this.buffer = buffer;
    this.end = buffer.length;
    this.code = code;
  }

  get remaining(): number {
    return this.end - this.offset;
  }

  fail(problem: string): never {
    throw new RoomError(this.code, `${problem} at byte ${this.offset}`);
  }

  skip(count: number): void {
    if (!(count >= 0 && count <= this.remaining)) this.fail("The data ends too early");
    this.offset += count;
  }

  u8(): number {
    if (this.offset >= this.end) this.fail("The data ends too early");
    return this.buffer[this.offset++];
  }

  u32(): number {
    const { buffer, offset } = this;
    this.skip(4);
    return (buffer[offset] | (buffer[offset + 1] << 8) | (buffer[offset + 2] << 16) | (buffer[offset + 3] << 24)) >>> 0;
  }

  f64(): number {
    scratch.setUint32(0, this.u32(), true);
    scratch.setUint32(4, this.u32(), true);
    return scratch.getFloat64(0, true);
  }

  varint(): number {
    const first = this.u8();
    return first < 0x80 ? first : this.longVarint(first);
  }

  private longVarint(first: number): number {
    let value = first & 0x7f;
    for (let scale = 0x80; scale <= 2 ** 49; scale *= 0x80) {
      const byte = this.u8();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80 && value <= Number.MAX_SAFE_INTEGER) return value;
    }
    return this.fail("An integer is too long");
  }

  zigzag(): number {
    const first = this.u8();
    let magnitude = (first & 0x7f) >>> 1;
    if (first >= 0x80) magnitude += this.varint() * 0x40;
    return first & 1 ? -magnitude - 1 : magnitude;
  }

  /** A view of the next `count` bytes, not a copy. */
  raw(count: number): Uint8Array {
    this.skip(count);
    return this.buffer.subarray(this.offset - count, this.offset);
  }

  bytes(): Uint8Array {
    return this.raw(this.varint());
  }

  string(): string {
    const bytes = this.bytes();
    try {
      return decoder.decode(bytes);
    } catch {
      return this.fail("Text is not valid UTF-8");
    }
  }
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Compares in the order that SQLite gives blobs. */
export function compareBytes(a: Uint8Array, b: Uint8Array): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) if (a[i] !== b[i]) return a[i] - b[i];
  return a.length - b.length;
}

/** A copy of some pieces laid end to end, or of the range from `start` to `end` of that. */
export function joinBytes(pieces: readonly Uint8Array[], start = 0, end = Infinity): Uint8Array {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const joined = new Uint8Array(Math.min(end, length) - start);
  let offset = -start;
  for (const piece of pieces) {
    const part = piece.subarray(Math.max(0, -offset), Math.max(0, joined.length - offset));
    if (part.length > 0) joined.set(part, Math.max(0, offset));
    offset += piece.length;
  }
  return joined;
}
