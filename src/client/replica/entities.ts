import { trusted } from "../../base/data.ts";
import {
  type EntityRecord,
  type FieldValues,
  fieldBit,
  SHARED_BIT_FIELD,
} from "../../protocol/wire-1/record-reader.ts";
import { LATE, RESET, SET, SPAWN, WHOLE } from "../../protocol/wire-1/records.ts";
import { keepUnchanged } from "../../schema/edits.ts";
import type { Ref } from "../../schema/spec.ts";
import { type EntityTags, TAGS } from "../../schema/tags.ts";
import { sameValue } from "../../schema/values.ts";
import { type EntityObject, ReplicaEntity, type WireType } from "./entity.ts";
import { EntityOrder } from "./entity-order.ts";
import { MotionHistory } from "./motion-history.ts";
import { Origins } from "./origins.ts";
import type { Announcer, DespawnReason } from "./signals.ts";
import type { ReplicaWorld } from "./world.ts";

export interface Spawn {
  record: EntityRecord;
  values: FieldValues;
}

interface Needs {
  announcer: Announcer<EntityObject>;
  world(): ReplicaWorld;
  /** The tick being drawn, before which no new motion may start. */
  drawnTick(): number;
}

/** The owner of the client's entities. It applies records that have been checked, so nothing here can fail halfway. */
export class ReplicaEntities {
  private wireTypes: readonly WireType[] = [];
  private readonly byId = new Map<number, ReplicaEntity>();
  private readonly order = new EntityOrder(this.byId);
  /** Those from before a snapshot that is still coming in. They stay as they were, and no delta applies to them (FL4). */
  private readonly unconfirmed = new Map<number, ReplicaEntity>();
  /** The last destroyed generation of each slot, since the last snapshot. */
  private readonly tombstones = new Map<number, number>();
  /** By id, the objects of guesses that the room has given keys to, until their spawns come (PR1). */
  private readonly expected = new Map<number, EntityObject>();
  private readonly origins = new Origins();
  private readonly history = new MotionHistory();
  private readonly announcer: Announcer<EntityObject>;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.announcer = needs.announcer;
  }

  get types(): readonly WireType[] {
    return this.wireTypes;
  }

  /** How many have been sent since the last snapshot began, and are still here. */
  get confirmed(): number {
    return this.byId.size;
  }

  /** The confirmed ones, in order of id. */
  get inOrder(): readonly ReplicaEntity[] {
    return this.order.all;
  }

  /** The entity that records for this id build on. */
  at(id: number): ReplicaEntity | undefined {
    return this.byId.get(id);
  }

  /** The entity that the game sees, which may be unconfirmed. */
  shownAt(id: number): ReplicaEntity | undefined {
    return this.byId.get(id) ?? this.unconfirmed.get(id);
  }

  /** The same, if it has this very key. */
  shownAs({ id, generation }: Omit<Ref, "type">): ReplicaEntity | undefined {
    const entity = this.shownAt(id);
    return entity?.generation === generation && entity.type.known ? entity : undefined;
  }

  /** 0 if none is known. */
  lastDestroyed(id: number): number {
    return this.tombstones.get(id) ?? 0;
  }

  markDestroyed(id: number, generation: number): void {
    this.tombstones.set(id, generation);
  }

  /** An entity's rounded numbers as they were at a fractional tick. */
  numbersAt(entity: ReplicaEntity, tick: number): number[] {
    return this.history.at(entity, tick);
  }

  /** Makes way for a snapshot: the past is forgotten, and every entity waits for its spawn. */
  beginSnapshot(types: readonly WireType[], tickRate: number): void {
    for (const [id, entity] of this.byId) this.unconfirmed.set(id, entity);
    this.byId.clear();
    this.order.forget();
    this.wireTypes = types;
    this.tombstones.clear();
    // A second of motion is more than is ever drawn behind.
    this.history.restart(tickRate);
  }

  /** Despawns what the snapshot has not had, and does not have among its `last` spawns. */
  endSnapshot(last: readonly Spawn[] = []): void {
    const coming = new Map(last.map(({ record }) => [record.id, record.generation]));
    for (const entity of this.unconfirmed.values()) {
      if (coming.get(entity.id) !== entity.generation) this.despawn(entity, "resync");
    }
  }

  /** If that life is here already, as after a snapshot, its object stays the same (RP9). */
  spawn({ record, values }: Spawn): void {
    const type = this.types[record.type];
    const old = this.shownAt(record.id);
    const unconfirmed = this.unconfirmed.delete(record.id);
    const same = old?.generation === record.generation && old.type.name === type.name;
    if (old && !same) this.despawn(old, unconfirmed || old.generation === record.generation ? "resync" : "destroyed");
    const entity = same ? old : new ReplicaEntity(type, record.id, record.generation, this.takeExpected(type, record));
    if (entity.type !== type) entity.followType(type);
    this.byId.set(entity.id, entity);
    this.order.follow(entity.id);
    if (type.known) type.objects.add(entity.object);
    const changed = this.setValues(entity, record, values);
    if (!type.known) return;
    if (!same) this.announcer.queue("spawn", entity.object);
    else if (changed.length > 0) this.announcer.queue("change", entity.object, changed);
  }

  /** The spawn of this object's key is to keep the object. */
  expect(object: EntityObject): void {
    this.expected.set(object.id, object);
    this.origins.note(object);
  }

  private takeExpected({ name }: WireType, { id, generation }: EntityRecord): EntityObject | undefined {
    const object = this.expected.get(id);
    this.expected.delete(id);
    return object?.type === name && object.generation === generation ? object : undefined;
  }

  /** Whether a snapshot that is still coming in has yet to say what has become of an object. */
  awaits(object: EntityObject): boolean {
    return this.unconfirmed.get(object.id)?.object === object || this.expected.get(object.id) === object;
  }

  stopExpecting(): void {
    if (this.expected.size > 0) this.expected.clear();
  }

  update(entity: ReplicaEntity, record: EntityRecord, values: FieldValues | undefined): void {
    if (record.kind === SET) {
      const changed = this.setValues(entity, record, values);
      if (changed.length > 0 && entity.type.known) this.announcer.queue("change", entity.object, changed);
      return;
    }
    const { object, rounded } = entity;
    const { fields } = entity.type;
    const { differences, count, version } = record;
    const changed: string[] | undefined = this.announcer.watchesChanges ? [] : undefined;
    entity.version = version;
    this.history.add(entity, version - 1, version, differences, count);
    for (let i = 0; i < count; i += 2) {
      const index = differences[i];
      const { name, scale, known } = fields[index];
      if (scale === undefined) continue;
      const number = scale.wrap(rounded[index] + differences[i + 1]);
      rounded[index] = number;
      if (known === false) continue;
      if (scale.labels === undefined) setNumber(object, name, scale.unround(number));
      else object[name] = scale.fromNumber(number);
      changed?.push(name);
    }
    if (changed?.length) this.announcer.queue("change", object, changed);
  }

  /** Applies a `SPAWN` or a `SET`, and returns the names of the fields that changed. */
  private setValues(entity: ReplicaEntity, record: EntityRecord, values: FieldValues | undefined): string[] {
    const { object, rounded, type } = entity;
    const whole = record.kind === SPAWN || (record.flags & WHOLE) !== 0;
    const changed: string[] = [];
    const differences: number[] = [];
    for (let index = 0; index < type.fields.length; index++) {
      const { name, spec, scale, editable, known } = type.fields[index];
      const sent = values?.has(index) ?? false;
      if (!sent && !whole) continue;
      let value = values?.get(index);
      if (scale) {
        const number = sent ? Number(value) : Number.NaN;
        const difference = number - rounded[index];
        if (!Number.isNaN(difference)) differences.push(index, scale.wrap(difference));
        const addable = sent && scale.integral && !scale.labels && index < SHARED_BIT_FIELD;
        entity.addable = addable ? entity.addable | fieldBit(index) : entity.addable & ~fieldBit(index);
        rounded[index] = number;
        if (sent) value = scale.fromNumber(scale.unround(number));
      }
      if (editable) {
        entity.collections ??= new Map();
        value = keepUnchanged(entity.collections.get(index), value);
        entity.collections.set(index, value);
      }
      if (spec.name === TAGS.name) this.setTags(entity, trusted(value), changed);
      if (!known || (sent === name in object && sameValue(object[name], value))) continue;
      if (sent) object[name] = value;
      else delete object[name];
      changed.push(name);
    }
    entity.version = record.version;
    this.noteMotion(entity, record, differences);
    return changed;
  }

  /** A spawn or a reset is a jump. Changes that the connection missed are spread over the time since its baseline. */
  private noteMotion(
    entity: ReplicaEntity,
    { kind, flags, version, baseline }: EntityRecord,
    differences: number[],
  ): void {
    if (kind === SPAWN || flags & RESET) {
      entity.motion = -1;
      if (kind !== SPAWN) entity.resets++;
      return;
    }
    const from = flags & LATE ? Math.min(Math.max(baseline, this.needs.drawnTick()), version - 1) : version - 1;
    this.history.add(entity, from, version, differences, differences.length);
  }

  private setTags(entity: ReplicaEntity, tags: EntityTags | undefined, changed: string[]): void {
    const { object } = entity;
    for (const name of ["ownerId", "team"] as const) {
      if (object[name] !== (tags?.[name] ?? null)) changed.push(name);
      object[name] = tags?.[name] ?? null;
    }
    const before = entity.tags?.overlay;
    entity.tags = tags;
    if (before || tags?.overlay) this.placeOverlay(entity);
  }

  private placeOverlay({ object, id, generation, tags }: ReplicaEntity): void {
    const overlay = object.alive ? tags?.overlay : undefined;
    const key = { type: object.type, id, generation };
    if (overlay) this.needs.world().place(key, overlay.boxes, overlay.material);
    else this.needs.world().remove(key);
  }

  /** Gives an entity's object the exact values of its disclosed fields that the wire rounds, in order of field. */
  refine({ type, rounded, object }: ReplicaEntity, exact: readonly number[]): void {
    const lossy = type.fields.filter(({ scale }, index) => scale?.lossy && !Number.isNaN(rounded[index]));
    for (const [index, { name, known }] of lossy.entries())
      if (known && index < exact.length) object[name] = exact[index];
  }

  despawn(entity: ReplicaEntity, reason: DespawnReason): void {
    this.byId.delete(entity.id);
    this.order.follow(entity.id);
    this.unconfirmed.delete(entity.id);
    entity.type.objects.delete(entity.object);
    entity.object.alive = false;
    this.origins.note(entity.object);
    if (entity.tags?.overlay) this.placeOverlay(entity);
    if (entity.type.known) this.announcer.queue("despawn", entity.object, reason);
  }

  tieToRoom(value: unknown): void {
    this.origins.noteAllIn(value);
  }

  leaveRoom(): void {
    this.despawnAll("travelled");
    this.origins.leaveRoom();
  }

  isLeftBehind(value: unknown): boolean {
    return this.origins.isLeftBehind(value);
  }

  despawnAll(reason: DespawnReason): void {
    for (const entity of [...this.byId.values(), ...this.unconfirmed.values()]) this.despawn(entity, reason);
  }
}

/** A store by a computed name is several times slower, so the fields that change in most ticks are spelled out. */
function setNumber(object: EntityObject, name: string, value: number): void {
  if (name === "x") object.x = value;
  else if (name === "z") object.z = value;
  else if (name === "y") object.y = value;
  else if (name === "yaw") object.yaw = value;
  else object[name] = value;
}
