// A backup is a header, every stored row as it is, and a checksum of all that. Integers are little-endian.
//   header  "ERBK", a version byte, the number of rows as a u32
//   row     its table as a byte, its key as an f64, its length as a u32, its data
//   end     the CRC-32 as a u32
import { ByteWriter } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { trusted } from "../base/data.ts";
import { type BlobKind, BlobTable, PARTS } from "./blobs.ts";
import type { Sql } from "./sql.ts";

/** "ERBK" */
export const BACKUP_MAGIC = 0x4b425245;
export const BACKUP_VERSION = 1;
export const HEADER_BYTES = 9;
export const ROW_HEADER_BYTES = 13;
/** The tables, by the byte that names them. */
export const BACKUP_TABLES: readonly BlobKind[] = ["meta", "journal", "pages", "regions"];

/** Small blobs are gathered into pieces of about this size. */
const PIECE_BYTES = 256 * 1024;

interface Source {
  table: BlobTable;
  /** The blobs that were there at the start and have not been sent, with the rows of those overwritten since. */
  unsent: Map<number, Uint8Array | undefined>;
}

/** The rows of a room as they were when it was made. The room goes on writing: a blob is kept just before it is lost. */
export class Backup {
  readonly bytes: number = HEADER_BYTES + 4;
  /** The size of the overwritten blobs that wait in memory. */
  keptBytes = 0;
  private readonly sql: Sql;
  private readonly sources: Source[];
  private readonly writer = new ByteWriter();
  private checksum = 0;
  private ended = false;

  constructor(sql: Sql) {
    let rows = 0;
    this.sql = sql;
    this.sources = BACKUP_TABLES.map((kind) => {
      const table = new BlobTable(sql, "room", kind);
      return { table, unsent: new Map(table.indexes().map((index) => [index, undefined])) };
    });
    for (const { table } of this.sources) {
      const [size] = sql.exec(`SELECT count(*) AS rows, total(length(data)) AS bytes FROM ${table.name}`);
      rows += Number(size.rows);
      this.bytes += Number(size.rows) * ROW_HEADER_BYTES + Number(size.bytes);
    }
    this.writer.u32(BACKUP_MAGIC);
    this.writer.u8(BACKUP_VERSION);
    this.writer.u32(rows);
  }

  /** To be called before a blob is overwritten. */
  keep(tableName: string, index: number): void {
    const source = this.sources.find(({ table }) => table.name === tableName);
    if (!source?.unsent.has(index) || source.unsent.get(index)) return;
    const rows = encodeRows(this.sql, source.table, index);
    source.unsent.set(index, rows);
    this.keptBytes += rows.length;
  }

  /** The next piece, or undefined after the last. Throws `corrupt` rather than hand on a blob that is damaged. */
  next(): Uint8Array | undefined {
    if (this.ended) return undefined;
    const { writer } = this;
    this.ended = this.gather();
    this.checksum = crc32(writer.view(), this.checksum);
    if (this.ended) writer.u32(this.checksum);
    const piece = writer.finish();
    writer.length = 0;
    return piece;
  }

  /** Whether nothing is left. */
  private gather(): boolean {
    for (const { table, unsent } of this.sources) {
      for (const [index, kept] of unsent) {
        if (this.writer.length >= PIECE_BYTES) return false;
        this.writer.raw(kept ?? encodeRows(this.sql, table, index));
        this.keptBytes -= kept?.length ?? 0;
        unsent.delete(index);
      }
    }
    return true;
  }
}

function encodeRows(sql: Sql, table: BlobTable, index: number): Uint8Array {
  table.require(index);
  const writer = new ByteWriter();
  const query = `SELECT key, data FROM ${table.name} WHERE key >= ? AND key < ? ORDER BY key`;
  const rows = trusted<{ key: number; data: Uint8Array }[]>(sql.exec(query, index * PARTS, (index + 1) * PARTS));
  for (const { key, data } of rows) {
    writer.u8(BACKUP_TABLES.indexOf(table.kind));
    writer.f64(key);
    writer.u32(data.length);
    writer.raw(data);
  }
  return writer.finish();
}
