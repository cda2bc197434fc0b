// The indexes of a game's tables. Each is an SQLite table of its own, so that it can be built a little at a time, and
// dropped at once. They are derived from the rows: no backup has them, and a restored room builds them again.
import { bytesIn, hasTable, type Sql } from "./sql.ts";

/** A row's place in an order: by `rank`, and among equal ranks by key. Both compare as bytes. */
export interface IndexEntry {
  readonly rank: Uint8Array;
  readonly key: Uint8Array;
}

export interface IndexRecord {
  readonly id: number;
  /** All that its ranks depend on. */
  readonly signature: Uint8Array;
  /** The key from which rows have yet to be entered. Undefined once it is built. */
  readonly next: Uint8Array | undefined;
}

export class RowIndexes {
  private readonly sql: Sql;
  private readonly registry: string;

  constructor(sql: Sql, prefix: string) {
    this.sql = sql;
    this.registry = `${prefix}_indexes`;
  }

  all(): IndexRecord[] {
    if (!hasTable(this.sql, this.registry)) return [];
    return this.sql.exec(`SELECT id, signature, next FROM ${this.registry}`).map(({ id, signature, next }) => ({
      id: Number(id),
      signature: bytesIn(signature),
      next: next === null ? undefined : bytesIn(next),
    }));
  }

  create({ id, signature, next }: IndexRecord): void {
    const { sql, registry } = this;
    sql.exec(`CREATE TABLE IF NOT EXISTS ${registry} (id INTEGER PRIMARY KEY, signature BLOB NOT NULL, next BLOB)`);
    sql.exec(`CREATE TABLE ${this.nameOf(id)} (rank BLOB, key BLOB, PRIMARY KEY (rank, key)) WITHOUT ROWID`);
    sql.exec(`INSERT INTO ${registry} (id, signature, next) VALUES (?, ?, ?)`, id, signature, next ?? null);
  }

  setNext(id: number, next: Uint8Array | undefined): void {
    this.sql.exec(`UPDATE ${this.registry} SET next = ? WHERE id = ?`, next ?? null, id);
  }

  drop(id: number): void {
    this.sql.exec(`DROP TABLE IF EXISTS ${this.nameOf(id)}`);
    this.sql.exec(`DELETE FROM ${this.registry} WHERE id = ?`, id);
  }

  dropAll(): void {
    for (const { id } of this.all()) this.drop(id);
    this.sql.exec(`DROP TABLE IF EXISTS ${this.registry}`);
  }

  add(id: number, { rank, key }: IndexEntry): void {
    this.sql.exec(`INSERT OR IGNORE INTO ${this.nameOf(id)} (rank, key) VALUES (?, ?)`, rank, key);
  }

  remove(id: number, { rank, key }: IndexEntry): void {
    this.sql.exec(`DELETE FROM ${this.nameOf(id)} WHERE rank = ? AND key = ?`, rank, key);
  }

  /** The entries after one, in order. `expected` is how many the caller is likely to take. */
  *scan(id: number, after: IndexEntry | undefined, expected: number, descending: boolean): Generator<IndexEntry> {
    const [past, order] = descending ? ["<", "DESC"] : [">", "ASC"];
    for (let last = after, count = Math.min(expected, ENTRY_BATCH); ; count = Math.min(2 * count, ENTRY_BATCH)) {
      const where = last ? `WHERE (rank, key) ${past} (?, ?)` : "";
      const query = `SELECT rank, key FROM ${this.nameOf(id)} ${where} ORDER BY rank ${order}, key ${order} LIMIT ?`;
      const found = this.sql.exec(query, ...(last ? [last.rank, last.key] : []), count);
      for (const { rank, key } of found) {
        last = { rank: bytesIn(rank), key: bytesIn(key) };
        yield last;
      }
      if (found.length < count) return;
    }
  }

  private nameOf(id: number): string {
    return `${this.registry}_${id}`;
  }
}

const ENTRY_BATCH = 512;
