// The rows of a game's tables, all in one SQLite table that is made by the first write. A row's key is its table's name,
// a zero byte and the game's key, in UTF-8, so each table is one range. Its data ends with a CRC-32 of all that comes before.
import { ByteReader, ByteWriter, joinBytes } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { bytesIn, hasTable, type Sql } from "./sql.ts";

/** From `from` up to, but not including, `to`. */
export interface KeyRange {
  readonly from: Uint8Array;
  readonly to: Uint8Array;
}

/** A row as SQLite has it. */
export interface SealedRow {
  readonly key: Uint8Array;
  readonly data: Uint8Array;
}

const CHECKSUM_BYTES = 4;
/** Rows that are fetched at once, which with the largest is 8 MiB. */
export const ROW_BATCH = 64;

/** UTF-8 has no byte 255, so nothing that starts with the prefix is past the range. */
export function rangeOf(prefix: Uint8Array): KeyRange {
  return { from: prefix, to: joinBytes([prefix, Uint8Array.of(255)]) };
}

/** The least key that comes after this one. */
export function keyAfter(key: Uint8Array): Uint8Array {
  return joinBytes([key, Uint8Array.of(0)]);
}

export function seal(key: Uint8Array, contents: Uint8Array): Uint8Array {
  const writer = new ByteWriter(contents.length + CHECKSUM_BYTES);
  writer.raw(contents);
  writer.u32(crc32(contents, crc32(key)));
  return writer.view();
}

/** Undefined for a row that fails its checksum. */
export function unseal({ key, data }: SealedRow): Uint8Array | undefined {
  if (data.length < CHECKSUM_BYTES) return undefined;
  const contents = data.subarray(0, -CHECKSUM_BYTES);
  return new ByteReader(data.subarray(-CHECKSUM_BYTES)).u32() === crc32(contents, crc32(key)) ? contents : undefined;
}

export class RowTable {
  readonly name: string;
  private readonly sql: Sql;

  constructor(sql: Sql, prefix: string) {
    this.sql = sql;
    this.name = `${prefix}_rows`;
  }

  get exists(): boolean {
    return hasTable(this.sql, this.name);
  }

  /** It has no row id, since with one each insert would be billed twice. */
  create(): void {
    this.sql.exec(`CREATE TABLE IF NOT EXISTS ${this.name} (key BLOB PRIMARY KEY, data BLOB NOT NULL) WITHOUT ROWID`);
  }

  drop(): void {
    this.sql.exec(`DROP TABLE IF EXISTS ${this.name}`);
  }

  read(key: Uint8Array): Uint8Array | undefined {
    return this.sql.exec(`SELECT data FROM ${this.name} WHERE key = ?`, key).map(({ data }) => bytesIn(data))[0];
  }

  /** The first few rows of a range, from either end. */
  batch({ from, to }: KeyRange, count: number, descending = false): SealedRow[] {
    const order = descending ? "DESC" : "ASC";
    const query = `SELECT key, data FROM ${this.name} WHERE key >= ? AND key < ? ORDER BY key ${order} LIMIT ?`;
    return this.sql.exec(query, from, to, count).map(({ key, data }) => ({ key: bytesIn(key), data: bytesIn(data) }));
  }

  /** Goes through a range. `expected` is how many rows the caller is likely to take, since each one fetched is billed. */
  *scan(range: KeyRange, expected = ROW_BATCH, descending = false): Generator<SealedRow> {
    for (let rest = range, left = expected; ; ) {
      const count = left > 0 ? Math.min(left, ROW_BATCH) : ROW_BATCH;
      const rows = this.batch(rest, count, descending);
      yield* rows;
      if (rows.length < count) return;
      const { key } = rows[count - 1];
      rest = descending ? { ...rest, to: key } : { ...rest, from: keyAfter(key) };
      left -= count;
    }
  }

  /** How many rows a range has, counting no further than `most`. */
  count({ from, to }: KeyRange, most: number): number {
    const query = `SELECT count(*) AS found FROM (SELECT 1 FROM ${this.name} WHERE key >= ? AND key < ? LIMIT ?)`;
    return Number(this.sql.exec(query, from, to, most)[0].found);
  }

  /** Counts the rows, and the bytes of their keys and data. It reads the whole table. */
  measure(): { rows: number; bytes: number } {
    const query = `SELECT count(*) AS found, total(length(key) + length(data)) AS bytes FROM ${this.name}`;
    const [{ found, bytes }] = this.sql.exec(query);
    return { rows: Number(found), bytes: Number(bytes) };
  }

  /** Without data, deletes the row. */
  write(key: Uint8Array, data: Uint8Array | undefined): void {
    this.sql.beforeOverwrite?.(this.name, key);
    if (data) this.sql.exec(`INSERT OR REPLACE INTO ${this.name} (key, data) VALUES (?, ?)`, key, data);
    else this.sql.exec(`DELETE FROM ${this.name} WHERE key = ?`, key);
  }
}
