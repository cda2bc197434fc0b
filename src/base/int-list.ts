import { grown, nextCapacity } from "./arrays.ts";

/** A list below this capacity is not worth shrinking. */
const KEPT_ITEMS = 4096;

export interface ReadonlyIntList {
  /** Only the first `count` are items. */
  readonly items: ArrayLike<number>;
  readonly count: number;
}

/** A list of 32-bit integers for hot loops, which fill `items` directly and reuse the list instead of allocating. */
export class IntList implements ReadonlyIntList {
  items = new Int32Array(0);
  count = 0;

  /** Makes room for this many items in all. `items` may be a new array afterwards. */
  reserve(total: number): void {
    if (total > this.items.length) this.items = grown(this.items, nextCapacity(total));
  }

  push(item: number): void {
    if (this.count === this.items.length) this.reserve(this.count + 1);
    this.items[this.count++] = item;
  }

  /** Empties the list, with room for `total` items. Memory that one large use took is let go once the uses are small. */
  reset(total: number): void {
    if (this.items.length > KEPT_ITEMS && total < this.items.length / 8) this.items = new Int32Array(0);
    this.count = 0;
    this.reserve(total);
  }
}
