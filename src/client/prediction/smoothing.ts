import type { EntityObject, WireType } from "../replica/entity.ts";

export type Numbers = Record<string, number>;

/** An error is spread out so that it halves in this time. */
const HALF_LIFE_MS = 60;
/** Less than this is not worth drawing. */
const LEAST_OFFSET = 1e-6;

/** When a prediction changes, the difference is not shown at once: it is added back to the pose, and fades out. */
export class Smoothing {
  private readonly offsets = new WeakMap<EntityObject, { atMs: number; byField: [name: string, offset: number][] }>();

  /** Has an entity that was being drawn at `from` go on from there, though it now belongs at `to`. */
  begin(object: EntityObject, { fields }: WireType, from: Numbers, to: Numbers, nowMs: number): void {
    const byField: [string, number][] = [];
    for (const { name, scale, spec } of fields) {
      const offset = scale?.continuous && spec.volatile ? scale.shortWay(from[name] - to[name]) : 0;
      if (Math.abs(offset) > LEAST_OFFSET) byField.push([name, offset]);
    }
    if (byField.length > 0) this.offsets.set(object, { atMs: nowMs, byField });
    else this.cancel(object);
  }

  cancel(object: EntityObject): void {
    this.offsets.delete(object);
  }

  /** Changes the pose, and gives it. */
  apply(object: EntityObject, pose: Numbers, nowMs: number): Numbers {
    const offsets = this.offsets.get(object);
    if (!offsets) return pose;
    const left = 0.5 ** ((nowMs - offsets.atMs) / HALF_LIFE_MS);
    for (const [name, offset] of offsets.byField)
      if (Math.abs(offset * left) > LEAST_OFFSET) pose[name] += offset * left;
    return pose;
  }
}
