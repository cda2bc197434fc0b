// Finds the edit between two values of a field, and writes it as schema/edits.ts lays it out.
import { diffArrays } from "diff";
import type { ByteWriter } from "../../base/bytes.ts";
import { trusted, type Values } from "../../base/data.ts";
import { type CollectionSpec, type Precision, writeItem, writeValue } from "../../schema/codec.ts";
import { CHANGE, INSERT, REMOVE, RUN_KINDS } from "../../schema/edits.ts";
import { itemsOf } from "../../schema/maps.ts";
import type { Spec } from "../../schema/spec.ts";
import { sameValue } from "../../schema/values.ts";

/** The search for moved items costs the length times this. Past it, items are compared place by place. */
const MOST_DIFFERENCES = 32;

/** `count` items, from `from` in the old collection and `to` in the new. */
interface Run {
  kind: number;
  from: number;
  to: number;
  count: number;
}

/** Both are checked values, and may be equal. */
export function writeEdit(writer: ByteWriter, spec: Spec, before: unknown, after: unknown, precision: Precision): void {
  if (spec.kind === "list" || spec.kind === "map") {
    writeRuns(writer, spec, itemsOf(before), itemsOf(after), precision);
  } else if (spec.kind === "struct") {
    for (const [place, member] of spec.fields.entries()) {
      const [old, next] = [before, after].map((struct) => trusted<Values>(struct)[member.name]);
      if (sameValue(old, next)) continue;
      writer.varint(place + 1);
      writeEdit(writer, member, old, next, precision);
    }
    writer.u8(0);
  } else if (spec.kind === "optional" && before !== undefined && after !== undefined) {
    writer.u8(1);
    writeEdit(writer, spec.of, before, after, precision);
  } else {
    if (spec.kind === "optional") writer.u8(0);
    writeValue(writer, spec, after, precision);
  }
}

type Items = readonly unknown[];

function writeRuns(writer: ByteWriter, spec: CollectionSpec, before: Items, after: Items, precision: Precision): void {
  const runs = new RunFinder(spec, before, after).find();
  const valueIn = (item: unknown) => (spec.kind === "map" ? trusted<Items>(item)[1] : item);
  let at = 0;
  writer.varint(runs.length);
  for (const { kind, from, to, count } of runs) {
    writer.varint(from - at);
    writer.varint(count * RUN_KINDS + kind);
    at = kind === INSERT ? from : from + count;
    for (let i = 0; i < count && kind !== REMOVE; i++) {
      if (kind === INSERT) writeItem(writer, spec, after[to + i], precision);
      else writeEdit(writer, spec.of, valueIn(before[from + i]), valueIn(after[to + i]), precision);
    }
  }
}

/**
 * First lines the two collections up: a map's entries by key, and a list's items by what they hold. Then it compares
 * the items that face each other.
 */
class RunFinder {
  private readonly runs: Run[] = [];
  private from = 0;
  private to = 0;
  private readonly byKey: boolean;
  private readonly before: Items;
  private readonly after: Items;

  constructor(spec: CollectionSpec, before: Items, after: Items) {
    this.byKey = spec.kind === "map";
    this.before = before;
    this.after = after;
  }

  find(): Run[] {
    const { before, after } = this;
    const aligns = this.byKey ? sameKey : sameValue;
    const shorter = Math.min(before.length, after.length);
    let [head, tail] = [0, 0];
    while (head < shorter && aligns(before[head], after[head])) head++;
    while (head + tail < shorter && aligns(before.at(-1 - tail), after.at(-1 - tail))) tail++;
    this.passAligned(head);
    const [old, next] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
    if (this.byKey) this.passByKey(old, next);
    else this.passByContent(old, next);
    this.passAligned(tail);
    return this.runs;
  }

  /** A map gains keys at its end, unless it is replaced, so one pass finds what was kept. */
  private passByKey(old: Items, next: Items): void {
    const start = this.from;
    const places = new Map(old.map((entry, place) => [keyOf(entry), start + place]));
    for (const entry of next) {
      const place = places.get(keyOf(entry)) ?? -1;
      if (place < this.from) {
        this.add(INSERT, 1);
      } else {
        this.add(REMOVE, place - this.from);
        this.passAligned(1);
      }
    }
    this.add(REMOVE, start + old.length - this.from);
  }

  private passByContent(old: unknown[], next: unknown[]): void {
    const [start, mark] = [this.from, this.to];
    const mayHaveMoved = old.length > 0 && next.length > 0 && old.length + next.length > 2;
    const parts = mayHaveMoved && diffArrays(old, next, { comparator: sameValue, maxEditLength: MOST_DIFFERENCES });
    let [removed, added] = [0, 0];
    for (const part of parts || []) {
      if (part.removed) removed += part.count;
      else if (part.added) added += part.count;
      else {
        this.passReplaced(removed, added);
        this.passAligned(part.count);
        removed = added = 0;
      }
    }
    this.passReplaced(start + old.length - this.from, mark + next.length - this.to);
  }

  /** Items that stand in the place of others are taken to be those, changed. */
  private passReplaced(removed: number, added: number): void {
    const paired = Math.min(removed, added);
    this.passAligned(paired);
    this.add(REMOVE, removed - paired);
    this.add(INSERT, added - paired);
  }

  private passAligned(count: number): void {
    for (let left = count; left > 0; left--) {
      if (sameValue(this.before[this.from], this.after[this.to])) this.advance(CHANGE, 1);
      else this.add(CHANGE, 1);
    }
  }

  private add(kind: number, count: number): void {
    if (count === 0) return;
    const { from, to } = this;
    const last = this.runs.at(-1);
    const continues = last?.kind === kind && last.from + (kind === INSERT ? 0 : last.count) === from;
    if (continues) last.count += count;
    else this.runs.push({ kind, from, to, count });
    this.advance(kind, count);
  }

  private advance(kind: number, count: number): void {
    if (kind !== INSERT) this.from += count;
    if (kind !== REMOVE) this.to += count;
  }
}

function keyOf(entry: unknown): string {
  return trusted<[string]>(entry)[0];
}

function sameKey(a: unknown, b: unknown): boolean {
  return keyOf(a) === keyOf(b);
}
