// The outline of each stored MessagePack blob. A checksum finds accidents, but a backup can be edited and sealed again,
// and a wrong shape that got as far as a tick would be folded into the next checkpoint.
import { isCount, isFiniteNumber, isValues } from "../../base/data.ts";
import { isRef } from "../../schema/values.ts";
import type { Shape } from "../../storage/store.ts";

const anything: Shape = () => true;
const text: Shape = (value) => typeof value === "string";
const flag: Shape = (value) => typeof value === "boolean";
const bytes: Shape = (value) => value instanceof Uint8Array;
const timeOrNever: Shape = (value) => value === Infinity || isFiniteNumber(value);

function maybe(shape: Shape): Shape {
  return (value) => value === null || value === undefined || shape(value);
}

function list(shape: Shape): Shape {
  return (value) => Array.isArray(value) && value.every(shape);
}

function tuple(...shapes: Shape[]): Shape {
  return (value) => Array.isArray(value) && value.length === shapes.length && shapes.every((fits, i) => fits(value[i]));
}

function map(shapes: Record<string, Shape>): Shape {
  const members = Object.entries(shapes);
  return (value) => isValues(value) && members.every(([key, fits]) => fits(value[key]));
}

const point = tuple(isFiniteNumber, isFiniteNumber, isFiniteNumber);
const material = map({ name: text, solid: flag, fluid: flag, hazard: flag, opaque: flag, color: text });
const fields = list(map({ name: text, kind: text }));
const timer = map({ dueAtMs: isFiniteNumber, action: text, args: isValues });
const task = map({ name: text, args: isValues, attempts: isCount, running: flag, dueAtMs: isFiniteNumber });

/** In the order of `SeatRecord`. */
const seat = tuple(
  text,
  maybe(map({ name: text, claims: isValues, args: isValues, firstClient: isCount })),
  isCount,
  isCount,
  maybe(isFiniteNumber),
  maybe(text),
  maybe(isRef),
  maybe((value) => isRef(value) || point(value)),
  isCount,
  isCount,
  isCount,
  list(tuple(isCount, maybe(text), anything)),
  isCount,
  list(isCount),
);

export const ENTRY_SHAPE = map({
  tick: isCount,
  serial: isCount,
  materials: maybe(list(material)),
  listing: maybe(map({ open: maybe(flag), tags: isValues })),
  kicks: maybe(list(tuple(isCount, text))),
  closing: maybe(map({ reason: text, told: flag })),
  slots: maybe(bytes),
  chunks: maybe(bytes),
  ended: list(text),
  seats: list(seat),
  events: list(tuple(text, isValues, list(isCount))),
  timers: list(tuple(isCount, maybe(timer))),
  tasks: list(tuple(isCount, maybe(task))),
});

export const HEAD_SHAPE = map({
  definition: bytes,
  folded: isCount,
  pages: isCount,
  seed: isCount,
  settings: isValues,
  entry: ENTRY_SHAPE,
});

export const DEFINITION_SHAPE = map({
  version: isCount,
  entities: list(map({ name: text, fields })),
  settings: fields,
  materials: list(material),
});

export const SUMMARY_SHAPE = map({
  tick: isCount,
  dueAtMs: timeOrNever,
  connected: isCount,
  listing: map({ instance: text, open: flag, tags: isValues, playerIds: list(text) }),
});

export const CONNECTIONS_SHAPE = list(
  map({
    connectionEpoch: isCount,
    frame: isCount,
    oldestEpoch: isCount,
    snapshotEpoch: isCount,
    input: isValues,
    transits: list(isFiniteNumber),
    exact: list(isFiniteNumber),
    view: bytes,
    held: bytes,
  }),
);
