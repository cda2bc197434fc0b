import { trusted } from "../base/data.ts";
import { LATE, RESET, SET, SPAWN, WHOLE } from "../protocol/records.ts";
import { TAGS, type Tags } from "../schema/tags.ts";
import { sameValue } from "../schema/values.ts";
import type { VoxelWorld } from "../voxel/world.ts";
import { type EntityObject, fieldBit, Mirror, SHARED_BIT_FIELD, type WireType } from "./mirror.ts";
import type { EntityRecord } from "./record-reader.ts";
import type { Announcer } from "./signals.ts";
import { Trail } from "./trail.ts";
import type { DespawnReason } from "./types.ts";

/** The client's entities. It applies records that the replica has already checked, so nothing here can fail halfway. */
export class Registry {
  types: WireType[] = [];
  readonly mirrors = new Map<number, Mirror>();
  /** The last destroyed generation of each slot, since the last snapshot. */
  readonly tombstones = new Map<number, number>();
  readonly trail = new Trail();
  /** The tick being drawn, before which no new motion may start. */
  drawnTick = 0;
  private readonly announcer: Announcer<EntityObject>;
  private readonly world: () => VoxelWorld;

  constructor(announcer: Announcer<EntityObject>, world: () => VoxelWorld) {
    this.announcer = announcer;
    this.world = world;
  }

  /** Installs a spawn. If that life is here already, as after a snapshot, its object stays the same (RP9). */
  spawn(record: EntityRecord): void {
    const type = this.types[record.type];
    const old = this.mirrors.get(record.id);
    const same = old?.generation === record.generation && old.type.name === type.name;
    if (old && !same) this.despawn(old, old.generation === record.generation ? "resync" : "destroyed");
    const mirror = same ? old : new Mirror(type, record.id, record.generation);
    if (mirror.type !== type) {
      mirror.type = type;
      mirror.rounded = new Array(type.fields.length).fill(Number.NaN);
      mirror.addable = 0;
    }
    this.mirrors.set(mirror.id, mirror);
    if (type.known) type.entities.add(mirror.entity);
    const changed = this.setValues(mirror, record, true, false);
    if (!type.known) return;
    if (!same) this.announcer.queue("spawn", mirror.entity);
    else if (changed.length > 0) this.announcer.queue("change", mirror.entity, changed);
  }

  update(mirror: Mirror, record: EntityRecord): void {
    if (record.kind === SET) {
      const changed = this.setValues(mirror, record, (record.flags & WHOLE) !== 0, (record.flags & RESET) === 0);
      if (changed.length > 0 && mirror.type.known) this.announcer.queue("change", mirror.entity, changed);
      return;
    }
    const { entity, rounded } = mirror;
    const { fields } = mirror.type;
    const { differences, count, version } = record;
    const changed: string[] | undefined = this.announcer.watchesChanges ? [] : undefined;
    mirror.version = version;
    this.trail.addStep(mirror, version, differences, count);
    for (let i = 0; i < count; i += 2) {
      const index = differences[i];
      const { name, scale, known } = fields[index];
      if (scale === undefined) continue;
      const number = scale.wrap(rounded[index] + differences[i + 1]);
      rounded[index] = number;
      if (known === false) continue;
      if (scale.labels === undefined) setNumber(entity, name, scale.unround(number));
      else entity[name] = scale.fromNumber(number);
      changed?.push(name);
    }
    if (changed?.length) this.announcer.queue("change", entity, changed);
  }

  /** Returns the names of the fields that changed. */
  private setValues(mirror: Mirror, record: EntityRecord, whole: boolean, moves: boolean): string[] {
    const { entity, rounded, type } = mirror;
    const { version, baseline, flags, values } = record;
    const changed: string[] = [];
    const from = flags & LATE ? Math.min(Math.max(baseline, this.drawnTick), version - 1) : version - 1;
    if (moves) this.trail.begin(mirror, from, version);
    else mirror.motion = -1;
    if (!moves && record.kind !== SPAWN) mirror.resets++;
    mirror.version = version;
    for (let index = 0; index < type.fields.length; index++) {
      const { name, spec, scale, known } = type.fields[index];
      const sent = values?.has(index) ?? false;
      if (!sent && !whole) continue;
      let value = values?.get(index);
      if (scale) {
        const number = sent ? Number(value) : Number.NaN;
        const difference = number - rounded[index];
        if (moves && !Number.isNaN(difference)) this.trail.add(index, scale.wrap(difference));
        const addable = sent && scale.integral && !scale.labels && index < SHARED_BIT_FIELD;
        mirror.addable = addable ? mirror.addable | fieldBit(index) : mirror.addable & ~fieldBit(index);
        rounded[index] = number;
        if (sent) value = scale.fromNumber(scale.unround(number));
      }
      if (spec === TAGS) this.setTags(mirror, trusted(value), changed);
      if (!known || (sent === name in entity && sameValue(entity[name], value))) continue;
      if (sent) entity[name] = value;
      else delete entity[name];
      changed.push(name);
    }
    return changed;
  }

  private setTags(mirror: Mirror, tags: Tags | undefined, changed: string[]): void {
    const { entity } = mirror;
    for (const name of ["ownerId", "team"] as const) {
      if (entity[name] !== (tags?.[name] ?? null)) changed.push(name);
      entity[name] = tags?.[name] ?? null;
    }
    const before = mirror.tags?.overlay;
    mirror.tags = tags;
    if (before || tags?.overlay) this.placeOverlay(mirror);
  }

  placeOverlay(mirror: Mirror): void {
    const overlay = mirror.entity.alive ? mirror.tags?.overlay : undefined;
    const key = { type: mirror.entity.type, id: mirror.id, generation: mirror.generation };
    if (overlay) this.world().place(key, overlay.boxes, overlay.material);
    else this.world().remove(key);
  }

  despawn(mirror: Mirror, reason: DespawnReason): void {
    this.mirrors.delete(mirror.id);
    mirror.type.entities.delete(mirror.entity);
    mirror.entity.alive = false;
    if (mirror.tags?.overlay) this.placeOverlay(mirror);
    if (mirror.type.known) this.announcer.queue("despawn", mirror.entity, reason);
  }

  despawnAll(reason: DespawnReason): void {
    for (const mirror of this.mirrors.values()) this.despawn(mirror, reason);
  }
}

/** A store by a computed name is several times slower, so the fields that change in most ticks are spelled out. */
function setNumber(entity: EntityObject, name: string, value: number): void {
  if (name === "x") entity.x = value;
  else if (name === "z") entity.z = value;
  else if (name === "y") entity.y = value;
  else if (name === "yaw") entity.yaw = value;
  else entity[name] = value;
}
