// One frame for each connection that has news (RP9), after the commit.
import { RoomError } from "../../base/errors.ts";
import { encodeHeld } from "../../protocol/chunks.ts";
import { encodeFrame, type Frame, type Notes, type Own, type SentEvent, type Welcome } from "../../protocol/frames.ts";
import type { Handle } from "../entities/handle.ts";
import type { Connection } from "../players/connection.ts";
import { hangUp } from "../players/seating.ts";
import type { RoomState } from "../state.ts";

/** Returns whether any frame was sent, or is still owed. */
export function sendFrames(state: RoomState): boolean {
  let busy = false;
  state.disclosure.beginTick();
  state.records.beginTick();
  for (const connection of state.connections.values()) {
    if (serve(state, connection)) busy = true;
    if (connection.volatileEvents.length > 0) connection.volatileEvents.length = 0;
    if (connection.farewell) hangUp(state, connection, connection.farewell);
  }
  return busy;
}

/** Closes the connections that have left a frame unacknowledged for too long, or only claim to read (FL1). */
export function dropStalled(state: RoomState): void {
  for (const connection of state.connections.values()) {
    const { flow, socket } = connection;
    if (flow.deadlineMs > state.nowMs && !flow.overclaims(socket.queuedBytes?.() ?? 0)) continue;
    state.reject("too_slow");
    hangUp(state, connection, new RoomError("too_slow", "The client stopped reading frames."));
  }
}

function serve(state: RoomState, connection: Connection): boolean {
  const { disclosure, interest, nowMs } = state;
  const { flow, view, chunks } = connection;
  flow.earn();
  chunks.noteEdits();
  // A client that has lost a frame cannot acknowledge until it has the snapshot that it asked for.
  const ready = connection.resyncAtMs === undefined ? !flow.congested(nowMs) : nowMs >= connection.resyncAtMs;
  if (!ready && !connection.farewell) {
    connection.skipped = connection.owed = true;
    // A skipped connection's view is still kept, so that each despawn has the reason of its own moment.
    if (!connection.needsSnapshot) disclosure.update(connection);
    view.doubt();
    return true;
  }
  disclosure.update(connection);
  chunks.lookFrom(interest);
  return sendFrame(state, connection);
}

function sendFrame(state: RoomState, connection: Connection): boolean {
  const { records, disclosure, epoch, tick } = state;
  const { flow, view, chunks, seat, told, needsSnapshot } = connection;
  const welcome = needsSnapshot ? beginSnapshot(state, connection) : undefined;
  const events = takeEvents(connection);
  const owing = records.write(connection, disclosure.owed, disclosure.owedCount);
  if (owing) view.doubt();
  const avatar = seat.avatar && view.has(seat.avatar.id) ? seat.avatar : undefined;
  const frame: Frame = {
    kind: needsSnapshot ? "snapshot" : "changes",
    epoch,
    tick,
    number: flow.sent + 1,
    records: records.bytes.length > 1 ? records.bytes.view() : undefined,
    own: connection.predicts ? takeOwn(state, connection, avatar) : undefined,
    results: told.result < seat.sequence ? seat.results.filter(([sequence]) => sequence > told.result) : undefined,
    events,
    chunks: chunks.write(flow, tick),
    notes: takeNotes(state, connection, avatar, welcome),
  };
  if (connection.promised.size > 0) connection.promised.clear();
  told.result = seat.sequence;
  connection.skipped = false;
  connection.owed = owing || chunks.owedSince > 0;
  if (!(frame.records || frame.own || frame.results || events || frame.chunks || frame.notes)) return connection.owed;
  stampTimeline(state, connection, frame);
  const bytes = encodeFrame(frame);
  connection.socket.send(bytes);
  if (needsSnapshot) connection.snapshotAtMs = state.nowMs;
  connection.needsSnapshot = false;
  connection.resyncAtMs = undefined;
  flow.send(bytes.length, state.nowMs);
  state.counters.bytesSent += bytes.length;
  state.counters.framesSent++;
  return true;
}

/** A snapshot assumes nothing, so all that is unacknowledged goes again. */
function beginSnapshot({ config, epoch, instance, platform }: RoomState, connection: Connection): Welcome {
  const { seat, told, chunks } = connection;
  const { messageBytes, messagesPerSecond, messageBurst, unansweredCommands } = config.limits;
  Object.assign(told, {
    epoch,
    snapshotEpoch: epoch,
    result: 0,
    event: 0,
    pressed: -1,
    originMs: 0,
    materials: undefined,
  });
  told.avatar = undefined;
  connection.oldestEpoch = epoch;
  connection.exact = [];
  return {
    room: platform.name,
    instance,
    playerId: seat.id,
    client: seat.client,
    schema: config.schema,
    fingerprint: config.fingerprint,
    tickRate: config.tickRate,
    limits: { messageBytes, messagesPerSecond, messageBurst, unansweredCommands },
    bounds: config.world?.bounds,
    held: encodeHeld(chunks.verify()),
  };
}

function takeEvents({ seat, told, volatileEvents, promised }: Connection): SentEvent[] | undefined {
  const backlog = seat.events;
  if (backlog.last <= told.event && volatileEvents.length === 0) return undefined;
  const durable = backlog.after(told.event);
  const first = backlog.last - durable.length + 1;
  told.event = backlog.last;
  const events = [...durable, ...volatileEvents];
  for (const { names } of durable) for (const id of names) promised.add(id);
  if (events.length === 0) return undefined;
  return events.map(({ name, payload }, index) => [index < durable.length ? first + index : 0, name, payload]);
}

/** What a predicting client reconciles with: sent when its avatar or its input changed, and silence means neither did. */
function takeOwn({ interest, tick }: RoomState, connection: Connection, avatar: Handle | undefined): Own | undefined {
  connection.still = true;
  if (!avatar) return undefined;
  const { $table: table, $row: row } = avatar;
  const audience = interest.audienceOf(table, row, true);
  const exact: number[] = [];
  let changed = false;
  for (const column of table.shown) {
    if (column.audience > audience) continue;
    changed ||= column.changedAt[row] === tick;
    if (!column.scale?.lossy) continue;
    changed ||= connection.exact[exact.length] !== column.exact[row];
    exact.push(column.exact[row]);
  }
  connection.still = !changed;
  connection.exact = exact;
  const news = changed || connection.input.applied || connection.skipped || connection.told.avatar !== avatar;
  return news || table.resetAt[row] === tick ? [connection.input.step, exact] : undefined;
}

function takeNotes({ terrain }: RoomState, { told, seat }: Connection, avatar: Handle | undefined, welcome?: Welcome) {
  const { materials } = terrain.world;
  if (!welcome && told.avatar === avatar && told.pressed === seat.pressed && told.materials === materials)
    return undefined;
  const notes: Notes = welcome ? { welcome } : {};
  if (welcome || told.avatar !== avatar) notes.avatar = avatar ? [avatar.id, avatar.generation] : null;
  if (told.pressed !== seat.pressed) notes.pressed = seat.pressed;
  if (told.materials !== materials) notes.materials = materials;
  told.avatar = avatar;
  told.pressed = seat.pressed;
  told.materials = materials;
  return notes;
}

/** A new epoch and a shifted clock are no reason for a frame. They ride on the next real one (EP5). */
function stampTimeline({ epoch, originMs }: RoomState, { told }: Connection, frame: Frame): void {
  if (told.originMs !== originMs) frame.notes = { ...frame.notes, originMs };
  if (told.epoch !== epoch) frame.notes = { ...frame.notes, carriedFrom: told.snapshotEpoch };
  told.originMs = originMs;
  told.epoch = epoch;
}
