import { trusted } from "../base/data.ts";
import { withParts } from "./maps.ts";

/** The values that were found to hold no bytes. A game may read its settings in every turn of a loop. */
const shareable = new WeakSet<object>();

/**
 * A checked value as a game is given it, so that it cannot be changed behind the room's back (DT1). Lists, structs and
 * maps are frozen and can be shared. Bytes cannot be frozen, so they are copied, along with whatever holds them.
 */
export function lend<T>(value: T): T {
  if (typeof value !== "object" || value === null || shareable.has(value)) return value;
  const lent = copyBytes(value);
  if (lent === value) shareable.add(value);
  return trusted(lent);
}

function copyBytes(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  return value instanceof Uint8Array ? value.slice() : withParts(value, copyBytes);
}
