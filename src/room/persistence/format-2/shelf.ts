// A shelf is an ordered set of cells, cut into pages of a bounded size. Each page covers a range of keys, and together
// they cover them all. A changed cell dirties its page alone. A page that has grown is cut again when it is next written,
// and small neighbours are joined. A cell that is larger than a page gets one to itself.
//
//   page   varints: the last journal entry that it includes, its first key, and the next page's first key or 0
//   cell   a varint of the keys skipped since the last cell, and then its bytes
import { lastAtMost } from "../../../base/arrays.ts";
import { ByteReader, ByteWriter } from "../../../base/bytes.ts";
import { type BlobTable, StorageDamage } from "../../../storage/blobs.ts";

/** A page's index is its shelf's number times this, plus a number of its own. */
export const PAGES_PER_SHELF = 2 ** 32;

/** What a shelf holds, as it is in memory. */
export interface Cells {
  /** The lowest key from this one on that has a cell, or Infinity. */
  nextKey(key: number): number;
  write(writer: ByteWriter, key: number): void;
}

interface Page {
  /** Undefined for the one page of a shelf that has never been written. */
  readonly index: number | undefined;
  readonly first: number;
  readonly bytes: number;
  /** The last journal entry that it includes. */
  readonly asOf: number;
  /** It has changed since the last checkpoint began; and the checkpoint that is under way has yet to write it. */
  dirty: boolean;
  owed: boolean;
}

const blankPage = (): Page => ({ index: undefined, first: 0, bytes: 0, asOf: 0, dirty: false, owed: false });
const firstKeyOf = ({ first }: Page) => first;

export class Shelf {
  readonly number: number;
  private pages = [blankPage()];
  private nextIndex: number;
  private readonly table: BlobTable;
  private readonly pageBytes: number;

  constructor(table: BlobTable, number: number, pageBytes: number) {
    this.table = table;
    this.number = number;
    this.pageBytes = pageBytes;
    this.nextIndex = number * PAGES_PER_SHELF;
  }

  get isStored(): boolean {
    return this.pages[0].index !== undefined;
  }

  get isOwed(): boolean {
    return this.pages.some(({ owed }) => owed);
  }

  /** `readCell` takes one cell's bytes, and returns false if the cell has since been removed. Cells come in no order. */
  load(indexes: readonly number[], readCell: (reader: ByteReader, key: number) => boolean): void {
    const loaded = indexes.map((index) => {
      const reader = new ByteReader(this.table.require(index).bytes);
      const [asOf, first, end] = [reader.varint(), reader.varint(), reader.varint() || Infinity];
      const page: Page = { index, first, bytes: reader.remaining, asOf, dirty: false, owed: false };
      for (let key = first; reader.remaining > 0; key++) {
        key += reader.varint();
        if (key >= end) reader.fail("A cell lies outside its page");
        if (!readCell(reader, key)) page.dirty = true;
      }
      this.nextIndex = Math.max(this.nextIndex, index + 1);
      return { page, end };
    });
    loaded.sort((a, b) => a.page.first - b.page.first);
    const gap = loaded.some(({ end }, at) => end !== (loaded[at + 1]?.page.first ?? Infinity));
    if (gap || loaded[0]?.page.first !== 0)
      throw new StorageDamage(`A stored page of shelf ${this.number} is missing.`);
    this.pages = loaded.map(({ page }) => page);
  }

  /** Whether the page of a key was written after a journal entry. */
  includes(key: number, entry: number): boolean {
    return this.pageOf(key).asOf >= entry;
  }

  markDirty(key: number): void {
    this.pageOf(key).dirty = true;
  }

  /** Storage has none of its pages, and is owed all of its cells. */
  startOver(): void {
    this.pages = [{ ...blankPage(), dirty: true }];
  }

  /** A checkpoint begins. What changes from here on can wait for the next. */
  oweDirty(): void {
    for (const page of this.pages) {
      page.owed ||= page.dirty;
      page.dirty = false;
    }
  }

  /** Inside a commit, writes owed pages until none is left or `budget` bytes are spent. Returns the bytes. */
  writeOwed(cells: Cells, asOf: number, budget: number): number {
    const { pages } = this;
    let written = 0;
    for (let at = 0; at < pages.length && written < budget; at++) {
      if (!pages[at].owed) continue;
      const [from, to] = this.runFrom(at, budget - written);
      const fresh = this.rewrite(pages.slice(from, to), pages[to]?.first ?? Infinity, cells, asOf);
      pages.splice(from, to - from, ...fresh);
      at = from + fresh.length - 1;
      for (const { bytes } of fresh) written += bytes;
    }
    return written;
  }

  /** The owed pages from one on, as far as the budget goes, and any neighbours that would fit on a page with them. */
  private runFrom(first: number, budget: number): [from: number, to: number] {
    const { pages, pageBytes } = this;
    let [from, to, bytes] = [first, first + 1, pages[first].bytes];
    while (pages[to]?.owed && bytes < budget) bytes += pages[to++].bytes;
    while (to < pages.length && bytes + pages[to].bytes <= pageBytes) bytes += pages[to++].bytes;
    while (from > 0 && bytes + pages[from - 1].bytes <= pageBytes) bytes += pages[--from].bytes;
    return [from, to];
  }

  /** Replaces some adjacent pages with as many as their cells now need. */
  private rewrite(old: readonly Page[], end: number, cells: Cells, asOf: number): Page[] {
    const spare = old.flatMap(({ index }) => index ?? []).reverse();
    const writer = new ByteWriter();
    const fresh: Page[] = [];
    let { first } = old[0];
    const flush = (length: number, next: number) => {
      const index = spare.pop() ?? this.nextIndex++;
      const header = new ByteWriter(24);
      for (const number of [asOf, first, next === Infinity ? 0 : next]) header.varint(number);
      this.table.write(index, header.view(), writer.buffer.subarray(0, length));
      fresh.push({ index, first, bytes: length, asOf, dirty: false, owed: false });
      writer.buffer.copyWithin(0, length, writer.length);
      writer.length -= length;
      first = next;
    };
    for (let next = first, key = cells.nextKey(next); key < end; next = key + 1, key = cells.nextKey(next)) {
      const before = writer.length;
      writer.varint(key - next);
      cells.write(writer, key);
      if (before > 0 && writer.length > this.pageBytes) flush(before, next);
    }
    if (writer.length === 0 && !this.isStored) return [blankPage()];
    flush(writer.length, end);
    for (const index of spare) this.table.remove(index);
    return fresh;
  }

  private pageOf(key: number): Page {
    return this.pages[lastAtMost(this.pages, key, firstKeyOf)];
  }
}
