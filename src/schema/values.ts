import { sameBytes } from "../base/bytes.ts";
import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { isCount, isFiniteNumber, isText, isValues, trusted, type Values } from "../base/data.ts";
import { Fault, type RoomError, show } from "../base/errors.ts";
import { FrozenMap, itemsOf } from "./maps.ts";
import { byName, type NamedSpec, type Ref, type Spec, unknownKind } from "./spec.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const NIL_UUID = "00000000-0000-0000-0000-000000000000";

export function invalidValue(path: string, expected: string, value: unknown): RoomError {
  return new Fault("invalid_value", `${path} must be ${expected}, not ${show(value)}.`);
}

/**
 * The value as a field holds it, a frozen copy where it is not a primitive. Otherwise throws `invalid_value`.
 * `refers` says what counts as a reference.
 */
export function checkValue(spec: Spec, value: unknown, path: string, refers = isRef): unknown {
  switch (spec.kind) {
    case "bool":
    case "trigger":
      if (typeof value === "boolean") return value;
      throw invalidValue(path, "true or false", value);
    case "int":
    case "fixed": {
      const whole = spec.kind === "int";
      const fits = isFiniteNumber(value) && value >= spec.min && value <= spec.max;
      if (fits && (!whole || Number.isInteger(value))) return value + 0;
      throw invalidValue(path, `${whole ? "an integer" : "a number"} from ${spec.min} to ${spec.max}`, value);
    }
    case "float":
    case "angle":
      if (isFiniteNumber(value)) return value + 0;
      throw invalidValue(path, "a finite number", value);
    case "string":
      if (isText(value, spec.max)) return value;
      throw invalidValue(path, `well-formed text of at most ${spec.max} characters`, value);
    case "bytes":
      if (value instanceof Uint8Array && value.length <= spec.max) return new Uint8Array(value);
      throw invalidValue(path, `a Uint8Array of at most ${spec.max} bytes`, value);
    case "enum":
      if (typeof value === "string" && spec.values.includes(value)) return value;
      throw invalidValue(path, `one of ${spec.values.join(", ")}`, value);
    case "uuid":
      if (typeof value === "string" && UUID.test(value)) return value.toLowerCase();
      throw invalidValue(path, "a UUID", value);
    case "ref":
      if (value === null) return null;
      if (refers(value) && value.type === spec.type) return refTo(value);
      throw invalidValue(path, `a reference to a ${spec.type}`, value);
    case "list":
      if (!Array.isArray(value) || value.length > spec.max)
        throw invalidValue(path, `a list of at most ${spec.max}`, value);
      return Object.freeze(Array.from(value, (item, index) => checkValue(spec.of, item, `${path}[${index}]`, refers)));
    case "map":
      return checkMap(spec, value, path, (of, item, at) => checkValue(of, item, at, refers));
    case "struct":
      return checkFields(spec.fields, value, path, refers);
    case "optional":
      return value === undefined || value === null ? undefined : checkValue(spec.of, value, path, refers);
    default:
      return unknownKind(spec);
  }
}

/** A map may be given as a `Map`, as a plain object, or flattened. */
export function checkMap(spec: Spec & { kind: "map" }, value: unknown, path: string, checkItem: typeof checkValue) {
  const plain = isValues(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  const entries: unknown = plain ? Object.entries(value) : itemsOf(value);
  if (!Array.isArray(entries) || !entries.every((entry) => Array.isArray(entry) && entry.length === 2)) {
    throw invalidValue(path, "a Map or a plain object", value);
  }
  if (entries.length > spec.max) throw tooManyKeys(path, spec.max);
  return new FrozenMap(
    entries.map(([key, item]) => [checkKey(key, path), checkItem(spec.of, item, itemPath(path, key))]),
  );
}

export function checkKey(key: unknown, path: string): string {
  if (isText(key, CLIENT_LIMITS.keyLength)) return key;
  throw invalidValue(`A key of ${path}`, `well-formed text of at most ${CLIENT_LIMITS.keyLength} characters`, key);
}

export function tooManyKeys(path: string, max: number): RoomError {
  return new Fault("invalid_value", `${path} may have at most ${max} keys.`);
}

export function itemPath(path: string, key: string): string {
  return `${path}[${show(key)}]`;
}

export function isRef(value: unknown): value is Ref {
  return isValues(value) && typeof value.type === "string" && isKeyPart(value.id) && isKeyPart(value.generation);
}

/** On a client, what a predicted command has spawned has a negative id until the room answers (PR1). */
export function isRefOrGuess(value: unknown): value is Ref {
  return isRef(isValues(value) && Number(value.id) < 0 ? { ...value, id: -Number(value.id) } : value);
}

/** A reference can come from a client's input, and a larger number could be written but not read back. */
function isKeyPart(value: unknown): boolean {
  return isCount(value) && value < 2 ** 32;
}

export function refTo({ type, id, generation }: Ref): Ref {
  return Object.freeze({ type, id, generation });
}

export function isRequired(spec: Spec): boolean {
  return spec.default === undefined && spec.kind !== "optional";
}

/** Checks an object that must have every field which is neither optional nor has a default, and no others. */
export function checkFields(fields: readonly NamedSpec[], value: unknown, path: string, refers = isRef): Values {
  const given = checkKeys(fields, value, path);
  return mapFields(fields, (field) => {
    const missing = given[field.name] === undefined && !isRequired(field);
    return missing ? defaultOf(field) : checkValue(field, given[field.name], `${path}.${field.name}`, refers);
  });
}

/** Checks an object that may leave out any field. Those come from `base`, or else are their defaults. */
export function checkSomeFields(fields: readonly NamedSpec[], value: unknown, path: string, base?: Values): Values {
  const given = checkKeys(fields, value ?? {}, path);
  return mapFields(fields, (field) => {
    const { name } = field;
    const clears = field.kind === "optional" && name in given;
    if (given[name] !== undefined || clears) return checkValue(field, given[name], `${path}.${name}`);
    return base ? base[name] : defaultOf(field);
  });
}

export function checkKeys(fields: readonly NamedSpec[], value: unknown, path: string): Values {
  if (!isValues(value)) throw invalidValue(path, "an object", value);
  for (const key in value) {
    if (!byName(fields, key)) throw new Fault("invalid_value", `${path} has no field ${show(key)}.`);
  }
  return value;
}

/** Checks the options that a game has passed to a method, so that a misspelt one is not passed over. */
export function checkOptionNames(options: unknown, known: readonly string[], method: string): Values {
  if (!isValues(options)) throw invalidValue(`The options of ${method}`, "an object", options);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw invalidValue(`An option of ${method}`, `one of ${known.join(", ")}`, unknown);
  return options;
}

export function mapFields(fields: readonly NamedSpec[], valueFor: (field: NamedSpec) => unknown): Values {
  const values: Values = {};
  for (const field of fields) values[field.name] = valueFor(field);
  return Object.freeze(values);
}

export function defaultOf(spec: Spec): unknown {
  if (spec.default !== undefined) {
    return typeof spec.default === "object" ? checkValue(spec, spec.default, "A default") : spec.default;
  }
  switch (spec.kind) {
    case "bool":
    case "trigger":
      return false;
    case "int":
    case "fixed":
      return Math.min(Math.max(0, spec.min), spec.max);
    case "float":
    case "angle":
      return 0;
    case "string":
      return "";
    case "bytes":
      return new Uint8Array();
    case "enum":
      return spec.values[0];
    case "uuid":
      return NIL_UUID;
    case "ref":
      return null;
    case "list":
      return Object.freeze([]);
    case "map":
      return new FrozenMap();
    case "struct":
      return mapFields(spec.fields, defaultOf);
    case "optional":
      return undefined;
    default:
      return unknownKind(spec);
  }
}

type Replacer = (ref: Ref | null, path: string) => unknown;

/** Checked fields, with every reference in them, however deep, replaced. */
export function replaceRefs(fields: readonly NamedSpec[], values: Values, path: string, replace: Replacer): Values {
  return mapFields(fields, (field) => replaceIn(field, values[field.name], `${path}.${field.name}`, replace));
}

function replaceIn(spec: Spec, value: unknown, path: string, replace: Replacer): unknown {
  switch (spec.kind) {
    case "bool":
    case "trigger":
    case "int":
    case "fixed":
    case "float":
    case "angle":
    case "string":
    case "bytes":
    case "enum":
    case "uuid":
      return value;
    case "ref":
      return replace(trusted(value), path);
    case "optional":
      return value === undefined ? value : replaceIn(spec.of, value, path, replace);
    case "struct":
      return replaceRefs(spec.fields, trusted(value), path, replace);
    case "list": {
      const items = trusted<unknown[]>(value);
      return Object.freeze(items.map((item, index) => replaceIn(spec.of, item, `${path}[${index}]`, replace)));
    }
    case "map": {
      const entries = [...trusted<FrozenMap>(value)];
      return new FrozenMap(entries.map(([key, item]) => [key, replaceIn(spec.of, item, itemPath(path, key), replace)]));
    }
    default:
      return unknownKind(spec);
  }
}

/** Whether two checked values are equal. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (a instanceof Uint8Array && b instanceof Uint8Array) return sameBytes(a, b);
  const [left, right] = [partsOf(a), partsOf(b)];
  return left.length === right.length && left.every((item, index) => sameValue(item, right[index]));
}

function partsOf(value: object): readonly unknown[] {
  return value instanceof Map || Array.isArray(value) ? itemsOf(value) : Object.values(value);
}
