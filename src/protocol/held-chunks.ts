// The chunks that a client holds, as a hello, a resync, a welcome and a parked room all list them.
import { ByteReader, ByteWriter } from "../base/bytes.ts";

/** Chunk versions by key, as pairs of the gap from the previous key and the version. Those past `maxBytes` are left out. */
export function encodeHeld(versions: ReadonlyMap<number, number>, maxBytes = Number.POSITIVE_INFINITY): Uint8Array {
  const writer = new ByteWriter();
  let previous = 0;
  for (const [key, version] of [...versions].sort((a, b) => a[0] - b[0])) {
    if (writer.length > maxBytes) break;
    writer.varint(key - previous);
    writer.varint(version);
    previous = key;
  }
  return writer.finish();
}

export function decodeHeld(bytes: Uint8Array | undefined, errorCode: string): Map<number, number> {
  const versions = new Map<number, number>();
  const reader = new ByteReader(bytes ?? new Uint8Array(), errorCode);
  for (let key = 0; reader.remaining > 0; ) {
    key += reader.varint();
    versions.set(key, reader.varint());
  }
  return versions;
}
