import { RoomError, show } from "../../base/errors.ts";
import { packBriefly } from "../../base/msgpack.ts";
import type { Result } from "../../protocol/frames.ts";
import type { Command } from "../../protocol/messages.ts";
import { checkValue } from "../../schema/values.ts";
import type { Handle } from "../entities/handle.ts";
import { liveArguments, refusal, runHandler } from "../handlers.ts";
import type { RoomState } from "../state.ts";
import type { Connection } from "./connection.ts";

/** A refusal is stored until it is acknowledged, so its words are cut to these lengths. */
const CODE_LENGTH = 64;
const MESSAGE_LENGTH = 512;

/** Runs a command if it is its client's next (CM2). Its result and sequence number are stored with its writes. */
export function runCommand(state: RoomState, connection: Connection, command: Command): void {
  const { seat } = connection;
  const [sequence] = command;
  if (seat.connection !== connection || connection.farewell) {
    state.reject("old_connection");
  } else if (sequence <= seat.sequence) {
    // Its result has gone out on this connection already, with the snapshot if not later.
    state.reject("duplicate");
  } else if (sequence > seat.sequence + 1) {
    // A snapshot has the client send again all that is unanswered.
    state.reject("sequence");
    connection.resync();
  } else {
    seat.results.push(answer(state, connection, command));
    seat.sequence = sequence;
    state.seats.changed.add(seat);
  }
}

function answer(state: RoomState, connection: Connection, [sequence, name, given, viewTick]: Command): Result {
  const { changes, config, interest, terrain } = state;
  const { seat } = connection;
  connection.viewTick = viewTick;
  try {
    const rule = config.commands.get(name);
    if (state.closing) throw state.closedError();
    if (seat.ending) throw seat.ending;
    if (!rule) throw new RoomError("unknown_command", `The game has no command ${show(name)}.`);
    const named: Handle[] = [];
    const args = liveArguments(state, rule.args, given, name, (handle) => {
      named.push(handle);
      return interest.discloses(seat, handle);
    });
    let value: unknown;
    runHandler(state, () => {
      const returned = rule.run(state.room, seat.player, args);
      if (rule.returns) value = checkValue(rule.returns, returned, `The result of ${name}`);
      changes.bytes += packBriefly(value).length;
      return returned;
    });
    changes.durable = true;
    // The result was worked out from the named entities as they are now, so the caller is shown them too.
    for (const { id } of [...named, ...changes.written]) connection.promised.add(id);
    for (const key of terrain.handlerEdits) connection.chunks.promise(key);
    return [sequence, null, value];
  } catch (error) {
    const { code, message } = refusal(state, `commands.${name}`, error);
    return [sequence, cut(code, CODE_LENGTH), cut(message, MESSAGE_LENGTH)];
  } finally {
    connection.viewTick = undefined;
  }
}

function cut(text: string, length: number): string {
  return String(text).slice(0, length).toWellFormed();
}
