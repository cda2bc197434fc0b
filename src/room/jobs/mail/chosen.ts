// Settings and join arguments in the mail. A letter has only those that were given, since the receiver's defaults may be newer.
import { isValues, type Values } from "../../../base/data.ts";
import { messageOf, RoomError } from "../../../base/errors.ts";
import { carryWhole } from "../../../schema/losses.ts";
import { flattenMaps } from "../../../schema/maps.ts";
import type { NamedSpec } from "../../../schema/spec.ts";
import { Unreadable } from "./letters.ts";

export function packChosen(checked: Values, given: unknown): unknown {
  return flattenMaps(Object.fromEntries(Object.entries(checked).filter(([name]) => isValues(given) && name in given)));
}

/** Loses no value (DP3). Nothing migrates these, so an older letter that does not fit is refused. Any other waits. */
export function fitChosen(fields: readonly NamedSpec[], chosen: Values, path: string, isOlder: boolean): Values {
  try {
    return carryWhole(fields, chosen, path);
  } catch (cause) {
    const problem = `The letter's ${path} do not fit the rules: ${messageOf(cause)}`;
    throw isOlder ? new RoomError("invalid_value", problem) : new Unreadable(problem, { cause });
  }
}
