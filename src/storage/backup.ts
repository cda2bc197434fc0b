// A backup is a header, the stored rows as they are, and a checksum of all that. Integers are little-endian. Version 1
// has every row, and version 2 leaves out the journal entries that a checkpoint has folded (ST8).
//   header  "ERBK", a version byte, the number of rows as a u32
//   row     its table as a byte, its key as an f64, its length as a u32, its data
//           a row of a game's table has the length of its key in the key's place, and the key before its data
//   end     the CRC-32 as a u32
import { ByteWriter } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { type BlobKind, BlobTable, PARTS } from "./blobs.ts";
import { RowSnapshot } from "./row-snapshot.ts";
import { RowTable } from "./rows.ts";
import type { Sql } from "./sql.ts";

/** "ERBK" */
export const BACKUP_MAGIC = 0x4b425245;
export const BACKUP_VERSION = 2;
export const HEADER_BYTES = 9;
export const ROW_HEADER_BYTES = 13;
/** The tables, by the byte that names them. */
export const BACKUP_TABLES: readonly BlobKind[] = ["meta", "journal", "pages", "regions", "history"];
export const GAME_ROWS = BACKUP_TABLES.length;

/** Small blobs are gathered into pieces of about this size. */
const PIECE_BYTES = 256 * 1024;

interface Source {
  table: BlobTable;
  /** The blobs that were there at the start and have not been sent, with the rows of those overwritten since. */
  unsent: Map<number, Uint8Array[] | undefined>;
}

export function cutOff(reason: string): RoomError {
  return new RoomError("busy", `The backup was cut off. ${reason}`);
}

/** The rows of a room as they were when it was made. The room goes on writing: a blob is kept just before it is lost. */
export class Backup {
  readonly bytes: number = HEADER_BYTES + 4;
  private kept = 0;
  private abandoned = false;
  private checksum = 0;
  private readonly sources: Source[] = [];
  private readonly gameRows: RowSnapshot | undefined;
  private readonly writer = new ByteWriter();
  private readonly pieces = this.cutPieces();

  /** `journal` has the indexes of the journal's blobs that the room still needs. */
  constructor(sql: Sql, journal: ReadonlySet<number>, withHistory = false) {
    let rows = 0;
    for (const kind of BACKUP_TABLES) {
      const source: Source = { table: new BlobTable(sql, "room", kind), unsent: new Map() };
      this.sources.push(source);
      if (kind === "history" && !(withHistory && source.table.exists)) continue;
      for (const row of sql.exec(`SELECT key, length(data) AS bytes FROM ${source.table.name} ORDER BY key`)) {
        const index = Math.floor(Number(row.key) / PARTS);
        if (kind === "journal" && !journal.has(index)) continue;
        source.unsent.set(index, undefined);
        rows++;
        this.bytes += ROW_HEADER_BYTES + Number(row.bytes);
      }
    }
    const table = new RowTable(sql, "room");
    if (table.exists) {
      const size = table.measure();
      this.gameRows = new RowSnapshot(table);
      rows += size.rows;
      this.bytes += size.rows * ROW_HEADER_BYTES + size.bytes;
    }
    this.writer.u32(BACKUP_MAGIC);
    this.writer.u8(BACKUP_VERSION);
    this.writer.u32(rows);
  }

  /** The size of the overwritten blobs and rows that wait in memory. */
  get keptBytes(): number {
    return this.kept + (this.gameRows?.keptBytes ?? 0);
  }

  /** To be called before a blob or a game's row is overwritten. */
  keep(tableName: string, place: number | Uint8Array): void {
    if (typeof place === "number") this.keepBlob(tableName, place);
    else if (tableName === this.gameRows?.table.name) this.gameRows.keep(place);
  }

  private keepBlob(tableName: string, index: number): void {
    const source = this.sources.find(({ table }) => table.name === tableName);
    if (!source?.unsent.has(index) || source.unsent.get(index)) return;
    const rows: Uint8Array[] = [];
    source.unsent.set(index, rows);
    for (const row of source.table.rows(index)) {
      rows.push(row);
      this.kept += row.length;
      if (this.kept > LIMITS.backupKeptBytes) {
        this.abandon();
        return;
      }
    }
  }

  /** Lets go of what was kept, so that `next` can only throw. It touches nothing but memory. */
  abandon(): void {
    this.abandoned = true;
    this.kept = 0;
    this.gameRows?.forget();
    for (const { unsent } of this.sources) unsent.clear();
  }

  /** The next piece, or undefined after the last. Throws `corrupt` rather than hand on a blob that is damaged. */
  next(): Uint8Array | undefined {
    if (this.abandoned) throw cutOff("The room changed faster than it was read.");
    return this.pieces.next().value;
  }

  private *cutPieces(): Generator<Uint8Array, undefined> {
    const { writer } = this;
    for (const [place, source] of this.sources.entries()) {
      for (const [key, data] of this.rowsOf(source)) yield* this.put(place, key, data);
    }
    for (const { key, data } of this.gameRows?.rows() ?? []) yield* this.put(GAME_ROWS, key.length, key, data);
    writer.u32(crc32(writer.view(), this.checksum));
    yield this.takePiece();
  }

  private *put(table: number, key: number, ...data: Uint8Array[]): Generator<Uint8Array> {
    const { writer } = this;
    writer.u8(table);
    writer.f64(key);
    writer.u32(data.reduce((sum, { length }) => sum + length, 0));
    for (const piece of data) writer.raw(piece);
    if (writer.length >= PIECE_BYTES) yield this.takePiece();
  }

  /** A blob can be overwritten between two of its rows, so each is looked for among the kept ones first. */
  private *rowsOf({ table, unsent }: Source): Generator<[key: number, data: Uint8Array]> {
    for (const index of unsent.keys()) {
      table.check(index, unsent.get(index));
      const rowAt = (part: number) => {
        const kept = unsent.get(index);
        return kept ? kept.at(part) : table.row(index, part);
      };
      for (let part = 0, row = rowAt(0); row; part++) {
        const following = rowAt(part + 1);
        // A blob is let go before its last row is handed on, since the reader may take long to ask again.
        if (!following) {
          for (const { length } of unsent.get(index) ?? []) this.kept -= length;
          unsent.delete(index);
        }
        yield [index * PARTS + part, row];
        row = following;
      }
    }
  }

  private takePiece(): Uint8Array {
    const piece = this.writer.finish();
    this.writer.length = 0;
    this.checksum = crc32(piece, this.checksum);
    return piece;
  }
}
