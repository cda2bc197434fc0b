// A client packs only a few small messages, of values that it has checked. Doing that here keeps msgpackr's encoder, an
// eighth of the client's download, out of the page.
import { ByteWriter } from "../base/bytes.ts";

const writer = new ByteWriter();
const encoder = new TextEncoder();
const float = new DataView(new ArrayBuffer(8));

/** Plain MessagePack, with `undefined` as nil. */
export function packMessage(value: unknown): Uint8Array {
  writer.length = 0;
  write(value);
  return writer.finish();
}

function write(value: unknown): void {
  if (value === undefined || value === null) {
    writer.u8(0xc0);
  } else if (typeof value === "boolean") {
    writer.u8(value ? 0xc3 : 0xc2);
  } else if (typeof value === "number") {
    writeNumber(value);
  } else if (typeof value === "string") {
    const bytes = encoder.encode(value);
    writeHead(bytes.length, 0xa0, 32, 0xda);
    writer.raw(bytes);
  } else if (value instanceof Uint8Array) {
    writeHead(value.length, 0, 0, 0xc5);
    writer.raw(value);
  } else if (Array.isArray(value)) {
    writeHead(value.length, 0x90, 16, 0xdc);
    for (const item of value) write(item);
  } else {
    const entries = Object.entries(value);
    writeHead(entries.length, 0x80, 16, 0xde);
    for (const part of entries.flat()) write(part);
  }
}

function writeNumber(value: number): void {
  if (value >>> 0 === value) {
    writeHead(value, 0, 128, 0xcd);
    return;
  }
  float.setFloat64(0, value);
  writer.u8(0xcb);
  writer.raw(new Uint8Array(float.buffer));
}

/** A count goes into its family's short tag if it is below `shortLimit`, or after the 16-bit tag or the 32-bit one that follows. */
function writeHead(count: number, shortTag: number, shortLimit: number, tag16: number): void {
  if (count < shortLimit) {
    writer.u8(shortTag | count);
    return;
  }
  const wide = count > 0xffff;
  writer.u8(wide ? tag16 + 1 : tag16);
  for (let shift = wide ? 24 : 8; shift >= 0; shift -= 8) writer.u8((count >>> shift) & 0xff);
}
