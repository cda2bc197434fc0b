import * as v from "valibot";
import { sameBytes } from "../base/bytes.ts";
import { RoomError } from "../base/errors.ts";
import { pack } from "../base/msgpack.ts";
import { type BlobKind, BlobTable, type Format } from "./blobs.ts";
import { Journal } from "./journal.ts";
import { RowIndexes } from "./row-indexes.ts";
import { RowTable } from "./rows.ts";
import { countShape, readPacked } from "./shapes.ts";
import type { Sql } from "./sql.ts";

/** The indexes in the `meta` table. */
export const BOOT = 0;
/** The last checkpoint, but for its pages and regions. */
export const HEAD = 1;
/** Of a parked room: what can be answered without loading it, and its connections. */
export const SUMMARY = 2;
export const CONNECTIONS = 3;
/** From format 2 on: the game's definition, the seed and the settings, which only a deploy can change. */
export const CONSTANTS = 4;

/** Which boot may write, and how the last one stopped. */
export interface Boot {
  instance: string;
  epoch: number;
  /** The epoch since which nothing has been lost. */
  intactSince: number;
  /** Set by a clean stop, and cleared before anything new is sent. */
  parked: boolean;
  /** How many boots in a row have followed an unclean stop, with no progress between them (FL6). */
  crashes: number;
  /** Of a restored room, the instance that it first had. Tasks that were stored in format 1 have their ids from that. */
  restoredFrom?: string;
}

const common = { instance: v.string(), epoch: countShape, intactSince: countShape, parked: v.boolean() };
const BOOT_SHAPES: Record<Format, v.GenericSchema<unknown, Boot & { journalFrom: number }>> = {
  1: v.pipe(
    v.object(common),
    v.transform((boot) => ({ ...boot, crashes: 0, journalFrom: 1 })),
  ),
  2: v.object({ ...common, crashes: countShape, journalFrom: countShape, restoredFrom: v.optional(v.string()) }),
};

/** One room's tables, and the fence that keeps a second copy of the room from writing to them. */
export class Store {
  readonly meta: BlobTable;
  readonly pages: BlobTable;
  readonly regions: BlobTable;
  readonly journal: Journal;
  /** Made only for a room that keeps history. */
  readonly history: BlobTable;
  readonly tables: readonly BlobTable[];
  readonly rows: RowTable;
  readonly indexes: RowIndexes;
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
    this.history = table("history");
    this.tables = [this.meta, ring, this.pages, this.regions];
    this.rows = new RowTable(sql, prefix);
    this.indexes = new RowIndexes(sql, prefix);
    const blob = this.meta.exists ? this.meta.require(BOOT) : undefined;
    this.bootBytes = blob?.bytes;
    const boot = blob && readPacked(BOOT_SHAPES[blob.format], blob.bytes, "boot record");
    this.boot = boot;
    this.journal = new Journal(ring, boot?.journalFrom ?? 1);
  }

  /** One transaction, which throws `fenced` and writes nothing if the boot record is no longer ours (EP2). */
  commit(write: () => void): void {
    this.sql.transaction(() => {
      if (!this.isOurs()) throw new RoomError("fenced", "Another copy has taken over this room.");
      if (!this.bootBytes) for (const table of this.tables) table.create();
      write();
    });
  }

  /** Inside a commit, replaces the boot record. */
  writeBoot({ instance, epoch, intactSince, parked, crashes, restoredFrom }: Boot): void {
    this.boot = { instance, epoch, intactSince, parked, crashes, ...(restoredFrom && { restoredFrom }) };
    this.bootBytes = pack({ ...this.boot, journalFrom: this.journal.first });
    this.meta.write(BOOT, this.bootBytes);
  }

  /** Removes the room. */
  erase(): void {
    this.commit(() => {
      for (const table of [...this.tables, this.history, this.rows]) table.drop();
      this.indexes.dropAll();
    });
    this.boot = undefined;
    this.bootBytes = undefined;
  }

  private isOurs(): boolean {
    if (!this.bootBytes) return !this.meta.exists;
    const stored = this.meta.read(BOOT);
    return stored !== undefined && sameBytes(stored.bytes, this.bootBytes);
  }
}
