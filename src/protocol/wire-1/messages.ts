// What a client sends. Each message is one MessagePack array that starts with its kind.
import type { ByteWriter } from "../../base/bytes.ts";
import { isCount, isFiniteNumber, isValues, type Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { packPlain } from "../../base/msgpack-writer.ts";
import { PackedList } from "../../base/unpack.ts";
import {
  type Hello,
  type Message,
  type Press,
  type ReceivedCommand,
  type ReceivedMessage,
  type ReceivedUpdate,
  type StampedInput,
  tooManyCommands,
  tooManyPresses,
} from "../messages.ts";

const HELLO = 0;
const UPDATE = 1;
const RESYNC = 2;
const LEAVE = 3;

/** What an update needs beside its inputs, presses and commands. */
export const ENVELOPE_BYTES = 128;

export function encodeMessage(message: Message, writer?: ByteWriter): Uint8Array {
  return packPlain(partsOf(message), writer);
}

function partsOf(message: Message): unknown[] {
  switch (message.kind) {
    case "hello": {
      const { kind: _, ...fields } = message;
      return [HELLO, fields];
    }
    case "update": {
      const { epoch, frame, answered, event, clockMs, viewTick, inputs, presses, commands } = message;
      return [UPDATE, epoch, frame, answered, event, clockMs, viewTick, inputs, presses, commands];
    }
    case "resync":
      return [RESYNC, message.held];
    case "leave":
      return [LEAVE];
    case "receipt":
      throw new RoomError("bad_message", "Only a client of edgeroom.2 sends receipts.");
  }
}

/**
 * Decodes a client's bytes down to their shape, or throws `bad_message`. Values are checked against the schema later.
 * Each list's length is judged before any of its items is made (FL5).
 */
export function decodeMessage(bytes: Uint8Array, mostCommands = Infinity): ReceivedMessage {
  return readMessage(bytes, (kind, parts) => messageOfKind(kind, parts, mostCommands));
}

export function readMessage(
  bytes: Uint8Array,
  read: (kind: unknown, parts: PackedList) => ReceivedMessage,
): ReceivedMessage {
  return PackedList.read(bytes, "bad_message", LIMITS.messageDepth, (parts) => read(parts.value(), parts));
}

export function messageOfKind(kind: unknown, parts: PackedList, mostCommands: number): ReceivedMessage {
  if (kind === HELLO) return hello(object(parts.value()));
  if (kind === UPDATE) return update(parts, mostCommands);
  if (kind === RESYNC) return { kind: "resync", held: optional(parts.value(), binary) };
  if (kind === LEAVE) return { kind: "leave" };
  throw new RoomError("bad_message", "The message is of no known kind.");
}

function hello(fields: Values): Hello {
  const resume = optional(fields.resume, object);
  return {
    kind: "hello",
    fingerprint: optional(fields.fingerprint, count),
    resume: resume && { instance: text(resume.instance), client: count(resume.client) },
    forwarded: (["follow", "join"] as const).find((way) => way === fields.forwarded),
    staleTicket: typeof fields.staleTicket === "string" ? fields.staleTicket : undefined,
    name: optional(fields.name, text),
    args: fields.args,
    settings: fields.settings,
    predicts: fields.predicts === true,
    ahead: Array.isArray(fields.ahead) ? fields.ahead.slice(0, LIMITS.motionTypes).map(text) : undefined,
    clockMs: optional(fields.clockMs, count) ?? 0,
    held: optional(fields.held, binary),
  };
}

function update(parts: PackedList, mostCommands: number): ReceivedUpdate {
  return {
    kind: "update",
    epoch: count(parts.value()),
    frame: count(parts.value()),
    answered: count(parts.value()),
    event: count(parts.value()),
    clockMs: count(parts.value()),
    viewTick: number(parts.value()),
    inputs: parts.list((rows) => {
      // Only so many can wait, and the one before them takes effect at once. It replaces all that came earlier.
      rows.skip(rows.left - LIMITS.waitingInputs - 1);
      return rows.lists(input);
    }),
    presses: parts.list((rows) => {
      // As many again may have been spent while the message was on its way.
      if (rows.left > 2 * LIMITS.waitingPresses) throw tooManyPresses();
      return rows.lists(press);
    }),
    commands: parts.list((rows) => {
      if (rows.left > mostCommands) throw tooManyCommands(mostCommands);
      return rows.lists(command);
    }),
  };
}

function input(row: PackedList): StampedInput {
  return [count(row.value()), object(row.value())];
}

function press(row: PackedList): Press {
  return [count(row.value()), text(row.value()), count(row.value()), number(row.value())];
}

function command(row: PackedList): ReceivedCommand {
  const command: ReceivedCommand = [count(row.value()), text(row.value()), row.packed(), number(row.value())];
  if (row.left > 0) command[4] = optional(row.value(), count);
  return command;
}

function reader<T>(expected: string, is: (value: unknown) => value is T): (value: unknown) => T {
  return (value) => {
    if (is(value)) return value;
    throw new RoomError("bad_message", `The message has something else where ${expected} belongs.`);
  };
}

const object = reader("a map", isValues);
const count = reader("a whole number", isCount);
const number = reader("a number", isFiniteNumber);
const text = reader("text", (value) => typeof value === "string");
const binary = reader("binary", (value) => value instanceof Uint8Array);

function optional<T>(value: unknown, read: (value: unknown) => T): T | undefined {
  return value === undefined || value === null ? undefined : read(value);
}
