import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { decodeHeld } from "../protocol/chunks.ts";
import { badFrame, type Frame, type Welcome } from "../protocol/frames.ts";
import { SET, SPAWN } from "../protocol/records.ts";
import { checkCompatible } from "../schema/compatibility.ts";
import type { Schema } from "../schema/spec.ts";
import type { Material } from "../voxel/types.ts";
import { type EntityObject, type Mirror, type WireType, wireTypes } from "./mirror.ts";
import { EntityRecord, RecordReader } from "./record-reader.ts";
import { Registry } from "./registry.ts";
import { Announcer } from "./signals.ts";
import { type ChunkChange, Terrain } from "./terrain.ts";

export interface ReplicaEvents {
  /** A frame has been applied, and its callbacks are queued. */
  applied(frame: Frame): void;
  /** Only a snapshot can mend the replica. */
  resync(): void;
}

/** Thrown inside the checks of a frame that cannot be applied. Its code is the counter's name. */
const outOfStep = (reason: string) => new RoomError(reason);

/**
 * One player's copy of the room. Every frame and record is checked in the order of RP3, and a frame is checked whole
 * before any of it is applied. It stays correct when frames are lost, repeated or reordered.
 */
export class Replica {
  welcome: Welcome | undefined;
  epoch = 0;
  tick = 0;
  /** The last frame applied. */
  frame = 0;
  readonly rejected: Record<string, number> = {};
  readonly announcer = new Announcer<EntityObject>();
  readonly terrain: Terrain;
  readonly registry: Registry;
  /** When the oldest packet that is held back has waited too long. */
  deadlineMs = Infinity;
  /** Counts sockets. Frames of any but the newest are dropped. */
  private connectionEpoch = 0;
  /** The epoch of this socket's snapshot, or 0 before it has come. */
  private snapshotEpoch = 0;
  private resyncing = false;
  private heldFrames: Frame[] = [];
  private heldRecords: EntityRecord[] = [];
  private readonly reader = new RecordReader();
  private readonly schema: Schema;
  private readonly events: ReplicaEvents;

  constructor(schema: Schema, materials: readonly Material[], events: ReplicaEvents) {
    this.schema = schema;
    this.events = events;
    this.terrain = new Terrain(materials, (coordinates) => this.announcer.queue("chunk", coordinates));
    this.registry = new Registry(this.announcer, () => this.terrain.world);
  }

  /** Starts on a new socket, and returns its connection epoch. */
  connect(): number {
    this.snapshotEpoch = this.frame = 0;
    this.resyncing = false;
    this.dropHeld();
    return ++this.connectionEpoch;
  }

  count(reason: string): void {
    this.rejected[reason] = (this.rejected[reason] ?? 0) + 1;
  }

  /** Throws only `schema_mismatch`. */
  receive(frame: Frame, connectionEpoch: number, nowMs: number): void {
    if (connectionEpoch !== this.connectionEpoch) this.count("old_connection");
    else this.order(frame);
    for (let next = this.takeNext(); next; next = this.takeNext()) this.order(next);
    const held = this.heldFrames.length + this.heldRecords.length;
    this.deadlineMs = held > 0 ? Math.min(this.deadlineMs, nowMs + LIMITS.heldMs) : Infinity;
    if (held > LIMITS.heldPackets) this.resync("overflow");
  }

  /** Gives up on what has been held back for too long. A snapshot that is itself lost ends with the room's stall deadline. */
  expire(nowMs: number): void {
    if (nowMs >= this.deadlineMs) this.resync("expired");
  }

  resync(reason: string): void {
    this.count(reason);
    this.dropHeld();
    if (!this.resyncing) this.events.resync();
    this.resyncing = true;
  }

  private dropHeld(): void {
    this.heldFrames = [];
    this.heldRecords = [];
    this.deadlineMs = Infinity;
  }

  private takeNext(): Frame | undefined {
    if (this.heldFrames.length === 0) return undefined;
    const place = this.heldFrames.findIndex((frame) => frame.epoch < this.epoch || this.turnOf(frame) <= 0);
    return place < 0 ? undefined : this.heldFrames.splice(place, 1)[0];
  }

  /** Below 0 for a frame whose turn has passed, 0 for the next, and above 0 for one that has to wait. */
  private turnOf({ epoch, number, notes }: Frame): number {
    if (this.snapshotEpoch === 0) return 1;
    const turn = number - this.frame - 1;
    if (epoch > this.epoch && (turn !== 0 || notes?.carriedFrom !== this.snapshotEpoch)) return 1;
    return this.resyncing && turn === 0 ? 1 : turn;
  }

  private order(frame: Frame): void {
    const { epoch, number, notes } = frame;
    const instance = notes?.welcome?.instance;
    if (instance !== undefined && this.welcome && instance !== this.welcome.instance) this.count("other_instance");
    else if (epoch < this.epoch) this.count("old_epoch");
    else if (frame.kind === "snapshot" && epoch === this.epoch && number <= this.frame) this.count("stale_snapshot");
    else if (frame.kind === "snapshot" || this.turnOf(frame) === 0) this.attempt(frame);
    else if (this.turnOf(frame) < 0) this.count("duplicate");
    else this.heldFrames.push(frame);
  }

  private attempt(frame: Frame): void {
    const welcome = frame.kind === "snapshot" ? frame.notes?.welcome : undefined;
    let apply: () => void;
    try {
      if (frame.kind === "snapshot" && !welcome) throw badFrame("A snapshot has no welcome.");
      apply = welcome ? this.checkSnapshot(frame, welcome) : this.checkChanges(frame);
    } catch (error) {
      const code = error instanceof RoomError ? error.code : "bad_frame";
      if (code === "schema_mismatch") throw error;
      if (welcome) this.resyncing = false;
      this.resync(code);
      return;
    }
    this.epoch = frame.epoch;
    this.tick = frame.tick;
    this.frame = frame.number;
    apply();
    this.events.applied(frame);
  }

  private checkSnapshot(frame: Frame, welcome: Welcome): () => void {
    const { reader, registry, terrain } = this;
    const known = welcome.fingerprint === this.welcome?.fingerprint;
    if (!known) checkCompatible(this.schema, welcome.schema);
    const types = known ? registry.types : wireTypes(welcome.schema, this.schema);
    const held = decodeHeld(welcome.held, "bad_frame");
    for (const [key, version] of held) if (terrain.versions.get(key) !== version) throw outOfStep("chunk_version");
    const chunks = this.checkChunks(frame);
    reader.read(frame.records, frame.tick);
    const spawns = reader.records.slice(0, reader.count);
    for (const record of spawns) this.checkSpawn(record, types);
    reader.shrink();
    return () => {
      const present = new Map(spawns.map(({ id, generation }) => [id, generation]));
      this.welcome = welcome;
      this.snapshotEpoch = frame.epoch;
      this.resyncing = false;
      this.heldRecords = [];
      this.deadlineMs = Infinity;
      for (const mirror of registry.mirrors.values()) {
        if (present.get(mirror.id) !== mirror.generation) registry.despawn(mirror, "resync");
      }
      registry.types = types;
      registry.tombstones.clear();
      registry.trail.clear();
      terrain.keepOnly(held, welcome.bounds ?? undefined);
      this.applyChunks(frame, chunks);
      for (const record of spawns) registry.spawn(record);
    };
  }

  private checkChanges(frame: Frame): () => void {
    const { reader } = this;
    const chunks = this.checkChunks(frame);
    reader.read(frame.records, frame.tick);
    for (let i = 0; i < reader.count; i++) {
      const record = reader.records[i];
      if (record.kind === SPAWN) this.checkSpawn(record, this.registry.types);
      else record.mirror = this.checkDelta(record);
    }
    return () => {
      this.applyChunks(frame, chunks);
      this.applyRecords();
    };
  }

  private checkChunks({ chunks, notes }: Frame): ChunkChange[] {
    const changes = chunks ? this.terrain.read(chunks, (notes?.materials ?? this.terrain.world.materials).length) : [];
    if (!changes) throw outOfStep("chunk_version");
    return changes;
  }

  private checkSpawn(record: EntityRecord, types: WireType[]): void {
    const type = record.kind === SPAWN ? types[record.type] : undefined;
    if (!type) throw outOfStep("schema");
    const values = this.reader.readValues(record.body, type);
    const open = (index: number) => (type.fields[index].spec.visibleTo ?? "everyone") === "everyone";
    for (let index = 0; index < type.fields.length - 1; index++)
      if (open(index) && !values.has(index)) throw outOfStep("schema");
    record.values = values;
  }

  /** The entity that a delta applies to. Undefined when the delta is dropped, or has to wait for its spawn. */
  private checkDelta(record: EntityRecord): Mirror | undefined {
    const mirror = this.registry.mirrors.get(record.id);
    if (!mirror || mirror.generation !== record.generation || mirror.version >= record.version) {
      this.setAside(record, mirror);
      return undefined;
    }
    if (record.baseline !== mirror.version) throw outOfStep("baseline");
    if (record.kind === SET) record.values = this.reader.readValues(record.body, mirror.type);
    for (let i = 0; record.kind !== SET && i < record.count; i += 2) {
      const index = record.differences[i];
      if (!mirror.type.fields[index]?.scale?.integral || Number.isNaN(mirror.rounded[index])) throw outOfStep("schema");
    }
    return mirror;
  }

  private setAside(record: EntityRecord, mirror: Mirror | undefined): void {
    const reason = this.obsolete(record, mirror) ?? "unknown_entity";
    this.count(reason);
    if (reason !== "unknown_entity" || this.heldRecords.length > LIMITS.heldPackets) return;
    const copy = { differences: record.differences.slice(0, record.count), body: record.body?.slice() };
    this.heldRecords.push(Object.assign(new EntityRecord(), record, copy));
  }

  /** Why a record is about the past, if it is. */
  private obsolete(record: { id: number; generation: number; version: number }, mirror: Mirror | undefined) {
    if (!mirror) return record.generation <= (this.registry.tombstones.get(record.id) ?? 0) ? "tombstone" : undefined;
    if (record.generation < mirror.generation) return "generation";
    return record.generation === mirror.generation && record.version <= mirror.version ? "stale" : undefined;
  }

  private applyChunks({ notes }: Frame, changes: ChunkChange[]): void {
    if (notes?.materials)
      this.terrain.world.setMaterials(Object.freeze(notes.materials.map((each) => Object.freeze(each))));
    for (const change of changes) this.terrain.apply(change);
  }

  private applyRecords(): void {
    const { reader, registry } = this;
    for (const { id, generation, reason } of reader.despawns) {
      const mirror = registry.mirrors.get(id);
      const obsolete = this.obsolete({ id, generation, version: this.tick }, mirror);
      if (obsolete) this.count(obsolete);
      else if (mirror) registry.despawn(mirror, mirror.generation === generation ? reason : "destroyed");
      if (!obsolete && reason === "destroyed") registry.tombstones.set(id, generation);
    }
    for (let i = 0; i < reader.count; i++) {
      const record = reader.records[i];
      if (record.kind === SPAWN) this.applySpawn(record);
      else if (record.mirror?.entity.alive) registry.update(record.mirror, record);
    }
  }

  private applySpawn(spawn: EntityRecord): void {
    const { registry } = this;
    const obsolete = this.obsolete(spawn, registry.mirrors.get(spawn.id));
    if (obsolete) {
      this.count(obsolete);
      return;
    }
    registry.spawn(spawn);
    if (this.heldRecords.length === 0) return;
    const early = this.heldRecords.filter(({ id }) => id === spawn.id);
    this.heldRecords = this.heldRecords.filter(({ id }) => id !== spawn.id);
    try {
      for (const delta of early.sort((a, b) => a.version - b.version)) {
        const mirror = this.checkDelta(delta);
        if (mirror) registry.update(mirror, delta);
      }
    } catch (error) {
      this.resync(error instanceof RoomError ? error.code : "bad_frame");
    }
  }
}
