import { trusted } from "../base/data.ts";

/** A map as a checked value. It is a real `Map`, so it can be spread, printed and compared as one. */
export class FrozenMap<V = unknown> extends Map<string, V> {
  constructor(entries: Iterable<readonly [string, V]> = []) {
    super();
    for (const [key, value] of entries) super.set(key, value);
    Object.freeze(this);
  }

  override set(): never {
    return refuseChange();
  }

  override delete(): never {
    return refuseChange();
  }

  override clear(): never {
    return refuseChange();
  }

  toJSON(): Record<string, V> {
    return Object.fromEntries(this);
  }
}

// Assertion libraries tell two maps apart by this.
Object.defineProperty(FrozenMap.prototype, "constructor", { value: Map });

function refuseChange(): never {
  throw new TypeError("This map is read-only. Only an entity's own map can be changed, and only in the room.");
}

/** A list's items, or a map's entries. */
export function itemsOf(collection: unknown): readonly unknown[] {
  return collection instanceof Map ? [...collection] : trusted(collection);
}

/** A frozen list, struct or map with `change` applied to each of its parts. It is the same object if none has changed. */
export function withParts(value: object, change: (part: unknown, key: string) => unknown): unknown {
  const parts: [string, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const changed = parts.map(([key, part]) => [key, change(part, key)] as const);
  if (changed.every(([, part], place) => part === parts[place][1])) return Object.freeze(value);
  if (value instanceof Map) return new FrozenMap(changed);
  return Object.freeze(Array.isArray(value) ? changed.map(([, part]) => part) : Object.fromEntries(changed));
}

/**
 * A checked value as MessagePack carries it, with each map as a list of `[key, value]`. Decoded into an object, a map
 * would lose its order and the key `__proto__`. Checking the result gives the value back.
 */
export function flattenMaps<T>(value: T): T {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  if (value instanceof Map) return trusted(Array.from(value, ([key, item]) => [key, flattenMaps(item)]));
  return trusted(withParts(value, flattenMaps));
}
