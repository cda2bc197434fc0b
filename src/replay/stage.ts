import { isFiniteNumber, isValues, trusted, type Values } from "../base/data.ts";
import { type EntityObject, newObject } from "../client/replica/entity.ts";
import type { Announcer } from "../client/replica/signals.ts";
import { ReplicaWorld } from "../client/replica/world.ts";
import { fromRecorded, RECORDED_TAGS } from "../protocol/recorded-values.ts";
import type { OpeningScene, RecordedEntity } from "../protocol/replay-file.ts";
import { carryValue } from "../schema/compatibility.ts";
import { byName, type NamedSpec, type Schema } from "../schema/spec.ts";
import { type EntityTags, TAGS } from "../schema/tags.ts";
import { sameValue } from "../schema/values.ts";
import { Block } from "../voxel/block.ts";
import { checkBounds } from "../voxel/boxes.ts";
import { chunkAt, chunkKey } from "../voxel/keys.ts";
import { defineMaterial } from "../voxel/materials.ts";
import type { Reel, Touched } from "./reel.ts";

export interface Actor {
  object: EntityObject;
  recorded: RecordedEntity;
  fields: readonly NamedSpec[];
  tags: Partial<EntityTags>;
}

const AIR = Block.uniform(0);

/** The objects and the world that a game sees of a replay. They follow the reel, and are announced as a client's are. */
export class ReplayStage {
  readonly world: ReplicaWorld;
  /** By id. A type that the game does not have has none. */
  readonly actors = new Map<number, Actor>();
  private readonly schema: Schema;
  private readonly reel: Reel;
  private readonly announcer: Announcer<EntityObject>;

  constructor(
    schema: Schema,
    { materials, bounds, generated }: OpeningScene,
    reel: Reel,
    announcer: Announcer<EntityObject>,
  ) {
    const defined = Object.freeze(materials.map((material) => defineMaterial(material.name, trusted(material))));
    const load = (cx: number, cy: number, cz: number) =>
      reel.block(chunkKey(cx, cy, cz)) ?? (generated ? "loading" : AIR);
    this.world = new ReplicaWorld(defined, bounds ? checkBounds(bounds) : undefined, load);
    this.schema = schema;
    this.reel = reel;
    this.announcer = announcer;
  }

  follow({ ids, keys }: Touched): void {
    for (const key of keys) {
      this.world.unload(...chunkAt(key));
      this.announcer.queue("chunk", chunkAt(key));
    }
    for (const id of ids) this.followEntity(id);
  }

  private followEntity(id: number): void {
    const recorded = this.reel.entities.get(id);
    const actor = this.actors.get(id);
    if (actor?.recorded === recorded) return;
    const isSameLife = actor && recorded && actor.recorded[1] === recorded[1] && actor.recorded[2] === recorded[2];
    if (isSameLife) {
      const changed = this.dress(actor, recorded);
      if (changed.length > 0) this.announcer.queue("change", actor.object, changed);
      return;
    }
    if (actor) this.despawn(actor);
    if (recorded) this.spawn(recorded);
  }

  private spawn(recorded: RecordedEntity): void {
    const [id, generation, type] = recorded;
    const fields = byName(this.schema.entities, type)?.fields;
    if (!fields) return;
    const object = { ...newObject(type, id, generation), alive: true };
    const actor: Actor = { object, recorded: [id, generation, type, {}], fields, tags: {} };
    this.dress(actor, recorded);
    this.actors.set(id, actor);
    this.announcer.queue("spawn", object);
  }

  private despawn({ object, tags }: Actor): void {
    this.actors.delete(object.id);
    object.alive = false;
    if (tags.overlay) this.world.remove(object);
    this.announcer.queue("despawn", object, "destroyed");
  }

  /** Gives an object its recorded values, and returns the names of those that have changed. */
  private dress(actor: Actor, recorded: RecordedEntity): string[] {
    const { object, tags } = actor;
    const [before, now] = [actor.recorded[3], recorded[3]];
    const changed: string[] = [];
    for (const field of actor.fields) {
      const { name } = field;
      if (now[name] === before[name]) continue;
      const held = Object.hasOwn(now, name) ? fitted(field, now[name]) : {};
      if ("value" in held === name in object && sameValue(held.value, object[name])) continue;
      if ("value" in held) object[name] = held.value;
      else delete object[name];
      changed.push(name);
    }
    actor.recorded = recorded;
    if (RECORDED_TAGS.some((name) => now[name] !== before[name])) actor.tags = tagsIn(now);
    for (const name of ["ownerId", "team"] as const) {
      if (tags[name] !== actor.tags[name]) changed.push(name);
      object[name] = actor.tags[name] ?? null;
    }
    const { overlay } = actor.tags;
    if (overlay && overlay !== tags.overlay)
      this.world.place(object, this.world.checkOverlay(overlay.boxes, overlay.material), overlay.material);
    if (!overlay && tags.overlay) this.world.remove(object);
    return changed;
  }
}

/** A recorded value as this game's field holds it. One that a deploy has left no way to read is left out. */
function fitted(field: NamedSpec, recorded: unknown): { value?: unknown } {
  // A sample is a whole number of steps, which may lie just past a bound.
  if (field.kind === "fixed" && isFiniteNumber(recorded))
    return { value: Math.min(Math.max(recorded, field.min), field.max) };
  try {
    return { value: carryValue(field, fromRecorded(recorded), field.name) };
  } catch {
    return {};
  }
}

function tagsIn({ ownerId, team, $overlay: overlay, $attachment: attachment }: Values): Partial<EntityTags> {
  const { value } = fitted(TAGS, { ownerId, team, ownTeam: false, overlay, attachment });
  return isValues(value) ? value : {};
}
