import type { RowChanges } from "../core/transaction.ts";
import type { Destroyed } from "./entities.ts";
import type { ChunkEdit } from "./terrain.ts";

/** What one tick did to the world. The persister and the replicator both read it, and neither writes to the other. */
export interface WorldChanges {
  readonly rows: RowChanges;
  readonly destroyed: readonly Destroyed[];
  /** By chunk key. */
  readonly chunks: ReadonlyMap<number, ChunkEdit>;
}
