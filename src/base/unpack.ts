import { Unpackr } from "msgpackr/unpack";
import { ByteReader } from "./bytes.ts";
import { RoomError } from "./errors.ts";

const unpackr = new Unpackr({ useRecords: false, mapsAsObjects: true, structuredClone: false, int64AsType: "number" });

/**
 * Unpacks bytes from outside. msgpackr's extensions can turn a few hundred bytes into seconds of work, and it has no
 * depth limit, so the bytes are walked first. What comes back is plain data of an unchecked shape.
 */
export function unpack(bytes: Uint8Array, errorCode: string, maxDepth = 64): unknown {
  const reader = new ByteReader(bytes, errorCode);
  skipValue(reader, maxDepth);
  if (reader.remaining > 0) reader.fail("Bytes follow the message");
  try {
    return unpackr.unpack(bytes);
  } catch (cause) {
    throw new RoomError(errorCode, "The MessagePack cannot be decoded.", { cause });
  }
}

function skipValue(reader: ByteReader, depth: number): void {
  const tag = reader.u8();
  if (tag < 0x80 || tag >= 0xe0 || tag === 0xc0 || tag === 0xc2 || tag === 0xc3) return;
  if (tag < 0x90) skipItems(reader, (tag & 0x0f) * 2, depth);
  else if (tag < 0xa0) skipItems(reader, tag & 0x0f, depth);
  else if (tag < 0xc0) reader.skip(tag & 0x1f);
  else if (tag >= 0xc4 && tag <= 0xc6) reader.skip(readLength(reader, 1 << (tag - 0xc4)));
  else if (tag >= 0xca && tag <= 0xd3) reader.skip(1 << (tag & 3));
  else if (tag >= 0xd9 && tag <= 0xdb) reader.skip(readLength(reader, 1 << (tag - 0xd9)));
  else if (tag >= 0xdc) skipItems(reader, readLength(reader, tag & 1 ? 4 : 2) * (tag >= 0xde ? 2 : 1), depth);
  else reader.fail("MessagePack extensions are not accepted");
}

function skipItems(reader: ByteReader, count: number, depth: number): void {
  if (depth === 0) reader.fail("The message is nested too deeply");
  for (let i = 0; i < count; i++) skipValue(reader, depth - 1);
}

function readLength(reader: ByteReader, size: number): number {
  let length = 0;
  for (let i = 0; i < size; i++) length = length * 256 + reader.u8();
  return length;
}
