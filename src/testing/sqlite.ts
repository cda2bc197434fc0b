import { DatabaseSync, type StatementSync } from "node:sqlite";
import type { Sql, SqlValue } from "../storage/sql.ts";

/** What production allows, though neither local workerd nor Node insists. */
const MOST_BINDINGS = 100;
const LARGEST_VALUE = 2_000_000;

/** The room's SQL port on an in-memory SQLite. */
export class MemorySql implements Sql {
  rowsWritten = 0;
  /** The rows that queries have given back, which is the least that production bills. */
  rowsRead = 0;
  /** The bytes of the blobs in the statements that wrote. */
  bytesWritten = 0;
  /** Called before each statement, so that a test can make one fail. */
  beforeExec: ((query: string) => void) | undefined;
  /** How many transactions are open. */
  depth = 0;
  private readonly database = new DatabaseSync(":memory:");
  private readonly statements = new Map<string, StatementSync>();

  /** The bytes of the blobs that it holds now. A table keeps them in a column named `data`. */
  get bytesStored(): number {
    const tables = this.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%data BLOB%'").all();
    const bytesIn = (table: unknown) =>
      this.prepare(`SELECT total(length(data)) AS bytes FROM "${table}"`).get()?.bytes;
    return tables.reduce((sum, { name }) => sum + Number(bytesIn(name)), 0);
  }

  exec(query: string, ...bindings: SqlValue[]): Record<string, unknown>[] {
    if (
      bindings.length > MOST_BINDINGS ||
      bindings.some((value) => typeof value !== "number" && (value?.length ?? 0) > LARGEST_VALUE)
    ) {
      throw new Error("A statement is past the limits of a Durable Object's SQLite.");
    }
    this.beforeExec?.(query);
    const statement = this.prepare(query);
    if (!/^(INSERT|UPDATE|DELETE)/.test(query)) {
      const rows = statement.all(...bindings);
      this.rowsRead += rows.length;
      return rows;
    }
    this.rowsWritten += Number(statement.run(...bindings).changes);
    for (const value of bindings) if (value instanceof Uint8Array) this.bytesWritten += value.length;
    return [];
  }

  transaction<T>(run: () => T): T {
    const { rowsWritten, bytesWritten } = this;
    this.prepare("SAVEPOINT work").run();
    this.depth++;
    try {
      return run();
    } catch (error) {
      this.prepare("ROLLBACK TO work").run();
      this.rowsWritten = rowsWritten;
      this.bytesWritten = bytesWritten;
      throw error;
    } finally {
      this.depth--;
      this.prepare("RELEASE work").run();
    }
  }

  /** The same database for one copy of a room, which fails once that copy has been killed. */
  while(isAlive: () => boolean): Sql {
    const sql = this;
    return {
      exec(query, ...bindings) {
        if (!isAlive()) throw new Error("This copy of the room has been killed.");
        return sql.exec(query, ...bindings);
      },
      transaction: (run) => sql.transaction(run),
      get rowsWritten() {
        return sql.rowsWritten;
      },
    };
  }

  private prepare(query: string): StatementSync {
    const statement = this.statements.get(query) ?? this.database.prepare(query);
    this.statements.set(query, statement);
    return statement;
  }
}
