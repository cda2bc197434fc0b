import { RoomError } from "../../../base/errors.ts";
import { ENTITY_SEARCH_LENGTH, type InspectedEntity, keyText } from "../../../protocol/inspection.ts";

/** What one request may read, in characters. Every value counts for a few, so that small ones are not free. */
const BUDGET = 2 * 1024 * 1024;
const VALUE_COST = 32;

/**
 * One request's search of entities. Text is found anywhere in a string or a map's key, and a number has to be whole.
 * `field=value` asks for all of one field's value. Case is ignored.
 */
export class EntitySearch {
  private readonly text: string;
  private readonly condition: { field: string; value: string } | undefined;
  private spent = 0;

  constructor(text: string) {
    if (text.length > ENTITY_SEARCH_LENGTH) {
      throw new RoomError("invalid_value", `search must be at most ${ENTITY_SEARCH_LENGTH} characters.`);
    }
    this.text = text.toLowerCase();
    const parts = text.match(/^([^\s=]+) *= *(.*)$/s);
    this.condition = parts ? { field: parts[1], value: parts[2].toLowerCase() } : undefined;
  }

  /** Whether the page has to end here, and leave the rest to the next request. */
  get isSpent(): boolean {
    return this.spent >= BUDGET;
  }

  matches(entity: InspectedEntity): boolean {
    const { text, condition } = this;
    const { fields, ownerId, team } = entity;
    if (condition && Object.hasOwn(fields, condition.field)) {
      return this.holds(fields[condition.field], condition.value, "whole");
    }
    return keyText(entity) === text || this.holds([ownerId ?? "", team ?? "", ...Object.values(fields)], text, "part");
  }

  private holds(value: unknown, wanted: string, extent: "whole" | "part"): boolean {
    this.spent += VALUE_COST;
    if (typeof value === "string") {
      this.spent += value.length;
      return extent === "whole" ? value.toLowerCase() === wanted : value.toLowerCase().includes(wanted);
    }
    // The inspector shows three decimals, and what it shows has to be findable.
    if (typeof value === "number") return String(value) === wanted || String(Number(value.toFixed(3))) === wanted;
    if (typeof value !== "object" || value === null) return String(value) === wanted;
    if (value instanceof Uint8Array) return false;
    const items = value instanceof Map || Array.isArray(value) ? value : Object.values(value);
    for (const item of items) if (this.holds(item, wanted, extent)) return true;
    return false;
  }
}
