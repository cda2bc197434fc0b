import type { Values } from "../base/data.ts";
import { type NamedSpec, type Ref, type Spec, unknownKind } from "../schema/spec.ts";

/** Games seldom mean all of a wide or open range, so numbers stay this close to the value nearest zero. */
const REACH = 256;
const OPEN_RANGE = 2 ** 31;
const OPEN_REACH = 16;
const MAX_LENGTH = 8;

/** Where a bot's choices come from. */
interface Chance {
  /** From 0 up to 1. */
  random(): number;
  /** The entities of a type that a reference may name. */
  refs(type: string): readonly Ref[];
}

function between(min: number, max: number, { random }: Chance): number {
  const centre = Math.min(Math.max(0, min), max);
  const reach = max - min > OPEN_RANGE ? OPEN_REACH : REACH;
  const low = Math.max(min, centre - reach);
  return low + random() * (Math.min(max, centre + reach) - low);
}

function randomValue(spec: Spec, chance: Chance): unknown {
  const below = (count: number) => Math.floor(chance.random() * count);
  const several = <T>(max: number, item: () => T) => Array.from({ length: Math.min(max, 1 + below(MAX_LENGTH)) }, item);
  switch (spec.kind) {
    case "bool":
      return below(2) === 0;
    case "trigger":
      return below(4) === 0;
    case "int":
      return Math.round(between(spec.min, spec.max, chance));
    case "fixed":
      return Math.min(spec.max, between(spec.min, spec.max, chance));
    case "float":
      return between(-1, 1, chance);
    case "angle":
      return between(-Math.PI, Math.PI, chance);
    case "string":
      return String.fromCharCode(...several(spec.max, () => 97 + below(26)));
    case "bytes":
      return Uint8Array.from(several(spec.max, () => below(256)));
    case "enum":
      return spec.values[below(spec.values.length)];
    case "uuid":
      return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", () => below(16).toString(16));
    case "ref": {
      const refs = chance.refs(spec.type);
      return refs[below(refs.length)] ?? null;
    }
    case "list":
      return several(Math.min(spec.max, 3), () => randomValue(spec.of, chance));
    case "map": {
      const key = () => String.fromCharCode(97 + below(26));
      return new Map(several(Math.min(spec.max, 3), () => [key(), randomValue(spec.of, chance)] as const));
    }
    case "struct":
      return randomValues(spec.fields, chance);
    case "optional":
      return below(2) === 0 ? undefined : randomValue(spec.of, chance);
    default:
      return unknownKind(spec);
  }
}

/** A value for each field, within its type and range. */
export function randomValues(fields: readonly NamedSpec[], chance: Chance): Values {
  return Object.fromEntries(fields.map((field) => [field.name, randomValue(field, chance)]));
}
