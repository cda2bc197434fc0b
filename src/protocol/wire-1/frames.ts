// What a room sends. Each frame is one MessagePack array, whose empty last parts are left off.
import { ByteWriter } from "../../base/bytes.ts";
import { isCount, isFiniteNumber, isValues, trusted } from "../../base/data.ts";
import { pack, packBriefly } from "../../base/msgpack.ts";
import { unpackPlain } from "../../base/msgpack-reader.ts";
import { writeArrayHead, writePackedBytes, writePackedNumber } from "../../base/msgpack-writer.ts";
import type { Schema } from "../../schema/spec.ts";
import { isRef } from "../../schema/values.ts";
import { badFrame, type Frame, type SchemaOffer } from "../frames.ts";

const SNAPSHOT = 0;
const CHANGES = 1;
const SCHEMA = 2;
/** Only in `edgeroom.2`: changes, with a motion section before the records. */
const MOVING = 5;
/** Well past any room's. A client that predicts runs this many steps a second. */
const MOST_TICK_RATE = 1000;

/** The bytes are good only until anything else is packed, or `writer` is used again. */
export function encodeFrame(frame: Frame, writer = new ByteWriter()): Uint8Array {
  const { epoch, tick, number, motion, records, own, results, events, chunks, notes } = frame;
  const kind = motion ? MOVING : frame.kind === "snapshot" ? SNAPSHOT : CHANGES;
  if ((records || (motion && !own)) && !(results || events || chunks || notes)) {
    // Nearly every frame is just this, and a general packer would spend as long on it as its records took to write.
    writer.length = 0;
    writeArrayHead(writer, 4 + Number(!!motion) + Number(!!records) + Number(!!own));
    writePackedNumber(writer, kind);
    writePackedNumber(writer, epoch);
    writePackedNumber(writer, tick);
    writePackedNumber(writer, number);
    if (motion) writePackedBytes(writer, motion);
    if (records) writePackedBytes(writer, records);
    if (own) writer.raw(packBriefly(own));
    return writer.view();
  }
  const parts = [kind, epoch, tick, number, records, own, results, events, chunks, notes];
  if (motion) parts.splice(4, 0, motion);
  while (parts[parts.length - 1] === undefined) parts.pop();
  return packBriefly(parts);
}

export function encodeSchemaOffer(schema: Schema, fingerprint: number, outdated = false): Uint8Array {
  return pack(outdated ? [SCHEMA, schema, fingerprint, true] : [SCHEMA, schema, fingerprint]);
}

/** Throws `bad_frame` unless the bytes have a frame's outline. What is inside each part is checked where it is used. */
export function decodeFrame(bytes: Uint8Array): Frame | SchemaOffer {
  return frameOf(unpackPlain(bytes, "bad_frame"));
}

/** The same, for a message that has been unpacked. */
export function frameOf(parts: unknown): Frame | SchemaOffer {
  if (!Array.isArray(parts)) throw badFrame("A frame is not an array.");
  const [kind, epoch, tick, number] = parts;
  if (kind === SCHEMA && isValues(parts[1]) && isCount(parts[2])) {
    return { kind: "schema", schema: trusted(parts[1]), fingerprint: parts[2], outdated: parts[3] === true };
  }
  const motion = kind === MOVING ? part<Uint8Array>(parts.splice(4, 1)[0], isBytes) : undefined;
  if (!((kind === SNAPSHOT || kind === CHANGES || motion) && isCount(epoch) && isCount(tick) && isCount(number))) {
    throw badFrame("A frame does not start with its kind, epoch, tick and number.");
  }
  return {
    kind: kind === SNAPSHOT ? "snapshot" : "changes",
    epoch,
    tick,
    number,
    motion,
    records: part(parts[4], isBytes),
    own: part(parts[5], isOwn),
    results: part(parts[6], isResults),
    events: part(parts[7], isEvents),
    chunks: part(parts[8], isBytes),
    notes: part(parts[9], isNotes),
  };
}

function part<T>(value: unknown, fits: (value: unknown) => boolean): T | undefined {
  if (value === undefined || value === null) return undefined;
  if (!fits(value)) throw badFrame("A part of a frame has the wrong type.");
  return trusted(value);
}

const isBytes = (value: unknown) => value instanceof Uint8Array;
const isExact = (value: unknown) => Array.isArray(value) && value.every(Number.isFinite);
const isRows = (value: unknown, fits: (row: unknown[]) => boolean) =>
  value === undefined || (Array.isArray(value) && value.every((row) => Array.isArray(row) && fits(row)));
const isOwn = (value: unknown) =>
  Array.isArray(value) &&
  Number.isSafeInteger(value[0]) &&
  isExact(value[1]) &&
  isRows(value[2], ([, , exact]) => isExact(exact));
const isEvents = (value: unknown) => isRows(value, ([sequence]) => isCount(sequence));
const isKey = ([type, id, generation]: unknown[]) => isRef({ type, id, generation });
export const isResults = (value: unknown) =>
  Array.isArray(value) && isRows(value, ([sequence, , , spawned]) => isCount(sequence) && isRows(spawned, isKey));
const isPositive = (value: unknown) => isFiniteNumber(value) && value > 0;
const isMaterial = (value: unknown) => isValues(value) && typeof value.name === "string";

function isNotes(value: unknown): boolean {
  if (!isValues(value)) return false;
  const { welcome, originMs = 0, pressed = 0, remaining = 0, acknowledgeMs = 0, materials, avatar } = value;
  return (
    isFiniteNumber(originMs) &&
    isCount(pressed) &&
    isCount(remaining) &&
    isCount(acknowledgeMs) &&
    (avatar === undefined || avatar === null || Array.isArray(avatar)) &&
    (materials === undefined || (Array.isArray(materials) && materials.length > 0 && materials.every(isMaterial))) &&
    (welcome === undefined || isWelcome(welcome))
  );
}

function isWelcome(value: unknown): boolean {
  if (!(isValues(value) && isValues(value.limits) && isValues(value.schema))) return false;
  const { messageBytes, messagesPerSecond, messageBurst, unansweredCommands } = value.limits;
  if (Number(value.tickRate) > MOST_TICK_RATE) return false;
  const rates = [value.tickRate, messageBytes, messagesPerSecond, messageBurst, unansweredCommands];
  return typeof value.instance === "string" && isCount(value.client) && isBytes(value.held) && rates.every(isPositive);
}
