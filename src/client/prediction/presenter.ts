import type { Frame } from "../../protocol/frames.ts";
import type { AnyMove } from "../../schema/game.ts";
import type { ReplicaEntity } from "../replica/entity.ts";
import type { Replica } from "../replica/replica.ts";
import type { InputHistory } from "./input-history.ts";
import type { PlaybackClock } from "./playback-clock.ts";
import { Prediction, type Timeline } from "./prediction.ts";

interface Needs {
  replica: Replica;
  playback: PlaybackClock;
  inputs: InputHistory;
  move: AnyMove | undefined;
  /** The host's clock, and the session's own, which input is stamped with. */
  localMs(): number;
  clockMs(): number;
}

/** Decides where each entity is drawn: the avatar ahead of the room, by prediction, and the rest behind it, by interpolation. */
export class Presenter {
  private ownEntity: ReplicaEntity | undefined;
  private readonly prediction: Prediction | undefined;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    const { move, inputs, replica } = needs;
    this.needs = needs;
    this.prediction = move && new Prediction(move, inputs, (error) => replica.announcer.report(error));
  }

  get avatar(): ReplicaEntity | undefined {
    return this.ownEntity;
  }

  get corrections(): number {
    return this.prediction?.corrections ?? 0;
  }

  /** The room's clock, in Unix milliseconds. */
  get roomMs(): number {
    return this.needs.playback.roomMs(this.needs.localMs());
  }

  /** Follows a frame that the replica has applied. */
  follow({ kind, tick, notes, own }: Frame, tickRate: number): void {
    const { replica, playback, inputs, localMs } = this.needs;
    const { entities } = replica;
    if (kind === "snapshot") playback.restart(tickRate, tick, notes?.originMs, localMs());
    else playback.hear(tick, notes?.originMs, localMs());
    if (notes?.avatar !== undefined) this.ownEntity = notes.avatar ? entities.at(notes.avatar[0]) : undefined;
    if (own && this.ownEntity && this.prediction) {
      const [step, exact] = own;
      entities.refine(this.ownEntity, exact);
      this.prediction.reconcile(this.ownEntity, step, tick, this.timeline());
    }
    if (notes?.pressed !== undefined) inputs.confirm(notes.pressed);
  }

  pose(entity: ReplicaEntity): Record<string, number> {
    const { replica, playback, localMs } = this.needs;
    const tick = playback.draw(localMs());
    if (entity === this.avatar && this.prediction?.predicts(entity))
      return this.prediction.pose(entity, this.timeline());
    const rounded = replica.entities.numbersAt(entity, tick);
    const pose: Record<string, number> = {};
    for (const [index, { name, scale, known }] of entity.type.fields.entries()) {
      if (known && scale && !scale.labels && !Number.isNaN(rounded[index]))
        pose[name] = scale.shortWay(scale.unround(rounded[index]));
    }
    return pose;
  }

  private timeline(): Timeline {
    const { replica, playback, clockMs } = this.needs;
    const { tickMs, rttMs } = playback;
    return {
      clockMs: clockMs(),
      tickRate: replica.welcome?.tickRate ?? 1,
      tickMs,
      rttMs,
      world: replica.terrain.world,
    };
  }
}
