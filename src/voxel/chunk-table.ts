import type { Chunk } from "./chunk.ts";

/** Chunks by coordinates. A `Map` would box every key, which is too wide for a small integer, on every read. */
export class ChunkTable {
  size = 0;
  private buckets: (Chunk | undefined)[] = new Array(16).fill(undefined);
  private shift = 28;
  private hand = 0;

  private bucketOf(cx: number, cy: number, cz: number): number {
    // Multiples of the inverse powers of the root of x⁴ = x + 1 spread a block of neighbours evenly.
    return (Math.imul(cx, 0xd1b54a33) + Math.imul(cy, 0xabc98389) + Math.imul(cz, 0x8cb92ba7)) >>> this.shift;
  }

  find(cx: number, cy: number, cz: number): Chunk | undefined {
    let chunk = this.buckets[this.bucketOf(cx, cy, cz)];
    while (chunk !== undefined && (chunk.cx !== cx || chunk.cy !== cy || chunk.cz !== cz)) chunk = chunk.next;
    return chunk;
  }

  add(chunk: Chunk): void {
    if (++this.size * 2 > this.buckets.length) {
      const chunks = this.all();
      this.buckets = new Array(this.buckets.length * 2).fill(undefined);
      this.shift--;
      for (const other of chunks) this.link(other);
    }
    this.link(chunk);
  }

  private link(chunk: Chunk): void {
    const bucket = this.bucketOf(chunk.cx, chunk.cy, chunk.cz);
    chunk.next = this.buckets[bucket];
    this.buckets[bucket] = chunk;
  }

  delete(chunk: Chunk): void {
    const bucket = this.bucketOf(chunk.cx, chunk.cy, chunk.cz);
    let before = this.buckets[bucket];
    if (before === chunk) this.buckets[bucket] = chunk.next;
    while (before && before.next !== chunk) before = before.next;
    if (before) before.next = chunk.next;
    this.size--;
  }

  all(): Chunk[] {
    const chunks: Chunk[] = [];
    for (const first of this.buckets) for (let chunk = first; chunk; chunk = chunk.next) chunks.push(chunk);
    return chunks;
  }

  /** Turns the clock hand past the chunks while `wanted`, for two turns at most. `visit` may delete its chunk. */
  turn(wanted: () => boolean, visit: (chunk: Chunk) => void): void {
    for (let left = 2 * this.buckets.length; left > 0 && wanted(); left--) {
      this.hand = (this.hand + 1) % this.buckets.length;
      for (let chunk = this.buckets[this.hand]; chunk; chunk = chunk.next) visit(chunk);
    }
  }
}
