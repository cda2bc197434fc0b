// Reading a table in order. The stored rows come from a range of keys or from an index, and this tick's writes are merged
// in, so a query reads about as many rows as it gives.
import { compareBytes, sameBytes } from "../../../base/bytes.ts";
import { isCount, isText, isValues, type Values } from "../../../base/data.ts";
import { Fault } from "../../../base/errors.ts";
import { heapBytes } from "../../../base/heap-bytes.ts";
import { LIMITS } from "../../../base/limits.ts";
import { WORK } from "../../../base/work.ts";
import { checkKey, checkOptionNames, checkValue, invalidValue } from "../../../schema/values.ts";
import type { IndexEntry } from "../../../storage/row-indexes.ts";
import { type KeyRange, keyAfter, type SealedRow } from "../../../storage/rows.ts";
import type { TableIndex } from "./indexes.ts";
import type { GameTable, TableNeeds } from "./table.ts";

const OPTIONS = ["prefix", "by", "descending", "after", "limit"];
/** Up to this many rows and bytes under a prefix are sorted in memory, rather than picked out of the whole index. */
const FEW_ROWS = 1000;
const FEW_BYTES = LIMITS.queryBytes / 4;
/** Every row's rank, in the order of keys. */
const UNRANKED = new Uint8Array();

/** A row in the query's order, which may not have been fetched yet. */
interface Candidate extends IndexEntry {
  readonly data?: Uint8Array;
}

/** One call of `list`, checked. */
export class TableQuery {
  readonly limit: number;
  private readonly prefix: string;
  private readonly range: KeyRange;
  private readonly index: TableIndex | undefined;
  private readonly descending: boolean;
  private readonly after: IndexEntry | undefined;
  private bytesRead = 0;
  private entriesRead = 0;
  private readonly table: GameTable;
  private readonly needs: TableNeeds;

  /** Throws `invalid_value` for a query that makes no sense. */
  constructor(table: GameTable, needs: TableNeeds, given: unknown = {}) {
    const where = `${table.codec.name}.list`;
    const { prefix = "", by, descending = false, after, limit = 100 } = checkOptionNames(given, OPTIONS, where);
    if (!isCount(limit) || limit < 1 || limit > LIMITS.pageItems) {
      throw invalidValue(`The limit of ${where}`, `from 1 to ${LIMITS.pageItems}`, limit);
    }
    if (typeof descending !== "boolean") throw invalidValue(`The descending of ${where}`, "true or false", descending);
    this.index = table.indexes.find(({ field }) => field.name === by);
    if (by !== undefined && !this.index) throw invalidValue(`The by of ${where}`, "a field with index: true", by);
    this.table = table;
    this.needs = needs;
    this.limit = limit;
    this.descending = descending;
    if (!isText(prefix, LIMITS.keyLength)) {
      throw invalidValue(
        `The prefix of ${where}`,
        `well-formed text of at most ${LIMITS.keyLength} characters`,
        prefix,
      );
    }
    this.prefix = prefix;
    this.range = table.codec.range(this.prefix);
    this.after = after === undefined ? undefined : this.placeOf(after, `The after of ${where}`);
  }

  private placeOf(pair: unknown, where: string): IndexEntry {
    if (!Array.isArray(pair) || !isValues(pair[1])) throw invalidValue(where, "a [key, row] pair", pair);
    const { index, table } = this;
    const key = table.codec.encodeKey(checkKey(pair[0], table.codec.name));
    if (!index) return { key, rank: UNRANKED };
    const { name } = index.field;
    return { key, rank: index.rankOf({ [name]: checkValue(index.field, pair[1][name], `${where}'s ${name}`) }) };
  }

  /** Goes on past `limit` if the caller does. Nothing may be written meanwhile. */
  *rows(): Generator<[key: string, row: Values]> {
    const { table, index, needs } = this;
    needs.transaction.checkCurrent();
    for (const { key, rank, data = this.fetch(key) } of this.merged()) {
      const row = data && this.read({ key, data });
      // Deleting a row that could not be read leaves its entries behind.
      if (row && (!index || sameBytes(rank, index.rankOf(row)))) yield [table.codec.decodeKey(key), row];
    }
  }

  private *merged(): Generator<Candidate> {
    const { codec, unstored } = this.table;
    const written = this.written().reverse();
    for (const stored of this.table.hasStoredRows ? this.stored() : []) {
      this.countEntry();
      const name = codec.decodeKey(stored.key);
      if (unstored.has(name) || !name.startsWith(this.prefix)) continue;
      while (written.length > 0 && this.compare(written[written.length - 1], stored) < 0) yield* written.splice(-1);
      yield stored;
    }
    yield* written.reverse();
  }

  /** The matching rows that this tick has written, in order. */
  private written(): Candidate[] {
    const { table, index, prefix } = this;
    const at = index ? table.indexes.indexOf(index) : -1;
    const found: Candidate[] = [];
    for (const [name, { key, data, ranks }] of table.unstored) {
      if (data && name.startsWith(prefix)) found.push({ key, data, rank: ranks[at] ?? UNRANKED });
    }
    this.needs.work.units += table.unstored.size * WORK.indexEntryRead;
    return this.ordered(found);
  }

  private stored(): Iterable<Candidate> {
    const { index, range, after, limit, descending } = this;
    const { store, indexes } = this.needs;
    if (!index) {
      const rows = store.rows.scan(after ? this.rangeAfter(after.key) : range, limit, descending);
      return rows.map((row) => ({ ...row, rank: UNRANKED }));
    }
    return this.sortFew(index) ?? indexes.scan(index, after, limit, descending);
  }

  /** Undefined unless the rows under the prefix are few and small enough to read them all. */
  private sortFew(index: TableIndex): Candidate[] | undefined {
    const { rows } = this.needs.store;
    if (this.prefix === "" || rows.count(this.range, FEW_ROWS + 1) > FEW_ROWS) return undefined;
    const ranked: Candidate[] = [];
    for (const sealed of rows.scan(this.range)) {
      const row = this.table.unstored.has(index.codec.decodeKey(sealed.key)) ? undefined : this.read(sealed);
      if (row) ranked.push({ key: sealed.key, rank: index.rankOf(row) });
      if (this.bytesRead > FEW_BYTES) break;
    }
    const areFew = this.bytesRead <= FEW_BYTES;
    // None of them is kept, so they leave the page its whole limit.
    this.bytesRead = 0;
    return areFew ? this.ordered(ranked) : undefined;
  }

  private rangeAfter(key: Uint8Array): KeyRange {
    const { from, to } = this.range;
    if (this.descending) return { from, to: compareBytes(key, to) < 0 ? key : to };
    return { from: compareBytes(key, from) < 0 ? from : keyAfter(key), to };
  }

  private ordered(candidates: Candidate[]): Candidate[] {
    const { after } = this;
    return candidates.filter((row) => !after || this.compare(row, after) > 0).sort((a, b) => this.compare(a, b));
  }

  private compare(a: IndexEntry, b: IndexEntry): number {
    return (compareBytes(a.rank, b.rank) || compareBytes(a.key, b.key)) * (this.descending ? -1 : 1);
  }

  private fetch(key: Uint8Array): Uint8Array | undefined {
    return this.needs.store.rows.read(key);
  }

  private read(sealed: SealedRow): Values | undefined {
    const row = this.table.decode(sealed);
    this.needs.work.units += WORK.rowRead;
    this.bytesRead += Math.max(sealed.data.length, heapBytes(row));
    if (this.bytesRead > LIMITS.queryBytes) throw this.tooLarge(`${LIMITS.queryBytes} bytes`, "Lower its limit");
    return row;
  }

  private countEntry(): void {
    this.needs.work.units += WORK.indexEntryRead;
    if (++this.entriesRead <= LIMITS.queryEntries) return;
    throw this.tooLarge(`${LIMITS.queryEntries} entries`, "Give the rows under that prefix a table of their own");
  }

  private tooLarge(most: string, advice: string): Fault {
    return new Fault("too_large", `One list of a table may read ${most}. ${advice}.`);
  }
}
