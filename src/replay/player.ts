import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { isFiniteNumber, trusted, type Values } from "../base/data.ts";
import { messageOf, RoomError, show } from "../base/errors.ts";
import { type EntityObject, numbersOf } from "../client/replica/entity.ts";
import { Announcer, checkSignalName } from "../client/replica/signals.ts";
import { BAD_REPLAY, badReplay, type Moment, type OpeningScene, readReplay } from "../protocol/replay-file.ts";
import { demandGame } from "../schema/game.ts";
import type { Game } from "../schema/infer.ts";
import { scaleOf } from "../schema/scale.ts";
import { byName, type NamedSpec, type Schema } from "../schema/spec.ts";
import { placeOn, turnsWith } from "../schema/tags.ts";
import { invalidValue, isRef } from "../schema/values.ts";
import { chunkAt } from "../voxel/keys.ts";
import type { ReadonlyWorld } from "../voxel/types.ts";
import { Reel } from "./reel.ts";
import { type Actor, ReplayStage } from "./stage.ts";
import { Tracks } from "./tracks.ts";
import type { Replay } from "./types.ts";

/** How often a replay that is playing moves on. Between those steps only `pose` does. */
const PLAY_STEP_MS = 16;

/**
 * Opens a file from `edgeroom replay`, paused at its start. It may have been made under any deploy of this game.
 *
 * @example
 * const replay = await openReplay(game, await file.arrayBuffer());
 * replay.on("spawn", addToScene);
 * replay.play();
 */
export async function openReplay<G extends Game>(
  game: G,
  bytes: ArrayBufferLike | ArrayBufferView,
): Promise<Replay<G>> {
  demandGame(game, "openReplay");
  const { scene, moments } = readReplay(asBytes(bytes));
  if (scene.game !== game.name) {
    throw new RoomError("schema_mismatch", `The replay is of the game ${show(scene.game)}, not of ${show(game.name)}.`);
  }
  return trusted(namingDamage(() => new ReplayPlayer(game.$.schema, scene, moments)));
}

function asBytes(given: unknown): Uint8Array {
  if (ArrayBuffer.isView(given)) return new Uint8Array(given.buffer, given.byteOffset, given.byteLength).slice();
  if (given instanceof ArrayBuffer) return new Uint8Array(given).slice();
  throw invalidValue("What openReplay is given", "the bytes of a replay", given);
}

/** A file that has been edited and sealed again trips the checks of the world that it describes. */
function namingDamage<T>(read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (cause instanceof RoomError && cause.code === BAD_REPLAY) throw cause;
    throw badReplay(`The replay is malformed: ${messageOf(cause)}`);
  }
}

const glides = (field: NamedSpec) => field.volatile === true && scaleOf(field)?.continuous === true;

/** A replay, as the `Replay` interface describes it. */
class ReplayPlayer {
  readonly startMs: number;
  readonly endMs: number;
  #nowMs: number;
  #playing: { speed: number; fromMs: number; sinceMs: number; timer: ReturnType<typeof setInterval> } | undefined;
  readonly #schema: Schema;
  readonly #announcer = new Announcer<EntityObject>();
  readonly #reel: Reel;
  readonly #stage: ReplayStage;
  readonly #tracks: Tracks;

  constructor(schema: Schema, scene: OpeningScene, moments: Moment[]) {
    const gliding = new Set(schema.entities.flatMap(({ fields }) => fields.filter(glides).map(({ name }) => name)));
    this.startMs = this.#nowMs = scene.startMs;
    this.endMs = scene.endMs;
    this.#schema = schema;
    this.#reel = new Reel(scene, moments);
    this.#stage = new ReplayStage(schema, scene, this.#reel, this.#announcer);
    this.#tracks = new Tracks(moments, scene.sampleMs, (values) =>
      Object.keys(values).some((name) => gliding.has(name)),
    );
    this.#reel.windTo(scene.startMs);
    this.#stage.follow({ ids: new Set(this.#reel.entities.keys()), keys: new Set() });
  }

  get now(): number {
    return this.#nowMs;
  }

  get world(): ReadonlyWorld {
    return this.#stage.world;
  }

  async seek(ms: number): Promise<void> {
    if (typeof ms !== "number" || Number.isNaN(ms)) throw invalidValue("The time given to seek", "a number", ms);
    const speed = this.#playing?.speed;
    this.#goTo(ms);
    if (speed !== undefined && this.#playing) this.play(speed);
  }

  #goTo(ms: number): void {
    this.#nowMs = Math.min(Math.max(ms, this.startMs), this.endMs);
    namingDamage(() => this.#stage.follow(this.#reel.windTo(this.#nowMs)));
    this.#announcer.queue("frame");
    this.#announcer.flushUnlessBusy();
  }

  play(speed = 1): void {
    if (!isFiniteNumber(speed) || speed === 0)
      throw invalidValue("The speed given to play", "a number other than 0", speed);
    this.pause();
    const timer = setInterval(() => this.#playOn(), PLAY_STEP_MS);
    this.#playing = { speed, fromMs: this.#nowMs, sinceMs: performance.now(), timer };
  }

  #drawnMs(): number {
    const playing = this.#playing;
    return playing ? playing.fromMs + playing.speed * (performance.now() - playing.sinceMs) : this.#nowMs;
  }

  #playOn(): void {
    if (!this.#playing) return;
    const ms = this.#drawnMs();
    if (this.#playing.speed > 0 ? ms >= this.endMs : ms <= this.startMs) this.pause();
    try {
      this.#goTo(ms);
    } catch (error) {
      this.pause();
      this.#announcer.report(error);
    }
  }

  pause(): void {
    clearInterval(this.#playing?.timer);
    this.#playing = undefined;
  }

  all(type: string): EntityObject[] {
    if (!byName(this.#schema.entities, type))
      throw new RoomError("unknown_type", `The game has no entity type ${show(type)}.`);
    return this.#objects().filter((object) => object.type === type);
  }

  #objects(): EntityObject[] {
    return Array.from(this.#stage.actors.values(), ({ object }) => object);
  }

  first(type: string): EntityObject | undefined {
    return this.all(type)[0];
  }

  get(ref: unknown): EntityObject | undefined {
    return ref ? this.#actor(ref)?.object : undefined;
  }

  #actor(ref: unknown): Actor | undefined {
    if (!isRef(ref)) throw invalidValue("An entity", "an entity or a reference", ref);
    const actor = this.#stage.actors.get(ref.id);
    return actor?.object.generation === ref.generation && actor.object.type === ref.type ? actor : undefined;
  }

  on(name: string, handler: (...args: never[]) => void): () => void {
    checkSignalName(name);
    const present =
      name === "spawn" ? this.#objects() : name === "chunk" ? Array.from(this.#reel.chunkKeys(), chunkAt) : [];
    return this.#announcer.on(name, handler, present);
  }

  pose(object: EntityObject): Values {
    const actor = this.#actor(object);
    return actor ? this.#poseOf(actor, CLIENT_LIMITS.attachmentDepth) : numbersOf(object);
  }

  #poseOf({ object, fields, tags: { attachment } }: Actor, depth: number): Record<string, number> {
    const pose = numbersOf(object);
    const next = this.#tracks.next(object.id, this.#reel.count, this.#drawnMs());
    for (const field of fields) {
      const { name } = field;
      const [scale, to] = [scaleOf(field), next?.values[name]];
      if (!scale || !(name in pose)) continue;
      const way = next && glides(field) && isFiniteNumber(to) ? scale.shortWay(to - pose[name]) * next.share : 0;
      pose[name] = scale.shortWay(pose[name] + way);
    }
    const parent = attachment && depth > 0 ? this.#stage.actors.get(attachment.id) : undefined;
    if (!attachment || parent?.object.generation !== attachment.generation) return pose;
    const from = this.#poseOf(parent, depth - 1);
    const yaw = turnsWith(byName(parent.fields, "yaw")) ? (from.yaw ?? 0) : 0;
    [pose.x, pose.y, pose.z] = placeOn([from.x, from.y, from.z], yaw, attachment.offset);
    return pose;
  }
}
