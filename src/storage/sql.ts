export type SqlValue = number | string | Uint8Array | null;

/** The little that storage needs of SQLite: a Durable Object's in production, `node:sqlite` in tests. */
export interface Sql {
  /** Runs one statement. Blobs come back as `Uint8Array`. */
  exec(query: string, ...bindings: SqlValue[]): Record<string, unknown>[];
  /** Keeps all of the writes that `run` makes, or none if it throws. */
  transaction<T>(run: () => T): T;
  /** The billed count so far. */
  readonly rowsWritten: number;
  /** Set while a backup is being read, which has to keep what a write is about to replace: a blob, or a row by its key. */
  beforeOverwrite?: (table: string, place: number | Uint8Array) => void;
}

export function hasTable(sql: Sql, name: string): boolean {
  return sql.exec("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name).length > 0;
}

/** SQLite lets a column hold a value of any type. What is not bytes then fails its checksum. */
export function bytesIn(value: unknown): Uint8Array {
  return value instanceof Uint8Array ? value : new Uint8Array();
}
