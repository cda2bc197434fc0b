import { RoomError } from "../../base/errors.ts";
import { decodeHeld } from "../../protocol/held-chunks.ts";
import type { Update } from "../../protocol/messages.ts";
import type { Config } from "../core/config.ts";
import type { LimitName } from "../core/log.ts";
import type { Connection } from "../players/connection.ts";
import type { Handle } from "../world/handle.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { Terrain } from "../world/terrain.ts";
import { ChunkStream } from "./chunk-stream.ts";
import { Flow } from "./flow.ts";
import { RecordQueue } from "./record-queue.ts";
import { SentState } from "./sent-state.ts";
import type { SnapshotStream } from "./snapshot-stream.ts";
import { EntityView, type ViewEntry } from "./view.ts";
import { Viewpoint } from "./viewpoint.ts";

const RESYNC_INTERVAL_MS = 500;
/** A link counts as full until it has kept up for this long. */
const FULL_LINK_MS = 1000;

/** All that a later boot needs to go on with a viewer that is owed nothing, without a snapshot (EP5). */
export interface ParkedViewer {
  frame: number;
  oldestEpoch: number;
  snapshotEpoch: number;
  exact: number[];
  view: Iterable<ViewEntry>;
  held: Map<number, number>;
}

/** How the last tick left a viewer: with all that it is owed, short of budget, or passed over altogether. */
type Standing = "current" | "owed" | "skipped";

/** A connection as replication knows it: what its client has, what it is owed, and how much it may be sent. */
export class Viewer {
  readonly connection: Connection;
  readonly viewpoint: Viewpoint;
  /** Out of date while it shares the common view. */
  readonly view = new EntityView();
  readonly queue = new RecordQueue(this.view);
  readonly chunks: ChunkStream;
  readonly flow: Flow;
  private common: EntityView | undefined;
  private sentState: SentState;
  private standing: Standing = "current";
  private owedSinceMs: number | undefined;
  private obstacle: LimitName = "bytesPerSecond";
  /** Until when its link is taken to be full, so that what it is sent keeps within the link's window. */
  private fullUntilMs = 0;
  private snapshotOwed = true;
  private snapshotStream: SnapshotStream | undefined;
  private metered = false;
  private heardHeldChunks = false;
  /** When the last snapshot was sent, and when one that the client has asked for may be. */
  private snapshotAtMs = 0;
  private resyncAtMs: number | undefined;
  private firstHeardAtMs = Infinity;
  /** Messages that are stamped with an older epoch are rejected (EP4, EP5). */
  private oldestEpoch: number;
  private avatarStill = true;
  /** The entities that its unsent results and events speak of, which the budget does not hold back (CM3, CM5). */
  private readonly promisedIds = new Set<number>();
  private readonly epoch: number;
  private readonly terrain: Terrain;

  constructor(connection: Connection, config: Config, epoch: number, slots: ReadonlySlots, terrain: Terrain) {
    this.connection = connection;
    this.viewpoint = new Viewpoint(connection.seat, slots);
    this.epoch = this.oldestEpoch = epoch;
    this.terrain = terrain;
    this.chunks = new ChunkStream(terrain, config);
    this.flow = new Flow(config);
    this.sentState = new SentState(epoch);
  }

  get isSharing(): boolean {
    return this.common !== undefined;
  }

  /** The view that has the entities which its client holds, though perhaps not their audiences. */
  get shown(): Pick<EntityView, "size" | "has"> {
    return this.common ?? this.view;
  }

  share(common: EntityView): void {
    this.common = common;
  }

  /** Has its own view kept up again, and gives it. */
  stopSharing(): EntityView {
    if (this.common) this.view.rejoin(this.common);
    this.common = undefined;
    return this.view;
  }

  get sent(): SentState {
    return this.sentState;
  }

  get needsSnapshot(): boolean {
    return this.snapshotOwed;
  }

  /** Whether the snapshot that it needs is its client's doing. */
  get askedForSnapshot(): boolean {
    return this.resyncAtMs !== undefined;
  }

  /** What is still to be sent of its last snapshot. */
  get stream(): SnapshotStream | undefined {
    return this.snapshotStream;
  }

  /** Whether its last snapshot is paid for from its own budget. */
  get isMetered(): boolean {
    return this.metered;
  }

  /** The limit that the last tick left it waiting for, if it is owed anything. */
  get waitsFor(): LimitName {
    return this.obstacle;
  }

  /** Since when its client has been known to have a frame, and so to be sending its unanswered commands again. */
  get readingSinceMs(): number {
    return this.firstHeardAtMs;
  }

  get wasSkipped(): boolean {
    return this.standing === "skipped";
  }

  /** Whether it has been sent all that it is owed, and none of its input is waiting. */
  get settled(): boolean {
    return this.standing === "current" && !this.snapshotOwed && !this.connection.input.waiting;
  }

  get avatarIsStill(): boolean {
    return this.avatarStill;
  }

  get promised(): ReadonlySet<number> {
    return this.promisedIds;
  }

  /** The seat's avatar, once it is in the view. */
  get avatar(): Handle | undefined {
    const { avatar } = this.connection.seat;
    return avatar && (this.common || this.view.has(avatar.id)) ? avatar : undefined;
  }

  hasLapsed(nowMs: number): boolean {
    return this.connection.exit !== undefined || this.flow.lapsed(nowMs);
  }

  /** Earns this tick's allowance. */
  beginTick(nowMs: number): void {
    const { flow } = this;
    flow.earn();
    const stillFull = nowMs < this.fullUntilMs && this.isOwed;
    if (stillFull || this.snapshotStream || flow.isSlow(nowMs)) this.fullUntilMs = nowMs + FULL_LINK_MS;
    if (nowMs < this.fullUntilMs) flow.keepWithinWindow(nowMs);
  }

  /** Whether what it is sent is paced by its acknowledgements, so that they have to come promptly. */
  isPaced(nowMs: number): boolean {
    return nowMs < this.fullUntilMs;
  }

  /** A client that has lost a frame cannot acknowledge until it has the snapshot that it asked for. */
  isReady(nowMs: number): boolean {
    if (this.connection.exit) return false;
    return this.resyncAtMs === undefined ? !this.flow.congested(nowMs) : nowMs >= this.resyncAtMs && !this.flow.flooded;
  }

  accepts(epoch: number): boolean {
    return epoch >= this.oldestEpoch && epoch <= this.epoch;
  }

  acknowledge({ epoch, frame, answered, event, clockMs }: Update, nowMs: number): void {
    if (frame > this.flow.sent || event > this.connection.seat.events.last) {
      throw new RoomError("bad_message", "The message acknowledges what was never sent.");
    }
    this.oldestEpoch = epoch;
    this.firstHeardAtMs = Math.min(this.firstHeardAtMs, nowMs);
    this.flow.acknowledge(frame, clockMs, nowMs);
    this.sentState.acknowledgeResults(answered);
  }

  assumeChunks(held: Map<number, number>): void {
    this.chunks.assume(held);
  }

  promise(entityIds: Iterable<number>, chunkKeys: Iterable<number> = []): void {
    for (const id of entityIds) this.promisedIds.add(id);
    for (const key of chunkKeys) this.chunks.promise(key);
  }

  /**
   * The client asks for a snapshot, and lists the chunks that it holds. A second list for the same snapshot is not read,
   * since that is work which the client would choose, and to assume that it holds nothing is always safe (FL5).
   */
  hearResync(held: Uint8Array | undefined): void {
    this.chunks.assume(decodeHeld(this.heardHeldChunks ? undefined : held, "bad_message"));
    this.heardHeldChunks = true;
    this.resync();
  }

  /** Sends a snapshot because the client has missed something, but not at a rate that the client chooses. */
  resync(): void {
    this.resyncAtMs = this.snapshotAtMs + RESYNC_INTERVAL_MS;
    this.startOver();
  }

  /** Gives up the view, so that the next frame is a snapshot. */
  startOver(): void {
    this.snapshotOwed = true;
    this.snapshotStream = this.common = undefined;
    this.view.clear();
    this.queue.clear();
  }

  /** The frame that is being planned is the snapshot, or its first. */
  beginSnapshot(tick: number, nowMs: number, metered: boolean): void {
    this.sentState = SentState.nothing(this.epoch);
    this.oldestEpoch = this.epoch;
    this.snapshotOwed = this.heardHeldChunks = false;
    this.snapshotAtMs = nowMs;
    this.resyncAtMs = undefined;
    this.metered = metered;
    this.view.markSnapshot(tick);
  }

  /** Called when the snapshot does not fit its first frame. */
  beginStream(stream: SnapshotStream): void {
    this.snapshotStream = stream;
  }

  markSkipped(obstacle: LimitName): void {
    this.standing = "skipped";
    this.obstacle = obstacle;
    this.view.invalidate();
  }

  /** This tick's frame has been planned. `obstacle` is the limit that kept out whatever is still owed. */
  markServed(avatarStill: boolean, obstacle: LimitName): void {
    if (this.snapshotStream?.remaining === 0) this.snapshotStream = undefined;
    this.standing = this.snapshotStream || !this.queue.isEmpty || this.chunks.owedSince > 0 ? "owed" : "current";
    this.obstacle = obstacle;
    this.avatarStill = avatarStill;
    if (this.promisedIds.size > 0) this.promisedIds.clear();
  }

  get isOwed(): boolean {
    return this.standing !== "current";
  }

  /** For how long every tick has left it owed something. It has to be asked once in each tick. */
  owedForMs(nowMs: number): number {
    this.owedSinceMs = this.isOwed && !this.connection.exit ? (this.owedSinceMs ?? nowMs) : undefined;
    return nowMs - (this.owedSinceMs ?? nowMs);
  }

  park(): ParkedViewer {
    const { flow, oldestEpoch, sent, chunks } = this;
    const view = this.stopSharing();
    const { snapshotEpoch, avatarNumbers: exact } = sent;
    return { frame: flow.sent, oldestEpoch, snapshotEpoch, exact, view, held: chunks.heldVersions() };
  }

  /** `intactSince` is the epoch since which the room has lost nothing. */
  resume(parked: ParkedViewer, intactSince: number): void {
    this.snapshotOwed = false;
    this.firstHeardAtMs = 0;
    this.oldestEpoch = Math.max(intactSince, parked.oldestEpoch);
    this.flow.resumeAfter(parked.frame);
    this.chunks.assume(parked.held);
    this.view.restore(parked.view);
    this.sentState = SentState.everything(this.connection.seat, this.avatar, this.terrain.world.materials, parked);
  }
}
