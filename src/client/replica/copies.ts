// A copy of an entity has the key that the entity had then. That key is void after travel, and a guess gets another
// when the room answers. So wherever the client takes a reference, a copy stands for the object that it was made from.
import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import { isValues } from "../../base/data.ts";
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

/** A call's arguments, with each copy replaced by its original. A part that holds no copy stays the same object. */
export function withOriginals(value: unknown, depth: number = CLIENT_LIMITS.fieldDepth): unknown {
  if (typeof value !== "object" || !value || ArrayBuffer.isView(value)) return value;
  if (originals.has(value) || depth < 0) return originalOf(value);
  const before: [string, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const after = before.map(([key, part]) => [key, withOriginals(part, depth - 1)] as const);
  if (after.every(([, part], place) => Object.is(part, before[place][1]))) return value;
  return Array.isArray(value) ? after.map(([, part]) => part) : Object.fromEntries(after);
}
