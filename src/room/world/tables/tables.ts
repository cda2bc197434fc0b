import { TableCatalog, type TableSize } from "./catalog.ts";
import { TableIndexes } from "./indexes.ts";
import { TableQuery } from "./query.ts";
import { RowCodec } from "./row-codec.ts";
import { GameTable, type TableNeeds } from "./table.ts";

/** The game's tables. One that the rules no longer have keeps its rows, and has them again if it comes back. */
export class Tables {
  readonly catalog = new TableCatalog();
  readonly indexes: TableIndexes;
  readonly all: readonly GameTable[];
  private readonly needs: TableNeeds;

  constructor(given: Omit<TableNeeds, "catalog" | "indexes" | "totalBytes">) {
    const { catalog } = this;
    const codecs = given.config.tables.map((spec) => new RowCodec(spec, given.config, catalog));
    const totalBytes = () => this.all.reduce((sum, table) => sum + table.unstoredBytes, catalog.sizeOf().bytes);
    this.indexes = new TableIndexes({ ...given, catalog }, codecs);
    this.needs = { ...given, catalog, indexes: this.indexes, totalBytes };
    this.all = codecs.map((codec) => new GameTable(codec, this.needs));
  }

  query(table: GameTable, options: unknown): TableQuery {
    return new TableQuery(table, this.needs, options);
  }

  sizeOf(table: GameTable): TableSize {
    return this.catalog.sizeOf(table.codec.name);
  }

  /** Inside a commit, before the catalog's changes are taken: writes what the tick has set and deleted. */
  flush(): void {
    for (const table of this.all) table.flush();
  }
}
