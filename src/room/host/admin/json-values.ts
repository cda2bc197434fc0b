// A game's values as the admin API carries them: plain JSON, with bytes as lists of numbers and maps as objects.
import { isCount, isValues, type Values } from "../../../base/data.ts";
import { byName, type NamedSpec, type Spec } from "../../../schema/spec.ts";
import { invalidValue, itemPath } from "../../../schema/values.ts";

export function valuesAsJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, part) => {
    if (part instanceof Map) return Object.fromEntries(part);
    return part instanceof Uint8Array ? [...part] : part;
  });
}

/** Whether a field's value is the one that a client has as JSON. The order of an object's keys does not count. */
export function sameAsJson(value: unknown, json: unknown): boolean {
  return sameJson(JSON.parse(valuesAsJson(value)), json);
}

function sameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, place) => sameJson(item, b[place]));
  }
  if (!isValues(a) || !isValues(b)) return a === b;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && sameJson(a[key], b[key]))
  );
}

/** Turns lists of numbers into bytes wherever the fields have bytes. All else is left for the fields' own checks. */
export function fieldsFromJson(fields: readonly NamedSpec[], given: Values, path: string): Values {
  return Object.fromEntries(
    Object.entries(given).map(([name, json]) => {
      const field = byName(fields, name);
      return [name, field ? fromJson(field, json, `${path}.${name}`) : json];
    }),
  );
}

function fromJson(spec: Spec, json: unknown, path: string): unknown {
  if (spec.kind === "bytes") {
    const fits = Array.isArray(json) && json.length <= spec.max && json.every((byte) => isCount(byte) && byte < 256);
    if (fits) return Uint8Array.from(json);
    throw invalidValue(path, `a list of at most ${spec.max} whole numbers from 0 to 255`, json);
  }
  if (spec.kind === "optional" && json !== null) return fromJson(spec.of, json, path);
  if (spec.kind === "struct" && isValues(json)) return fieldsFromJson(spec.fields, json, path);
  if (spec.kind === "list" && Array.isArray(json)) {
    return json.map((item, place) => fromJson(spec.of, item, `${path}[${place}]`));
  }
  if (spec.kind === "map" && isValues(json)) {
    return new Map(Object.entries(json).map(([key, item]) => [key, fromJson(spec.of, item, itemPath(path, key))]));
  }
  return json;
}
