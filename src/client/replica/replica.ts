import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import { RoomError } from "../../base/errors.ts";
import { badFrame, type Frame, type Welcome } from "../../protocol/frames.ts";
import { decodeHeld } from "../../protocol/held-chunks.ts";
import type { ChunkChange } from "../../protocol/wire-1/chunks.ts";
import { checkCompatible } from "../../schema/compatibility.ts";
import type { Schema } from "../../schema/spec.ts";
import { FIRST_TAGS } from "../../schema/tags.ts";
import { checkBounds } from "../../voxel/boxes.ts";
import type { Material } from "../../voxel/types.ts";
import { ReplicaEntities } from "./entities.ts";
import { type EntityObject, wireTypes } from "./entity.ts";
import { FrameOrder } from "./frame-order.ts";
import { MotionReader } from "./motion-reader.ts";
import { outOfStep, RecordChecks } from "./record-checks.ts";
import { Announcer } from "./signals.ts";
import { ReplicaTerrain } from "./terrain.ts";

interface ReplicaEvents {
  /** A frame has passed its checks, and is about to be applied. */
  applying?(frame: Frame): void;
  /** A frame has been applied, and its callbacks are queued. */
  applied(frame: Frame): void;
  /** Only a snapshot can mend the replica. */
  resync(): void;
  /** The tick being drawn. */
  drawnTick(): number;
}

/**
 * One player's copy of the room. A frame is checked whole before any of it is applied, and the replica stays correct
 * when frames are lost, repeated or reordered.
 */
export class Replica {
  welcome: Welcome | undefined;
  tick = 0;
  /** Whether more of the last snapshot is to come. */
  streaming = false;
  readonly rejected: Record<string, number> = {};
  readonly announcer = new Announcer<EntityObject>();
  readonly terrain: ReplicaTerrain;
  readonly entities: ReplicaEntities;
  /** Counts sockets. Frames of any but the newest are dropped. */
  private connectionEpoch = 0;
  /** The tags of the newest socket's wire. */
  private tags = FIRST_TAGS;
  private order = new FrameOrder();
  /** The room whose snapshot is to replace all this. */
  private destination: string | undefined;
  private readonly records: RecordChecks;
  private readonly motion: MotionReader;
  private readonly schema: Schema;
  private readonly events: ReplicaEvents;

  constructor(schema: Schema, materials: readonly Material[], events: ReplicaEvents) {
    this.schema = schema;
    this.events = events;
    this.terrain = new ReplicaTerrain(materials, (coordinates) => this.announcer.queue("chunk", coordinates));
    this.entities = new ReplicaEntities({
      announcer: this.announcer,
      world: () => this.terrain.world,
      drawnTick: events.drawnTick,
    });
    this.records = new RecordChecks(this.entities, (reason) => this.count(reason));
    this.motion = new MotionReader(this.entities);
  }

  get epoch(): number {
    return this.order.epoch;
  }

  /** The number of the last frame applied. */
  get frame(): number {
    return this.order.number;
  }

  /** When the oldest packet that came early has waited too long. */
  get deadlineMs(): number {
    return Math.min(this.order.earlySinceMs, this.records.earlySinceMs) + CLIENT_LIMITS.earlyMs;
  }

  /** Starts on a new socket, and returns its connection epoch. */
  connect(tags = this.tags): number {
    this.tags = tags;
    this.order.restart();
    this.records.dropEarly();
    return ++this.connectionEpoch;
  }

  /** What is here stays on show until that room's snapshot comes, and no other frame applies. */
  expect(room: string): void {
    this.connect();
    this.order = new FrameOrder();
    this.destination = room;
  }

  count(reason: string): void {
    this.rejected[reason] = (this.rejected[reason] ?? 0) + 1;
  }

  /** Throws only `schema_mismatch`. */
  receive(frame: Frame, connectionEpoch: number, nowMs: number): void {
    const { order } = this;
    const welcome = frame.notes?.welcome;
    if (connectionEpoch !== this.connectionEpoch) this.count("old_connection");
    else if (welcome && !this.accepts(welcome)) this.count("other_instance");
    else for (let next: Frame | undefined = frame; next; next = order.takeDue()) this.take(next, nowMs);
    if (order.earlyCount + this.records.earlyCount > CLIENT_LIMITS.earlyPackets) this.resync("overflow");
  }

  private accepts({ room, instance }: Welcome): boolean {
    return this.destination === undefined
      ? instance === (this.welcome?.instance ?? instance)
      : room === this.destination;
  }

  /** Gives up on what has waited for too long. A snapshot that is itself lost ends with the room's stall deadline. */
  expire(nowMs: number): void {
    if (nowMs >= this.deadlineMs) this.resync("expired");
  }

  resync(reason: string): void {
    this.count(reason);
    this.askForSnapshot();
  }

  askForSnapshot(): void {
    this.records.dropEarly();
    if (this.order.awaitSnapshot()) this.events.resync();
  }

  private take(frame: Frame, nowMs: number): void {
    const verdict = this.order.judge(frame);
    if (verdict === "apply") this.attempt(frame, nowMs);
    else if (verdict === "wait") this.order.postpone(frame, nowMs);
    else this.count(verdict);
  }

  private attempt(frame: Frame, nowMs: number): void {
    let apply: () => void;
    try {
      apply = frame.kind === "snapshot" ? this.checkSnapshot(frame) : this.checkChanges(frame, nowMs);
    } catch (error) {
      if (frame.kind === "snapshot") this.order.spoilSnapshot();
      this.refuse(error);
      return;
    }
    this.order.pass(frame);
    this.events.applying?.(frame);
    this.tick = frame.tick;
    apply();
    if (!this.streaming) this.entities.stopExpecting();
    try {
      this.records.releaseEarly();
    } catch (error) {
      this.refuse(error);
    }
    this.events.applied(frame);
  }

  private refuse(error: unknown): void {
    const code = error instanceof RoomError && error.code !== "invalid_definition" ? error.code : "bad_frame";
    if (code === "schema_mismatch") throw error;
    this.resync(code);
  }

  private checkSnapshot(frame: Frame): () => void {
    const { records, entities, terrain } = this;
    const welcome = frame.notes?.welcome;
    if (!welcome) throw badFrame("A snapshot has no welcome.");
    const known = welcome.fingerprint === this.welcome?.fingerprint;
    if (!known) checkCompatible(this.schema, welcome.schema);
    const sameTypes = known && entities.types[0]?.fields.at(-1)?.spec === this.tags;
    const types = sameTypes ? entities.types : wireTypes(welcome.schema, this.schema, this.tags, entities.types);
    const bounds = welcome.bounds ? checkBounds(welcome.bounds) : undefined;
    const held = decodeHeld(welcome.held, "bad_frame");
    for (const [key, version] of held) if (terrain.versions.get(key) !== version) throw outOfStep("chunk_version");
    const chunks = this.checkChunks(frame);
    const spawns = records.checkSnapshot(frame, types);
    return () => {
      if (this.destination !== undefined) entities.leaveRoom();
      this.destination = undefined;
      this.welcome = welcome;
      records.dropEarly();
      entities.beginSnapshot(types, welcome.tickRate);
      this.streaming = (frame.notes?.remaining ?? 0) > 0;
      if (!this.streaming) entities.endSnapshot(spawns);
      terrain.keepOnly(held, bounds);
      this.applyChunks(frame, chunks);
      for (const spawn of spawns) entities.spawn(spawn);
    };
  }

  private checkChanges(frame: Frame, nowMs: number): () => void {
    const chunks = this.checkChunks(frame);
    const applyMotion = frame.motion && this.motion.check(frame.motion, frame);
    const applyRecords = this.records.checkChanges(frame, nowMs);
    return () => {
      this.applyChunks(frame, chunks);
      applyMotion?.();
      applyRecords();
      if (frame.notes?.remaining !== 0) return;
      this.streaming = false;
      this.entities.endSnapshot();
    };
  }

  private checkChunks({ chunks, notes }: Frame): ChunkChange[] {
    const changes = chunks ? this.terrain.read(chunks, (notes?.materials ?? this.terrain.world.materials).length) : [];
    if (!changes) throw outOfStep("chunk_version");
    return changes;
  }

  private applyChunks({ notes }: Frame, changes: ChunkChange[]): void {
    if (notes?.materials)
      this.terrain.world.setMaterials(Object.freeze(notes.materials.map((each) => Object.freeze(each))));
    for (const change of changes) this.terrain.apply(change);
  }
}
