import type { ReadonlyIntList } from "../../base/int-list.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import { ACKNOWLEDGE_MS, type SentEvent, type Welcome } from "../../protocol/frames.ts";
import { encodeHeld } from "../../protocol/held-chunks.ts";
import { showAs } from "../../protocol/wire-1/schema.ts";
import { byName } from "../../schema/spec.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { LimitName } from "../core/log.ts";
import type { RoomIdentity } from "../core/metadata.ts";
import type { RoomEvent } from "../players/event-log.ts";
import type { VolatileEvents } from "../players/events.ts";
import type { WorldChanges } from "../world/changes.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import type { Terrain } from "../world/terrain.ts";
import { acknowledgementInterval } from "./flow.ts";
import type { EntitySection, FrameEncoder, FramePlan } from "./frame-encoder.ts";
import type { Interest } from "./interest.ts";
import { OwnState } from "./own-state.ts";
import type { PublishedTable } from "./published.ts";
import { chooseRecords } from "./record-priority.ts";
import type { SnapshotBudget } from "./snapshot-budget.ts";
import { SnapshotStream } from "./snapshot-stream.ts";
import type { Viewer } from "./viewer.ts";

/** The records in the first frame of a snapshot that can stream, when nothing is known of the link yet. */
const FIRST_FRAME_BYTES = 32 * 1024;

/** All of a tick that its frames can tell of. */
export interface TickNews extends WorldChanges {
  readonly volatileEvents: VolatileEvents;
}

interface Needs {
  config: Config;
  roomName: string;
  identity: RoomIdentity;
  clock: Clock;
  slots: ReadonlySlots;
  terrain: Terrain;
  types: readonly PublishedTable[];
  interest: Interest;
  snapshots: SnapshotBudget;
}

/** A frame's records, the limit that kept others out, and the note that a streaming snapshot gives of its progress. */
interface TakenRecords {
  records: Uint8Array | undefined;
  motion?: Uint8Array;
  obstacle?: LimitName;
  remaining?: number;
}

/** Decides what goes into a connection's frame, within its budget, and counts that as sent. */
export class FramePlanner {
  /** By type. */
  private readonly priorities: number[];
  private readonly own: OwnState;
  private acknowledgeMs = ACKNOWLEDGE_MS;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.own = new OwnState(needs);
    this.priorities = needs.slots.tables.map(({ name }) => needs.config.priority.get(name) ?? 1);
  }

  beginTick(connections: number): void {
    this.acknowledgeMs = acknowledgementInterval(connections, this.needs.config);
  }

  /**
   * `owed` has the places in the view that are owed a record and not yet queued, or is the common view's section.
   * Undefined when there is no news (RP9).
   */
  plan(
    viewer: Viewer,
    owed: ReadonlyIntList | EntitySection,
    news: TickNews,
    encoder: FrameEncoder,
  ): FramePlan | undefined {
    const { identity, clock, terrain } = this.needs;
    const { connection, flow, chunks, needsSnapshot, avatar } = viewer;
    const { epoch } = identity;
    const { tick } = clock;
    const hasWorld = terrain.world.bounds !== undefined;
    if (hasWorld) chunks.follow(viewer.viewpoint);
    const welcome = needsSnapshot ? this.beginSnapshot(viewer) : undefined;
    const { sent } = viewer;
    // Events come first, since the entities that they name have to go with them.
    const events = this.asShown(viewer, takeEvents(viewer, news.volatileEvents.get(connection)));
    const predicts = (connection.predicts && avatar !== undefined) || connection.ahead.length > 0;
    const others = this.own.othersOf(viewer);
    if (others.length > 0) viewer.promise(others.map(({ id }) => id));
    const taken = "count" in owed ? this.takeRecords(viewer, owed, needsSnapshot, encoder) : takeShared(viewer, owed);
    const { records, motion, obstacle = "bytesPerSecond", remaining } = taken;
    const predicted = predicts ? this.own.take(viewer, others, needsSnapshot || !!(motion || records)) : undefined;
    const plan: FramePlan = {
      kind: needsSnapshot ? "snapshot" : "changes",
      epoch,
      tick,
      number: flow.sent + 1,
      motion,
      records,
      own: predicted?.own,
      results: sent.takeResults(connection.seat),
      events,
      chunkRecords: hasWorld ? chunks.plan(news.chunks, flow, tick, encoder.chunkBytes) : undefined,
      notes: sent.takeNotes(connection.seat, avatar, terrain.world.materials, welcome),
    };
    if (remaining !== undefined) plan.notes = { ...plan.notes, remaining };
    viewer.markServed(predicted?.still ?? true, obstacle);
    if (!(motion || records || plan.own || plan.results || events || plan.chunkRecords || plan.notes)) return undefined;
    const timeline = sent.takeTimeline(epoch, clock.originMs);
    if (timeline) plan.notes = { ...plan.notes, ...timeline };
    const prompt = viewer.isPaced(clock.nowMs) || !ROOM_CODECS[connection.protocol].hasMotion;
    const acknowledgeMs = prompt ? ACKNOWLEDGE_MS : this.acknowledgeMs;
    if (flow.ask(acknowledgeMs, needsSnapshot)) plan.notes = { ...plan.notes, acknowledgeMs };
    return plan;
  }

  private asShown({ connection }: Viewer, events: SentEvent[] | undefined): SentEvent[] | undefined {
    const { config } = this.needs;
    const { schema } = config.wires[connection.protocol];
    if (schema === config.schema) return events;
    return events?.map(([sequence, name, payload]) => {
      const fields = byName(schema.events, name)?.fields;
      return [sequence, name, showAs(fields && { kind: "struct", fields }, payload) ?? {}];
    });
  }

  private beginSnapshot(viewer: Viewer): Welcome {
    const { config, roomName, identity, clock, snapshots } = this.needs;
    const { messageBytes, messagesPerSecond, messageBurst, unansweredCommands } = config.limits;
    const { seat, protocol } = viewer.connection;
    viewer.beginSnapshot(clock.tick, clock.nowMs, snapshots.meters(viewer));
    return {
      room: roomName,
      instance: identity.instance,
      playerId: seat.id,
      client: seat.client,
      ...config.wires[protocol],
      tickRate: config.tickRate,
      limits: { messageBytes, messagesPerSecond, messageBurst, unansweredCommands },
      bounds: config.world?.bounds,
      held: encodeHeld(viewer.chunks.verify()),
    };
  }

  /** Nearly always all that is owed fits, so that is tried before anything is weighed. */
  private takeRecords(viewer: Viewer, owed: ReadonlyIntList, snapshot: boolean, encoder: FrameEncoder): TakenRecords {
    const { view, flow, queue, connection } = viewer;
    const most = !snapshot ? flow.allowance : ROOM_CODECS[connection.protocol].streams ? FIRST_FRAME_BYTES : Infinity;
    const whole = queue.isEmpty && !viewer.stream;
    const all = whole && (snapshot ? encoder.entitySection(view, owed, most) : encoder.allNews(view, owed, most));
    if (!all) return this.takeSomeRecords(viewer, owed, snapshot, encoder);
    if (!snapshot) flow.spend(all.recordBytes);
    view.markSent(owed, this.needs.clock.tick);
    if (all.missedSteps) view.markStepped(this.needs.clock.tick, all.missedSteps);
    return { records: all.bytes, motion: all.motion };
  }

  /** News within the connection's budget, and as much of a snapshot as the snapshots' budget allows. */
  private takeSomeRecords(
    viewer: Viewer,
    owed: ReadonlyIntList,
    snapshot: boolean,
    encoder: FrameEncoder,
  ): TakenRecords {
    const { slots, clock, snapshots } = this.needs;
    const { view, viewpoint, queue } = viewer;
    if (snapshot) viewer.beginStream(new SnapshotStream(view, (id) => viewpoint.distanceTo(id)));
    const { stream } = viewer;
    const before = stream?.remaining;
    const bytesAt = (place: number) => encoder.recordBytes(view, place);
    const priorityOf = (id: number) => this.priorities[slots.contents[id] - LIVE];
    const chosen = chooseRecords(viewer, owed, clock.tick, { priorityOf, bytesAt });
    let obstacle: LimitName | undefined;
    if (snapshot) {
      stream?.take(FIRST_FRAME_BYTES, chosen, bytesAt);
    } else if (stream) {
      for (const place of chosen) if (view.awaitsSnapshot(place)) snapshots.chargeAhead(viewer, bytesAt(place));
      obstacle = snapshots.spendOnStream(viewer, (bytes) => stream.take(bytes, chosen, bytesAt));
    }
    const places = { items: Int32Array.from(chosen).sort(), count: chosen.size };
    const records = encoder.entitySection(view, places, Infinity)?.bytes;
    view.markSent(places, clock.tick);
    queue.dropEmptyLines();
    return { records, obstacle, remaining: snapshot || stream?.remaining !== before ? stream?.remaining : undefined };
  }
}

function takeShared({ flow }: Viewer, { bytes, motion, recordBytes }: EntitySection): TakenRecords {
  flow.spend(recordBytes);
  return { records: bytes, motion };
}

function takeEvents(viewer: Viewer, volatile: readonly RoomEvent[] | undefined): SentEvent[] | undefined {
  const durable = viewer.sent.takeEvents(viewer.connection.seat);
  if (!durable && !volatile) return undefined;
  const events: SentEvent[] = [];
  for (const { name, payload, names } of durable?.events ?? []) {
    viewer.promise(names);
    events.push([(durable?.first ?? 0) + events.length, name, payload]);
  }
  for (const { name, payload } of volatile ?? []) events.push([0, name, payload]);
  return events.length > 0 ? events : undefined;
}
