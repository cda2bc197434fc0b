// Why a late packet never touches the wrong entity. Every record names its entity's generation, and a delta also the
// version that it builds on. Before any record of a frame is applied, all are checked against what the replica has, in
// the order of RP3. One that is about the past is counted and dropped, a delta that is ahead of its spawn waits, and
// anything else that is wrong throws, which leaves the replica as it was and asks for a snapshot.

import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import { trusted } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import type { Frame } from "../../protocol/frames.ts";
import {
  type DespawnRecord,
  type EntityRecord,
  type FieldValues,
  RecordReader,
  type RecordSection,
  readFieldValues,
} from "../../protocol/wire-1/record-reader.ts";
import { SET, SPAWN } from "../../protocol/wire-1/records.ts";
import type { EntityTags } from "../../schema/tags.ts";
import { isPlaceable } from "../../voxel/boxes.ts";
import type { ReplicaEntities, Spawn } from "./entities.ts";
import type { ReplicaEntity, WireType } from "./entity.ts";

/** Thrown by the checks of a frame that cannot be applied. Its code is the counter's name. */
export const outOfStep = (reason: string) => new RoomError(reason);

export class RecordChecks {
  /** The deltas that wait for their spawns, oldest first. */
  private early: { delta: EntityRecord; atMs: number }[] = [];
  private readonly reader = new RecordReader();
  /** For each record of a frame: the entity that it is a delta to. It is reused, as the records are. */
  private readonly targets: (ReplicaEntity | undefined)[] = [];
  private readonly entities: ReplicaEntities;
  private readonly count: (reason: string) => void;

  constructor(entities: ReplicaEntities, count: (reason: string) => void) {
    this.entities = entities;
    this.count = count;
  }

  get earlyCount(): number {
    return this.early.length;
  }

  get earlySinceMs(): number {
    return this.early[0]?.atMs ?? Infinity;
  }

  dropEarly(): void {
    this.early = [];
  }

  /** A snapshot's records, which are all spawns. It has a reader of its own, so that they are let go afterwards. */
  checkSnapshot({ records: bytes, tick }: Frame, types: readonly WireType[]): Spawn[] {
    const { records } = new RecordReader().read(bytes, tick);
    return records.map((record) => ({ record, values: checkSpawn(record, types) }));
  }

  /** Returns the function that applies the records, which has to be called before the next frame is checked. */
  checkChanges({ records: bytes, tick }: Frame, nowMs: number): () => void {
    const { entities, targets } = this;
    const section = this.reader.read(bytes, tick);
    const { records, count } = section;
    // In order, for the few records that have them.
    const values: FieldValues[] = [];
    for (let i = 0; i < count; i++) {
      const record = records[i];
      if (record.kind === SPAWN) {
        values.push(checkSpawn(record, entities.types));
        continue;
      }
      const target = this.targetOf(record, nowMs);
      const set = target && checkDelta(record, target, true);
      if (set) values.push(set);
      targets[i] = target;
    }
    return () => this.applyChanges(section, values, tick);
  }

  private applyChanges(
    { despawns, records, count }: RecordSection,
    values: readonly FieldValues[],
    tick: number,
  ): void {
    const { entities, targets } = this;
    for (const despawn of despawns) this.applyDespawn(despawn, tick);
    for (let i = 0, next = 0; i < count; i++) {
      const record = records[i];
      if (record.kind === SPAWN) {
        this.applySpawn({ record, values: values[next++] });
        continue;
      }
      const target = targets[i];
      const set = target && record.kind === SET ? values[next++] : undefined;
      if (target?.object.alive === true) entities.update(target, record, set);
    }
  }

  /** Applies or drops the early deltas whose entities have come or gone. Throws for one that does not fit its spawn. */
  releaseEarly(): void {
    if (this.early.length === 0) return;
    for (const entry of [...this.early].sort((a, b) => a.delta.version - b.delta.version)) {
      const { delta, atMs } = entry;
      const entity = this.entities.at(delta.id);
      if (entity?.generation !== delta.generation && !this.obsolete(delta, entity)) continue;
      this.early.splice(this.early.indexOf(entry), 1);
      const target = this.targetOf(delta, atMs);
      if (target) this.entities.update(target, delta, checkDelta(delta, target, false));
    }
  }

  /** The entity that a delta applies to. Undefined when the delta is dropped, or has to wait for its spawn. */
  private targetOf(delta: EntityRecord, atMs: number): ReplicaEntity | undefined {
    const entity = this.entities.at(delta.id);
    if (entity && entity.generation === delta.generation && entity.version < delta.version) return entity;
    this.setAside(delta, entity, atMs);
    return undefined;
  }

  private setAside(delta: EntityRecord, entity: ReplicaEntity | undefined, atMs: number): void {
    const reason = this.obsolete(delta, entity) ?? "unknown_entity";
    this.count(reason);
    if (reason === "unknown_entity" && this.early.length <= CLIENT_LIMITS.earlyPackets) {
      this.early.push({ delta: delta.copy(), atMs });
    }
  }

  /** Why a record is about the past, if it is. */
  private obsolete(record: { id: number; generation: number; version: number }, entity: ReplicaEntity | undefined) {
    if (!entity) return record.generation <= this.entities.lastDestroyed(record.id) ? "tombstone" : undefined;
    if (record.generation < entity.generation) return "generation";
    return record.generation === entity.generation && record.version <= entity.version ? "stale" : undefined;
  }

  private applyDespawn({ id, generation, reason }: DespawnRecord, tick: number): void {
    const { entities } = this;
    const obsolete = this.obsolete({ id, generation, version: tick }, entities.at(id));
    const entity = entities.shownAt(id);
    if (obsolete) this.count(obsolete);
    else if (entity) entities.despawn(entity, entity.generation === generation ? reason : "destroyed");
    if (!obsolete && reason === "destroyed") entities.markDestroyed(id, generation);
  }

  private applySpawn(spawn: Spawn): void {
    const { entities } = this;
    const { record } = spawn;
    const entity = entities.at(record.id);
    const obsolete = this.obsolete(record, entity);
    if (obsolete) {
      this.count(obsolete);
      return;
    }
    if (entity && entity.generation < record.generation) entities.markDestroyed(record.id, entity.generation);
    entities.spawn(spawn);
  }
}

function checkSpawn(record: EntityRecord, types: readonly WireType[]): FieldValues {
  const type = record.kind === SPAWN ? types[record.type] : undefined;
  if (!type) throw outOfStep("schema");
  if (Math.max(record.id, record.generation) >= 2 ** 32) throw outOfStep("bad_frame");
  const values = checkValues(record, type);
  for (let index = 0; index < type.fields.length - 1; index++) {
    const open = (type.fields[index].spec.visibleTo ?? "everyone") === "everyone";
    if (open && !values.has(index)) throw outOfStep("schema");
  }
  return values;
}

/** Returns a `SET`'s values. One that is shared builds on the frame before, so it applies only `inItsFrame`. */
function checkDelta(delta: EntityRecord, entity: ReplicaEntity, inItsFrame: boolean): FieldValues | undefined {
  const shared = inItsFrame && delta.kind === SET && delta.baseline === delta.version;
  if (delta.baseline !== entity.version && !shared) throw outOfStep("baseline");
  if (delta.kind === SET) return checkValues(delta, entity.type, entity);
  if ((delta.fields & ~entity.addable) !== 0) checkDifferences(delta, entity);
  return undefined;
}

function checkValues(record: EntityRecord, { fields }: WireType, entity?: ReplicaEntity): FieldValues {
  const values = readFieldValues(record, fields, entity?.collections);
  const overlay = trusted<EntityTags | undefined>(values.get(fields.length - 1))?.overlay;
  if (overlay && !isPlaceable(overlay)) throw outOfStep("schema");
  return values;
}

export function checkDifferences({ differences, count }: EntityRecord, { type, rounded }: ReplicaEntity): void {
  for (let i = 0; i < count; i += 2) {
    const scale = type.fields[differences[i]]?.scale;
    const next = rounded[differences[i]] + differences[i + 1];
    if (!scale?.integral || Number.isNaN(next)) throw outOfStep("schema");
    if (scale.labels && !(next >= 0 && next < scale.labels.length)) throw outOfStep("schema");
  }
}
