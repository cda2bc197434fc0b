import * as v from "valibot";
import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { fromRecordedFields, toRecordedFields } from "../../protocol/recorded-values.ts";
import { carryFields } from "../../schema/compatibility.ts";
import { refuseStrayValues } from "../../schema/losses.ts";
import { byName, type NamedSpec } from "../../schema/spec.ts";
import { checkFields, defaultOf, isRequired, sameValue } from "../../schema/values.ts";
import { countShape, valuesShape } from "../../storage/shapes.ts";
import type { Config, StoredData } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import { checkMigratedData, describeMisfit } from "../core/misfits.ts";
import type { Transaction } from "../core/transaction.ts";

/** `dropped` is the game's wish. What is `stranded` stays stored and does not run, until a deploy can read it. */
type Fitted = Values | "dropped" | "stranded";

/** What is stored of the arguments of a timer, a task or a message. */
export interface StoredWork {
  /** As recorded values, so that a later deploy can tell a map from a list. */
  readonly args: Values;
  /** The arguments that were at their defaults, and so can be taken back with nothing lost (DP2). */
  readonly defaulted: string[];
  /** The version of the rules that stored it. */
  readonly version: number;
}

export const STORED_WORK_SHAPES = { args: valuesShape, defaulted: v.array(v.string()), version: countShape };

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

  /** Checks the arguments of new work, and notes what a later deploy needs to know of them. */
  store(fields: readonly NamedSpec[], given: unknown, name: string): StoredWork {
    const args = checkFields(fields, given ?? {}, name);
    const defaults = fields.filter((field) => !isRequired(field) && sameValue(args[field.name], defaultOf(field)));
    const { version } = this.needs.config;
    return { args: toRecordedFields(args), defaulted: defaults.map((field) => field.name), version };
  }

  /** `fields` is undefined when the rules no longer have that name. */
  fit(kind: StoredData["kind"], name: string, work: StoredWork, fields: readonly NamedSpec[] | undefined): Fitted {
    const { config, log } = this.needs;
    const { defaulted, version } = work;
    try {
      const args = fromRecordedFields(work.args);
      const data = { kind, name, fields: args };
      const lacking = fields?.some((field) => isRequired(field) && !(field.name in args));
      if (config.migrateData && (version < config.version || lacking)) return this.migrate(data, version, fields);
      try {
        const inUse = Object.entries(args).filter(([key]) => !defaulted.includes(key) || byName(fields ?? [], key));
        return carryArguments({ ...data, fields: Object.fromEntries(inUse) }, fields);
      } catch (misfit) {
        if (!config.migrateData) throw misfit;
        return this.migrate(data, version, fields);
      }
    } catch (cause) {
      const [code, problem] = describeMisfit(config, cause);
      log.report(`${ruleKindOf(kind)}s.${name}`, new RoomError(code, `A stored ${kind} ${name} ${problem}`, { cause }));
      return "stranded";
    }
  }

  private migrate(data: StoredData, version: number, fields: readonly NamedSpec[] | undefined): Fitted {
    const { config, transaction } = this.needs;
    // It may change what it is given, and what is stored has to stay as it is.
    const migrated = config.migrateData?.(structuredClone(data), version);
    transaction.refusePromise(migrated);
    const values = checkMigratedData(migrated);
    return values ? carryArguments({ ...data, fields: values }, fields) : "dropped";
  }
}

/** What the rules call the thing that takes these arguments. */
function ruleKindOf(kind: StoredData["kind"]): string {
  return kind === "timer" ? "action" : kind;
}

function carryArguments({ kind, name, fields: values }: StoredData, fields: readonly NamedSpec[] | undefined): Values {
  if (!fields) throw new Error(`They have no such ${ruleKindOf(kind)}.`);
  refuseStrayValues(fields, values, name);
  const unnamed = fields.find((field) => field.kind === "ref" && isRequired(field) && !(field.name in values));
  if (unnamed) throw new Error(`${name}.${unnamed.name} was added, and has no entity to name.`);
  return carryFields(fields, values, name);
}
