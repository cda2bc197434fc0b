import type { Values } from "../../base/data.ts";
import { sameValue } from "../../schema/values.ts";
import type { ReplicaEntity, WireField } from "../replica/entity.ts";
import type { Correction } from "../replica/signals.ts";

/** Below this, two results of the same arithmetic count as agreeing. */
const TOLERANCE = 1e-9;

/**
 * The volatile fields in which the room disagrees with a prediction. Undefined unless one of them is continuous, or has
 * been changed by the prediction since its `start`: the rest are the room's own business. A prediction from numbers that
 * were `rounded` may be off by that rounding, at its start and again at its end.
 */
export function disagreements(
  { object, type }: ReplicaEntity,
  predicted: Values,
  start: Values,
  rounded: boolean,
): Correction<unknown>["fields"] | undefined {
  const coarsest = Math.max(...type.fields.map(({ scale }) => scale?.precision ?? 0));
  const disagrees = ({ name, scale }: WireField) => {
    if (!scale?.continuous) return !sameValue(predicted[name], object[name]);
    const tolerance = TOLERANCE + (rounded ? 2 * (scale.precision || coarsest) : 0);
    return Math.abs(scale.shortWay(Number(predicted[name]) - Number(object[name]))) > tolerance;
  };
  const wrong = type.fields.filter((field) => field.known && field.spec.volatile && disagrees(field));
  if (!wrong.some(({ name, scale }) => scale?.continuous || predicted[name] !== start[name])) return undefined;
  return Object.fromEntries(wrong.map(({ name }) => [name, { predicted: predicted[name], actual: object[name] }]));
}
