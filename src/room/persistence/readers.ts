import type { Format, StoredBlob } from "../../storage/blobs.ts";
import { decodeChunks } from "./format-1/chunks.ts";
import { decodeConnections, decodeSummary } from "./format-1/parked.ts";
import { readRoom } from "./format-1/room.ts";
import type { FormatReader } from "./stored.ts";

/** A format that has been released keeps its reader for good. Only one is ever written. */
const READERS: Record<Format, FormatReader> = {
  1: { room: readRoom, region: decodeChunks, summary: decodeSummary, connections: decodeConnections },
};

export function readerOf({ format }: StoredBlob): FormatReader {
  return READERS[format];
}
