import { trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Frame } from "../protocol/frames.ts";
import { SET, SPAWN } from "../protocol/records.ts";
import type { Tags } from "../schema/tags.ts";
import { checkBounds, volume } from "../voxel/boxes.ts";
import type { Mirror, WireType } from "./mirror.ts";
import { EntityRecord, RecordReader } from "./record-reader.ts";
import type { Registry } from "./registry.ts";

/** Thrown by the checks of a frame that cannot be applied. Its code is the counter's name. */
export const outOfStep = (reason: string) => new RoomError(reason);

/**
 * Checks a frame's records against the registry in the order of RP3, before any is applied. One that is about the past
 * is counted and dropped, a delta that is ahead of its spawn waits, and anything else that is wrong throws.
 */
export class RecordChecks {
  /** The deltas that wait for their spawns, oldest first. */
  held: { delta: EntityRecord; atMs: number }[] = [];
  private readonly reader = new RecordReader();
  private readonly registry: Registry;
  private readonly count: (reason: string) => void;

  constructor(registry: Registry, count: (reason: string) => void) {
    this.registry = registry;
    this.count = count;
  }

  /** A snapshot's records, which are all spawns. */
  checkSnapshot({ records, tick }: Frame, types: WireType[]): EntityRecord[] {
    const { reader } = this;
    reader.read(records, tick);
    const spawns = reader.records.slice(0, reader.count);
    reader.shrink();
    for (const record of spawns) this.checkSpawn(record, types);
    return spawns;
  }

  checkChanges({ records, tick }: Frame, nowMs: number): void {
    const { reader } = this;
    reader.read(records, tick);
    for (let i = 0; i < reader.count; i++) {
      const record = reader.records[i];
      if (record.kind === SPAWN) this.checkSpawn(record, this.registry.types);
      else record.mirror = this.checkDelta(record, nowMs);
    }
  }

  /** Applies what `checkChanges` has passed. */
  applyChanges(tick: number): void {
    const { reader, registry } = this;
    for (const { id, generation, reason } of reader.despawns) {
      const mirror = registry.mirrors.get(id);
      const obsolete = this.obsolete({ id, generation, version: tick }, mirror);
      if (obsolete) this.count(obsolete);
      else if (mirror) registry.despawn(mirror, mirror.generation === generation ? reason : "destroyed");
      if (!obsolete && reason === "destroyed") registry.tombstones.set(id, generation);
    }
    for (let i = 0; i < reader.count; i++) {
      const record = reader.records[i];
      if (record.kind === SPAWN) this.applySpawn(record);
      else if (record.mirror?.entity.alive === true) registry.update(record.mirror, record);
    }
  }

  /** Applies or drops the held deltas whose entities have come or gone. Throws for one that does not fit its spawn. */
  releaseHeld(): void {
    if (this.held.length === 0) return;
    const waiting = this.held.toSorted((a, b) => a.delta.version - b.delta.version);
    for (const entry of waiting) {
      const { delta, atMs } = entry;
      const mirror = this.registry.mirrors.get(delta.id);
      if (mirror?.generation !== delta.generation && !this.obsolete(delta, mirror)) continue;
      this.held.splice(this.held.indexOf(entry), 1);
      if (this.checkDelta(delta, atMs) && mirror) this.registry.update(mirror, delta);
    }
  }

  private checkSpawn(record: EntityRecord, types: WireType[]): void {
    const type = record.kind === SPAWN ? types[record.type] : undefined;
    if (!type) throw outOfStep("schema");
    const values = this.readValues(record, type);
    for (let index = 0; index < type.fields.length - 1; index++) {
      const open = (type.fields[index].spec.visibleTo ?? "everyone") === "everyone";
      if (open && !values.has(index)) throw outOfStep("schema");
    }
  }

  private readValues(record: EntityRecord, type: WireType): Map<number, unknown> {
    record.values = this.reader.readValues(record.body, type);
    const boxes = trusted<Tags | undefined>(record.values.get(type.fields.length - 1))?.overlay?.boxes;
    // Placing an overlay visits each of its chunks, so a damaged box could take hours.
    const chunks = boxes?.reduce((sum, box) => sum + volume(checkBounds(box), 4), 0) ?? 0;
    if (chunks > LIMITS.overlayChunks) throw outOfStep("schema");
    return record.values;
  }

  /** The entity that a delta applies to. Undefined when the delta is dropped, or has to wait for its spawn. */
  private checkDelta(record: EntityRecord, nowMs: number): Mirror | undefined {
    const mirror = this.registry.mirrors.get(record.id);
    if (!mirror || mirror.generation !== record.generation || mirror.version >= record.version) {
      this.setAside(record, mirror, nowMs);
      return undefined;
    }
    if (record.baseline !== mirror.version) throw outOfStep("baseline");
    if (record.kind === SET) this.readValues(record, mirror.type);
    else if ((record.fields & ~mirror.addable) !== 0) checkDifferences(record, mirror);
    return mirror;
  }

  private setAside(record: EntityRecord, mirror: Mirror | undefined, atMs: number): void {
    const reason = this.obsolete(record, mirror) ?? "unknown_entity";
    this.count(reason);
    if (reason !== "unknown_entity" || this.held.length > LIMITS.heldPackets) return;
    const copy = { differences: record.differences.slice(0, record.count), body: record.body?.slice() };
    this.held.push({ delta: Object.assign(new EntityRecord(), record, copy), atMs });
  }

  /** Why a record is about the past, if it is. */
  private obsolete(record: { id: number; generation: number; version: number }, mirror: Mirror | undefined) {
    if (!mirror) return record.generation <= (this.registry.tombstones.get(record.id) ?? 0) ? "tombstone" : undefined;
    if (record.generation < mirror.generation) return "generation";
    return record.generation === mirror.generation && record.version <= mirror.version ? "stale" : undefined;
  }

  private applySpawn(spawn: EntityRecord): void {
    const { mirrors, tombstones } = this.registry;
    const mirror = mirrors.get(spawn.id);
    const obsolete = this.obsolete(spawn, mirror);
    if (obsolete) {
      this.count(obsolete);
      return;
    }
    if (mirror && mirror.generation < spawn.generation) tombstones.set(spawn.id, mirror.generation);
    this.registry.spawn(spawn);
  }
}

function checkDifferences({ differences, count }: EntityRecord, { type, rounded }: Mirror): void {
  for (let i = 0; i < count; i += 2) {
    const scale = type.fields[differences[i]]?.scale;
    const next = rounded[differences[i]] + differences[i + 1];
    if (!scale?.integral || Number.isNaN(next)) throw outOfStep("schema");
    if (scale.labels && !(next >= 0 && next < scale.labels.length)) throw outOfStep("schema");
  }
}
