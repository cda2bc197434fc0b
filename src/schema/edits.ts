// An edit turns one value of a field into the next, at the cost of what differs (DT2). The wire and the journal both
// carry edits of the fields that hold a list or a map. A map is edited as the list of its entries, so it keeps its order.
//
//   list, map   a varint of the number of runs. Each is varints of the items to keep before it and of count × 3 + kind,
//               and then for INSERT the items, and for CHANGE an edit of each item's value. The rest is kept
//   struct      for each changed member, a varint of its place plus 1 and its edit; and a 0
//   optional    0 and the new value, or 1 and an edit of the value that was there
//   any other   the new value
import type { ByteReader } from "../base/bytes.ts";
import { trusted, type Values } from "../base/data.ts";
import { type CollectionSpec, collectionOf, type Precision, readItems, readValue } from "./codec.ts";
import { itemsOf, withParts } from "./maps.ts";
import { holdsKind, type Spec } from "./spec.ts";
import { FIRST_TAGS, TAGS } from "./tags.ts";
import { sameValue } from "./values.ts";

export const REMOVE = 0;
export const INSERT = 1;
export const CHANGE = 2;
export const RUN_KINDS = 3;

export function isEditable(field: Spec): boolean {
  return field !== TAGS && field !== FIRST_TAGS && holdsKind(field, "list", "map");
}

/** Gives a new value, which shares with `before` all that the edit leaves alone. An edit that does not fit fails the reader. */
export function applyEdit(reader: ByteReader, spec: Spec, before: unknown, precision: Precision): unknown {
  if (spec.kind === "optional" && reader.u8() !== 0) return applyEdit(reader, spec.of, before, precision);
  if (spec.kind !== "list" && spec.kind !== "map" && spec.kind !== "struct") return readValue(reader, spec, precision);
  if (before === undefined) reader.fail("An edit has no value to apply to");
  if (spec.kind !== "struct") return collectionOf(spec, applyRuns(reader, spec, itemsOf(before), precision));
  const after = { ...trusted<Values>(before) };
  for (let place = reader.varint(); place > 0; place = reader.varint()) {
    const member = spec.fields[place - 1] ?? reader.fail("An edit names no member");
    after[member.name] = applyEdit(reader, member, after[member.name], precision);
  }
  return Object.freeze(after);
}

function applyRuns(reader: ByteReader, spec: CollectionSpec, before: readonly unknown[], precision: Precision) {
  const after: unknown[] = [];
  let at = 0;
  const take = (count: number) => {
    if (count > before.length - at) reader.fail(`An edit goes past the end of its ${spec.kind}`);
    at += count;
    return before.slice(at - count, at);
  };
  const changed = (item: unknown) => {
    if (spec.kind === "list") return applyEdit(reader, spec.of, item, precision);
    const [key, value] = trusted<unknown[]>(item);
    return [key, applyEdit(reader, spec.of, value, precision)];
  };
  for (let runs = reader.varint(); runs > 0; runs--) {
    for (const item of take(reader.varint())) after.push(item);
    const head = reader.varint();
    const [kind, count] = [head % RUN_KINDS, Math.floor(head / RUN_KINDS)];
    const items = kind === INSERT ? readItems(reader, spec, count, precision) : take(count);
    if (kind !== REMOVE) for (const item of items) after.push(kind === CHANGE ? changed(item) : item);
  }
  if (after.length + before.length - at > spec.max) reader.fail(`A ${spec.kind} is too long`);
  return after.concat(before.slice(at));
}

/** A value that has come whole, with the parts that `before` has too replaced by those, as after an edit. */
export function keepUnchanged(before: unknown, after: unknown): unknown {
  if (!isComposite(before) || !isComposite(after)) return after;
  if (sameValue(before, after)) return before;
  if (!Array.isArray(before)) {
    const old = before instanceof Map ? before : new Map(Object.entries(before));
    return withParts(after, (part, key) => keepUnchanged(old.get(key), part));
  }
  // A list's items may have moved. Each old one is used once, so that no two items become one object. One that is still
  // in its place stays there, however many others are equal to it.
  const stays = itemsOf(after).map((item, place) => sameValue(before[place], item));
  const unused = new Map<string, unknown[]>();
  for (const item of before.filter((old, place) => !stays[place] && isComposite(old)).reverse()) {
    const text = JSON.stringify(item);
    if (!unused.get(text)?.push(item)) unused.set(text, [item]);
  }
  return withParts(after, (item, key) => {
    if (stays[Number(key)]) return before[Number(key)];
    const twin = unused.get(JSON.stringify(item))?.pop();
    return sameValue(twin, item) ? twin : item;
  });
}

function isComposite(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Uint8Array);
}
