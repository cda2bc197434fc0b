/** The little that storage needs of SQLite: a Durable Object's in production, `node:sqlite` in tests. */
export interface Sql {
  /** Runs one statement. Blobs come back as `Uint8Array`. */
  exec(query: string, ...bindings: (number | string | Uint8Array)[]): Record<string, unknown>[];
  /** Keeps all of the writes that `run` makes, or none if it throws. */
  transaction<T>(run: () => T): T;
  /** The billed count so far. */
  readonly rowsWritten: number;
  /** Set while a backup is being read, which has to keep what a write is about to replace. */
  beforeOverwrite?: (table: string, index: number) => void;
}
