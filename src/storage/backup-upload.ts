import { ByteReader } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { isCount } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { BACKUP_MAGIC, BACKUP_TABLES, BACKUP_VERSION, GAME_ROWS, HEADER_BYTES, ROW_HEADER_BYTES } from "./backup.ts";
import { BlobTable } from "./blobs.ts";
import { RowIndexes } from "./row-indexes.ts";
import { checkRow } from "./row-snapshot.ts";
import { RowTable } from "./rows.ts";
import type { Sql } from "./sql.ts";

/** The prefix of the tables that hold an upload until it has been checked. */
export const STAGING = "restore";

/** Gives the next piece of an upload, or undefined at its end. */
export type ReadPiece = () => Promise<Uint8Array | undefined>;

export function badBackup(problem: string): RoomError {
  return new RoomError("bad_backup", `${problem} Nothing was replaced.`);
}

/** An uploaded backup, in tables beside the room's. Only one row of it is in memory at a time. */
export class StagedBackup {
  private readonly sql: Sql;
  private readonly tables: BlobTable[];
  private readonly gameRows: RowTable;

  constructor(sql: Sql) {
    this.sql = sql;
    this.tables = BACKUP_TABLES.map((kind) => new BlobTable(sql, STAGING, kind));
    this.gameRows = new RowTable(sql, STAGING);
  }

  /** Stores the upload and checks its checksums: the file's, and every blob's and row's. */
  async receive(read: ReadPiece): Promise<{ rows: number; bytes: number }> {
    const upload = new PieceReader(read);
    const rows = readHeader(new ByteReader(await upload.take(HEADER_BYTES)));
    this.discard();
    for (const table of this.tables) table.create();
    for (let row = 0, lastTable = 0, lastKey = -1; row < rows; row++) {
      const header = new ByteReader(await upload.take(ROW_HEADER_BYTES));
      const [table, key, length] = [header.u8(), header.f64(), header.u32()];
      const inOrder = table > lastTable || (table === lastTable && (key > lastKey || table === GAME_ROWS));
      if (table > GAME_ROWS || !isCount(key) || !inOrder || length > LIMITS.rowBytes) {
        throw badBackup(`The backup is damaged before byte ${upload.taken}.`);
      }
      const data = await upload.take(length);
      if (table === GAME_ROWS && lastTable !== GAME_ROWS) this.gameRows.create();
      if (table === GAME_ROWS) this.addGameRow(data.subarray(0, key), data.subarray(key));
      else this.sql.exec(`INSERT INTO ${this.tables[table].name} (key, data) VALUES (?, ?)`, key, data);
      [lastTable, lastKey] = [table, key];
    }
    const { checksum } = upload;
    if (new ByteReader(await upload.take(4)).u32() !== checksum) throw badBackup("The backup fails its checksum.");
    if (await upload.hasMore()) throw badBackup("There are bytes after the backup's end.");
    for (const table of this.tables) for (const index of table.indexes()) table.check(index);
    return { rows, bytes: upload.taken };
  }

  private addGameRow(key: Uint8Array, data: Uint8Array): void {
    if (key.length === 0 || data.length > 2 * LIMITS.tableRowBytes)
      throw badBackup("The backup has a row of no table.");
    checkRow({ key, data });
    this.gameRows.write(key, data);
  }

  /** Inside a transaction, puts the upload in the room's place. Renaming copies no row. */
  install(): void {
    for (const table of this.tables) {
      const current = new BlobTable(this.sql, "room", table.kind);
      current.drop();
      if (table.kind === "history" && !table.span(0)) table.drop();
      else this.sql.exec(`ALTER TABLE ${table.name} RENAME TO ${current.name}`);
    }
    const rows = new RowTable(this.sql, "room");
    rows.drop();
    new RowIndexes(this.sql, "room").dropAll();
    if (this.gameRows.exists) this.sql.exec(`ALTER TABLE ${this.gameRows.name} RENAME TO ${rows.name}`);
  }

  discard(): void {
    for (const table of [...this.tables, this.gameRows]) table.drop();
  }
}

/** Gives the number of rows. */
function readHeader(header: ByteReader): number {
  if (header.u32() !== BACKUP_MAGIC) throw badBackup("This is not an Edgeroom backup.");
  const version = header.u8();
  if (version < 1 || version > BACKUP_VERSION) {
    throw badBackup(`The backup is of version ${version}, and this Edgeroom reads up to ${BACKUP_VERSION}.`);
  }
  return header.u32();
}

/** Cuts a stream's pieces into the lengths asked for, and sums what it has handed out. */
class PieceReader {
  taken = 0;
  checksum = 0;
  private piece: Uint8Array = new Uint8Array();
  private readonly read: ReadPiece;

  constructor(read: ReadPiece) {
    this.read = read;
  }

  async take(count: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(count);
    for (let filled = 0; filled < count; ) {
      if (!(await this.hasMore())) throw badBackup(`The backup ends too early, at byte ${this.taken + filled}.`);
      const part = this.piece.subarray(0, count - filled);
      bytes.set(part, filled);
      filled += part.length;
      this.piece = this.piece.subarray(part.length);
    }
    this.taken += count;
    this.checksum = crc32(bytes, this.checksum);
    return bytes;
  }

  async hasMore(): Promise<boolean> {
    while (this.piece.length === 0) {
      const piece = await this.read();
      if (!piece) return false;
      this.piece = piece;
    }
    return true;
  }
}
