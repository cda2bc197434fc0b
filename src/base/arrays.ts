type NumberArray = Uint8Array | Uint16Array | Uint32Array | Int32Array | Float64Array;

/** The capacity to grow to. Small arrays double. After that an eighth at a time keeps the slack small and the copying linear. */
export function nextCapacity(needed: number): number {
  return needed + Math.max(Math.ceil(needed / 8), Math.min(needed, 1024), 16);
}

/** A longer copy of a typed array. */
export function grown<T extends NumberArray>(array: T, length: number): T {
  const larger: T = Reflect.construct(array.constructor, [length]);
  larger.set(array);
  return larger;
}

/** Lengthens an array ahead of writes that come in any order. V8 turns one that is given a far index into a slow dictionary. */
export function padTo<T>(array: (T | undefined)[], length: number): void {
  while (array.length < length) array.push(undefined);
}

/** In a list that is sorted by `keyOf`, the place of the last item whose key is at most this one. -1 if there is none. */
export function lastAtMost<T>(sorted: ArrayLike<T>, key: number, keyOf: (item: T) => number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (keyOf(sorted[middle]) <= key) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
