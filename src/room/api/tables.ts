import type { Values } from "../../base/data.ts";
import type { GameTable } from "../world/tables/table.ts";
import type { Tables } from "../world/tables/tables.ts";

/** `room.tables`. Every read decodes afresh, so a row's bytes are the game's own copy (DT1). */
export function tableFacades(tables: Tables): Readonly<Values> {
  const facadeOf = (table: GameTable) =>
    Object.freeze({
      get: (key: string) => table.get(key),
      set: (key: string, values: unknown) => table.set(key, values),
      delete: (key: string) => table.delete(key),
      list(options?: unknown) {
        const query = tables.query(table, options);
        return query.rows().take(query.limit).toArray();
      },
    });
  return Object.freeze(Object.fromEntries(tables.all.map((table) => [table.codec.name, facadeOf(table)])));
}
