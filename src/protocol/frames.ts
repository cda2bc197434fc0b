// What a room sends. Each frame is one MessagePack array, whose empty last parts are left off.
import { ByteWriter } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { isCount, isFiniteNumber, isValues, trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { pack, packBriefly } from "../base/msgpack.ts";
import { unpack } from "../base/unpack.ts";
import type { Schema } from "../schema/spec.ts";
import type { Box, Material } from "../voxel/types.ts";

const SNAPSHOT = 0;
const CHANGES = 1;
const SCHEMA = 2;

// MessagePack's tags.
const FIXED_ARRAY = 0x90;
const BINARY_8 = 0xc4;
const UINT_8 = 0xcc;

/** A command's outcome: its value when `code` is null, and otherwise the error's message. */
export type Result = [sequence: number, code: string | null, value: unknown];
/** A volatile event has the sequence 0. */
export type SentEvent = [sequence: number, name: string, payload: unknown];
/** The client's step that this tick ran, and the avatar's rounded fields again as exact numbers. */
export type Own = [step: number, exact: number[]];

/** What a snapshot says of the room and of this client's place in it. */
export interface Welcome {
  room: string;
  instance: string;
  playerId: string;
  /** This client's number on its seat, which it gives back to resume. */
  client: number;
  schema: Schema;
  fingerprint: number;
  tickRate: number;
  limits: { messageBytes: number; messagesPerSecond: number; messageBurst: number; unansweredCommands: number };
  bounds?: Box | null;
  /** The chunks that the room takes the client to hold before this frame. It drops any others. */
  held: Uint8Array;
}

/** What changes seldom, sent when it does. */
export interface Notes {
  welcome?: Welcome;
  /** The room's time at tick 0, had it never rested or run late. */
  originMs?: number;
  avatar?: [id: number, generation: number] | null;
  /** The last press that has taken effect. */
  pressed?: number;
  materials?: readonly Material[];
  /** On the first frame of a new epoch that needs no snapshot: the epoch of the snapshot that it builds on. */
  carriedFrom?: number;
}

export interface Frame {
  kind: "snapshot" | "changes";
  epoch: number;
  tick: number;
  /** Counts this connection's frames. */
  number: number;
  records?: Uint8Array;
  own?: Own;
  results?: Result[];
  events?: SentEvent[];
  chunks?: Uint8Array;
  notes?: Notes;
}

/** The answer to a hello that named another schema. */
export interface SchemaOffer {
  kind: "schema";
  schema: Schema;
  fingerprint: number;
}

export function fingerprintOf(schema: Schema): number {
  return crc32(new TextEncoder().encode(JSON.stringify(schema)));
}

const frameBytes = /* @__PURE__ */ new ByteWriter();

/** The bytes are good only until anything else is encoded. */
export function encodeFrame(frame: Frame): Uint8Array {
  const { epoch, tick, number, records, own, results, events, chunks, notes } = frame;
  const kind = frame.kind === "snapshot" ? SNAPSHOT : CHANGES;
  if (records && !(results || events || chunks || notes)) {
    // Nearly every frame is just this, and a general packer would spend as long on it as its records took to write.
    frameBytes.length = 0;
    frameBytes.u8(FIXED_ARRAY + (own ? 6 : 5));
    frameBytes.u8(kind);
    packCount(epoch);
    packCount(tick);
    packCount(number);
    packSized(BINARY_8, records.length);
    frameBytes.raw(records);
    if (own) frameBytes.raw(packBriefly(own));
    return frameBytes.view();
  }
  const parts = [kind, epoch, tick, number, records, own, results, events, chunks, notes];
  while (parts[parts.length - 1] === undefined) parts.pop();
  return packBriefly(parts);
}

function packCount(count: number): void {
  if (count < 0x80) frameBytes.u8(count);
  else if (count <= 0xffffffff) packSized(UINT_8, count);
  else frameBytes.raw(packBriefly(count));
}

/** A number in one, two or four bytes, after the tag for that width. The three tags are consecutive. */
function packSized(narrowestTag: number, value: number): void {
  const doublings = value <= 0xff ? 0 : value <= 0xffff ? 1 : 2;
  frameBytes.u8(narrowestTag + doublings);
  for (let shift = (8 << doublings) - 8; shift >= 0; shift -= 8) frameBytes.u8(value >>> shift);
}

export function encodeSchemaOffer(schema: Schema, fingerprint: number): Uint8Array {
  return pack([SCHEMA, schema, fingerprint]);
}

/** Throws `bad_frame` unless the bytes have a frame's outline. What is inside each part is checked where it is used. */
export function decodeFrame(bytes: Uint8Array): Frame | SchemaOffer {
  const parts = unpack(bytes, "bad_frame");
  if (!Array.isArray(parts)) throw badFrame("A frame is not an array.");
  const [kind, epoch, tick, number] = parts;
  if (kind === SCHEMA && isValues(parts[1]) && isCount(parts[2])) {
    return { kind: "schema", schema: trusted(parts[1]), fingerprint: parts[2] };
  }
  if (!((kind === SNAPSHOT || kind === CHANGES) && isCount(epoch) && isCount(tick) && isCount(number))) {
    throw badFrame("A frame does not start with its kind, epoch, tick and number.");
  }
  return {
    kind: kind === SNAPSHOT ? "snapshot" : "changes",
    epoch,
    tick,
    number,
    records: part(parts[4], isBytes),
    own: part(parts[5], isOwn),
    results: part(parts[6], isSequenced),
    events: part(parts[7], isSequenced),
    chunks: part(parts[8], isBytes),
    notes: part(parts[9], isNotes),
  };
}

export function badFrame(problem: string): RoomError {
  return new RoomError("bad_frame", problem);
}

function part<T>(value: unknown, fits: (value: unknown) => boolean): T | undefined {
  if (value === undefined || value === null) return undefined;
  if (!fits(value)) throw badFrame("A part of a frame has the wrong type.");
  return trusted(value);
}

const isBytes = (value: unknown) => value instanceof Uint8Array;
const isOwn = (value: unknown) =>
  Array.isArray(value) && Number.isSafeInteger(value[0]) && Array.isArray(value[1]) && value[1].every(Number.isFinite);
const isSequenced = (value: unknown) =>
  Array.isArray(value) && value.every((row) => Array.isArray(row) && isCount(row[0]));
const isPositive = (value: unknown) => isFiniteNumber(value) && value > 0;
const isMaterial = (value: unknown) => isValues(value) && typeof value.name === "string";

function isNotes(value: unknown): boolean {
  if (!isValues(value)) return false;
  const { welcome, originMs = 0, pressed = 0, materials, avatar } = value;
  return (
    isFiniteNumber(originMs) &&
    isCount(pressed) &&
    (avatar === undefined || avatar === null || Array.isArray(avatar)) &&
    (materials === undefined || (Array.isArray(materials) && materials.length > 0 && materials.every(isMaterial))) &&
    (welcome === undefined || isWelcome(welcome))
  );
}

function isWelcome(value: unknown): boolean {
  if (!(isValues(value) && isValues(value.limits) && isValues(value.schema))) return false;
  const { messageBytes, messagesPerSecond, messageBurst, unansweredCommands } = value.limits;
  const rates = [value.tickRate, messageBytes, messagesPerSecond, messageBurst, unansweredCommands];
  return typeof value.instance === "string" && isCount(value.client) && isBytes(value.held) && rates.every(isPositive);
}
