import { isFiniteNumber, isValues } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import {
  type Hello,
  type ReceivedMessage,
  type ReceivedUpdate,
  tooManyCommands,
  tooManyPresses,
} from "../../protocol/messages.ts";
import { byName, type NamedSpec, type Spec } from "../../schema/spec.ts";
import { checkSomeFields, defaultOf, isRequired, mapFields } from "../../schema/values.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { InboxSlot } from "../core/inbox.ts";
import type { RoomLog } from "../core/log.ts";
import type { Platform, Socket } from "../core/platform.ts";
import type { Connection } from "../players/connection.ts";
import type { Connections } from "../players/connections.ts";
import type { Seats } from "../players/seats.ts";
import type { Replicator } from "../replication/replicator.ts";
import type { Arrival } from "./tick.ts";

interface Needs {
  config: Config;
  platform: Pick<Platform, "now">;
  clock: Clock;
  log: RoomLog;
  inbox: InboxSlot<Arrival>;
  seats: Seats;
  connections: Connections;
  replicator: Replicator;
  requestTick(): void;
}

/** What sockets' messages do, between ticks. Acknowledgements and input are taken at once, and the rest joins the inbox. */
export class Receiver {
  private received = 0;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** The messages from seated sockets since this boot. */
  get messagesReceived(): number {
    return this.received;
  }

  hello(socket: Socket, hello: Hello): void {
    const { inbox, platform } = this.needs;
    inbox.post({ kind: "hello", socket, hello, arrivedAtMs: platform.now() });
  }

  /** Throws when the connection has to be closed for the message. */
  message(socket: Socket, message: ReceivedMessage): void {
    const { platform, log, inbox, seats, connections, replicator, requestTick } = this.needs;
    const connection = connections.on(socket);
    this.received++;
    if (!connection) return;
    const viewer = replicator.viewerOf(connection);
    if (message.kind === "hello") throw new RoomError("bad_message", "A socket says hello only once.");
    if (message.kind === "leave") {
      inbox.post({ kind: "leave", connection });
    } else if (message.kind === "resync") {
      viewer.hearResync(message.held);
      requestTick();
    } else if (message.kind === "receipt") {
      viewer.flow.hearReceipt(message, platform.now());
    } else if (viewer.accepts(message.epoch)) {
      viewer.acknowledge(message, platform.now());
      seats.acknowledgeResults(connection.seat, message.answered);
      seats.acknowledgeEvents(connection.seat, message.event);
      this.takeInput(connection, message);
      this.takeCommands(connection, message);
    } else {
      log.reject("old_epoch");
    }
  }

  /** A socket is gone. What it sent before still takes effect, unless the room closed it for `fault`. */
  closed(socket: Socket, fault: RoomError | undefined): void {
    const { log, inbox, connections } = this.needs;
    const connection = connections.on(socket);
    if (fault) log.reject(fault.code);
    if (!connection) return;
    if (fault) connections.remove(connection);
    inbox.post({ kind: "disconnect", connection });
  }

  private takeInput(connection: Connection, { inputs, presses, clockMs, viewTick }: ReceivedUpdate): void {
    const { config, platform, clock, requestTick } = this.needs;
    const { input, seat } = connection;
    const fields = config.schema.input;
    const nowMs = platform.now();
    input.hearClock(clockMs, nowMs);
    connection.hearDrawnTick(viewTick, clock.tick + 1);
    for (const [step, given] of inputs) {
      const values = checkSomeFields(fields, clampNumbers(fields, given), "input");
      if (fields.some(({ name, kind }) => kind === "trigger" && values[name])) {
        throw new RoomError("bad_message", "A trigger is sent as a press, and cannot be held.");
      }
      input.addInput(step, values, nowMs);
    }
    for (const press of presses) {
      if (byName(fields, press[1])?.kind !== "trigger")
        throw new RoomError("bad_message", `${show(press[1])} is no trigger.`);
      if (!input.addPress(press, seat.pressed, nowMs)) throw tooManyPresses();
    }
    if (input.unsettled) requestTick();
  }

  private takeCommands(connection: Connection, { commands, answered }: ReceivedUpdate): void {
    const { config, log, inbox } = this.needs;
    const limit = config.limits.unansweredCommands;
    if (commands.length === 0) return;
    if (commands.some(([sequence]) => sequence > answered + limit)) throw tooManyCommands(limit);
    const fresh = commands.filter((command) => {
      const added = connection.waiting.add(command);
      if (!added) log.reject("duplicate");
      return added;
    });
    // A client can claim answers that it was never sent, and so move its window on while its commands still wait.
    if (connection.waiting.size > 2 * limit) throw tooManyCommands(limit);
    if (this.holdsTooMuch(connection)) throw new RoomError("rate_limited", "Too many bytes of commands are waiting.");
    for (const [, , , , step] of fresh) if (step !== undefined) connection.input.hearCommandStep(step);
    inbox.post({ kind: "commands", connection, commands: fresh });
  }

  /** The room holds one burst of full messages for all. Past that, a connection may have only an equal share waiting. */
  private holdsTooMuch({ waiting }: Connection): boolean {
    const { config, connections } = this.needs;
    const roomBytes = config.limits.messageBurst * config.limits.messageBytes;
    if (waiting.bytes <= Math.max(roomBytes / connections.size, config.limits.messageBytes)) return false;
    return connections.all().reduce((sum, other) => sum + other.waiting.bytes, 0) > roomBytes;
  }
}

/**
 * Input is clamped and not refused. Another engine's 1 may be 1.0000001, and its client would send that again after
 * each reconnect.
 */
function clampNumbers(fields: readonly NamedSpec[], given: unknown): unknown {
  if (!isValues(given)) return given;
  const known = fields.filter(({ name }) => name in given);
  return { ...given, ...Object.fromEntries(known.map((field) => [field.name, clamp(field, given[field.name])])) };
}

/** A client from before a struct gained a member leaves that out (ST7). */
function withAddedMembers(members: readonly NamedSpec[], given: unknown): unknown {
  if (!isValues(given)) return given;
  const added = members.filter((member) => isRequired(member) && !(member.name in given));
  return { ...given, ...mapFields(added, defaultOf) };
}

function clamp(spec: Spec, value: unknown): unknown {
  if (spec.kind === "optional") return clamp(spec.of, value);
  if (spec.kind === "struct") return clampNumbers(spec.fields, withAddedMembers(spec.fields, value));
  if (spec.kind === "list" && Array.isArray(value)) return value.map((item) => clamp(spec.of, item));
  if (spec.kind === "map" && Array.isArray(value)) {
    return value.map((entry) =>
      Array.isArray(entry) && entry.length === 2 ? [entry[0], clamp(spec.of, entry[1])] : entry,
    );
  }
  const ranged = spec.kind === "int" || spec.kind === "fixed";
  return ranged && isFiniteNumber(value) ? Math.min(Math.max(value, spec.min), spec.max) : value;
}
