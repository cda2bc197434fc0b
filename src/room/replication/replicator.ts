// Replication: from a tick's committed changes to at most one frame for each connection.
//
// 1. Publish (`Publisher`), once for the tick. The written entities' values are rounded and become the published ones.
//    Each one's differences are encoded once, as a record that any connection which is up to date can be given.
// 2. Disclose (`Disclosure`), for each connection. Its view lists the entities that it may see, each with a baseline:
//    the tick of the last record that it was sent. Entities enter and leave, and those changed since are owed a record.
// 3. Plan (`FramePlanner`). What is owed is fitted to the connection's budget, with its results, events and chunks.
//    A snapshot is a view with no baselines yet. A large one streams over many frames, as `SnapshotBudget` allows.
// 4. Encode (a `FrameEncoder`, for the connection's version of the wire), and send. In `edgeroom.2` the steps of what a
//    client has up to date go as a motion section, and those who see everything share one `CommonView` and its bytes.
//
// A WebSocket loses nothing while it lives, so a baseline is what was sent and not what was acknowledged.
// Acknowledgements only pace the sending. Nothing is queued for a connection that is behind: it is skipped, its
// baselines stay where they are, and later one record for each entity takes it to the present.
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import type { Subprotocol } from "../../protocol/handshake.ts";
import { cutIntoPieces } from "../../protocol/wire-2/frames.ts";
import { placeOn } from "../../schema/tags.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Committed } from "../core/durable.ts";
import type { LimitName, RoomLog } from "../core/log.ts";
import type { RoomIdentity } from "../core/metadata.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Connection } from "../players/connection.ts";
import type { Connections } from "../players/connections.ts";
import type { ReplicationPort } from "../players/replication-port.ts";
import type { Seat } from "../players/seat.ts";
import type { Entities } from "../world/entities.ts";
import type { Handle } from "../world/handle.ts";
import type { Overlays } from "../world/overlays.ts";
import type { Terrain } from "../world/terrain.ts";
import { CommonView } from "./common-view.ts";
import { Disclosure, type ViewQuota } from "./disclosure.ts";
import type { FrameEncoder, FramePlan } from "./frame-encoder.ts";
import { FramePlanner, type TickNews } from "./frame-planner.ts";
import { Interest, type VisibilityCallbacks } from "./interest.ts";
import { MotionEncoder } from "./motion-encoder.ts";
import { type PublishedTick, Publisher } from "./publisher.ts";
import { RecordBuffers, RecordEncoder, type RecordLayout, wireFields } from "./record-encoder.ts";
import { rewind } from "./rewind.ts";
import { SnapshotBudget } from "./snapshot-budget.ts";
import { Viewer } from "./viewer.ts";
import { Viewpoint } from "./viewpoint.ts";
import { VisibilityScan } from "./visibility-scan.ts";

const LOGGED_WAIT_MS = 2000;

interface Needs {
  config: Config;
  roomName: string;
  identity: RoomIdentity;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction;
  entities: Entities;
  overlays: Overlays;
  terrain: Terrain;
  connections: Connections;
  game: VisibilityCallbacks;
}

/** What all the frames of one tick are made from. */
interface Round {
  news: TickNews;
  published: PublishedTick;
  quota: ViewQuota;
  encoders: Record<Subprotocol, FrameEncoder>;
  /** Whether everyone sees every entity. */
  shares: boolean;
}

/** The owner of published values, their versions, the deltas that `rewind` reads, and the viewers. */
export class Replicator implements ReplicationPort {
  private sentBytes = 0;
  /**
   * The bytes that this tick has sent beyond the connections' budgets. A large record or event passes a budget, and may
   * be owed to every connection at once.
   */
  private surgeBytes = 0;
  /** The viewers that the last tick passed over. No other is owed a despawn. */
  private skipped: Viewer[] = [];
  private readonly viewers = new WeakMap<Connection, Viewer>();
  private readonly publisher: Publisher;
  private readonly interest: Interest;
  private readonly disclosure: Disclosure;
  private readonly common: CommonView;
  private readonly planner: FramePlanner;
  private readonly snapshots: SnapshotBudget;
  private readonly layouts: Record<Subprotocol, RecordLayout>;
  private readonly buffers = new RecordBuffers();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    const { config, roomName, identity, clock, log, entities, overlays, terrain, game } = needs;
    const { slots } = entities;
    const interest = new Interest({ config, log, slots, overlays, game });
    this.needs = needs;
    this.interest = interest;
    this.publisher = new Publisher(config, slots);
    const { types } = this.publisher;
    const layoutOf = (wire: Subprotocol) => {
      const { hasEdits, hasMotion, tags } = ROOM_CODECS[wire];
      const motion = hasMotion ? new MotionEncoder(slots, types) : undefined;
      return { fields: wireFields(types, config.wires[wire].schema, tags), hasEdits, motion };
    };
    this.common = new CommonView(slots, types);
    this.layouts = { "edgeroom.1": layoutOf("edgeroom.1"), "edgeroom.2": layoutOf("edgeroom.2") };
    const scan = new VisibilityScan({ entities, overlays, types, interest });
    this.disclosure = new Disclosure({ log, slots, types, interest, scan });
    const snapshots = new SnapshotBudget(config, clock);
    this.snapshots = snapshots;
    this.planner = new FramePlanner({ config, roomName, identity, clock, slots, terrain, types, interest, snapshots });
  }

  /** The bytes of all frames since this boot. */
  get bytesSent(): number {
    return this.sentBytes;
  }

  /** A viewer lasts as long as its connection. */
  viewerOf(connection: Connection): Viewer {
    let viewer = this.viewers.get(connection);
    if (!viewer) {
      const { config, identity, entities, terrain } = this.needs;
      viewer = new Viewer(connection, config, identity.epoch, entities.slots, terrain);
      this.viewers.set(connection, viewer);
    }
    return viewer;
  }

  allViewers(): IteratorObject<Viewer> {
    return this.needs.connections.all().map((connection) => this.viewerOf(connection));
  }

  /** Once at boot, when the entities have been loaded or created. */
  publishAll(): void {
    this.publisher.publishAll();
  }

  /** Sends a tick's frames. Returns whether any was sent, or is still owed. */
  publish(news: Committed<TickNews>): boolean {
    const { config, clock, log, transaction, entities, connections } = this.needs;
    const published = this.publisher.publish(news, clock.tick);
    const inTurn = this.skippedFirst();
    this.skipped = [];
    this.surgeBytes = 0;
    const quota = { entriesLeft: config.limits.viewEntries };
    for (const connection of connections.all()) quota.entriesLeft -= this.viewerOf(connection).shown.size;
    this.snapshots.beginTick(this.allViewers());
    const encoderOf = (wire: Subprotocol) =>
      new RecordEncoder(published, entities.slots, this.publisher.types, this.layouts[wire], this.buffers);
    const encoders = { "edgeroom.1": encoderOf("edgeroom.1"), "edgeroom.2": encoderOf("edgeroom.2") };
    const { limited, guarded } = this.interest;
    const shares = !limited && !guarded && connections.size * entities.slots.liveCount <= config.limits.viewEntries;
    const round: Round = { news, published, quota, encoders, shares };
    const sharing: Viewer[] = [];
    this.common.beginTick(published, news, encoders["edgeroom.2"]);
    this.planner.beginTick(connections.size);
    // The game's `visible` rules run in here.
    return transaction.restricted("none", () => {
      let busy = false;
      for (const connection of inTurn) {
        const viewer = this.viewerOf(connection);
        if (this.serve(viewer, round)) busy = true;
        if (viewer.owedForMs(clock.nowMs) >= LOGGED_WAIT_MS) log.limitMet(viewer.waitsFor, connection.seat.id);
        if (connection.closeReason) connections.remove(connection, connection.closeReason);
        else if (shares && this.mayShare(viewer)) sharing.push(viewer);
      }
      this.common.endTick(clock.tick, sharing);
      return busy;
    });
  }

  /** Whether its client has every entity, and predicts of each what the common view's sections will assume. */
  private mayShare(viewer: Viewer): boolean {
    const { view } = viewer;
    return viewer.isSharing || (view.knowsEveryStepOf(this.needs.clock.tick) && !view.isShort);
  }

  /**
   * The order of serving. Those skipped in the last tick go first, so that a limit on all the connections together does
   * not fall on the same ones in every tick (FL9).
   */
  private skippedFirst(): Iterable<Connection> {
    const { connections } = this.needs;
    if (this.skipped.length === 0) return connections.all();
    const waiting = this.skipped.map(({ connection }) => connection).filter((each) => connections.isCurrent(each));
    return new Set([...waiting, ...connections.all()]);
  }

  private serve(viewer: Viewer, { news, published, quota, encoders, shares }: Round): boolean {
    const { nowMs } = this.needs.clock;
    const { connection } = viewer;
    viewer.beginTick(nowMs);
    viewer.chunks.noteEdits(news.chunks);
    // A last frame does not wait, except for a client that could have any number of them by breaking the protocol.
    const isLast = connection.closeReason !== undefined && connection.closeReason.code !== "command_gap";
    const obstacle = isLast ? undefined : this.obstacleFor(viewer);
    const shared = viewer.isSharing && shares && !obstacle ? this.common.newsFor(viewer) : undefined;
    if (!shared) viewer.stopSharing();
    if (obstacle) {
      // A skipped connection's view is still kept, so that each despawn has the reason of its own moment.
      if (!viewer.needsSnapshot) this.disclosure.update(viewer, published, quota);
      viewer.markSkipped(obstacle);
      this.skipped.push(viewer);
      return true;
    }
    // Only chunks depend on where a viewer is who sees every entity.
    if (shared && this.needs.terrain.world.bounds) viewer.viewpoint.follow();
    const owed = shared ?? this.disclosure.update(viewer, published, quota);
    const encoder = encoders[connection.protocol];
    const plan = this.planner.plan(viewer, owed, news, encoder);
    if (!plan) return viewer.isOwed;
    this.send(viewer, plan, encoder.frame(plan));
    return true;
  }

  /** The limit that keeps a viewer from having any frame in this tick. */
  private obstacleFor(viewer: Viewer): LimitName | undefined {
    const { clock, log } = this.needs;
    if (!viewer.isReady(clock.nowMs)) return "unacknowledgedBytes";
    if (viewer.needsSnapshot) return this.snapshots.obstacleFor(viewer);
    if (this.surgeBytes < LIMITS.surgeBytes) return undefined;
    // Its volatile events are lost with the tick, so this is logged however short the wait.
    log.limitMet("surgeBytes", viewer.connection.seat.id);
    return "surgeBytes";
  }

  private send(viewer: Viewer, { kind, epoch, number }: FramePlan, bytes: Uint8Array): void {
    const { nowMs } = this.needs.clock;
    const { connection, flow } = viewer;
    if (flow.isLong(bytes.length, nowMs) && ROOM_CODECS[connection.protocol].streams) {
      for (const piece of cutIntoPieces(bytes, epoch, number)) this.transmit(connection, piece);
    } else {
      this.transmit(connection, bytes);
    }
    flow.send(bytes.length, nowMs);
    if (kind === "snapshot") this.snapshots.chargeFirstFrame(viewer, bytes.length);
    else this.surgeBytes += Math.max(0, bytes.length - flow.burstBytes);
  }

  private transmit({ socket }: Connection, message: Uint8Array): void {
    socket.send(message);
    this.sentBytes += message.length;
  }

  /** When the next connection is closed as too slow, unless it acknowledges. */
  get stallDeadlineMs(): number {
    return this.allViewers().reduce((soonest, { flow }) => Math.min(soonest, flow.deadlineMs), Infinity);
  }

  /** Closes the connections that have stopped reading, or only claim to read (FL1). */
  dropStalled(): void {
    const { clock, log, connections } = this.needs;
    for (const connection of connections.all()) {
      const { flow } = this.viewerOf(connection);
      if (connection.exit) continue;
      if (flow.deadlineMs > clock.nowMs && !flow.overclaims(connection.socket)) continue;
      log.reject("too_slow");
      log.limitMet("stallMs", connection.seat.id);
      connections.remove(connection, new RoomError("too_slow", "The client stopped reading frames."));
    }
  }

  /** The slots whose despawn some connection has yet to be sent. */
  unsentDespawnIds(): Set<number> {
    const ids = new Set<number>();
    for (const { view, connection } of this.skipped) {
      if (this.needs.connections.isCurrent(connection)) for (const { id } of view.despawns) ids.add(id);
    }
    return ids;
  }

  /** These slots have been freed early, so a connection that has yet to be told of one needs a snapshot (ID4). */
  restartViewersOwed(freedIds: readonly number[]): void {
    if (freedIds.length === 0) return;
    const freed = new Set(freedIds);
    for (const viewer of this.skipped) if (viewer.view.despawns.some(({ id }) => freed.has(id))) viewer.startOver();
  }

  viewpointOf(seat: Seat): Viewpoint {
    return new Viewpoint(seat, this.needs.entities.slots);
  }

  discloses(seat: Seat, handle: Handle): boolean {
    const { transaction, entities, connections } = this.needs;
    const row = entities.rowOf(handle);
    if (row === undefined) return false;
    const connection = connections.of(seat);
    const inView = connection !== undefined && this.viewerOf(connection).shown.has(handle.id);
    const type = this.publisher.types[handle.$table.index];
    const from = this.viewpointOf(seat);
    return transaction.restricted("none", () => this.interest.audienceOf(from, type, row, inView, handle)) > 0;
  }

  /** A live entity's numbers as a player's client drew them. */
  rewind(seat: Seat | undefined, handle: Handle): Record<string, number> | undefined {
    const { config, clock, connections } = this.needs;
    const { tick } = clock;
    const connection = seat && connections.of(seat);
    const oldestTick = Math.max(tick - config.maxRewindMs / config.tickMs, 0);
    const drawnTick = Math.min(tick, Math.max(connection?.drawnTick(tick) ?? tick, oldestTick));
    return this.drawnBy(connection, handle, drawnTick);
  }

  /** A client draws an attached entity on its parent, if it has that and its wire has attachments (PR3). */
  private drawnBy(
    connection: Connection | undefined,
    handle: Handle,
    tick: number,
  ): Record<string, number> | undefined {
    const numbers = rewind(this.publisher, handle, tick, connection?.drawsAhead(handle) === true);
    const attachment = handle.$tags?.attachment;
    const parent = attachment && this.needs.entities.slots.get(attachment);
    if (!numbers || !parent || !connection || !ROOM_CODECS[connection.protocol].hasAttachments) return numbers;
    const on = this.viewerOf(connection).shown.has(parent.id) ? this.drawnBy(connection, parent, tick) : undefined;
    if (!on) return numbers;
    const [x, y, z] = placeOn([on.x, on.y, on.z], parent.$table.position?.yaw ? on.yaw : 0, attachment.offset);
    return { ...numbers, x, y, z };
  }
}
