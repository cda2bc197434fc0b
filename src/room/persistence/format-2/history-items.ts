// History is a sequence of numbered items. A journal entry has those of its tick, and a segment those of a few seconds.
//
//   item     varints of its number, time and tick; a byte for its kind; and its sized body, in MessagePack
//   segment  varints of the four numbers of its header, and then its items
import * as v from "valibot";
import { ByteReader, ByteWriter } from "../../../base/bytes.ts";
import { trusted } from "../../../base/data.ts";
import type { Cause, CellsChange, HistoryChange } from "../../../protocol/history.ts";
import { bytesShape, countShape, finiteShape, readPacked, valuesShape } from "../../../storage/shapes.ts";

/** What a handler changed; how volatile fields have moved; a deploy that changed who may see what; a gap in the record. */
const ITEM_KINDS = ["entry", "samples", "deploy", "gap"] as const;

export interface Item {
  number: number;
  atMs: number;
  tick: number;
  kind: (typeof ITEM_KINDS)[number];
  body: Uint8Array;
}

/** With the patches that take its chunk across it, in each direction. */
export type StoredCells = CellsChange & { undo: Uint8Array; redo: Uint8Array };

/** Its values are recorded ones. */
export interface StoredEntry {
  cause: Cause;
  changes: (Exclude<HistoryChange, CellsChange> | StoredCells)[];
}

/** Of one field of one type. With a `step`, the values count in steps, and each of `after` is added to its `before`. */
export type FieldSamples = [
  type: string,
  field: string,
  step: number,
  ids: number[],
  before: unknown[],
  after: unknown[],
];

/** By type, the fields that not every player may see, or null if the type has a `visible` rule. */
export type Secrets = [type: string, fields: string[] | null][];

export interface SegmentHeader {
  /** The bytes of all the segments before it, whether they are kept or not. */
  offset: number;
  /** The time of the last item before it, and the time and the number of its own last. */
  sinceMs: number;
  lastMs: number;
  lastNumber: number;
}

export function writeHistoryItem(writer: ByteWriter, { number, atMs, tick, kind, body }: Item): void {
  writer.varint(number);
  writer.varint(atMs);
  writer.varint(tick);
  writer.u8(ITEM_KINDS.indexOf(kind));
  writer.bytes(body);
}

export function readHistoryItems(bytes: Uint8Array): Item[] {
  const reader = new ByteReader(bytes);
  const items: Item[] = [];
  while (reader.remaining > 0) {
    const [number, atMs, tick] = [reader.varint(), reader.varint(), reader.varint()];
    const kind = ITEM_KINDS[reader.u8()] ?? reader.fail("An item of history is of no known kind");
    items.push({ number, atMs, tick, kind, body: reader.bytes() });
  }
  return items;
}

export function encodeSegmentHeader({ offset, sinceMs, lastMs, lastNumber }: SegmentHeader): Uint8Array {
  const writer = new ByteWriter(32);
  for (const number of [offset, sinceMs, lastMs, lastNumber]) writer.varint(number);
  return writer.view();
}

export function splitSegment(bytes: Uint8Array): SegmentHeader & { items: Uint8Array } {
  const reader = new ByteReader(bytes);
  const [offset, sinceMs, lastMs, lastNumber] = [reader.varint(), reader.varint(), reader.varint(), reader.varint()];
  return { offset, sinceMs, lastMs, lastNumber, items: reader.raw(reader.remaining) };
}

const changeShape = v.variant("op", [
  v.looseObject({
    op: v.picklist(["spawn", "change", "destroy"]),
    type: v.string(),
    id: countShape,
    generation: countShape,
    before: valuesShape,
    after: valuesShape,
  }),
  v.looseObject({
    op: v.literal("cells"),
    chunk: v.strictTuple([finiteShape, finiteShape, finiteShape]),
    undo: bytesShape,
    redo: bytesShape,
  }),
  v.looseObject({ op: v.picklist(["row", "join", "leave"]) }),
]);
const entryShape = v.object({ cause: valuesShape, changes: v.array(changeShape) });
const samplesShape = v.array(
  v.strictTuple([v.string(), v.string(), finiteShape, v.array(countShape), v.array(v.unknown()), v.array(v.unknown())]),
);
export const secretsShape = v.array(v.strictTuple([v.string(), v.nullable(v.array(v.string()))]));

export function readEntry({ body }: Pick<Item, "body">): StoredEntry {
  return trusted(readPacked(entryShape, body, "history"));
}

export function readSamples({ body }: Pick<Item, "body">): FieldSamples[] {
  return readPacked(samplesShape, body, "history");
}

/** What was hidden before the deploy. */
export function readDeploy({ body }: Pick<Item, "body">): Secrets {
  return readPacked(secretsShape, body, "history");
}
