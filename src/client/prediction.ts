import type { Values } from "../base/data.ts";
import type { Own } from "../protocol/frames.ts";
import type { AnyMove, MoveContext } from "../schema/game.ts";
import type { Controls } from "./controls.ts";
import type { Mirror } from "./mirror.ts";

/** A correction is spread out so that it halves in this time. */
const HALF_LIFE_MS = 60;
/** Below this, two results of the same arithmetic count as agreeing. */
const TOLERANCE = 1e-9;
/** How long past the round trip the room's silence is taken to mean that a frame is on its way. */
const PATIENCE_MS = 600;

export interface Timeline {
  /** The client's own clock. */
  clockMs: number;
  tickRate: number;
  tickMs: number;
  rttMs: number;
  world: MoveContext["world"];
}

/** The step that is being drawn at a time. It runs from one tick's length before its own number. */
export function stepAt(clockMs: number, tickMs: number): number {
  return Math.ceil(clockMs / tickMs - 1e-6);
}

/** Runs the avatar ahead of the room: from its last confirmed state, through the input of every step since. */
export class Prediction {
  corrections = 0;
  private mirror: Mirror | undefined;
  private resets = 0;
  private base = { step: 0, tick: 0, values: {} };
  /** The state before and after one step, and what they were worked out from. */
  private replayed: { step: number; revision: number; before: Values; after: Values } | undefined;
  /** What is added to the pose so that a correction does not show as a jump, as of `offsetAtMs`. */
  private offsets = new Map<string, number>();
  private offsetAtMs = 0;
  private readonly move: AnyMove;
  private readonly controls: Controls;
  private readonly onError: (error: unknown) => void;

  constructor(move: AnyMove, controls: Controls, onError: (error: unknown) => void) {
    this.move = move;
    this.controls = controls;
    this.onError = onError;
  }

  predicts(mirror: Mirror): boolean {
    return mirror === this.mirror;
  }

  /** Takes the room's word for the avatar after one of the client's steps. */
  reconcile(mirror: Mirror, [step, exact]: Own, tick: number, timeline: Timeline): void {
    const continues = mirror === this.mirror && mirror.resets === this.resets;
    const believed = continues ? this.predicted(mirror, timeline) : undefined;
    const lossy = mirror.type.fields.filter(({ scale }, index) => scale?.lossy && !Number.isNaN(mirror.rounded[index]));
    for (const [index, { name, known }] of lossy.entries())
      if (known && index < exact.length) mirror.entity[name] = exact[index];
    this.mirror = mirror;
    this.resets = mirror.resets;
    this.base = { step, tick, values: { ...mirror.entity } };
    this.replayed = undefined;
    const offsets = continues ? this.offsetsAt(timeline.clockMs) : new Map<string, number>();
    const corrected = this.predicted(mirror, timeline);
    let differs = false;
    for (const { name, scale, spec } of mirror.type.fields) {
      if (!believed || !scale?.continuous || !spec.volatile) continue;
      const error = scale.shortWay(believed[name] - corrected[name]);
      if (!(Math.abs(error) > TOLERANCE)) continue;
      offsets.set(name, (offsets.get(name) ?? 0) + error);
      differs = true;
    }
    if (differs) this.corrections++;
    this.offsets = offsets;
    this.offsetAtMs = timeline.clockMs;
  }

  pose(mirror: Mirror, timeline: Timeline): Record<string, number> {
    const pose = this.predicted(mirror, timeline);
    for (const [name, offset] of this.offsetsAt(timeline.clockMs)) pose[name] += offset;
    return pose;
  }

  private offsetsAt(clockMs: number): Map<string, number> {
    const left = 0.5 ** ((clockMs - this.offsetAtMs) / HALF_LIFE_MS);
    return new Map(
      [...this.offsets]
        .map(([name, offset]) => [name, offset * left] as const)
        .filter(([, offset]) => Math.abs(offset) > 1e-6),
    );
  }

  private predicted(mirror: Mirror, timeline: Timeline): Record<string, number> {
    const step = stepAt(timeline.clockMs, timeline.tickMs);
    const { revision } = this.controls;
    if (this.replayed?.step !== step || this.replayed.revision !== revision) {
      this.replayed = { step, revision, ...this.replay(step, timeline) };
    }
    const { before, after } = this.replayed;
    const behind = Math.max(0, step - timeline.clockMs / timeline.tickMs);
    const pose: Record<string, number> = {};
    for (const { name, scale } of mirror.type.fields) {
      const [from, to] = [before[name], after[name]];
      if (!scale || typeof to !== "number") continue;
      pose[name] = scale.continuous && typeof from === "number" ? to - scale.shortWay(to - from) * behind : to;
    }
    return pose;
  }

  /**
   * The room sends nothing while the avatar is unchanged, so an old base is as good as one from a round trip ago. That
   * also bounds the work after a long silence, and stops the avatar when the link has stalled.
   */
  private replay(target: number, timeline: Timeline): { before: Values; after: Values } {
    const { tickMs, rttMs } = timeline;
    const { base } = this;
    const horizon = Math.ceil((Math.min(rttMs, 2000) + PATIENCE_MS) / tickMs);
    const stateAfter = (last: number) => {
      const values: Values = { ...base.values };
      for (let step = Math.max(base.step, last - horizon) + 1; step <= last; step++) this.step(values, step, timeline);
      return values;
    };
    const before = stateAfter(target - 1);
    if (target - horizon > base.step) return { before, after: stateAfter(target) };
    const after = { ...before };
    if (target > base.step) this.step(after, target, timeline);
    return { before, after };
  }

  private step(values: Values, step: number, { tickRate, world }: Timeline): void {
    try {
      this.move(values, this.controls.at(step), {
        dt: 1 / tickRate,
        tick: this.base.tick + step - this.base.step,
        world,
      });
    } catch (error) {
      this.onError(error);
    }
  }
}
