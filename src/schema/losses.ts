// What a deploy takes away from the fields that stored values were written under (ST6), and whether any value was using it (DP2).
import { isValues, type Values } from "../base/data.ts";
import { show } from "../base/errors.ts";
import type { CollectionSpec } from "./codec.ts";
import { carryFields, widens } from "./compatibility.ts";
import { byName, type NamedSpec, type RecordSpec, type Spec } from "./spec.ts";
import { defaultOf, sameValue } from "./values.ts";

export interface Loss {
  readonly problem: string;
  /** Whether it only takes back an addition, which loses nothing unless a value uses that. */
  readonly takesBack: boolean;
}

export function removal(what: string): Loss {
  return { problem: `${what} was removed`, takesBack: true };
}

export function* lossesOfRecords(stored: readonly RecordSpec[], current: readonly RecordSpec[]): Generator<Loss> {
  for (const { name, fields } of stored) {
    const next = byName(current, name);
    if (next) yield* lossesOfFields(fields, next.fields, name);
    else yield removal(name);
  }
}

function* lossesOfFields(from: readonly NamedSpec[], to: readonly NamedSpec[], path: string): Generator<Loss> {
  for (const field of from) {
    const next = byName(to, field.name);
    if (next) yield* lossesOf(field, next, `${path}.${field.name}`);
    else yield removal(`${path}.${field.name}`);
  }
}

function* lossesOf(from: Spec, to: Spec, path: string): Generator<Loss> {
  if (widens(from, to)) return;
  if (to.kind === "optional") {
    yield* lossesOf(present(from), to.of, path);
  } else if (from.kind === "struct" && to.kind === "struct") {
    yield* lossesOfFields(from.fields, to.fields, path);
  } else if (isCollection(from) && to.kind === from.kind) {
    if (to.max < from.max) yield { problem: `${path} was narrowed to ${to.max} items`, takesBack: false };
    yield* lossesOf(from.of, to.of, `${path}[]`);
  } else if (from.kind === "enum" && to.kind === "enum") {
    const takesBack = to.values.every((value) => from.values.includes(value));
    for (const value of from.values)
      if (!to.values.includes(value)) yield { problem: lostValue(path, value), takesBack };
  } else {
    const change = from.kind === to.kind ? "narrowed" : `retyped from ${from.kind} to ${to.kind}`;
    yield { problem: `${path} was ${change}`, takesBack: false };
  }
}

/** The first thing in some stored values that the new fields have no place for. A field at its default holds nothing. */
export function findLostData(
  from: readonly NamedSpec[],
  to: readonly NamedSpec[],
  values: Values,
  path: string,
): string | undefined {
  for (const field of from) {
    const [next, value, at] = [byName(to, field.name), values[field.name], `${path}.${field.name}`];
    if (!(field.name in values)) continue;
    if (!next && !sameValue(value ?? null, defaultOf(field) ?? null)) return removal(at).problem;
    const lost = next && findLostIn(present(field), present(next), value, at);
    if (lost) return lost;
  }
  return undefined;
}

function findLostIn(from: Spec, to: Spec, value: unknown, path: string): string | undefined {
  if (to.kind === "enum" && typeof value === "string" && !to.values.includes(value)) return lostValue(path, value);
  if (from.kind === "struct" && to.kind === "struct" && isValues(value)) {
    return findLostData(from.fields, to.fields, value, path);
  }
  if (!isCollection(from) || to.kind !== from.kind) return undefined;
  const losses = valuesIn(from, value).map((item) => findLostIn(present(from.of), present(to.of), item, `${path}[]`));
  return losses.find((lost) => lost !== undefined);
}

/** The first value that has no field, for values whose old fields are not known. */
export function findStrayValue(spec: Spec, value: unknown, path: string): string | undefined {
  const held = present(spec);
  if (isCollection(held)) {
    const strays = valuesIn(held, value).map((item) => findStrayValue(held.of, item, `${path}[]`));
    return strays.find((stray) => stray !== undefined);
  }
  if (held.kind !== "struct" || !isValues(value)) return undefined;
  for (const [name, member] of Object.entries(value)) {
    if (member === undefined || member === null) continue;
    const field = byName(held.fields, name);
    const stray = field ? findStrayValue(field, member, `${path}.${name}`) : removal(`${path}.${name}`).problem;
    if (stray) return stray;
  }
  return undefined;
}

function isCollection(spec: Spec): spec is CollectionSpec {
  return spec.kind === "list" || spec.kind === "map";
}

/** The values in a list, or in a map in any of the forms that it may be given in. */
function valuesIn({ kind }: CollectionSpec, collection: unknown): unknown[] {
  if (collection instanceof Map) return [...collection.values()];
  if (!Array.isArray(collection)) return kind === "map" && isValues(collection) ? Object.values(collection) : [];
  return kind === "map" ? collection.map((entry) => entry?.[1]) : collection;
}

function present(spec: Spec): Spec {
  return spec.kind === "optional" ? spec.of : spec;
}

function lostValue(path: string, value: string): string {
  return `The value ${show(value)} of ${path} was removed`;
}

/** Throws if `values` has something that none of the fields can hold. */
export function refuseStrayValues(fields: readonly NamedSpec[], values: Values, path: string): void {
  const stray = findStrayValue({ kind: "struct", fields }, values, path);
  if (stray) throw new Error(`${stray}.`);
}

/** As `carryFields`, but it throws rather than drop a value. */
export function carryWhole(fields: readonly NamedSpec[], values: Values, path: string): Values {
  refuseStrayValues(fields, values, path);
  return carryFields(fields, values, path);
}
