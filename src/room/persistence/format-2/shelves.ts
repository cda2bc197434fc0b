import type { ByteReader } from "../../../base/bytes.ts";
import type { BlobTable } from "../../../storage/blobs.ts";
import { PAGES_PER_SHELF, Shelf } from "./shelf.ts";

/** What one change rewrites. Volatile cells tend to change together, so larger pages of them save rows. */
const PAGE_BYTES = 16 * 1024;
const VOLATILE_PAGE_BYTES = 64 * 1024;

/** Shelf 0 has the slots. Each collection has one of the next, and each entity type two from this one on. */
const FIRST_TYPE_SHELF = 256;

/** All the shelves in one room's table of pages. */
export class Shelves {
  private readonly byNumber = new Map<number, Shelf>();
  /** The names of the collections, in the order of their shelves. */
  private names: string[] = [];
  /** At boot: the indexes of the pages of each shelf that has, or ought to have, any. */
  private unloaded = new Map<number, number[]>();
  private readonly table: BlobTable;

  constructor(table: BlobTable) {
    this.table = table;
  }

  get slots(): Shelf {
    return this.numbered(0, PAGE_BYTES);
  }

  ofCollection(name: string): Shelf {
    if (!this.names.includes(name)) this.names.push(name);
    return this.numbered(1 + this.names.indexOf(name), PAGE_BYTES);
  }

  ofType(type: number, volatile: boolean): Shelf {
    return this.numbered(FIRST_TYPE_SHELF + 2 * type + Number(volatile), volatile ? VOLATILE_PAGE_BYTES : PAGE_BYTES);
  }

  /** What the head keeps of them, so that a boot can tell that a whole shelf is missing. */
  get contents(): { collections: string[]; shelves: number[] } {
    const stored = this.byNumber.values().filter((shelf) => shelf.isStored);
    return { collections: this.names, shelves: Array.from(stored, ({ number }) => number) };
  }

  /** At boot, before any is loaded. Returns a number that no shelf's cells can pass. */
  open({ collections, shelves }: Shelves["contents"]): number {
    const indexes = this.table.indexes();
    const found = Map.groupBy(indexes, (index) => Math.floor(index / PAGES_PER_SHELF));
    this.names = collections;
    this.unloaded = new Map([...shelves.map((number): [number, number[]] => [number, []]), ...found]);
    return indexes.length * VOLATILE_PAGE_BYTES;
  }

  load(shelf: Shelf, readCell: (reader: ByteReader, key: number) => boolean): void {
    const indexes = this.unloaded.get(shelf.number);
    this.unloaded.delete(shelf.number);
    if (indexes) shelf.load(indexes, readCell);
  }

  /** Inside a commit, deletes every page, of whatever format. The next checkpoint writes all that there is. */
  startOver(): void {
    for (const index of this.table.indexes()) this.table.remove(index);
    for (const shelf of this.byNumber.values()) shelf.startOver();
  }

  private numbered(number: number, pageBytes: number): Shelf {
    const shelf = this.byNumber.get(number) ?? new Shelf(this.table, number, pageBytes);
    this.byNumber.set(number, shelf);
    return shelf;
  }
}
