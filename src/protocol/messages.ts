// What a client tells a room, whichever version of the wire carries it.
import type { Values } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import type { Packed } from "../base/unpack.ts";

export function messageTooLarge(messageBytes: number): RoomError {
  return new RoomError("too_large", `A message may have ${messageBytes} bytes.`);
}

export function tooManyCommands(limit: number): RoomError {
  return new RoomError("too_many_commands", `A client may have ${limit} commands unanswered.`);
}

export function tooManyPresses(): RoomError {
  return new RoomError("rate_limited", "Too many presses are waiting.");
}

/** The first message on a socket. */
export interface Hello {
  kind: "hello";
  /** The fingerprint of a schema that the client can play with. If the room's differs, it answers with its schema. */
  fingerprint?: number;
  /** The seat to return to. Without it this is a new client, which may also create the room. */
  resume?: { instance: string; client: number };
  /** Another room has sent this client here, as one that was playing or as a new one. It takes a seat and never makes one. */
  forwarded?: "follow" | "join";
  /** The ticket of a forward from this room that has led the client to no seat. */
  staleTicket?: string;
  name?: string;
  args?: unknown;
  settings?: unknown;
  /** Whether the client runs `move`; and the types whose `motion` it runs. */
  predicts: boolean;
  ahead?: readonly string[];
  clockMs: number;
  /** The chunks that the client holds. */
  held?: Uint8Array;
}

/** Input values, and the client's step from which they hold. */
export type StampedInput = [step: number, values: Values];
/** `viewTick` is the fractional tick at which the client was drawing other entities. */
export type Press = [sequence: number, trigger: string, step: number, viewTick: number];
/** A command that the client has predicted has the step in which it did. */
export type Command<Args = unknown> = [sequence: number, name: string, args: Args, viewTick: number, step?: number];

/** Cumulative acknowledgements, with whatever the client has to say. */
export interface Update<Args = unknown> {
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
  commands: Command<Args>[];
}

/** How far the client has read into a frame that comes in pieces. */
export interface Receipt {
  kind: "receipt";
  frame: number;
  pieces: number;
}

export type Message<Args = unknown> =
  Hello | Update<Args> | Receipt | { kind: "resync"; held?: Uint8Array } | { kind: "leave" };

/**
 * Messages as the room reads them. A command's arguments stay packed until its turn, so waiting costs only their bytes
 * (FL5).
 */
export type ReceivedMessage = Message<Packed>;
export type ReceivedUpdate = Update<Packed>;
export type ReceivedCommand = Command<Packed>;
