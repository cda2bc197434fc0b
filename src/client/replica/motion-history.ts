import type { ReplicaEntity } from "./entity.ts";

/** A motion is: the place of the entity's previous one, its first and last tick, a count, and pairs of field and difference. */
const HEADER = 4;
const LONGEST_MOTION = HEADER + 2 * 65;

/**
 * The recent changes to every entity's numbers, in one ring. An earlier pose is the present one less the changes that
 * came after it, so applying a frame costs a few stores, and an entity that nobody draws costs nothing more.
 */
export class MotionHistory {
  private keptTicks = 0;
  private ring = new Float64Array(1024);
  private mask = 1023;
  /** Places count up for ever, and are taken modulo the ring's length. */
  private oldest = 0;
  private end = 0;
  /** Where each tick's motions start, oldest first, so that old ones are dropped without being read. */
  private readonly starts: { tick: number; place: number }[] = [];
  private newestTick = -1;

  /** Adds a motion that runs evenly between two ticks, from the first `length` numbers of pairs of field and difference. */
  add(entity: ReplicaEntity, fromTick: number, toTick: number, pairs: readonly number[], length: number): void {
    if (toTick > this.newestTick) this.beginTick(toTick);
    if (this.end - this.oldest + LONGEST_MOTION > this.ring.length) this.grow();
    const { ring, mask, end } = this;
    ring[end & mask] = entity.motion;
    ring[(end + 1) & mask] = fromTick;
    ring[(end + 2) & mask] = toTick;
    ring[(end + 3) & mask] = length >> 1;
    for (let i = 0; i < length; i++) ring[(end + HEADER + i) & mask] = pairs[i];
    entity.motion = end;
    this.end = end + HEADER + length;
  }

  private beginTick(tick: number): void {
    const { starts } = this;
    this.newestTick = tick;
    starts.push({ tick, place: this.end });
    while (starts[0].tick < tick - this.keptTicks) starts.shift();
    this.oldest = starts[0].place;
  }

  private grow(): void {
    const { ring } = this;
    // Two copies side by side have every place where the longer mask looks for it.
    this.ring = new Float64Array(ring.length * 2);
    this.ring.set(ring);
    this.ring.set(ring, ring.length);
    this.mask = this.ring.length - 1;
  }

  /** Forgets all motion, and from now on keeps this many ticks of it. */
  restart(keptTicks: number): void {
    this.keptTicks = keptTicks;
    this.oldest = this.end;
    this.starts.length = 0;
    this.newestTick = -1;
  }

  /** An entity's rounded numbers as they were at a fractional tick. Those with nothing between two values step. */
  at(entity: ReplicaEntity, tick: number): number[] {
    const { ring, mask } = this;
    const rounded = entity.rounded.slice();
    for (
      let place = entity.motion;
      place >= this.oldest && ring[(place + 2) & mask] > tick;
      place = ring[place & mask]
    ) {
      const [from, to] = [ring[(place + 1) & mask], ring[(place + 2) & mask]];
      const ahead = Math.min(1, (to - tick) / (to - from));
      for (let pair = place + HEADER, left = ring[(place + 3) & mask]; left > 0; pair += 2, left--) {
        const field = ring[pair & mask];
        rounded[field] -= ring[(pair + 1) & mask] * (entity.type.fields[field].scale?.continuous ? ahead : 1);
      }
    }
    return rounded;
  }
}
