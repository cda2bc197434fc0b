// What a seated client's messages do. Acknowledgements and input are taken on arrival; the rest waits for the tick.
import { RoomError, show } from "../../base/errors.ts";
import { decodeHeld } from "../../protocol/chunks.ts";
import type { Message, Update } from "../../protocol/messages.ts";
import { byName } from "../../schema/spec.ts";
import { checkSomeFields } from "../../schema/values.ts";
import type { RoomState } from "../state.ts";
import { runCommand } from "./commands.ts";
import type { Connection } from "./connection.ts";
import { endSeat } from "./seating.ts";

/** Throws when the connection has to be closed for the message. */
export function receive(state: RoomState, connection: Connection, message: Message): void {
  const { seat } = connection;
  if (message.kind === "hello") throw new RoomError("bad_message", "A socket says hello only once.");
  if (message.kind === "leave") {
    state.post(() => seat.connection === connection && !seat.ending && endSeat(state, seat, new RoomError("left")));
  } else if (message.kind === "resync") {
    connection.chunks.assume(decodeHeld(message.held, "bad_message"));
    connection.resync();
    state.stir();
  } else if (message.epoch < connection.oldestEpoch || message.epoch > state.epoch) {
    state.reject("old_epoch");
  } else {
    acknowledge(state, connection, message);
    takeInput(state, connection, message);
    takeCommands(state, connection, message);
  }
}

function acknowledge(state: RoomState, connection: Connection, { epoch, frame, answered, event }: Update): void {
  const { seat, flow, told } = connection;
  if (frame > flow.sent || event > seat.events.last) {
    throw new RoomError("bad_message", "The message acknowledges what was never sent.");
  }
  connection.oldestEpoch = epoch;
  flow.acknowledge(frame);
  seat.forgetResults(answered);
  // A refusal has no row of its own, so after a crash the client may know of answers that the seat does not.
  seat.sequence = Math.max(seat.sequence, answered);
  told.result = Math.max(told.result, answered);
  if (event > seat.events.acknowledged) state.seats.changed.add(seat);
  seat.events.acknowledge(event);
}

function takeInput(state: RoomState, connection: Connection, { inputs, presses, clockMs, viewTick }: Update): void {
  const { input, seat } = connection;
  const fields = state.config.schema.input;
  const nowMs = state.platform.now();
  input.hearClock(clockMs, nowMs);
  connection.viewLag = state.tick + 1 - viewTick;
  for (const [step, given] of inputs) {
    const values = checkSomeFields(fields, given, "input");
    if (fields.some(({ name, kind }) => kind === "trigger" && values[name])) {
      throw new RoomError("bad_message", "A trigger is sent as a press, and cannot be held.");
    }
    input.addInput(step, values, nowMs);
  }
  for (const press of presses) {
    if (byName(fields, press[1])?.kind !== "trigger")
      throw new RoomError("bad_message", `${show(press[1])} is no trigger.`);
    if (!input.addPress(press, seat.pressed, nowMs))
      throw new RoomError("rate_limited", "Too many presses are waiting.");
  }
  if (input.unsettled) state.stir();
}

function takeCommands(state: RoomState, connection: Connection, { commands, answered }: Update): void {
  const limit = state.config.limits.unansweredCommands;
  if (commands.length > limit || commands.some(([sequence]) => sequence > answered + limit)) {
    throw new RoomError("too_many_commands", `A client may have ${limit} commands unanswered.`);
  }
  if (commands.length === 0) return;
  connection.waitingCommands += commands.length;
  if (connection.waitingCommands > 2 * limit)
    throw new RoomError("too_many_commands", "Too many commands are waiting.");
  state.post(() => {
    connection.waitingCommands -= commands.length;
    for (const command of commands) runCommand(state, connection, command);
  });
}
