import { sameBytes } from "../base/bytes.ts";
import { trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { STAGING } from "./backup-upload.ts";
import { hasTable, type Sql } from "./sql.ts";

const TABLE = "upload_parts";
/** The row that holds the upload's id. Any other row's key is the offset of its bytes. */
const ID_KEY = -1;
const ROW_BYTES = 1024 * 1024;

/**
 * A backup that arrives in several requests, since the platform limits the size of one (ST9). It is stored as it comes,
 * so it can be resumed after anything. A room has one at a time, and beginning another replaces it.
 */
export class UploadParts {
  private readonly sql: Sql;
  private readonly id: Uint8Array;

  constructor(sql: Sql, id: string) {
    if (!/^[\w-]{1,128}$/.test(id)) {
      throw new RoomError("invalid_value", "An upload's id is 1 to 128 letters, digits, dashes or underscores.");
    }
    this.sql = sql;
    this.id = new TextEncoder().encode(id);
  }

  /** How many bytes have arrived. */
  get bytes(): number {
    if (!this.isStored()) return 0;
    const [last] = this.sql.exec(
      `SELECT key + length(data) AS bytes FROM ${TABLE} WHERE key >= 0 ORDER BY key DESC LIMIT 1`,
    );
    return Number(last?.bytes ?? 0);
  }

  /** Bytes that have arrived before are passed over, so a part whose answer was lost can be sent again. */
  add(offset: number, part: Uint8Array): void {
    const { sql, bytes } = this;
    if (offset > bytes) throw new RoomError("wrong_offset", `The upload has ${bytes} bytes. Go on from there.`);
    if (offset + part.length > LIMITS.uploadBytes) {
      throw new RoomError("too_large", `An upload may have ${LIMITS.uploadBytes} bytes.`);
    }
    sql.transaction(() => {
      if (!this.isStored()) {
        sql.exec(`DROP TABLE IF EXISTS ${TABLE}`);
        sql.exec(`CREATE TABLE ${TABLE} (key INTEGER PRIMARY KEY, data BLOB NOT NULL)`);
        this.insert(ID_KEY, this.id);
      }
      for (let at = bytes - offset; at < part.length; at += ROW_BYTES) {
        this.insert(offset + at, part.slice(at, at + ROW_BYTES));
      }
    });
  }

  /** All of its bytes, a row at a time. */
  *pieces(): Generator<Uint8Array, undefined> {
    for (let offset = 0, piece = this.read(0); piece; piece = this.read(offset)) {
      offset += piece.length;
      yield piece;
    }
  }

  /** Returns whether there was anything. */
  discard(): boolean {
    const stored = this.isStored();
    if (stored) this.sql.exec(`DROP TABLE ${TABLE}`);
    return stored;
  }

  private isStored(): boolean {
    const id = hasTable(this.sql, TABLE) ? this.read(ID_KEY) : undefined;
    return id !== undefined && sameBytes(id, this.id);
  }

  private insert(key: number, data: Uint8Array): void {
    this.sql.exec(`INSERT INTO ${TABLE} (key, data) VALUES (?, ?)`, key, data);
  }

  private read(key: number): Uint8Array | undefined {
    return trusted(this.sql.exec(`SELECT data FROM ${TABLE} WHERE key = ?`, key)[0]?.data);
  }
}

/** Whether a backup is on its way in: as parts, or already being staged. */
export function holdsUpload(sql: Sql): boolean {
  return sql.exec("SELECT 1 FROM sqlite_master WHERE name IN (?, ?)", TABLE, `${STAGING}_meta`).length > 0;
}
