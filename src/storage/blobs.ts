import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Sql } from "./sql.ts";

/** The formats that can be read, oldest first. A blob keeps its format until it is replaced. */
const FORMATS = [1] as const;
export type Format = (typeof FORMATS)[number];
const NEWEST_FORMAT = FORMATS[FORMATS.length - 1];
/** What new blobs are marked as. It changes together with the encoders that the store and the persistence folder call. */
const WRITTEN_FORMAT: Format = 1;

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
  read(index: number): StoredBlob | undefined {
    const query = `SELECT data FROM ${this.name} WHERE key >= ? AND key < ? ORDER BY key`;
    const parts = this.sql.exec(query, index * PARTS, (index + 1) * PARTS).map(({ data }) => data);
    if (parts.length === 0) return undefined;
    const sealed = parts.every((part) => part instanceof Uint8Array) ? join(parts) : new Uint8Array();
    const checksum = sealed.length >= HEADER_BYTES && new DataView(sealed.buffer, sealed.byteOffset).getUint32(0, true);
    if (checksum !== this.checksum(index, sealed)) throw this.damaged(index, "fails its checksum");
    const format = FORMATS.find((known) => known === sealed[4]);
    if (format) return { format, bytes: sealed.subarray(HEADER_BYTES) };
    if (sealed[4] < NEWEST_FORMAT) throw this.damaged(index, "is in no known format");
    const problem = `The room is stored in format ${sealed[4]}, and this Edgeroom reads up to ${NEWEST_FORMAT}.`;
    throw new RoomError("newer_format", `${problem} Upgrade it.`);
  }

  /** Reads a blob that has to be there. */
  require(index: number): StoredBlob {
    const blob = this.read(index);
    if (!blob) throw this.damaged(index, "is missing");
    return blob;
  }

  /** Writes a blob, which may be given in pieces. */
  write(index: number, ...pieces: Uint8Array[]): void {
    this.sql.beforeOverwrite?.(this.name, index);
    const sealed = join([Uint8Array.of(0, 0, 0, 0, WRITTEN_FORMAT), ...pieces]);
    new DataView(sealed.buffer).setUint32(0, this.checksum(index, sealed), true);
    const parts = Math.ceil(sealed.length / LIMITS.rowBytes);
    if (parts > PARTS) throw new RoomError("too_large", `A blob of ${sealed.length} bytes is too large to store.`);
    for (let part = 0; part < parts; part++) {
      const data = parts === 1 ? sealed : sealed.slice(part * LIMITS.rowBytes, (part + 1) * LIMITS.rowBytes);
      this.sql.exec(`INSERT OR REPLACE INTO ${this.name} (key, data) VALUES (?, ?)`, index * PARTS + part, data);
    }
    this.sql.exec(`DELETE FROM ${this.name} WHERE key >= ? AND key < ?`, index * PARTS + parts, (index + 1) * PARTS);
  }

  damaged(index: number, problem: string): StorageDamage {
    return new StorageDamage(`The stored blob ${this.kind} ${index} ${problem}.`);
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
