import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Sql } from "./sql.ts";

/** The version of everything that is stored. A later one has to go on reading this one. */
export const FORMAT = 1;

/** A blob starts with its checksum and its format. That much is the same in every format. */
const HEADER_BYTES = 5;
/** A row's key is its blob's index times this, plus the number of its part. */
export const PARTS = 64;

export type BlobKind = "meta" | "journal" | "pages" | "regions";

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

  /** The indexes that hold a blob, in order. */
  indexes(): number[] {
    const rows = this.sql.exec(`SELECT key FROM ${this.name} ORDER BY key`);
    return [...new Set(rows.map(({ key }) => Math.floor(Number(key) / PARTS)))];
  }

  /** Undefined when nothing was ever written there. Damage throws `corrupt`, and a later format `newer_format`. */
  read(index: number): Uint8Array | undefined {
    const query = `SELECT data FROM ${this.name} WHERE key >= ? AND key < ? ORDER BY key`;
    const parts = this.sql.exec(query, index * PARTS, (index + 1) * PARTS).map(({ data }) => data);
    if (parts.length === 0) return undefined;
    const sealed = parts.every((part) => part instanceof Uint8Array) ? join(parts) : new Uint8Array();
    const checksum = sealed.length >= HEADER_BYTES && new DataView(sealed.buffer, sealed.byteOffset).getUint32(0, true);
    if (checksum !== this.checksum(index, sealed)) throw this.damaged(index, "fails its checksum");
    if (sealed[4] > FORMAT) {
      const problem = `The room is stored in format ${sealed[4]}, and this Edgeroom reads up to ${FORMAT}. Upgrade it.`;
      throw new RoomError("newer_format", problem);
    }
    return sealed.subarray(HEADER_BYTES);
  }

  /** Reads a blob that has to be there. */
  require(index: number): Uint8Array {
    const blob = this.read(index);
    if (!blob) throw this.damaged(index, "is missing");
    return blob;
  }

  write(index: number, blob: Uint8Array): void {
    this.sql.beforeOverwrite?.(this.name, index);
    const sealed = new Uint8Array(HEADER_BYTES + blob.length);
    sealed[4] = FORMAT;
    sealed.set(blob, HEADER_BYTES);
    new DataView(sealed.buffer).setUint32(0, this.checksum(index, sealed), true);
    const parts = Math.ceil(sealed.length / LIMITS.rowBytes);
    if (parts > PARTS) throw new RoomError("too_large", `A blob of ${blob.length} bytes is too large to store.`);
    for (let part = 0; part < parts; part++) {
      const data = parts === 1 ? sealed : sealed.slice(part * LIMITS.rowBytes, (part + 1) * LIMITS.rowBytes);
      this.sql.exec(`INSERT OR REPLACE INTO ${this.name} (key, data) VALUES (?, ?)`, index * PARTS + part, data);
    }
    this.sql.exec(`DELETE FROM ${this.name} WHERE key >= ? AND key < ?`, index * PARTS + parts, (index + 1) * PARTS);
  }

  damaged(index: number, problem: string): RoomError {
    return new RoomError(
      "corrupt",
      `The stored blob ${this.kind} ${index} ${problem}. Restore the room from a backup.`,
    );
  }

  /** Covers the blob's place too, so that a sound row in the wrong place is found out. */
  private checksum(index: number, sealed: Uint8Array): number {
    return crc32(sealed.subarray(4), crc32(encoder.encode(`${this.kind} ${index}`)));
  }
}

const encoder = new TextEncoder();

function join(parts: Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0];
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
