import type { InspectedRecord, InspectedRules } from "../../../protocol/inspection.ts";
import type { NamedSpec } from "../../../schema/spec.ts";
import { defaultOf } from "../../../schema/values.ts";
import type { Config } from "../../core/config.ts";
import type { ReadonlySlots } from "../../world/slots.ts";

/** `hasEntries` says whether the room has history stored, from these rules or earlier ones. */
export function describeRules(config: Config, slots: ReadonlySlots, hasEntries: boolean): InspectedRules {
  return {
    entities: slots.tables.map(({ name, fields, position }) => ({
      ...describeRecord(name, fields),
      position: position !== undefined,
    })),
    avatar: config.game.avatar ?? null,
    tables: config.tables.map(({ name, fields }) => describeRecord(name, fields)),
    actions: Array.from(config.actions, ([name, { args }]) => describeRecord(name, args)),
    history: config.history ? "recording" : hasEntries ? "stopped" : "none",
  };
}

function describeRecord(name: string, fields: readonly NamedSpec[]): InspectedRecord {
  return { name, fields: fields.map((field) => ({ ...field, default: undefined, initial: defaultOf(field) ?? null })) };
}
