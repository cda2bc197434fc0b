// Taking a seat, dropping out of it for a while, and leaving it (EP3, CM6). Three numbers tell who is speaking: the
// player's id names the seat, a client number names one call of `join` across its reconnects, and a connection epoch
// names one socket. A hello that resumes has to name the seat's client; any other hello takes the seat over.
import { isText } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import type { Identity } from "../../protocol/handshake.ts";
import { decodeHeld } from "../../protocol/held-chunks.ts";
import type { Hello } from "../../protocol/messages.ts";
import { checkSomeFields, invalidValue } from "../../schema/values.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Committed } from "../core/durable.ts";
import type { FairQueue } from "../core/fair-queue.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { Socket } from "../core/platform.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Handlers } from "../jobs/handlers.ts";
import type { Connection } from "./connection.ts";
import type { Connections } from "./connections.ts";
import type { Forwards } from "./forwards.ts";
import type { Hold, Holds } from "./holds.ts";
import type { ReplicationPort } from "./replication-port.ts";
import type { Seat } from "./seat.ts";
import type { Seats } from "./seats.ts";
import { attach, attachmentOf, dismiss, dismissStray, replaced, Travelled } from "./sockets.ts";

export interface HelloArrival {
  kind: "hello";
  socket: Socket;
  hello: Hello;
  arrivedAtMs: number;
}

/** The client has given up its seat, or its socket has closed. */
export interface ExitArrival {
  kind: "leave" | "disconnect";
  connection: Connection;
}

export type SeatCallbacks = Record<"onJoin" | "onDisconnect" | "onReconnect", (seat: Seat) => unknown> & {
  onLeave(seat: Seat, about: { travelledTo: string | undefined }): unknown;
};

interface Needs {
  config: Config;
  instance: string;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction;
  metadata: RoomMetadata;
  state: StateBudget;
  jobs: FairQueue;
  handlers: Handlers;
  seats: Seats;
  holds: Holds;
  forwards: Forwards;
  connections: Connections;
  replicator: ReplicationPort;
  game: SeatCallbacks;
  /** A seat has ended, other than by going on to another room. */
  onEnded(seat: Seat): void;
}

type Connect = (seat: Seat) => Connection;

const NO_MOVE =
  "This client predicts with a move, but the rules have none, so its avatar will be drawn where it is not.";

const expired = () => new RoomError("seat_expired", "The seat was not taken back within the grace period.");

/** Answers hellos, starts grace periods and ends seats, with the hooks that go with each. */
export class Seating {
  private readonly refused = new Map<Socket, RoomError>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Answers a hello with a seat or a refusal. */
  admit({ socket, hello, arrivedAtMs }: HelloArrival): void {
    const { instance, clock, log, metadata, handlers, seats, holds, forwards, connections, replicator } = this.needs;
    const attachment = attachmentOf(socket);
    if (attachment?.stage !== "waiting" || this.refused.has(socket)) return;
    const { identity } = attachment;
    const { playerId } = identity;
    const ahead = [...this.needs.config.motion.keys()].filter((type) => hello.ahead?.includes(type));
    const terms = { protocol: attachment.protocol, predicts: hello.predicts, ahead };
    const connect = (seat: Seat) => {
      if (hello.predicts && !this.needs.config.move) log.write("warn", "no_move", { playerId, message: NO_MOVE });
      seats.markConnected(seat);
      seats.setProfile(seat, { ...seat.profile, follows: ROOM_CODECS[terms.protocol].travels });
      return connections.add(socket, seat, terms);
    };
    try {
      const hold = hello.resume ? undefined : (holds.take(playerId) ?? (attachment.matched ? "held" : undefined));
      const seat = seats.get(playerId);
      // The player has left in this very tick, and may be back already. The next hello is told where to, once that is stored.
      if (forwards.noticeFor(playerId, hello)) throw new RoomError("travelled");
      if (!seat?.profile.departure) metadata.checkOpen();
      const held = decodeHeld(hello.held, "bad_message");
      if (hello.forwarded && !seat) throw expired();
      if (hello.resume) this.checkResume(seat, hello.resume);
      const connection = seat ? this.retake(seat, identity, hello, connect) : this.take(identity, hello, hold, connect);
      connection.input.hearClock(hello.clockMs, arrivedAtMs);
      connection.input.advance(clock.tickAtMs, true, false);
      replicator.viewerOf(connection).assumeChunks(held);
      const { connectionEpoch } = connection.seat;
      attach(socket, { stage: "seated", openedAtMs: clock.nowMs, instance, playerId, connectionEpoch, ...terms });
    } catch (error) {
      const refused = handlers.refusal("onJoin", error);
      log.reject(refused.code);
      this.refused.set(socket, refused);
    }
  }

  /** A refusal may tell of a close or a kick in its own tick, and is final, so it waits for the commit (ST1). */
  dismissRefused(_committed: Committed<unknown>): void {
    for (const [socket, error] of this.refused) dismiss(socket, error);
    this.refused.clear();
  }

  private checkResume(seat: Seat | undefined, { instance, client }: NonNullable<Hello["resume"]>): void {
    if (instance !== this.needs.instance) {
      throw new RoomError("room_closed", "The room that this client was in has closed.");
    }
    if (seat && client === seat.client) return;
    if (seat && client >= seat.profile.firstClient && client < seat.client) throw replaced();
    const kickReason = this.needs.seats.kickReason(client);
    throw kickReason === undefined ? expired() : new RoomError("kicked", kickReason);
  }

  /** `hold` is undefined for a player who came by the room's URL. */
  private take(identity: Identity, hello: Hello, hold: Hold | undefined, connect: Connect): Connection {
    const { config, log, transaction, metadata, state, handlers, seats, holds, game } = this.needs;
    const { playerId, claims = {} } = identity;
    seats.checkVacancy();
    if (hold === "held" && !metadata.listing.open) {
      throw new RoomError("room_full", "The room stopped taking players after this one was matched.");
    }
    const name =
      nameOf(identity, hello) ?? (playerId.startsWith("guest:") ? "Guest" : [...playerId].slice(0, 32).join(""));
    const args = checkSomeFields(config.game.joinArgs, hello.args, "args");
    try {
      const connection = handlers.runForCaller({ where: "onJoin", playerId }, () => {
        const connected = connect(seats.add(playerId, { name, claims, args }));
        transaction.refusePromise(state.admitting(() => game.onJoin(connected.seat)));
        metadata.markUsed();
        return connected;
      });
      log.write("info", "join", { playerId });
      return connection;
    } catch (refusal) {
      if (hold) holds.markRefused(playerId);
      throw refusal;
    }
  }

  private retake(seat: Seat, identity: Identity, hello: Hello, connect: Connect): Connection {
    const { handlers, seats, connections, game } = this.needs;
    const { arrival, departure } = seat.profile;
    const ending = seat.ending ?? (departure?.ending && new RoomError(...departure.ending));
    if (ending && (seat.ending || hello.resume || ending.code === "kicked")) throw ending;
    if (hello.forwarded === "follow" && !arrival) throw replaced();
    const name = nameOf(identity, hello) ?? seat.profile.name;
    const returned = seat.expiresAtMs !== undefined && arrival !== "awaited";
    const older = connections.of(seat);
    const superseded = new RoomError("superseded", "This client has a newer connection.");
    if (older) connections.remove(older, hello.resume ? superseded : replaced());
    seats.setProfile(seat, {
      ...seat.profile,
      name,
      claims: identity.claims ?? {},
      arrival: hello.resume ? arrival : hello.forwarded === "follow" ? "followed" : undefined,
      departure: departure && { ...departure, ending: undefined },
    });
    if (!hello.resume) seats.handOver(seat);
    const connection = connect(seat);
    if (returned) handlers.runHook("onReconnect", () => game.onReconnect(seat), seat.id);
    return connection;
  }

  /** At boot, gives a socket that outlived the room's memory back to its seat, or else closes it. */
  adopt(socket: Socket): Connection | undefined {
    const { instance, seats, connections } = this.needs;
    const attachment = attachmentOf(socket);
    if (attachment?.stage === "waiting") return undefined;
    const seat = attachment?.instance === instance ? seats.get(attachment.playerId) : undefined;
    if (attachment && seat?.connectionEpoch === attachment.connectionEpoch && seat.expiresAtMs === undefined) {
      return connections.add(socket, seat, attachment);
    }
    dismissStray(socket);
    return undefined;
  }

  /** Lines up a connection's exit behind the commands that its client sent before it. */
  submitExit({ kind, connection }: ExitArrival): void {
    const spender = { claimant: connection.seat.id, handler: kind };
    connection.markExiting(kind);
    const job = { spender, name: () => kind, run: () => this[kind](connection), isFree: () => true };
    this.needs.jobs.submit(connection.line, job);
  }

  private leave(connection: Connection): void {
    const { seat } = connection;
    if (this.needs.connections.isCurrent(connection) && !seat.ending) this.end(seat, new RoomError("left"));
  }

  private disconnect(connection: Connection): void {
    const { seats, connections } = this.needs;
    connections.remove(connection);
    if (seats.isCurrent(connection.seat)) this.startGrace(connection.seat);
  }

  /** Whether a seat has lost its connection, however that came about, and its grace period has yet to start. */
  private isAdrift(seat: Seat): boolean {
    return seat.expiresAtMs === undefined && !this.needs.connections.of(seat);
  }

  private startGrace(seat: Seat): void {
    const { config, clock, metadata, handlers, seats, game } = this.needs;
    if (!this.isAdrift(seat)) return;
    seats.markDisconnected(seat, clock.nowMs + config.graceMs);
    if (!metadata.closing) handlers.runHook("onDisconnect", () => game.onDisconnect(seat), seat.id);
  }

  /** When `endDueSeats` next has something to do. */
  get nextDueMs(): number {
    let soonestMs = Infinity;
    for (const seat of this.needs.seats.all()) {
      if (seat.ending || this.isAdrift(seat)) return 0;
      soonestMs = Math.min(soonestMs, expiryOf(seat));
    }
    return soonestMs;
  }

  /** Ends the seats that were kicked, have run out of grace or have too many events waiting. */
  endDueSeats(): void {
    const { clock, seats, connections } = this.needs;
    for (const seat of seats.all()) {
      this.startGrace(seat);
      if (seat.ending) {
        this.end(seat, seat.ending);
      } else if (expiryOf(seat) <= clock.nowMs) {
        this.end(seat, expired());
      } else if (this.overflows(seat)) {
        const overflow = new RoomError("seat_expired", "Too many events were waiting for this player.");
        const connection = connections.of(seat);
        if (connection) connections.remove(connection, overflow);
        this.end(seat, overflow);
      }
    }
    // A hook may have kicked a player whose turn had passed, and a kick is stored only as the end of its seat.
    if (seats.anyEnding) this.endDueSeats();
  }

  /** A seat that is about to be left may have any number of events, since nobody will ask for them. */
  private overflows(seat: Seat): boolean {
    const { config, connections } = this.needs;
    const { eventBacklog, eventBacklogBytes } = config.limits;
    const full = seat.events.size > eventBacklog || seat.events.bytes > eventBacklogBytes;
    return full && connections.of(seat)?.exit !== "leave";
  }

  /** `onLeave` runs while the player is still seated. The connection, if there is one, gets this tick's frame first. */
  end(seat: Seat, reason: RoomError, withHook = true): void {
    const { log, handlers, seats, connections, game, onEnded } = this.needs;
    const { departure } = seat.profile;
    const travelledTo = reason instanceof Travelled ? reason.notice.room : undefined;
    connections.of(seat)?.closeAfterFrame(reason);
    if (departure && travelledTo === undefined) {
      seats.postponeEnding(seat, departure, reason);
      seats.acknowledgeEvents(seat, seat.events.last);
      return;
    }
    seats.markEnding(seat, reason);
    if (withHook) handlers.runHook("onLeave", () => game.onLeave(seat, { travelledTo }), seat.id);
    seats.remove(seat, reason);
    if (travelledTo === undefined) onEnded(seat);
    log.write("info", "leave", { playerId: seat.id, reason: reason.code, ...(travelledTo && { to: travelledTo }) });
  }
}

/** A travelling seat is kept until its answer comes. */
function expiryOf({ expiresAtMs = Infinity, profile }: Seat): number {
  return profile.departure ? Infinity : expiresAtMs;
}

function nameOf(identity: Identity, hello: Hello): string | undefined {
  const name = identity.name ?? hello.name;
  if (name === undefined || isText(name, LIMITS.nameLength)) return name;
  throw invalidValue("A player's name", `text of at most ${LIMITS.nameLength} characters`, name);
}
