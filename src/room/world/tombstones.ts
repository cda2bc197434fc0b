import { nextCapacity } from "../../base/arrays.ts";

export interface Tombstone {
  id: number;
  /** The tick, epoch and time of the destroy. */
  version: number;
  epoch: number;
  atMs: number;
}

/** The standing tombstones, oldest first, at 20 bytes each. Each has a serial number, which stays the same as others go. */
export class Tombstones {
  private numbers = new Uint32Array(0);
  private times = new Float64Array(0);
  /** The serial numbers of the arrays' first place, of the oldest tombstone and of the next one. */
  private base = 0;
  private first = 0;
  private end = 0;

  get size(): number {
    return this.end - this.first;
  }

  add({ id, version, epoch, atMs }: Tombstone): number {
    if (this.end - this.base === this.times.length) this.compact();
    const place = this.end - this.base;
    this.numbers[place * 3] = id;
    this.numbers[place * 3 + 1] = version;
    this.numbers[place * 3 + 2] = epoch;
    this.times[place] = atMs;
    return this.end++;
  }

  private compact(): void {
    const capacity = nextCapacity(this.size);
    const [from, to] = [this.first - this.base, this.end - this.base];
    const { numbers, times } = this;
    this.numbers = new Uint32Array(capacity * 3);
    this.numbers.set(numbers.subarray(from * 3, to * 3));
    this.times = new Float64Array(capacity);
    this.times.set(times.subarray(from, to));
    this.base = this.first;
  }

  /** A serial number may have been cut to 32 bits. */
  get(serial: number): Tombstone {
    const place = (serial - this.base) >>> 0;
    const { numbers } = this;
    return {
      id: numbers[place * 3],
      version: numbers[place * 3 + 1],
      epoch: numbers[place * 3 + 2],
      atMs: this.times[place],
    };
  }

  oldest(): Tombstone | undefined {
    return this.size > 0 ? this.get(this.first) : undefined;
  }

  dropOldest(): void {
    this.first++;
  }

  *[Symbol.iterator](): Iterator<Tombstone> {
    for (let serial = this.first; serial < this.end; serial++) yield this.get(serial);
  }
}
