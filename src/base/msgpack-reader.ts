// How a client reads MessagePack. msgpackr's decoder would be an eighth of a page's download, nearly all of it for
// extensions that the wire forbids. Rooms read with msgpackr, in unpack.ts, and the two accept the same bytes.
import { ByteReader } from "./bytes.ts";
import type { Values } from "./data.ts";

const MOST_DEPTH = 64;
/** Up to this length, a loop makes ASCII text faster than a call to the decoder does. */
const SHORT_TEXT_BYTES = 16;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const scratch = new DataView(new ArrayBuffer(8));

/** Gives plain data of an unchecked shape, whose binary values are views of `bytes`. */
export function unpackPlain(bytes: Uint8Array, errorCode: string): unknown {
  const reader = new ByteReader(bytes, errorCode);
  const value = readPacked(reader, MOST_DEPTH);
  if (reader.remaining > 0) reader.fail("Bytes follow the message");
  return value;
}

/** An unsigned big-endian integer of `size` bytes. */
export function readBigEndian(reader: ByteReader, size: number): number {
  let value = 0;
  for (let i = 0; i < size; i++) value = value * 256 + reader.u8();
  return value;
}

function readPacked(reader: ByteReader, depth: number): unknown {
  const tag = reader.u8();
  if (tag < 0x80) return tag;
  if (tag < 0x90) return readMap(reader, tag & 0x0f, depth);
  if (tag < 0xa0) return readArray(reader, tag & 0x0f, depth);
  if (tag < 0xc0) return readText(reader, tag & 0x1f);
  if (tag >= 0xe0) return tag - 0x100;
  if (tag >= 0xdc) return (tag >= 0xde ? readMap : readArray)(reader, readBigEndian(reader, tag & 1 ? 4 : 2), depth);
  if (tag >= 0xd9) return readText(reader, readBigEndian(reader, 1 << (tag - 0xd9)));
  if (tag === 0xc0) return null;
  if (tag === 0xc2 || tag === 0xc3) return tag === 0xc3;
  if (tag >= 0xc4 && tag <= 0xc6) return reader.raw(readBigEndian(reader, 1 << (tag - 0xc4)));
  if (tag >= 0xca && tag <= 0xd3) return readNumber(reader, tag);
  return reader.fail("MessagePack extensions are not accepted");
}

/** The two low bits of a number's tag give its width. */
function readNumber(reader: ByteReader, tag: number): number {
  const size = 1 << (tag & 3);
  const first = readBigEndian(reader, Math.min(size, 4));
  const second = size === 8 ? readBigEndian(reader, 4) : 0;
  if (tag <= 0xcb) {
    scratch.setUint32(0, first);
    scratch.setUint32(4, second);
    return size === 8 ? scratch.getFloat64(0) : scratch.getFloat32(0);
  }
  const spareBits = Math.max(0, 32 - 8 * size);
  const high = tag >= 0xd0 ? (first << spareBits) >> spareBits : first;
  return size === 8 ? high * 2 ** 32 + second : high;
}

function readText(reader: ByteReader, length: number): string {
  const { buffer, offset } = reader;
  reader.skip(length);
  let text = "";
  for (let at = offset; at < offset + length; at++) {
    if (length > SHORT_TEXT_BYTES || buffer[at] >= 0x80)
      return decoder.decode(buffer.subarray(offset, offset + length));
    text += String.fromCharCode(buffer[at]);
  }
  return text;
}

function readArray(reader: ByteReader, count: number, depth: number): unknown[] {
  if (depth === 0) reader.fail("The message is nested too deeply");
  const items: unknown[] = [];
  for (let i = 0; i < count; i++) items.push(readPacked(reader, depth - 1));
  return items;
}

function readMap(reader: ByteReader, count: number, depth: number): Values {
  if (depth === 0) reader.fail("The message is nested too deeply");
  const map: Values = {};
  for (let i = 0; i < count; i++) {
    const key = readPacked(reader, depth - 1);
    if (typeof key === "object" && key !== null) reader.fail("A map's key is not text");
    // Assigning to `__proto__` would replace the prototype. msgpackr renames it in the same way.
    map[key === "__proto__" ? "__proto_" : String(key)] = readPacked(reader, depth - 1);
  }
  return map;
}
