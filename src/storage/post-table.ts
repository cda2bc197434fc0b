// What an object knows of other rooms is kept beside its room and not in it: no backup has it, and it outlives a close,
// a reset and a restore. It is read on demand, so memory does not grow with the number of rooms that have been in touch.
import type { GenericSchema } from "valibot";
import { packBriefly } from "../base/msgpack.ts";
import { StorageDamage } from "./blobs.ts";
import { seal, unseal } from "./rows.ts";
import { readPacked } from "./shapes.ts";
import { bytesIn, hasTable, type Sql } from "./sql.ts";

const PREFIX = "post_";
const encoder = new TextEncoder();

/** Drops every table but these, and those that are SQLite's or the platform's. */
export function dropAllButPostTables(sql: Sql): void {
  const own = "name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB ?";
  for (const { name } of sql.exec(`SELECT name FROM sqlite_master WHERE type = 'table' AND ${own}`, `${PREFIX}*`)) {
    sql.exec(`DROP TABLE "${name}"`);
  }
}

/**
 * Small records under text keys. Writes wait for `flush`, so that a tick's can join its commit. The first `flush` makes
 * the table.
 */
export class PostTable<Item> {
  private readonly unstored = new Map<string, { item: Item; expiresAtMs: number | undefined } | undefined>();
  private readonly name: string;
  private readonly shape: GenericSchema<unknown, Item>;
  private readonly sql: Sql;

  constructor(sql: Sql, name: string, shape: GenericSchema<unknown, Item>) {
    this.sql = sql;
    this.name = PREFIX + name;
    this.shape = shape;
  }

  private get exists(): boolean {
    return hasTable(this.sql, this.name);
  }

  get isEmpty(): boolean {
    return !this.exists || this.sql.exec(`SELECT 1 FROM ${this.name} LIMIT 1`).length === 0;
  }

  /** Infinity if nothing expires. */
  get nextExpiryMs(): number {
    const query = `SELECT min(expiresAtMs) AS atMs FROM ${this.name} WHERE expiresAtMs IS NOT NULL`;
    return this.exists ? Number(this.sql.exec(query)[0].atMs ?? Infinity) : Infinity;
  }

  get(key: string): Item | undefined {
    if (this.unstored.has(key)) return this.unstored.get(key)?.item;
    const rows = this.exists ? this.sql.exec(`SELECT data FROM ${this.name} WHERE key = ?`, key) : [];
    return rows.map(({ data }) => this.read(key, data))[0];
  }

  /** Some of the stored items that do not expire, with keys from `from` and before `to`. */
  lasting(from: string, to: string, most: number): Item[] {
    const query = `SELECT key, data FROM ${this.name} WHERE key >= ? AND key < ? AND expiresAtMs IS NULL LIMIT ?`;
    return this.exists ? this.sql.exec(query, from, to, most).map(({ key, data }) => this.read(String(key), data)) : [];
  }

  /** Without an item, removes it. */
  set(key: string, item: Item | undefined, expiresAtMs?: number): void {
    this.unstored.set(key, item === undefined ? undefined : { item, expiresAtMs });
  }

  /** Writes what has been set. It has to be called inside a transaction. */
  flush(): void {
    const { sql, name } = this;
    const writes = [...this.unstored];
    if (writes.length === 0) return;
    this.unstored.clear();
    if (!this.exists) {
      sql.exec(`CREATE TABLE ${name} (key TEXT PRIMARY KEY, data BLOB NOT NULL, expiresAtMs REAL) WITHOUT ROWID`);
      sql.exec(`CREATE INDEX ${name}_expiry ON ${name} (expiresAtMs) WHERE expiresAtMs IS NOT NULL`);
    }
    for (const [key, write] of writes) {
      const data = write && seal(encoder.encode(key), packBriefly(write.item));
      if (data) sql.exec(`INSERT OR REPLACE INTO ${name} VALUES (?, ?, ?)`, key, data, write.expiresAtMs ?? null);
      else sql.exec(`DELETE FROM ${name} WHERE key = ?`, key);
    }
  }

  /** Removes some of what has expired. */
  prune(nowMs: number, most: number): void {
    const expired = `SELECT key FROM ${this.name} WHERE expiresAtMs <= ? LIMIT ?`;
    if (this.exists) this.sql.exec(`DELETE FROM ${this.name} WHERE key IN (${expired})`, nowMs, most);
  }

  private read(key: string, data: unknown): Item {
    const contents = unseal({ key: encoder.encode(key), data: bytesIn(data) });
    if (!contents) throw new StorageDamage(`A stored row of ${this.name} fails its checksum.`);
    return readPacked(this.shape, contents, `row of ${this.name}`);
  }
}
