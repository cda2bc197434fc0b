import { sameBytes } from "../base/bytes.ts";
import { isCount, isValues, trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { pack, unpack } from "../base/msgpack.ts";
import { type BlobKind, BlobTable } from "./blobs.ts";
import { Journal } from "./journal.ts";
import type { Sql } from "./sql.ts";

/** The indexes in the `meta` table. */
export const BOOT = 0;
/** The last checkpoint, but for its pages and regions. */
export const HEAD = 1;
/** Of a parked room: what can be answered without loading it, and its connections. */
export const SUMMARY = 2;
export const CONNECTIONS = 3;

/** Who may write, and how the last authority stopped. */
export interface Boot {
  instance: string;
  epoch: number;
  /** The epoch since which nothing has been lost. */
  intactSince: number;
  /** Set by a clean stop, and cleared before anything new is sent. */
  parked: boolean;
}

/** Whether a decoded value has the outline that its writer gives it. */
export type Shape = (value: unknown) => boolean;

/** The deepest thing stored is a player's claims, which may be nothing but brackets. */
const STORED_DEPTH = LIMITS.claimsBytes / 2 + 16;

/** Decodes stored MessagePack, or throws `corrupt`. */
export function readPacked<T>(blob: Uint8Array, what: string, fits: Shape): T {
  const value = unpack(blob, "corrupt", STORED_DEPTH);
  if (fits(value)) return trusted(value);
  throw new RoomError("corrupt", `The stored ${what} is malformed. Restore the room from a backup.`);
}

const BOOT_SHAPE: Shape = (boot) =>
  isValues(boot) &&
  typeof boot.instance === "string" &&
  isCount(boot.epoch) &&
  isCount(boot.intactSince) &&
  typeof boot.parked === "boolean";

/** One room's tables, and the fence that keeps a second authority from writing to them. */
export class Store {
  readonly meta: BlobTable;
  readonly pages: BlobTable;
  readonly regions: BlobTable;
  readonly journal: Journal;
  readonly tables: readonly BlobTable[];
  /** The boot record as this store last read or wrote it. Undefined while there is no room. */
  boot: Boot | undefined;
  private bootBytes: Uint8Array | undefined;
  private readonly sql: Sql;

  /** Reads the boot record and writes nothing, so that asking after a room does not make one. */
  constructor(sql: Sql, prefix = "room") {
    const table = (kind: BlobKind) => new BlobTable(sql, prefix, kind);
    const ring = table("journal");
    this.sql = sql;
    this.meta = table("meta");
    this.pages = table("pages");
    this.regions = table("regions");
    this.journal = new Journal(ring);
    this.tables = [this.meta, ring, this.pages, this.regions];
    this.bootBytes = this.hasTables() ? this.meta.require(BOOT) : undefined;
    this.boot = this.bootBytes && readPacked<Boot>(this.bootBytes, "boot record", BOOT_SHAPE);
  }

  /** One transaction, which throws `fenced` and writes nothing if the boot record is no longer ours (EP2). */
  commit(write: () => void): void {
    this.sql.transaction(() => {
      if (!this.isOurs()) throw new RoomError("fenced", "Another authority has taken over this room.");
      if (!this.bootBytes) for (const table of this.tables) table.create();
      write();
    });
  }

  /** Inside a commit, replaces the boot record. */
  writeBoot(boot: Boot): void {
    this.boot = boot;
    this.bootBytes = pack(boot);
    this.meta.write(BOOT, this.bootBytes);
  }

  /** Removes the room. */
  erase(): void {
    this.commit(() => {
      for (const table of this.tables) table.drop();
    });
    this.boot = undefined;
    this.bootBytes = undefined;
  }

  private isOurs(): boolean {
    if (!this.bootBytes) return !this.hasTables();
    const stored = this.meta.read(BOOT);
    return stored !== undefined && sameBytes(stored, this.bootBytes);
  }

  private hasTables(): boolean {
    return this.sql.exec("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", this.meta.name).length > 0;
  }
}
