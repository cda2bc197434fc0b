import { ByteReader, ByteWriter } from "../base/bytes.ts";
import type { BlobTable } from "./blobs.ts";

/** A checkpoint starts when this much is unfolded. That is more than 5 s of entries at 60 ticks a second. */
const LONG = { entries: 384, bytes: 8 * 1024 * 1024 };
/** The size of the ring, and the most that a boot after a crash has to replay, but for the last entry. */
const FULL = { entries: 512, bytes: 32 * 1024 * 1024 };
/** An entry past this size is emptied once it is folded. For a smaller one that is not worth a row. */
const KEPT_ENTRY_BYTES = 64 * 1024;

/** Numbered entries in a ring. Deletes are billed, so an entry is overwritten instead, once a checkpoint has folded it. */
export class Journal {
  private firstNumber: number;
  private foldedNumber = 0;
  /** The size of each entry that is not folded, oldest first. */
  private readonly sizes: number[] = [];
  private bytes = 0;
  private readonly number = new ByteWriter(8);
  private readonly table: BlobTable;

  constructor(table: BlobTable, first: number) {
    this.table = table;
    this.firstNumber = first;
  }

  /** The entry with which the ring began its first lap. The boot record keeps it. */
  get first(): number {
    return this.firstNumber;
  }

  get last(): number {
    return this.foldedNumber + this.sizes.length;
  }

  get unfoldedBytes(): number {
    return this.bytes;
  }

  /** The numbers of the entries that no checkpoint has folded, in order. */
  get unfolded(): number[] {
    return this.sizes.map((_, place) => this.foldedNumber + 1 + place);
  }

  /** Whether it is time to start a checkpoint. */
  get long(): boolean {
    return this.sizes.length >= LONG.entries || this.bytes >= LONG.bytes;
  }

  /** Whether a checkpoint has to end before the next entry. */
  get full(): boolean {
    return this.sizes.length >= FULL.entries || this.bytes >= FULL.bytes;
  }

  append(...pieces: Uint8Array[]): void {
    if (this.sizes.length >= FULL.entries) throw new Error("The journal would overwrite an entry that is not folded.");
    this.write(this.last + 1, pieces);
    this.count(pieces.reduce((sum, piece) => sum + piece.length, 0));
  }

  /** Inside a commit, notes that a checkpoint holds every entry up to this one. */
  fold(number: number): void {
    for (const size of this.sizes.splice(0, number - this.foldedNumber)) {
      this.bytes -= size;
      this.foldedNumber++;
      if (size > KEPT_ENTRY_BYTES) this.write(this.foldedNumber, []);
    }
  }

  /** Finds the entries after the folded one. A hole among them throws `corrupt`, since stopping there would lose the rest. */
  open(folded: number): void {
    this.foldedNumber = folded;
    this.sizes.length = this.bytes = 0;
    for (let next = folded + 1; ; next++) {
      const { number, entry } = this.read(placeOf(next));
      if (number === next) this.count(entry.length);
      else if (this.endsBefore(next, number)) return;
      else throw this.table.damaged(placeOf(next), "is missing");
    }
  }

  /** One of the `unfolded` entries. */
  entry(number: number): Uint8Array {
    return this.read(placeOf(number)).entry;
  }

  /** The indexes of the blobs that hold the `unfolded` entries. */
  unfoldedIndexes(): number[] {
    return this.unfolded.map(placeOf);
  }

  /** Inside a commit that also writes the boot record: deletes the entries up to this one, and starts a first lap. */
  restartAfter(folded: number): void {
    for (const index of this.table.indexes()) if (this.read(index).number <= folded) this.table.remove(index);
    this.firstNumber = folded + 1;
  }

  /** `found` is the number in the place of entry `next`. An empty place is the end only if no later one is filled. */
  private endsBefore(next: number, found: number): boolean {
    if (found > 0) return found === next - FULL.entries && this.read(placeOf(next + 1)).number <= next;
    const written = next - this.first;
    const onFirstLap = (index: number) => placeOf(index + FULL.entries - placeOf(this.first)) < written;
    return written < FULL.entries && this.table.indexes().every(onFirstLap);
  }

  private count(size: number): void {
    this.sizes.push(size);
    this.bytes += size;
  }

  private write(number: number, pieces: Uint8Array[]): void {
    this.number.length = 0;
    this.number.varint(number);
    this.table.write(placeOf(number), this.number.view(), ...pieces);
  }

  /** What is in a place of the ring: number 0 where nothing is. */
  private read(index: number): { number: number; entry: Uint8Array } {
    const reader = new ByteReader(this.table.read(index)?.bytes ?? Uint8Array.of(0));
    return { number: reader.varint(), entry: reader.raw(reader.remaining) };
  }
}

function placeOf(number: number): number {
  return number % FULL.entries;
}
