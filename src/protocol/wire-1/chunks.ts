// The chunk section of a frame: records of a chunk's key, a kind, and then by kind:
//
//   0 unload   nothing
//   1 whole    version, a patch from no block
//   2 patch    version, the version that it applies to, a patch
//   3 corrupt  nothing
import { ByteReader, type ByteWriter, varintBytes } from "../../base/bytes.ts";
import type { Block } from "../../voxel/block.ts";
import { readPatch } from "../../voxel/block-codec.ts";
import type { ChunkRecord } from "../frames.ts";

const CHUNK_KINDS = ["unload", "whole", "patch", "corrupt"] as const;

export function writeChunkRecord(writer: ByteWriter, record: ChunkRecord): void {
  writer.varint(record.key);
  writer.u8(CHUNK_KINDS.indexOf(record.kind));
  if (!("bytes" in record)) return;
  writer.varint(record.version);
  if (record.kind === "patch") writer.varint(record.from);
  writer.raw(record.bytes);
}

export function chunkRecordBytes(record: ChunkRecord): number {
  const head = varintBytes(record.key) + 1;
  if (!("bytes" in record)) return head;
  const from = record.kind === "patch" ? varintBytes(record.from) : 0;
  return head + varintBytes(record.version) + from + record.bytes.length;
}

/** What a chunk is after a record. */
export interface ChunkChange {
  key: number;
  version: number;
  content: Block | "loading" | "corrupt";
}

/** Decodes a section. `blockAt` gives the client's chunk if it has that version. Undefined when a patch finds none. */
export function readChunkSection(
  bytes: Uint8Array,
  materialCount: number,
  blockAt: (key: number, version: number) => Block | undefined,
): ChunkChange[] | undefined {
  const changes: ChunkChange[] = [];
  for (const reader = new ByteReader(bytes, "bad_frame"); reader.remaining > 0; ) {
    const key = reader.varint();
    const kind = CHUNK_KINDS[reader.u8()] ?? reader.fail("A chunk record is of no known kind");
    if (kind === "unload" || kind === "corrupt") {
      changes.push({ key, version: 0, content: kind === "unload" ? "loading" : "corrupt" });
      continue;
    }
    const version = reader.varint();
    const before = kind === "patch" ? blockAt(key, reader.varint()) : undefined;
    if (kind === "patch" && !before) return undefined;
    changes.push({ key, version, content: readPatch(reader, before, materialCount) });
  }
  return changes;
}
