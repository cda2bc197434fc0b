// Taking a seat, dropping out of it for a while, and leaving it (EP3, CM6).
import { isText } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { decodeHeld } from "../../protocol/chunks.ts";
import type { Identity } from "../../protocol/handshake.ts";
import type { Hello } from "../../protocol/messages.ts";
import { checkSomeFields, invalidValue } from "../../schema/values.ts";
import { callHook, refusal, runHandler } from "../handlers.ts";
import type { Socket } from "../platform.ts";
import type { RoomState } from "../state.ts";
import { Connection } from "./connection.ts";
import { type Profile, Seat } from "./seats.ts";
import { attach, attachmentOf, dismiss } from "./sockets.ts";

/** Answers a hello with a seat or a refusal. */
export function admit(state: RoomState, socket: Socket, hello: Hello, arrivedAtMs: number): void {
  const attachment = attachmentOf(socket);
  if (attachment?.stage !== "waiting") return;
  try {
    if (state.closing) throw state.closedError();
    const { identity } = attachment;
    const held = decodeHeld(hello.held, "bad_message");
    const seat = state.seats.get(identity.playerId);
    if (hello.resume) checkResume(state, seat, hello.resume);
    const connection = seat ? retake(state, seat, socket, identity, hello) : take(state, socket, identity, hello);
    connection.input.hearClock(hello.clockMs, arrivedAtMs);
    connection.input.advance(state.tickAtMs, true, false);
    connection.chunks.assume(held);
    const { id: playerId, connectionEpoch } = connection.seat;
    const { predicts } = hello;
    attach(socket, {
      stage: "seated",
      openedAtMs: state.nowMs,
      instance: state.instance,
      playerId,
      connectionEpoch,
      predicts,
    });
  } catch (error) {
    const refused = refusal(state, "onJoin", error);
    state.reject(refused.code);
    dismiss(socket, refused);
  }
}

function checkResume(
  state: RoomState,
  seat: Seat | undefined,
  { instance, client }: NonNullable<Hello["resume"]>,
): void {
  if (instance !== state.instance) throw new RoomError("room_closed", "The room that this client was in has closed.");
  if (seat && client === seat.client) return;
  if (seat && client >= seat.profile.firstClient && client < seat.client) throw replaced();
  const kick = state.seats.kicks.find(([kicked]) => kicked === client);
  throw kick ? new RoomError("kicked", kick[1]) : expired();
}

const replaced = () => new RoomError("replaced", "This player has joined again from somewhere else.");
const expired = () => new RoomError("seat_expired", "The seat was not taken back within the grace period.");

function nameOf(identity: Identity, hello: Hello): string | undefined {
  const name = identity.name ?? hello.name;
  if (name === undefined || isText(name, LIMITS.nameLength)) return name;
  throw invalidValue("A player's name", `text of at most ${LIMITS.nameLength} characters`, name);
}

function take(state: RoomState, socket: Socket, identity: Identity, hello: Hello): Connection {
  const { seats, config, changes, connections } = state;
  const { playerId, claims = {} } = identity;
  if (seats.size >= config.maxPlayers) throw new RoomError("room_full", `All ${config.maxPlayers} seats are taken.`);
  const profile: Profile = {
    name: nameOf(identity, hello) ?? (playerId.startsWith("guest:") ? "Guest" : [...playerId].slice(0, 32).join("")),
    claims,
    args: checkSomeFields(config.game.joinArgs, hello.args, "args"),
    firstClient: state.nextSerial(),
  };
  const seat = new Seat(state, playerId, profile);
  const connection = runHandler(state, () => {
    changes.record(() => {
      seats.delete(playerId);
      seats.changed.delete(seat);
      connections.delete(socket);
    });
    seats.set(playerId, seat);
    const connected = connect(state, seat, socket, hello);
    config.hooks.onJoin?.(state.room, seat.player);
    return connected;
  });
  state.log("info", "join", { playerId });
  return connection;
}

function retake(state: RoomState, seat: Seat, socket: Socket, identity: Identity, hello: Hello): Connection {
  if (seat.ending) throw seat.ending;
  const name = nameOf(identity, hello) ?? seat.profile.name;
  const returned = seat.expiresAtMs !== undefined;
  const superseded = new RoomError("superseded", "This client has a newer connection.");
  if (seat.connection) hangUp(state, seat.connection, hello.resume ? superseded : replaced());
  seat.profile = { ...seat.profile, name, claims: identity.claims ?? {} };
  if (!hello.resume) {
    seat.client = state.nextSerial();
    seat.sequence = seat.pressed = seat.journalled.sequence = 0;
    seat.results = [];
  }
  const connection = connect(state, seat, socket, hello);
  if (returned) callHook(state, "onReconnect", seat.player);
  return connection;
}

function connect(state: RoomState, seat: Seat, socket: Socket, { predicts }: Hello): Connection {
  seat.connection = new Connection(state, socket, seat, predicts);
  seat.connectionEpoch = state.nextSerial();
  seat.expiresAtMs = undefined;
  state.connections.set(socket, seat.connection);
  state.seats.changed.add(seat);
  state.changes.durable = true;
  return seat.connection;
}

/** Parts a connection from its seat, and closes its socket if there is something to tell it. */
export function hangUp(state: RoomState, connection: Connection, error?: RoomError): void {
  state.connections.delete(connection.socket);
  if (connection.seat.connection === connection) connection.seat.connection = undefined;
  if (error) dismiss(connection.socket, error);
}

/** Starts the grace period of each seat that has lost its connection, however that came about. */
export function startGrace(state: RoomState, seat: Seat): void {
  if (seat.connection || seat.expiresAtMs !== undefined) return;
  seat.expiresAtMs = state.nowMs + state.config.graceMs;
  state.seats.changed.add(seat);
  state.changes.durable = true;
  if (!state.closing) callHook(state, "onDisconnect", seat.player);
}

/** Ends a seat at the end of this tick. */
export function endLater(state: RoomState, seat: Seat, reason: RoomError): void {
  if (seat.ending) return;
  state.changes.record(() => {
    seat.ending = undefined;
  });
  seat.ending = reason;
}

/** Ends the seats that were kicked, have run out of grace or have too many events waiting. */
export function endSeats(state: RoomState): void {
  const { eventBacklog, eventBacklogBytes } = state.config.limits;
  for (const seat of state.seats.values()) {
    startGrace(state, seat);
    if (seat.ending) {
      endSeat(state, seat, seat.ending);
    } else if (seat.expiresAtMs !== undefined && seat.expiresAtMs <= state.nowMs) {
      endSeat(state, seat, expired());
    } else if (seat.events.size > eventBacklog || seat.events.bytes > eventBacklogBytes) {
      const overflow = new RoomError("seat_expired", "Too many events were waiting for this player.");
      if (seat.connection) hangUp(state, seat.connection, overflow);
      endSeat(state, seat, overflow);
    }
  }
  // A hook may have kicked a player whose turn had passed, and a kick is stored only as the end of its seat.
  if (state.seats.values().some((seat) => seat.ending)) endSeats(state);
}

/** `onLeave` runs while the player is still seated. The connection, if there is one, gets this tick's frame first. */
export function endSeat(state: RoomState, seat: Seat, reason: RoomError): void {
  const { seats, changes, tagging } = state;
  seat.ending = reason;
  callHook(state, "onLeave", seat.player);
  seats.delete(seat.id);
  seats.ended.push(seat.id);
  // Its last frame must not carry what the team is told later in this tick (DS3).
  seat.team = null;
  if (reason.code === "kicked")
    seats.kicks = [...seats.kicks, [seat.client, reason.message] as const].slice(-LIMITS.rememberedKicks);
  if (seat.connection) seat.connection.farewell = reason;
  changes.durable = true;
  tagging.followTeam(seat.id);
  state.log("info", "leave", { playerId: seat.id, reason: reason.code });
}
