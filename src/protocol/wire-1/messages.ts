// What a client sends. Each message is one MessagePack array that starts with its kind.
import type { ByteWriter } from "../../base/bytes.ts";
import { isCount, isFiniteNumber, isValues, type Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { packPlain } from "../../base/msgpack-writer.ts";
import { unpack } from "../../base/unpack.ts";
import type { Hello, Message, Update } from "../messages.ts";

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
  }
}

/** Decodes a client's bytes down to their shape, or throws `bad_message`. Values are checked against the schema later. */
export function decodeMessage(bytes: Uint8Array): Message {
  const [kind, ...parts] = list(unpack(bytes, "bad_message", LIMITS.messageDepth));
  if (kind === HELLO) return hello(object(parts[0]));
  if (kind === UPDATE) return update(parts);
  if (kind === RESYNC) return { kind: "resync", held: optional(parts[0], binary) };
  if (kind === LEAVE) return { kind: "leave" };
  throw new RoomError("bad_message", "The message is of no known kind.");
}

function hello(fields: Values): Hello {
  const resume = optional(fields.resume, object);
  return {
    kind: "hello",
    fingerprint: optional(fields.fingerprint, count),
    resume: resume && { instance: text(resume.instance), client: count(resume.client) },
    name: optional(fields.name, text),
    args: fields.args,
    settings: fields.settings,
    predicts: fields.predicts === true,
    clockMs: optional(fields.clockMs, count) ?? 0,
    held: optional(fields.held, binary),
  };
}

function update([epoch, frame, answered, event, clockMs, viewTick, inputs, presses, commands]: unknown[]): Update {
  const rows = (value: unknown) => list(value).map(list);
  return {
    kind: "update",
    epoch: count(epoch),
    frame: count(frame),
    answered: count(answered),
    event: count(event),
    clockMs: count(clockMs),
    viewTick: number(viewTick),
    inputs: rows(inputs).map(([step, values]) => [count(step), object(values)]),
    presses: rows(presses).map(([sequence, name, step, view]) => [
      count(sequence),
      text(name),
      count(step),
      number(view),
    ]),
    commands: rows(commands).map(([sequence, name, args, view]) => [count(sequence), text(name), args, number(view)]),
  };
}

function reader<T>(expected: string, is: (value: unknown) => value is T): (value: unknown) => T {
  return (value) => {
    if (is(value)) return value;
    throw new RoomError("bad_message", `The message has something else where ${expected} belongs.`);
  };
}

const list = reader<unknown[]>("an array", Array.isArray);
const object = reader("a map", isValues);
const count = reader("a whole number", isCount);
const number = reader("a number", isFiniteNumber);
const text = reader("text", (value) => typeof value === "string");
const binary = reader("binary", (value) => value instanceof Uint8Array);

function optional<T>(value: unknown, read: (value: unknown) => T): T | undefined {
  return value === undefined || value === null ? undefined : read(value);
}
