// What rows, timers, tasks and messages share when stored data does not fit today's rules (DP3).

import { isValues, type Values } from "../../base/data.ts";
import { Fault, messageOf, show } from "../../base/errors.ts";
import type { Config } from "./config.ts";

/** The error's code, and the end of a sentence that begins with what was stored. */
export function describeMisfit({ migrateData }: Config, cause: unknown): [code: string, problem: string] {
  const problem = `does not fit the rules: ${messageOf(cause)} It is kept`;
  return migrateData
    ? ["migration_failed", `${problem} until migrateData mends or drops it.`]
    : ["needs_migration", `${problem}: give the rules a migrateData.`];
}

/** Checks what `migrateData` has returned. Null means that the data is to be dropped. */
export function checkMigratedData(migrated: unknown): Values | null {
  if (migrated === null || (isValues(migrated) && !(migrated instanceof Promise))) return migrated;
  throw new Error(`migrateData must return the fields or null, not ${show(migrated)}.`);
}

/** How long stored work waits for a table's new index before it is tried again. */
export const INDEX_WAIT_MS = 10_000;

/**
 * What a handler would have to wait for, if it failed only because a table is not ready for today's rules. A player can be
 * refused and call again. Stored work has no such caller, so it is kept.
 */
export function awaitedBy(error: unknown): "deploy" | "index" | undefined {
  if (!(error instanceof Fault)) return undefined;
  if (error.code === "index_building") return "index";
  return error.code === "needs_migration" || error.code === "migration_failed" ? "deploy" : undefined;
}
