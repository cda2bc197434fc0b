// What a client sends. Each message is one MessagePack array that starts with its kind.
import { isCount, isFiniteNumber, isValues, type Values } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { unpack } from "../base/unpack.ts";
import { packMessage } from "./message-packer.ts";

const HELLO = 0;
const UPDATE = 1;
const RESYNC = 2;
const LEAVE = 3;

/** What an update needs beside its inputs, presses and commands. */
export const ENVELOPE_BYTES = 128;

export function tooLarge(messageBytes: number): RoomError {
  return new RoomError("too_large", `A message may have ${messageBytes} bytes.`);
}

/** The first message on a socket. */
export interface Hello {
  kind: "hello";
  /** The fingerprint of a schema that the client can play with. If the room's differs, it answers with its schema. */
  fingerprint?: number;
  /** The seat to return to. Without it this is a new client, which may also create the room. */
  resume?: { instance: string; client: number };
  name?: string;
  args?: unknown;
  settings?: unknown;
  predicts: boolean;
  clockMs: number;
  /** The chunks that the client holds. */
  held?: Uint8Array;
}

/** Input values, and the client's step from which they hold. */
export type StampedInput = [step: number, values: Values];
/** `viewTick` is the fractional tick at which the client was drawing other entities. */
export type Press = [sequence: number, trigger: string, step: number, viewTick: number];
export type Command = [sequence: number, name: string, args: unknown, viewTick: number];

/** Cumulative acknowledgements, with whatever the client has to say. */
export interface Update {
  kind: "update";
  epoch: number;
  /** The last frame applied, command answered and durable event handled. */
  frame: number;
  answered: number;
  event: number;
  clockMs: number;
  viewTick: number;
  inputs: StampedInput[];
  presses: Press[];
  commands: Command[];
}

export type Message = Hello | Update | { kind: "resync"; held?: Uint8Array } | { kind: "leave" };

export function encodeMessage(message: Message): Uint8Array {
  switch (message.kind) {
    case "hello": {
      const { kind: _, ...fields } = message;
      return packMessage([HELLO, fields]);
    }
    case "update": {
      const { epoch, frame, answered, event, clockMs, viewTick, inputs, presses, commands } = message;
      return packMessage([UPDATE, epoch, frame, answered, event, clockMs, viewTick, inputs, presses, commands]);
    }
    case "resync":
      return packMessage([RESYNC, message.held]);
    case "leave":
      return packMessage([LEAVE]);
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
