import { isValues, type Values } from "../../base/data.ts";
import { messageOf, RoomError, show } from "../../base/errors.ts";
import { carryFields } from "../../schema/compatibility.ts";
import { findStrayValue } from "../../schema/losses.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import type { Config, StoredData } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { Transaction } from "../core/transaction.ts";

/** `dropped` is the game's wish. What is `stranded` stays stored and does not run, until a deploy can read it. */
export type Fitted = Values | "dropped" | "stranded";

interface Needs {
  config: Config;
  log: RoomLog;
  transaction: Transaction;
}

/** Fits the arguments of work that an earlier deploy may have stored to today's rules, losing no value unasked (DP3). */
export class StoredArguments {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** `fields` is undefined when the rules no longer have that name. `version` is that of the rules which stored it. */
  fit(data: StoredData, version: number, fields: readonly NamedSpec[] | undefined): Fitted {
    const { config, log } = this.needs;
    try {
      if (config.migrateData && version < config.version) return this.migrate(data, version, fields);
      try {
        return carryWhole(data, fields);
      } catch (misfit) {
        if (!config.migrateData) throw misfit;
        return this.migrate(data, version, fields);
      }
    } catch (cause) {
      const { kind, name } = data;
      const [code, advice] = config.migrateData
        ? ["migration_failed", "It is kept until migrateData mends or drops it."]
        : ["needs_migration", "It is kept: give the rules a migrateData."];
      const problem = `A stored ${kind} ${name} does not fit the rules: ${messageOf(cause)} ${advice}`;
      log.report(`${kind === "timer" ? "actions" : "tasks"}.${name}`, new RoomError(code, problem, { cause }));
      return "stranded";
    }
  }

  private migrate(data: StoredData, version: number, fields: readonly NamedSpec[] | undefined): Fitted {
    const { config, transaction } = this.needs;
    // It may change what it is given, and what is stored has to stay as it is.
    const migrated = config.migrateData?.(structuredClone(data), version);
    transaction.refusePromise(migrated);
    if (migrated === null) return "dropped";
    if (!isValues(migrated)) throw new Error(`migrateData must return the fields or null, not ${show(migrated)}.`);
    return carryWhole({ ...data, fields: migrated }, fields);
  }
}

function carryWhole({ kind, name, fields: values }: StoredData, fields: readonly NamedSpec[] | undefined): Values {
  if (!fields) throw new Error(`They have no such ${kind === "timer" ? "action" : kind}.`);
  const stray = findStrayValue({ kind: "struct", fields }, values, name);
  if (stray) throw new Error(`${stray}.`);
  return carryFields(fields, values, name);
}
