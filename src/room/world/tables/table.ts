// A table's rows live in SQLite, and none is in memory until it is asked for (DT3). A tick's writes wait in an overlay,
// where a handler can take them back and later reads find them. They go to SQLite in the tick's own commit.
import { sameBytes } from "../../../base/bytes.ts";
import type { Values } from "../../../base/data.ts";
import { Fault, show } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { WORK, type WorkMeter } from "../../../base/work.ts";
import { checkKey, checkSomeFields, itemPath } from "../../../schema/values.ts";
import type { SealedRow } from "../../../storage/rows.ts";
import type { Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import type { RoomLog } from "../../core/log.ts";
import type { StateBudget } from "../../core/state-budget.ts";
import type { Transaction } from "../../core/transaction.ts";
import type { TableCatalog } from "./catalog.ts";
import type { TableIndex, TableIndexes } from "./indexes.ts";
import { layoutIdOf, type RowCodec } from "./row-codec.ts";

/** What a waiting write takes in memory beside its bytes, and each of its ranks. */
const WRITE_BYTES = 500;
const RANK_BYTES = 200;

/** One state of a row. */
interface Version {
  /** Undefined if there is no row. */
  readonly data: Uint8Array | undefined;
  /** For each index. Empty if there is no row, or none that can be read. */
  readonly ranks: readonly Uint8Array[];
}

/** A row that this tick has written. */
interface RowWrite extends Version {
  readonly key: Uint8Array;
  readonly stored: Version;
  /** The transaction's era at the write. */
  readonly era: number;
}

const NO_ROW: Version = { data: undefined, ranks: [] };

export interface TableNeeds {
  config: Config;
  store: Store;
  transaction: Transaction;
  state: StateBudget;
  work: WorkMeter;
  log: RoomLog;
  catalog: TableCatalog;
  indexes: TableIndexes;
  /** Of all tables, as they will be after this tick. */
  totalBytes(): number;
}

/** One of the game's tables: its rows in SQLite, under the writes of this tick. */
export class GameTable {
  readonly codec: RowCodec;
  readonly indexes: readonly TableIndex[];
  private readonly writes = new Map<string, RowWrite>();
  private growth = 0;
  private readonly needs: TableNeeds;

  constructor(codec: RowCodec, needs: TableNeeds) {
    this.codec = codec;
    this.indexes = needs.indexes.of(codec);
    this.needs = needs;
  }

  get unstored(): ReadonlyMap<string, RowWrite> {
    return this.writes;
  }

  /** What the unstored rows add to the size of the table. */
  get unstoredBytes(): number {
    return this.growth;
  }

  get hasStoredRows(): boolean {
    return this.needs.catalog.sizeOf(this.codec.name).rows > 0;
  }

  get(name: string): Values | undefined {
    const { key, data } = this.find(name);
    return data && this.decode({ key, data });
  }

  set(name: string, values: unknown): void {
    const { codec, indexes } = this;
    const { key, data, write } = this.find(name);
    const old = data && this.decode({ key, data });
    const path = itemPath(codec.name, name);
    const row = checkSomeFields(codec.fields, values, path, old);
    const after = { data: codec.encode(key, row), ranks: indexes.map((index) => index.rankOf(row)) };
    if (after.data.length > LIMITS.tableRowBytes) {
      throw new Fault("too_large", `A row of ${show(codec.name)} may take ${LIMITS.tableRowBytes} bytes. Split it.`);
    }
    this.put(name, key, write?.stored ?? this.versionOf(data, old), after);
    this.needs.transaction.witness?.noteRow(codec.name, name, old, row);
  }

  /** Returns whether there was a row. One that cannot be read can still be deleted. */
  delete(name: string): boolean {
    const { key, data, write } = this.find(name);
    this.needs.transaction.checkWritable();
    if (!data) return false;
    const old = this.codec.tryDecode({ key, data });
    const row = old instanceof Fault ? undefined : old;
    this.put(name, key, write?.stored ?? this.versionOf(data, row), NO_ROW);
    this.needs.transaction.witness?.noteRow(this.codec.name, name, row ?? {}, undefined);
    return old !== undefined;
  }

  decode(row: SealedRow): Values | undefined {
    this.needs.work.units += row.data.length * WORK.rowByte;
    return this.codec.decode(row);
  }

  private find(name: string): Pick<RowWrite, "key" | "data"> & { write?: RowWrite } {
    const { store, transaction, work } = this.needs;
    transaction.checkCurrent();
    const write = this.writes.get(checkKey(name, this.codec.name));
    const key = write?.key ?? this.codec.encodeKey(name);
    work.units += WORK.rowRead;
    return { key, write, data: write ? write.data : this.hasStoredRows ? store.rows.read(key) : undefined };
  }

  private versionOf(data: Uint8Array | undefined, row: Values | undefined): Version {
    return data ? { data, ranks: row ? this.indexes.map((index) => index.rankOf(row)) : [] } : NO_ROW;
  }

  private put(name: string, key: Uint8Array, stored: Version, after: Version): void {
    const { config, transaction, state, work, log } = this.needs;
    const previous = this.writes.get(name);
    const before = previous ?? stored;
    transaction.checkWritable();
    if (sameData(before, after)) return;
    const growth = sizeOf(key, after) - sizeOf(key, before);
    const { tableBytes } = config.limits;
    if (growth > 0 && this.needs.totalBytes() + growth > tableBytes) {
      log.limitMet("tableBytes");
      throw new Fault("too_large", `The tables may take ${tableBytes} bytes. Delete rows, or raise limits.tableBytes.`);
    }
    // A second write in one handler takes the first's place, and needs no undo of its own.
    const { era } = transaction;
    const replaces = previous?.era === era;
    const bytes = replaces ? Math.max(0, growth) : sizeOf(key, after);
    const overhead = WRITE_BYTES + RANK_BYTES * (after.ranks.length + stored.ranks.length);
    // History writes down what a handler takes away.
    transaction.handler?.budget.spendBytes(transaction.witness ? Math.max(bytes, -growth) : bytes);
    state.grow(0, bytes + (replaces ? 0 : overhead) + (previous ? 0 : sizeOf(key, stored)));
    work.units += WORK.rowWritten + sizeOf(key, after) * WORK.rowByte + after.ranks.length * WORK.indexEntryWritten;
    transaction.record(replaces ? undefined : () => this.replace(name, previous));
    this.replace(name, { key, data: after.data, ranks: after.ranks, stored, era });
  }

  private replace(name: string, write: RowWrite | undefined): void {
    this.growth += growthOf(write) - growthOf(this.writes.get(name));
    if (write) this.writes.set(name, write);
    else this.writes.delete(name);
  }

  /** Writes this tick's rows and their index entries to SQLite, inside the tick's commit. */
  flush(): void {
    const { store, catalog, indexes } = this.needs;
    if (this.writes.size === 0) return;
    if (catalog.sizeOf().rows === 0) store.rows.create();
    indexes.prepare(this.codec);
    for (const write of this.writes.values()) {
      const { key, stored } = write;
      if (sameData(stored, write)) continue;
      store.rows.write(key, write.data);
      this.count(key, stored, -1);
      this.count(key, write, 1);
      for (const [at, index] of this.indexes.entries()) indexes.move(index, key, stored.ranks[at], write.ranks[at]);
    }
    this.writes.clear();
    this.growth = 0;
  }

  private count(key: Uint8Array, version: Version, sign: 1 | -1): void {
    const id = version.data && layoutIdOf({ key, data: version.data });
    if (id !== undefined) this.needs.catalog.count(id, sign, sizeOf(key, version));
  }
}

function sameData({ data: a }: Version, { data: b }: Version): boolean {
  return a && b ? sameBytes(a, b) : a === b;
}

function sizeOf(key: Uint8Array, { data }: Version): number {
  return data ? key.length + data.length : 0;
}

function growthOf(write: RowWrite | undefined): number {
  return write ? sizeOf(write.key, write) - sizeOf(write.key, write.stored) : 0;
}
