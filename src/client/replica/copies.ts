// A copy of an entity has the key that the entity had then. That key is void after travel, and a guess gets another
// when the room answers. So wherever the client takes a reference, a copy stands for the object that it was made from.
import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import { isValues } from "../../base/data.ts";
import { isRef } from "../../schema/values.ts";
import type { EntityObject } from "./entity.ts";

const originals = new WeakMap<object, EntityObject>();

/** Freezes `copy`, which from now on stands for `original`. */
export function sealCopy(copy: EntityObject, original: EntityObject): EntityObject {
  originals.set(copy, original);
  return Object.freeze(copy);
}

/** Anything that is not a copy is given back. */
export function originalOf(value: unknown): unknown {
  return (isValues(value) && originals.get(value)) || value;
}

/** By object, what it was replaced by when it was searched, and how deep that search went. */
type Searched = Map<object, { depth: number; result: unknown }>;

/** A call's arguments, with each copy replaced by its original. A part that holds no copy stays the same object. */
export function withOriginals(args: unknown): unknown {
  return search(args, CLIENT_LIMITS.fieldDepth, new Map());
}

/** The arguments are not checked yet. They may have cycles, and a game may have hung its whole scene on an entity. */
function search(value: unknown, depth: number, searched: Searched): unknown {
  if (typeof value !== "object" || !value || ArrayBuffer.isView(value)) return value;
  if (depth < 0 || originals.has(value) || isRef(value)) return originalOf(value);
  const earlier = searched.get(value);
  if (earlier && earlier.depth >= depth) return earlier.result;
  searched.set(value, { depth, result: value });
  const before: [string, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const after = before.map(([key, part]) => [key, search(part, depth - 1, searched)] as const);
  if (after.every(([, part], place) => Object.is(part, before[place][1]))) return value;
  const result = rebuilt(value, after);
  searched.set(value, { depth, result });
  return result;
}

/** A map keeps its order, a list its holes, and a class's instance its getters. */
function rebuilt(value: object, parts: (readonly [string, unknown])[]): unknown {
  if (value instanceof Map) return new Map(parts);
  if (Array.isArray(value)) return Object.assign([...value], Object.fromEntries(parts));
  return Object.setPrototypeOf(Object.fromEntries(parts), Object.getPrototypeOf(value));
}
