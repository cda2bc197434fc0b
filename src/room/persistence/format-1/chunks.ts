// Chunks by key, as a region and an entry both hold them: cx, cy, cz, version, source, length and bytes of each.
import { ByteReader, ByteWriter } from "../../../base/bytes.ts";
import { chunkAt, chunkKey } from "../../../voxel/keys.ts";
import type { EncodedChunk } from "../../world/terrain.ts";
import type { EncodedChunks } from "../stored.ts";

export function encodeChunks(chunks: EncodedChunks): Uint8Array {
  const writer = new ByteWriter();
  for (const [key, { version, source, bytes }] of chunks) {
    for (const at of chunkAt(key)) writer.zigzag(at);
    writer.varint(version);
    writer.varint(source);
    writer.bytes(bytes);
  }
  return writer.view();
}

export function decodeChunks(bytes: Uint8Array): EncodedChunks {
  const chunks = new Map<number, EncodedChunk>();
  for (const reader = new ByteReader(bytes); reader.remaining > 0; ) {
    const key = chunkKey(reader.zigzag(), reader.zigzag(), reader.zigzag());
    chunks.set(key, { version: reader.varint(), source: reader.varint(), bytes: reader.bytes() });
  }
  return chunks;
}
