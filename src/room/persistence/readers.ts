import type { Format, StoredBlob } from "../../storage/blobs.ts";
import { HEAD, type Store } from "../../storage/store.ts";
import { decodeChunks } from "./format-1/chunks.ts";
import { decodeConnections, decodeSummary } from "./format-1/parked.ts";
import { foldedInFormat1, readFormat1 } from "./format-1/room.ts";
import { foldedInFormat2, readFormat2 } from "./format-2/room.ts";
import type { FormatReader } from "./stored.ts";

const SINCE_FORMAT_1 = { region: decodeChunks, summary: decodeSummary, connections: decodeConnections };

/** A format that has been released keeps its reader for good. Only one is ever written. */
const READERS: Record<Format, FormatReader> = {
  1: { ...SINCE_FORMAT_1, room: readFormat1, folded: foldedInFormat1 },
  2: { ...SINCE_FORMAT_1, room: readFormat2, folded: foldedInFormat2 },
};

export function readerOf({ format }: StoredBlob): FormatReader {
  return READERS[format];
}

/** The last journal entry that a stored room no longer needs. The room does not have to open under today's rules. */
export function readFolded(store: Store): number {
  const head = store.meta.require(HEAD);
  return readerOf(head).folded(head.bytes);
}

/** The indexes of the journal's blobs that it does need. */
export function readUnfolded(store: Store): Set<number> {
  store.journal.open(readFolded(store));
  return new Set(store.journal.unfoldedIndexes());
}
