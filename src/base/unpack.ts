import { Unpackr } from "msgpackr/unpack";
import { ByteReader } from "./bytes.ts";
import { RoomError } from "./errors.ts";
import { readBigEndian } from "./msgpack-reader.ts";

const unpackr = new Unpackr({ useRecords: false, mapsAsObjects: true, structuredClone: false, int64AsType: "number" });

/**
 * Unpacks bytes from outside. msgpackr's extensions can turn a few hundred bytes into seconds of work, and it has no
 * depth limit, so the bytes are walked first. What comes back is plain data of an unchecked shape.
 */
export function unpack(bytes: Uint8Array, errorCode: string, maxDepth = 64): unknown {
  const reader = new ByteReader(bytes, errorCode);
  skipValue(reader, maxDepth);
  if (reader.remaining > 0) reader.fail("Bytes follow the message");
  return unpackWalked(bytes, 0, bytes.length, errorCode);
}

/** One value that has been walked and not yet unpacked. It has its own copy of the bytes. */
export class Packed {
  /** How many values unpacking it makes, keys included. */
  readonly values: number;
  private readonly bytes: Uint8Array;
  private readonly errorCode: string;

  constructor(bytes: Uint8Array, values: number, errorCode: string) {
    this.values = values;
    this.bytes = new Uint8Array(bytes);
    this.errorCode = errorCode;
  }

  get byteLength(): number {
    return this.bytes.length;
  }

  unpack(): unknown {
    return unpackWalked(this.bytes, 0, this.bytes.length, this.errorCode);
  }
}

/** An array from outside, whose items are taken in order. What is not asked for is walked, and never unpacked. */
export class PackedList {
  private itemsLeft: number;
  private readonly reader: ByteReader;
  private readonly depth: number;

  private constructor(reader: ByteReader, depth: number) {
    const tag = reader.u8();
    if (tag >> 4 !== 9 && tag !== 0xdc && tag !== 0xdd) reader.fail("Something else is where an array belongs");
    this.itemsLeft = tag >> 4 === 9 ? tag & 0x0f : readBigEndian(reader, tag & 1 ? 4 : 2);
    this.reader = reader;
    this.depth = depth - 1;
  }

  /** Reads bytes that hold one array and nothing else. */
  static read<T>(bytes: Uint8Array, errorCode: string, maxDepth: number, read: (list: PackedList) => T): T {
    const reader = new ByteReader(bytes, errorCode);
    const value = new PackedList(reader, maxDepth).readAll(read);
    if (reader.remaining > 0) reader.fail("Bytes follow the message");
    return value;
  }

  get left(): number {
    return this.itemsLeft;
  }

  skip(items: number): void {
    for (let i = 0; i < items; i++) skipValue(this.next(), this.depth);
  }

  /** Unpacks the next item. Undefined past the end. */
  value(): unknown {
    const { reader } = this;
    const start = reader.offset;
    if (this.itemsLeft === 0) return undefined;
    this.skip(1);
    // Most of a message is small whole numbers, and each of those is its own byte.
    if (reader.buffer[start] < 0x80) return reader.buffer[start];
    return unpackWalked(reader.buffer, start, reader.offset, reader.code);
  }

  packed(): Packed {
    const { reader } = this;
    const start = reader.offset;
    const values = skipValue(this.next(), this.depth);
    return new Packed(reader.buffer.subarray(start, reader.offset), values, reader.code);
  }

  list<T>(read: (list: PackedList) => T): T {
    return new PackedList(this.next(), this.depth).readAll(read);
  }

  /** All the items that are left, each of which is an array. */
  lists<T>(read: (list: PackedList) => T): T[] {
    const values: T[] = [];
    while (this.itemsLeft > 0) values.push(this.list(read));
    return values;
  }

  private next(): ByteReader {
    if (this.itemsLeft-- === 0) this.reader.fail("An array is too short");
    return this.reader;
  }

  private readAll<T>(read: (list: PackedList) => T): T {
    const value = read(this);
    this.skip(this.itemsLeft);
    return value;
  }
}

function unpackWalked(bytes: Uint8Array, start: number, end: number, errorCode: string): unknown {
  try {
    return unpackr.unpack(bytes, { start, end });
  } catch (cause) {
    throw new RoomError(errorCode, "The MessagePack cannot be decoded.", { cause });
  }
}

/** Returns how many values it has passed. */
function skipValue(reader: ByteReader, depth: number): number {
  const tag = reader.u8();
  if (tag < 0x80 || tag >= 0xe0 || tag === 0xc0 || tag === 0xc2 || tag === 0xc3) return 1;
  if (tag < 0x90) return skipItems(reader, (tag & 0x0f) * 2, depth);
  if (tag < 0xa0) return skipItems(reader, tag & 0x0f, depth);
  if (tag >= 0xdc) return skipItems(reader, readBigEndian(reader, tag & 1 ? 4 : 2) * (tag >= 0xde ? 2 : 1), depth);
  if (tag < 0xc0) reader.skip(tag & 0x1f);
  else if (tag >= 0xc4 && tag <= 0xc6) reader.skip(readBigEndian(reader, 1 << (tag - 0xc4)));
  else if (tag >= 0xca && tag <= 0xd3) reader.skip(1 << (tag & 3));
  else if (tag >= 0xd9) reader.skip(readBigEndian(reader, 1 << (tag - 0xd9)));
  else reader.fail("MessagePack extensions are not accepted");
  return 1;
}

function skipItems(reader: ByteReader, count: number, depth: number): number {
  if (depth === 0) reader.fail("The message is nested too deeply");
  let values = 1;
  for (let i = 0; i < count; i++) values += skipValue(reader, depth - 1);
  return values;
}
