// The one MessagePack writer of our own. It keeps msgpackr's encoder, an eighth of the client's download, out of the
// page, and writes a frame's envelope in a fraction of the time. msgpackr does the other writing.
import { ByteWriter } from "./bytes.ts";

const encoder = new TextEncoder();

/** How one kind of value states its count: inside the tag `fixed` while below `fixedLimit`, or after a wider tag. */
interface CountTags {
  fixed: number;
  fixedLimit: number;
  /** The 32-bit tag is the next one. Where there is an 8-bit tag, it is the previous one. */
  tag16: number;
  has8: boolean;
}

const UNSIGNED: CountTags = { fixed: 0, fixedLimit: 128, tag16: 0xcd, has8: true };
const TEXT: CountTags = { fixed: 0xa0, fixedLimit: 32, tag16: 0xda, has8: true };
const BINARY: CountTags = { fixed: 0, fixedLimit: 0, tag16: 0xc5, has8: true };
const ARRAY: CountTags = { fixed: 0x90, fixedLimit: 16, tag16: 0xdc, has8: false };
const MAP: CountTags = { fixed: 0x80, fixedLimit: 16, tag16: 0xde, has8: false };

/** Plain MessagePack in bytes of their own, with `undefined` as nil. A caller that packs often lends a `writer`. */
export function packPlain(value: unknown, writer = new ByteWriter()): Uint8Array {
  writer.length = 0;
  writePacked(writer, value);
  return writer.finish();
}

/** Starts an array, whose items the caller then writes. */
export function writeArrayHead(writer: ByteWriter, length: number): void {
  writeCount(writer, ARRAY, length);
}

export function writePackedNumber(writer: ByteWriter, value: number): void {
  if (value >>> 0 === value) writeCount(writer, UNSIGNED, value);
  else writeFloat(writer, value);
}

export function writePackedBytes(writer: ByteWriter, bytes: Uint8Array): void {
  writeCount(writer, BINARY, bytes.length);
  writer.raw(bytes);
}

function writePacked(writer: ByteWriter, value: unknown): void {
  if (typeof value === "number") {
    writePackedNumber(writer, value);
  } else if (value instanceof Uint8Array) {
    writePackedBytes(writer, value);
  } else if (value === undefined || value === null) {
    writer.u8(0xc0);
  } else if (typeof value === "boolean") {
    writer.u8(value ? 0xc3 : 0xc2);
  } else if (typeof value === "string") {
    const bytes = encoder.encode(value);
    writeCount(writer, TEXT, bytes.length);
    writer.raw(bytes);
  } else if (value instanceof Map) {
    // As `flattenMaps` would give it.
    writePacked(writer, [...value]);
  } else if (Array.isArray(value)) {
    writeArrayHead(writer, value.length);
    for (const item of value) writePacked(writer, item);
  } else {
    const entries = Object.entries(value);
    writeCount(writer, MAP, entries.length);
    for (const part of entries.flat()) writePacked(writer, part);
  }
}

function writeFloat(writer: ByteWriter, value: number): void {
  writer.u8(0xcb);
  writer.f64(value);
  // MessagePack is big-endian.
  writer.buffer.subarray(writer.length - 8, writer.length).reverse();
}

function writeCount(writer: ByteWriter, { fixed, fixedLimit, tag16, has8 }: CountTags, count: number): void {
  if (count < fixedLimit) {
    writer.u8(fixed | count);
    return;
  }
  const width = count > 0xffff ? 4 : count > 0xff || !has8 ? 2 : 1;
  writer.u8(tag16 + (width >> 1) - 1);
  for (let shift = 8 * width - 8; shift >= 0; shift -= 8) writer.u8((count >>> shift) & 0xff);
}
