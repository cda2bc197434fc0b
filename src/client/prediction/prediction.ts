// Client-side prediction, with reconciliation. The room says which of the client's steps its last tick ran, and gives
// the avatar exactly as that step left it. The client runs the game's `move` from there through the input of every
// later step, and draws the result. When a new word from the room changes that result, the difference is not shown at
// once: it is added back to the pose and fades out.
import type { Values } from "../../base/data.ts";
import type { AnyMove, MoveContext } from "../../schema/game.ts";
import type { ReplicaEntity } from "../replica/entity.ts";
import type { InputHistory } from "./input-history.ts";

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
  private entity: ReplicaEntity | undefined;
  private resets = 0;
  private base = { step: 0, tick: 0, values: {} };
  /** The state before and after one step, and what they were worked out from. */
  private replayed: { step: number; revision: number; before: Values; after: Values } | undefined;
  /** What is added to the pose so that a correction does not show as a jump, as of `offsetAtMs`. */
  private offsets = new Map<string, number>();
  private offsetAtMs = 0;
  private readonly move: AnyMove;
  private readonly inputs: InputHistory;
  private readonly onError: (error: unknown) => void;

  constructor(move: AnyMove, inputs: InputHistory, onError: (error: unknown) => void) {
    this.move = move;
    this.inputs = inputs;
    this.onError = onError;
  }

  predicts(entity: ReplicaEntity): boolean {
    return entity === this.entity;
  }

  /** Takes the room's word for the avatar after one of the client's steps. */
  reconcile(entity: ReplicaEntity, step: number, tick: number, timeline: Timeline): void {
    const continues = entity === this.entity && entity.resets === this.resets;
    const believed = continues ? this.predicted(entity, timeline) : undefined;
    this.entity = entity;
    this.resets = entity.resets;
    this.base = { step, tick, values: { ...entity.object } };
    this.replayed = undefined;
    const offsets = continues ? this.offsetsAt(timeline.clockMs) : new Map<string, number>();
    const corrected = this.predicted(entity, timeline);
    let differs = false;
    for (const { name, scale, spec } of entity.type.fields) {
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

  pose(entity: ReplicaEntity, timeline: Timeline): Record<string, number> {
    const pose = this.predicted(entity, timeline);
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

  private predicted(entity: ReplicaEntity, timeline: Timeline): Record<string, number> {
    const step = stepAt(timeline.clockMs, timeline.tickMs);
    const { revision } = this.inputs;
    if (this.replayed?.step !== step || this.replayed.revision !== revision) {
      this.replayed = { step, revision, ...this.replay(step, timeline) };
    }
    const { before, after } = this.replayed;
    const behind = Math.max(0, step - timeline.clockMs / timeline.tickMs);
    const pose: Record<string, number> = {};
    for (const { name, scale } of entity.type.fields) {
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
      this.move(values, this.inputs.at(step), {
        dt: 1 / tickRate,
        tick: this.base.tick + step - this.base.step,
        world,
      });
    } catch (error) {
      this.onError(error);
    }
  }
}
