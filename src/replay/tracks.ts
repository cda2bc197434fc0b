import { lastAtMost } from "../base/arrays.ts";
import type { Values } from "../base/data.ts";
import type { Moment } from "../protocol/replay-file.ts";

/** One change of an entity. `values` is undefined where it does not lead on from the state before: a jump, or another life. */
interface Key {
  moment: number;
  atMs: number;
  values: Values | undefined;
}

/** Where each entity goes next, for interpolation. */
export class Tracks {
  private readonly byId = new Map<number, Key[]>();
  private readonly sampleMs: number;

  /** `moves` says whether a change has a field that is interpolated. */
  constructor(moments: readonly Moment[], sampleMs: number, moves: (values: Values) => boolean) {
    this.sampleMs = sampleMs;
    for (const [moment, { atMs, destroyed = [], spawned = [], changed = [] }] of moments.entries()) {
      for (const id of [...destroyed, ...spawned.map(([id]) => id)]) this.add(id, { moment, atMs, values: undefined });
      for (const [id, values, , jumped] of changed) {
        if (jumped || moves(values)) this.add(id, { moment, atMs, values: jumped ? undefined : values });
      }
    }
  }

  private add(id: number, key: Key): void {
    const keys = this.byId.get(id);
    if (keys) keys.push(key);
    else this.byId.set(id, [key]);
  }

  /** After `count` moments: the values that an entity is on its way to, and the share of that way that it has come. */
  next(id: number, count: number, nowMs: number): { values: Values; share: number } | undefined {
    const keys = this.byId.get(id) ?? [];
    const last = lastAtMost(keys, count - 1, ({ moment }) => moment);
    const next = keys.at(last + 1);
    if (!next?.values) return undefined;
    // Before that it was at rest, or there would have been a sample.
    const fromMs = Math.max(next.atMs - this.sampleMs, keys[last]?.atMs ?? -Infinity);
    return { values: next.values, share: Math.min(Math.max(0, (nowMs - fromMs) / (next.atMs - fromMs)), 1) };
  }
}
