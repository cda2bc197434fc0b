// What a value takes on the heap of a 64-bit V8, worked out and never measured, so that it is the same in every run and
// after every boot. Where the engine may share or compress, it is taken not to.

const POINTER = 8;
const BOXED_NUMBER = 16;
const STRING = 24;
const ARRAY = 48;
const TYPED_ARRAY = 200;
/** An object has room for four properties, keeps more in an array, and past about sixteen becomes a hash table. */
const OBJECT = 56;
const INLINE_PROPERTIES = 4;
const FAST_PROPERTIES = 16;
const HASHED_PROPERTY = 64;

/** A map's hash table has three pointers for each entry, and may be half empty. */
const EMPTY_MAP = 200;
export const MAP_ENTRY = 56;

const TWO_BYTE = /[\u0100-\uffff]/;

/** For plain data. The pointer to the value itself is not counted. */
export function heapBytes(value: unknown): number {
  if (typeof value === "number") return (value | 0) === value ? 0 : BOXED_NUMBER;
  if (typeof value === "string") return value === "" ? 0 : STRING + value.length * (TWO_BYTE.test(value) ? 2 : 1);
  if (typeof value !== "object" || value === null) return 0;
  if (value instanceof Uint8Array) return TYPED_ARRAY + value.length;
  if (value instanceof Map) return [...value].reduce((sum, [key, item]) => sum + entryBytes(key, item), EMPTY_MAP);
  const items = Array.isArray(value) ? value : Object.values(value);
  let bytes = items === value ? ARRAY + POINTER * items.length : objectBytes(items.length);
  for (const item of items) bytes += heapBytes(item);
  return bytes;
}

export function entryBytes(key: string, value: unknown): number {
  return MAP_ENTRY + heapBytes(key) + heapBytes(value);
}

function objectBytes(properties: number): number {
  if (properties <= INLINE_PROPERTIES) return OBJECT;
  return OBJECT + properties * (properties <= FAST_PROPERTIES ? POINTER : HASHED_PROPERTY);
}
