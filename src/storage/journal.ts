import { ByteReader, ByteWriter } from "../base/bytes.ts";
import type { BlobTable, StoredBlob } from "./blobs.ts";

/** Enough for the 5 s between checkpoints at 60 ticks a second. */
const RING_ROWS = 512;
/** Bounds what a boot after a crash has to hold and replay. */
const UNFOLDED_BYTES = 8 * 1024 * 1024;

/** Numbered entries in a ring. Deletes are billed, so an entry is overwritten instead, once a checkpoint has folded it. */
export class Journal {
  /** The number of the last entry. */
  last = 0;
  private folded = 0;
  private unfoldedBytes = 0;
  private readonly number = new ByteWriter(8);
  private readonly table: BlobTable;

  constructor(table: BlobTable) {
    this.table = table;
  }

  /** Whether a checkpoint has to come before the next entry. */
  get full(): boolean {
    return this.last - this.folded >= RING_ROWS || this.unfoldedBytes >= UNFOLDED_BYTES;
  }

  append(entry: Uint8Array): void {
    if (this.last - this.folded >= RING_ROWS)
      throw new Error("The journal would overwrite an entry that is not folded.");
    const { number } = this;
    number.length = 0;
    number.varint(++this.last);
    this.table.write(this.last % RING_ROWS, number.view(), entry);
    this.unfoldedBytes += entry.length;
  }

  /** Notes that a checkpoint holds every entry so far. */
  fold(): void {
    this.folded = this.last;
    this.unfoldedBytes = 0;
  }

  /** The entries after the folded one. A hole among them throws `corrupt`, since stopping there would lose the rest. */
  replay(folded: number): StoredBlob[] {
    const entries: StoredBlob[] = [];
    this.folded = folded;
    for (this.last = folded; ; this.last++) {
      const next = this.last + 1;
      const { number, entry } = this.read(next);
      if (entry && number === next) entries.push(entry);
      else if (number === Math.max(0, next - RING_ROWS) && this.endsBefore(next)) return entries;
      else throw this.table.damaged(next % RING_ROWS, "is missing");
    }
  }

  /** On the ring's first lap, an empty place is its end only if no later one is filled. */
  private endsBefore(next: number): boolean {
    if (next > RING_ROWS) return this.read(next + 1).number <= next;
    return this.table.indexes().every((index) => index > 0 && index < next);
  }

  /** What is in an entry's place in the ring: number 0 where nothing is. */
  private read(number: number): { number: number; entry?: StoredBlob } {
    const blob = this.table.read(number % RING_ROWS);
    if (!blob) return { number: 0 };
    const reader = new ByteReader(blob.bytes);
    return { number: reader.varint(), entry: { format: blob.format, bytes: reader.raw(reader.remaining) } };
  }
}
