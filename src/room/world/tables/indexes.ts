// An index that a deploy adds to a table with rows is built behind the game, a tick's budget at a time, and goes on from
// where it was after a crash. Writes keep it up from the start. A query that cannot wait finishes it.
import { sameBytes } from "../../../base/bytes.ts";
import type { Values } from "../../../base/data.ts";
import { Fault } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { pack } from "../../../base/msgpack.ts";
import { WORK, type WorkMeter } from "../../../base/work.ts";
import type { NamedSpec } from "../../../schema/spec.ts";
import { defaultOf } from "../../../schema/values.ts";
import type { IndexEntry, IndexRecord } from "../../../storage/row-indexes.ts";
import type { Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import type { RoomLog } from "../../core/log.ts";
import type { TableCatalog } from "./catalog.ts";
import { rankingOf, rankOf } from "./ranks.ts";
import type { RowCodec } from "./row-codec.ts";

const ROW_WORK = WORK.rowRead + WORK.indexEntryWritten;

/** One field with `index: true`. */
export class TableIndex {
  readonly codec: RowCodec;
  readonly field: NamedSpec;
  /** Undefined until storage has it. */
  record: IndexRecord | undefined;
  /** Its building has met a row that cannot be read, and waits for a query or the next boot. */
  stalled = false;

  constructor(codec: RowCodec, field: NamedSpec) {
    this.codec = codec;
    this.field = field;
  }

  rankOf(row: Values): Uint8Array {
    return rankOf(this.field, row[this.field.name]);
  }

  /**
   * All that its ranks depend on. That includes the default, as which a row without the field ranks, and the version if
   * `migrateData` may change rows.
   */
  signature({ migrateData, version }: Config): Uint8Array {
    const { codec, field } = this;
    const migration = migrateData && [version, codec.storedFields];
    return pack([codec.name, field.name, rankingOf(field), defaultOf(field), migration]);
  }
}

interface Needs {
  config: Config;
  store: Store;
  catalog: TableCatalog;
  work: WorkMeter;
  log: RoomLog;
}

/** The indexes of all tables. Nothing is read until one is needed. */
export class TableIndexes {
  private readonly declared: TableIndex[];
  /** Those in storage that these rules do not keep up. Undefined until storage has been asked. */
  private obsolete: IndexRecord[] | undefined;
  private lastId = 0;
  private readonly needs: Needs;

  constructor(needs: Needs, codecs: readonly RowCodec[]) {
    this.needs = needs;
    this.declared = codecs.flatMap((codec) =>
      codec.fields.filter(({ index }) => index).map((field) => new TableIndex(codec, field)),
    );
  }

  of(codec: RowCodec): TableIndex[] {
    return this.declared.filter((index) => index.codec === codec);
  }

  isBuilt(index: TableIndex): boolean {
    if (this.needs.catalog.sizeOf(index.codec.name).rows === 0) return true;
    this.load();
    return index.record !== undefined && index.record.next === undefined;
  }

  private get unbuilt(): TableIndex | undefined {
    return this.declared.find((index) => !index.stalled && !this.isBuilt(index));
  }

  get areBuilding(): boolean {
    return this.unbuilt !== undefined;
  }

  private load(): IndexRecord[] {
    if (this.obsolete) return this.obsolete;
    const records = this.needs.store.indexes.all();
    for (const index of this.declared) {
      const signature = index.signature(this.needs.config);
      index.record = records.find((record) => sameBytes(record.signature, signature));
    }
    this.lastId = Math.max(0, ...records.map(({ id }) => id));
    this.obsolete = records.filter((record) => !this.declared.some((index) => index.record === record));
    return this.obsolete;
  }

  /**
   * Inside the tick's commit, before a table's rows are written: makes its indexes, and drops those that these rules do
   * not keep up, since they would go stale.
   */
  prepare(codec: RowCodec): void {
    for (const { id } of this.load().splice(0)) this.needs.store.indexes.drop(id);
    for (const index of this.of(codec)) index.record ??= this.create(index);
  }

  private create(index: TableIndex): IndexRecord {
    const { config, store } = this.needs;
    const next = this.isBuilt(index) ? undefined : index.codec.range().from;
    const record = { id: ++this.lastId, signature: index.signature(config), next };
    store.indexes.create(record);
    return record;
  }

  /** Moves a row's entry from one rank to another. It comes after `prepare`. */
  move({ record }: TableIndex, key: Uint8Array, before: Uint8Array | undefined, after: Uint8Array | undefined): void {
    if (!record || (before && after && sameBytes(before, after))) return;
    if (before) this.needs.store.indexes.remove(record.id, { rank: before, key });
    if (after) this.needs.store.indexes.add(record.id, { rank: after, key });
  }

  /** Between ticks, does one tick's share of the building. */
  advance(): void {
    const { unbuilt: index } = this;
    if (!index) return;
    const { config, log } = this.needs;
    const obstacle = this.build(index, config.limits.tickWork / ROW_WORK, config.limits.tickBytes);
    if (obstacle) log.report(`tables.${index.codec.name}`, obstacle);
  }

  /** The entries of the rows that are stored. */
  scan(index: TableIndex, after: IndexEntry | undefined, expected: number, descending: boolean): Iterable<IndexEntry> {
    if (!this.isBuilt(index)) this.finish(index);
    this.load();
    return index.record ? this.needs.store.indexes.scan(index.record.id, after, expected, descending) : [];
  }

  private finish(index: TableIndex): void {
    const { rows, bytes } = this.needs.catalog.sizeOf(index.codec.name);
    const small = rows <= LIMITS.urgentIndexRows && bytes <= LIMITS.urgentIndexBytes;
    const obstacle = this.build(index, small ? Infinity : 1, Infinity);
    if (obstacle) throw obstacle;
    if (this.isBuilt(index)) return;
    const problem = `The index of ${index.codec.name}.${index.field.name} is still being built.`;
    throw new Fault("index_building", `${problem} Try again soon.`);
  }

  /** Enters some rows, in a commit of its own. Gives the error of a row that cannot be read, at which it stops. */
  private build(index: TableIndex, mostRows: number, mostBytes: number): Fault | undefined {
    const { store, work } = this.needs;
    const { codec } = index;
    let { record } = index;
    let obstacle: Fault | undefined;
    store.commit(() => {
      const { id, signature, next: from = codec.range().from } = record ?? this.create(index);
      let [rows, bytes, next]: [number, number, Uint8Array?] = [0, 0];
      for (const sealed of store.rows.scan({ ...codec.range(), from }, Math.ceil(mostRows) + 1)) {
        next = sealed.key;
        if (rows++ >= mostRows || bytes >= mostBytes) break;
        const row = codec.tryDecode(sealed);
        obstacle = row instanceof Fault ? row : undefined;
        if (row instanceof Fault) break;
        if (row) store.indexes.add(id, { rank: index.rankOf(row), key: sealed.key });
        bytes += sealed.data.length;
        next = undefined;
      }
      store.indexes.setNext(id, next);
      work.units += rows * ROW_WORK + bytes * WORK.rowByte;
      record = { id, signature, next };
    });
    // A handler outlives a commit that fails, so memory follows only one that has succeeded.
    index.record = record;
    index.stalled = obstacle !== undefined;
    return obstacle;
  }
}
