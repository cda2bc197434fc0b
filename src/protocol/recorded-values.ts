// Values as history, replays, letters, timers and tasks hold them. They have to be readable under any later game, so they
// describe themselves: plain MessagePack, but for a map, which is `{ $map: entries }`. No field's name starts with a `$`.
import { isCount, isValues, trusted, type Values } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { FrozenMap, itemsOf } from "../schema/maps.ts";
import { isRef, refTo, sameValue } from "../schema/values.ts";

/** A list or a map with more items than this is recorded as a splice, so that changing one item costs that item (DT2). */
const WHOLE_ITEMS = 16;

/** The names under which an entity's tags are recorded among its fields. Whoever sees the entity may see these. */
export const RECORDED_TAGS = ["ownerId", "team", "$overlay", "$attachment"];

/** From the place `$at`, `$remove` items give way to those of `$insert`. A map's items are its entries. */
interface Splice {
  $at: number;
  $remove: number;
  $insert: unknown[];
}

/** An entity goes as its reference. */
export function toRecorded(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value ?? null;
  if (value instanceof Map) return { $map: [...value].map(toRecorded) };
  if (Array.isArray(value)) return value.map(toRecorded);
  return isRef(value) && "$table" in value ? refTo(value) : mapValues(trusted(value), toRecorded);
}

export function fromRecorded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fromRecorded);
  if (!isValues(value) || value instanceof Uint8Array) return value;
  if (!Array.isArray(value.$map)) return mapValues(value, fromRecorded);
  if (!value.$map.every(Array.isArray)) throw new RoomError("corrupt", "A recorded map has an entry that is no pair.");
  return new FrozenMap(trusted<[string, unknown][]>(value.$map.map(fromRecorded)));
}

export const toRecordedFields = (values: Values): Values => mapValues(values, toRecorded);
export const fromRecordedFields = (values: Values): Values => mapValues(values, fromRecorded);

function mapValues(values: Values, change: (value: unknown) => unknown): Values {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value)]));
}

/** A field's two values. Each is whole, or is the splice that gives it from the other. */
export function recordedPair(before: unknown, after: unknown): [before: unknown, after: unknown] {
  const isLong = (value: unknown) =>
    (value instanceof Map ? value.size : Array.isArray(value) ? value.length : 0) > WHOLE_ITEMS;
  if (!isLong(before) || !isLong(after) || before instanceof Map !== after instanceof Map) {
    return [toRecorded(before), toRecorded(after)];
  }
  const [old, now] = [itemsOf(before), itemsOf(after)];
  const shortest = Math.min(old.length, now.length);
  let [start, tail] = [0, 0];
  while (start < shortest && sameValue(old[start], now[start])) start++;
  while (start + tail < shortest && sameValue(old.at(-1 - tail), now.at(-1 - tail))) tail++;
  const splice = (from: readonly unknown[], to: readonly unknown[]): Splice => ({
    $at: start,
    $remove: from.length - start - tail,
    $insert: to.slice(start, to.length - tail).map(toRecorded),
  });
  return [splice(now, old), splice(old, now)];
}

/**
 * An entity's recorded fields, taken across one change in either direction. A field that only `from` has goes, as one
 * does that a migration adds or removes. Throws with `code` for a splice that does not fit.
 */
export function crossChange(fields: Values, from: Values, to: Values, code: string): Values {
  const crossed = Object.entries(fields).filter(([name]) => !Object.hasOwn(from, name));
  for (const [name, value] of Object.entries(to)) {
    crossed.push([name, isValues(value) && "$at" in value ? spliced(fields[name], value, code) : value]);
  }
  return Object.fromEntries(crossed);
}

function spliced(collection: unknown, { $at, $remove, $insert }: Values, code: string): unknown {
  const items = isValues(collection) ? collection.$map : collection;
  const isSplice = isCount($at) && isCount($remove) && Array.isArray($insert);
  if (!isSplice || !Array.isArray(items) || $at + $remove > items.length) {
    throw new RoomError(code, "A recorded change does not fit its list or map.");
  }
  const result = items.slice(0, $at).concat($insert, items.slice($at + $remove));
  return items === collection ? result : { $map: result };
}
