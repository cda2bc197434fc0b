type NumberArray = Uint8Array | Uint16Array | Uint32Array | Int32Array | Float64Array;

/** The capacity to grow to. An eighth at a time keeps the slack small and the copying linear. */
export function nextCapacity(needed: number): number {
  return Math.ceil(needed * 1.125) + 16;
}

/** A longer copy of a typed array. */
export function grown<T extends NumberArray>(array: T, length: number): T {
  const larger: T = Reflect.construct(array.constructor, [length]);
  larger.set(array);
  return larger;
}
