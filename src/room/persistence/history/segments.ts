import type { BlobTable } from "../../../storage/blobs.ts";
import { encodeSegmentHeader, type SegmentHeader, splitSegment } from "../format-2/history-items.ts";

/** The blob before it has the log's settings. */
const FIRST_INDEX = 1;
/** The most that one commit deletes. */
const EXPIRED_AT_ONCE = 256;

type Segment = ReturnType<typeof splitSegment>;
type Edge = SegmentHeader & { index: number; bytes: number };

/**
 * The stored part of history, under consecutive indexes. Only the two ends are in memory, however long it is. The newest
 * is emptied and never deleted, so that it can say where the numbers go on. Whatever writes has to be inside a commit.
 */
export class Segments {
  private ends: { oldest: Edge; newest: Edge } | undefined;
  private readonly table: BlobTable;

  constructor(table: BlobTable) {
    this.table = table;
  }

  open(): void {
    const span = this.table.span(FIRST_INDEX);
    this.ends = span && { oldest: this.edgeAt(span.first), newest: this.edgeAt(span.last) };
  }

  get oldest(): Edge | undefined {
    return this.ends?.oldest;
  }

  get newest(): Edge | undefined {
    return this.ends?.newest;
  }

  get bytes(): number {
    const { ends } = this;
    return ends ? ends.newest.offset + ends.newest.bytes - ends.oldest.offset : 0;
  }

  read(index: number): Segment {
    return splitSegment(this.table.require(index).bytes);
  }

  private edgeAt(index: number): Edge {
    const { items, ...header } = this.read(index);
    return { ...header, index, bytes: items.length };
  }

  /** The first that passes a test which all later ones pass too, or the index after the newest. */
  search(passes: (header: SegmentHeader) => boolean): number {
    const { ends } = this;
    if (!ends || passes(ends.oldest)) return ends?.oldest.index ?? FIRST_INDEX;
    if (!passes(ends.newest)) return ends.newest.index + 1;
    let [low, high] = [ends.oldest.index + 1, ends.newest.index];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (passes(this.read(middle))) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** `firstMs` is the time of its first item. */
  append(items: Uint8Array, firstMs: number, lastMs: number, lastNumber: number): void {
    const { newest: before, oldest } = this;
    const header = {
      offset: before ? before.offset + before.bytes : 0,
      sinceMs: before?.lastMs ?? firstMs,
      lastMs,
      lastNumber,
    };
    const index = before ? before.index + Number(before.bytes > 0) : FIRST_INDEX;
    const newest = this.write({ ...header, index, bytes: items.length }, items);
    this.ends = { oldest: oldest && oldest.index < index ? oldest : newest, newest };
  }

  private write(edge: Edge, ...items: Uint8Array[]): Edge {
    this.table.write(edge.index, encodeSegmentHeader(edge), ...items);
    return edge;
  }

  /** Drops the oldest while they end before a time, or all together are too large. */
  expire(beforeMs: number, maxBytes: number): void {
    const { ends } = this;
    for (let left = EXPIRED_AT_ONCE; ends && this.bytes > 0 && left > 0; left--) {
      const { oldest, newest } = ends;
      if (oldest.lastMs >= beforeMs && this.bytes <= maxBytes) return;
      if (oldest.index < newest.index) {
        this.table.remove(oldest.index);
        ends.oldest = this.edgeAt(oldest.index + 1);
      } else {
        ends.oldest = ends.newest = this.write({ ...newest, sinceMs: newest.lastMs, bytes: 0 });
      }
    }
  }
}
