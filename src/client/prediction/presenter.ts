import { RoomError, show } from "../../base/errors.ts";
import type { Frame } from "../../protocol/frames.ts";
import { byName, type Ref } from "../../schema/spec.ts";
import { type EntityObject, numbersOf, type ReplicaEntity } from "../replica/entity.ts";
import { attachedPlace } from "./attachments.ts";
import { Prediction, type PredictionNeeds } from "./prediction.ts";
import type { Numbers } from "./smoothing.ts";

interface Needs extends PredictionNeeds {
  /** The host's clock. */
  localMs(): number;
  /** The tick rate has changed, and with it the number of each step. */
  renumber(ratio: number): void;
}

/**
 * Decides what the game is shown, and where: what is predicted ahead of the room, what is attached on its parent, and the
 * rest behind the room, by interpolation.
 */
export class Presenter {
  /** Undefined for a client that predicts nothing. */
  readonly prediction: Prediction | undefined;
  private ownEntity: ReplicaEntity | undefined;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    const { move, motion, commands } = needs;
    const poses = { interpolated: this.interpolated.bind(this), drawn: this.poseOf.bind(this) };
    this.needs = needs;
    this.prediction = move || motion.size + commands.size > 0 ? new Prediction({ ...needs, ...poses }) : undefined;
  }

  get avatar(): EntityObject | undefined {
    const object = this.ownEntity?.object;
    return object?.alive ? object : undefined;
  }

  /** The room's clock, in Unix milliseconds. */
  get roomMs(): number {
    return this.needs.playback.roomMs(this.needs.localMs());
  }

  /** Follows a frame that the replica has applied. */
  follow(frame: Frame, tickRate: number): void {
    const { replica, playback, inputs, localMs } = this.needs;
    const { kind, tick, notes } = frame;
    const { tickMs } = playback;
    if (kind === "snapshot") playback.restart(tickRate, tick, notes?.originMs, localMs());
    else playback.hear(tick, notes?.originMs, localMs());
    if (playback.tickMs !== tickMs) this.needs.renumber(tickMs / playback.tickMs);
    if (notes?.avatar !== undefined) this.ownEntity = notes.avatar ? replica.entities.at(notes.avatar[0]) : undefined;
    if (notes?.pressed !== undefined) inputs.confirm(notes.pressed);
    this.prediction?.afterFrame(frame, this.ownEntity);
  }

  /** The live objects of a type, guesses included. */
  *objects(name: string): Generator<EntityObject> {
    const type = byName(this.needs.replica.entities.types, name);
    if (!type?.known) throw new RoomError("unknown_type", `The game has no entity type ${show(name)}.`);
    for (const object of type.objects) if (object.alive) yield object;
    for (const object of this.prediction?.shown.spawned ?? []) if (object.type === name) yield object;
  }

  /** The live object with a key. */
  objectOf(ref: Ref): EntityObject | undefined {
    const { entities } = this.needs.replica;
    if (entities.isLeftBehind(ref)) return undefined;
    const isGuess = ({ id, generation }: Ref) => id === ref.id && generation === ref.generation;
    const object = entities.shownAs(ref)?.object ?? this.prediction?.shown.spawned.find(isGuess);
    return object?.alive && object.type === ref.type ? object : undefined;
  }

  /** A live object's numbers for drawing now. */
  pose(object: EntityObject): Numbers {
    this.needs.playback.draw(this.needs.localMs());
    return this.poseOf(object);
  }

  private poseOf(object: EntityObject): Numbers {
    const { entities } = this.needs.replica;
    const unattached = (each: EntityObject) => this.prediction?.pose(each) ?? this.interpolated(each);
    const entity = entities.shownAs(object);
    return Object.assign(
      unattached(object),
      entity && attachedPlace(entities, entity, (parent) => unattached(parent.object)),
    );
  }

  private interpolated(object: EntityObject): Numbers {
    const { replica, playback, localMs } = this.needs;
    const entity = replica.entities.shownAs(object);
    if (!entity) return numbersOf(object);
    const rounded = replica.entities.numbersAt(entity, playback.viewTick(localMs()));
    const pose: Numbers = {};
    for (const [index, { name, scale, known }] of entity.type.fields.entries()) {
      if (known && scale && !scale.labels && !Number.isNaN(rounded[index]))
        pose[name] = scale.shortWay(scale.unround(rounded[index]));
    }
    return pose;
  }
}
