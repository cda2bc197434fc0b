import { ByteReader, joinBytes } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { bytesIn, hasTable, type Sql } from "./sql.ts";

/** The formats that can be read, oldest first. A blob keeps its format until it is replaced. */
const FORMATS = [1, 2] as const;
export type Format = (typeof FORMATS)[number];
const NEWEST_FORMAT = FORMATS[FORMATS.length - 1];
/** What new blobs are marked as. It changes together with the encoders that the store and the persistence folder call. */
export const WRITTEN_FORMAT: Format = 2;

/** A blob's contents, and the format that they have to be read in. */
export interface StoredBlob {
  format: Format;
  bytes: Uint8Array;
}

/** Stored data that cannot be read. `problem` says what is wrong, and the message adds what to do about it. */
export class StorageDamage extends RoomError {
  readonly problem: string;

  constructor(problem: string) {
    super("corrupt", `${problem} Restore the room from a backup.`);
    this.problem = problem;
  }
}

/** A blob starts with its checksum and its format. That much is the same in every format. */
const HEADER_BYTES = 5;
/** A row's key is its blob's index times this, plus the number of its part. */
export const PARTS = 64;

export type BlobKind = "meta" | "journal" | "pages" | "regions" | "history";

/** Checksummed blobs under integer indexes, each in as many rows of one table as it needs. */
export class BlobTable {
  readonly kind: BlobKind;
  readonly name: string;
  private readonly sql: Sql;

  constructor(sql: Sql, prefix: string, kind: BlobKind) {
    this.sql = sql;
    this.kind = kind;
    this.name = `${prefix}_${kind}`;
  }

  create(): void {
    this.sql.exec(`CREATE TABLE IF NOT EXISTS ${this.name} (key INTEGER PRIMARY KEY, data BLOB NOT NULL)`);
  }

  drop(): void {
    this.sql.exec(`DROP TABLE IF EXISTS ${this.name}`);
  }

  get exists(): boolean {
    return hasTable(this.sql, this.name);
  }

  /** The lowest and the highest index from `start` on. Undefined if there is none. */
  span(start: number): { first: number; last: number } | undefined {
    const [first, last] = ["ASC", "DESC"].map(
      (order) =>
        this.sql.exec(`SELECT key FROM ${this.name} WHERE key >= ? ORDER BY key ${order} LIMIT 1`, start * PARTS)[0],
    );
    return first && { first: Math.floor(Number(first.key) / PARTS), last: Math.floor(Number(last.key) / PARTS) };
  }

  /** The indexes that hold a blob, in order. */
  indexes(): number[] {
    const rows = this.sql.exec(`SELECT key FROM ${this.name} ORDER BY key`);
    return [...new Set(rows.map(({ key }) => Math.floor(Number(key) / PARTS)))];
  }

  /** Undefined when nothing was ever written there. Damage throws `corrupt`, and a later format `newer_format`. */
  read(index: number): StoredBlob | undefined {
    const query = `SELECT data FROM ${this.name} WHERE key >= ? AND key < ? ORDER BY key`;
    const parts = this.sql.exec(query, index * PARTS, (index + 1) * PARTS).map(({ data }) => bytesIn(data));
    if (parts.length === 0) return undefined;
    const format = this.check(index, parts);
    return { format, bytes: (parts.length === 1 ? parts[0] : joinBytes(parts)).subarray(HEADER_BYTES) };
  }

  /** Gives the contents of a blob that has to be there, a row at a time. All of it is checked before the first. */
  *stream(index: number): Generator<Uint8Array> {
    this.check(index, this.rows(index));
    let start = HEADER_BYTES;
    for (const part of this.rows(index)) {
      yield part.subarray(start);
      start = 0;
    }
  }

  /** A blob's rows as they are stored, unchecked. Only one is in memory at a time. */
  *rows(index: number): Generator<Uint8Array> {
    for (let part = 0, row = this.row(index, 0); row; row = this.row(index, ++part)) yield row;
  }

  row(index: number, part: number): Uint8Array | undefined {
    if (part >= PARTS) return undefined;
    return this.sql
      .exec(`SELECT data FROM ${this.name} WHERE key = ?`, index * PARTS + part)
      .map(({ data }) => bytesIn(data))[0];
  }

  /** Throws unless these rows are a sound blob of a known format. */
  check(index: number, rows: Iterable<Uint8Array> = this.rows(index)): Format {
    let header: Uint8Array | undefined;
    let checksum = this.placeChecksum(index);
    for (const row of rows) {
      checksum = crc32(header ? row : row.subarray(4), checksum);
      header ??= row.slice(0, HEADER_BYTES);
    }
    if (!header) throw this.damaged(index, "is missing");
    const sound = header.length === HEADER_BYTES && new ByteReader(header).u32() === checksum;
    if (!sound) throw this.damaged(index, "fails its checksum");
    const [stated] = header.subarray(4);
    const format = FORMATS.find((known) => known === stated);
    if (format) return format;
    if (stated < NEWEST_FORMAT) throw this.damaged(index, "is in no known format");
    const problem = `The room is stored in format ${stated}, and this Edgeroom reads up to ${NEWEST_FORMAT}.`;
    throw new RoomError("newer_format", `${problem} Upgrade it.`);
  }

  /** Reads a blob that has to be there. */
  require(index: number): StoredBlob {
    const blob = this.read(index);
    if (!blob) throw this.damaged(index, "is missing");
    return blob;
  }

  /** Writes a blob, which may be given in pieces. They are copied a row at a time. */
  write(index: number, ...pieces: Uint8Array[]): void {
    this.sql.beforeOverwrite?.(this.name, index);
    const header = Uint8Array.of(0, 0, 0, 0, WRITTEN_FORMAT);
    const checksum = [header.subarray(4), ...pieces].reduce(
      (sum, piece) => crc32(piece, sum),
      this.placeChecksum(index),
    );
    new DataView(header.buffer).setUint32(0, checksum, true);
    const length = pieces.reduce((sum, piece) => sum + piece.length, HEADER_BYTES);
    const parts = Math.ceil(length / LIMITS.rowBytes);
    if (parts > PARTS) throw new RoomError("too_large", `A blob of ${length} bytes is too large to store.`);
    for (let part = 0; part < parts; part++) {
      const data = joinBytes([header, ...pieces], part * LIMITS.rowBytes, (part + 1) * LIMITS.rowBytes);
      this.sql.exec(`INSERT OR REPLACE INTO ${this.name} (key, data) VALUES (?, ?)`, index * PARTS + part, data);
    }
    this.deleteRows(index, parts);
  }

  remove(index: number): void {
    this.sql.beforeOverwrite?.(this.name, index);
    this.deleteRows(index, 0);
  }

  private deleteRows(index: number, firstPart: number): void {
    this.sql.exec(
      `DELETE FROM ${this.name} WHERE key >= ? AND key < ?`,
      index * PARTS + firstPart,
      (index + 1) * PARTS,
    );
  }

  damaged(index: number, problem: string): StorageDamage {
    return new StorageDamage(`The stored blob ${this.kind} ${index} ${problem}.`);
  }

  /** A checksum covers the blob's place too, so that a sound row in the wrong place is found out. */
  private placeChecksum(index: number): number {
    const { written } = encoder.encodeInto(`${this.kind} ${index}`, placeBytes);
    return crc32(placeBytes.subarray(0, written));
  }
}

const encoder = new TextEncoder();
const placeBytes = new Uint8Array(64);
