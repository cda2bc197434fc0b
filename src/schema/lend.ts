import { trusted } from "../base/data.ts";

/** The values that were found to hold no bytes. A game may read its settings in every turn of a loop. */
const shareable = new WeakSet<object>();

/**
 * A checked value as a game is given it, so that it cannot be changed behind the room's back (DT1). Lists and structs
 * are frozen and can be shared. Bytes cannot be frozen, so they are copied, along with whatever holds them.
 */
export function lend<T>(value: T): T {
  if (typeof value !== "object" || value === null || shareable.has(value)) return value;
  const lent = copyBytes(value);
  if (lent === value) shareable.add(value);
  return trusted(lent);
}

function copyBytes(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return value.slice();
  const parts = Object.entries(value);
  const copies = parts.map(([, part]) => copyBytes(part));
  if (copies.every((copy, place) => copy === parts[place][1])) return Object.freeze(value);
  if (Array.isArray(value)) return Object.freeze(copies);
  return Object.freeze(Object.fromEntries(parts.map(([key], place) => [key, copies[place]])));
}
