import { grown, nextCapacity } from "../../base/arrays.ts";
import { IntList, type ReadonlyIntList } from "../../base/int-list.ts";
import type { Despawn } from "../../protocol/frames.ts";
import { EVERYONE } from "../world/columns.ts";

/** An entry's place in a view is a multiple of `ENTRY`, and its parts follow. */
export const ENTRY_BITS = 2;
export const ENTRY = 1 << ENTRY_BITS;
/** The version of the last record sent, or 0 while the spawn is owed. */
export const BASELINE = 1;
/** The audience that the connection is in now, and in the next byte the one that it was last sent the fields of. */
export const AUDIENCE = 2;
/** The `AUDIENCE` of nearly every entry: it was sent what everyone may see, and that is still all that it may. */
export const PUBLIC = EVERYONE * 0x101;
/** Is added to an audience where the entity is attached to one that the connection may not see (DS2). */
export const PARENT_HIDDEN = 8;
/** The tick since which a record has been owed, or 0. */
export const OWED_SINCE = 3;

/** Past any id. It ends a sorted list of them, so that a loop need not check its length. */
export const NEVER = 2 ** 30 - 1;

/** One entry of a view, for code that is not in a hurry. */
export interface ViewEntry {
  id: number;
  baseline: number;
  audience: number;
}

/** The entities disclosed to one connection, in order of id, with what it has been sent of each. */
export class EntityView {
  entries = new Uint32Array(0);
  /** The place after the last entry. */
  end = 0;
  private owedDespawns: Despawn[] = [];
  private valid = false;
  private short = false;
  private snapshotTick = 0;
  /** The last tick whose steps the client has learnt from a motion section, and the entities that it had to leave out. */
  private steppedAt = -1;
  private readonly unpredicted = new IntList();

  /** The despawns not yet sent. Each keeps the reason of its moment, whatever becomes of the entity afterwards (RP6). */
  get despawns(): readonly Despawn[] {
    return this.owedDespawns;
  }

  /** Whether it was worked out in full in the last tick, so that only what has changed since can enter or leave it. */
  get isValid(): boolean {
    return this.valid;
  }

  /** Whether it lacks entities only because all views together are full. */
  get isShort(): boolean {
    return this.short;
  }

  get size(): number {
    return this.end / ENTRY;
  }

  /** The place of the first entry, from `start` on, whose id is at least `id`. It is usually one of the next few. */
  seek(id: number, start: number): number {
    const { entries, end } = this;
    let low = start;
    for (let tries = 0; tries < 4; tries++, low += ENTRY) if (low >= end || entries[low] >= id) return low;
    for (let high = end; low < high; ) {
      const middle = ((low + high) >>> 3) * ENTRY;
      if (entries[middle] < id) low = middle + ENTRY;
      else high = middle;
    }
    return low;
  }

  has(id: number): boolean {
    return this.placeOf(id) !== undefined;
  }

  placeOf(id: number): number | undefined {
    const place = this.seek(id, 0);
    return place < this.end && this.entries[place] === id ? place : undefined;
  }

  /** The audience that an entity was disclosed to. Undefined if the connection has not been sent it. */
  sentAudience(id: number): number | undefined {
    const place = this.placeOf(id);
    const sent = place !== undefined && this.entries[place + BASELINE] > 0;
    return sent ? this.entries[place + AUDIENCE] % PARENT_HIDDEN : undefined;
  }

  /** The entries that it has now are those of a snapshot. */
  markSnapshot(tick: number): void {
    this.snapshotTick = tick;
  }

  /** Whether an entry belongs to the snapshot, which has yet to reach it. */
  awaitsSnapshot(place: number): boolean {
    return this.entries[place + BASELINE] === 0 && this.entries[place + OWED_SINCE] <= this.snapshotTick;
  }

  /** Fills `owed`, which has room for every entry, with the places of those that are owed a record. */
  listOwed(owed: IntList): void {
    const { entries, end } = this;
    const { items } = owed;
    let count = 0;
    for (let place = 0; place < end; place += ENTRY) {
      items[count] = place;
      count += +(entries[place + OWED_SINCE] !== 0);
    }
    owed.count = count;
  }

  /** The same, where only some ids, given in order, can be. */
  listOwedAmong(ids: ReadonlyIntList, owed: IntList): void {
    const { entries, end } = this;
    owed.count = 0;
    for (let i = 0, place = 0; i < ids.count; i++) {
      const id = ids.items[i];
      place = this.seek(id, place);
      if (place < end && entries[place] === id && entries[place + OWED_SINCE] !== 0) owed.items[owed.count++] = place;
    }
  }

  oweDespawn(despawn: Despawn): void {
    this.owedDespawns.push(despawn);
  }

  /** This tick's frame has the despawns, and the records of the entries at these places. */
  markSent({ items, count }: ReadonlyIntList, tick: number): void {
    const { entries } = this;
    for (let i = 0; i < count; i++) {
      const place = items[i];
      const audiences = entries[place + AUDIENCE];
      entries[place + BASELINE] = tick;
      if (audiences !== PUBLIC) entries[place + AUDIENCE] = (audiences & 0xff) * 0x101;
      entries[place + OWED_SINCE] = 0;
    }
    if (this.owedDespawns.length > 0) this.owedDespawns = [];
  }

  /** The client knows every step of this tick, but those of some entities, given in order. */
  markStepped(tick: number, { items, count }: ReadonlyIntList): void {
    const { unpredicted } = this;
    this.steppedAt = tick;
    unpredicted.reset(count + 1);
    for (let i = 0; i < count; i++) unpredicted.items[i] = items[i];
    unpredicted.items[count] = NEVER;
    unpredicted.count = count;
  }

  /** The ids, ended by `NEVER`, whose last step the client does not know. Undefined if it knows none. */
  unpredictedAt(tick: number): Int32Array | undefined {
    return this.steppedAt === tick - 1 ? this.unpredicted.items : undefined;
  }

  knowsEveryStepOf(tick: number): boolean {
    return this.steppedAt === tick && this.unpredicted.count === 0;
  }

  /**
   * Catches up with the common view, whose sections its client has been sent since these entries were last kept up.
   * Nothing private has happened to them meanwhile.
   */
  rejoin(common: EntityView): void {
    const { entries: own, end } = this;
    const entries = common.entries.slice();
    for (let place = 0, ownPlace = 0; place < common.end; place += ENTRY) {
      while (ownPlace < end && own[ownPlace] < entries[place]) ownPlace += ENTRY;
      if (ownPlace === end || own[ownPlace] !== entries[place] || entries[place + BASELINE] === 0) continue;
      entries[place + BASELINE] = Math.max(entries[place + BASELINE], own[ownPlace + BASELINE]);
      entries[place + AUDIENCE] = own[ownPlace + AUDIENCE];
    }
    this.entries = entries;
    this.end = common.end;
    this.owedDespawns = [...common.owedDespawns];
    this.markStepped(common.steppedAt, common.unpredicted);
    this.invalidate();
  }

  /** Takes out the entries at some places, given in order. */
  remove(places: readonly number[]): void {
    for (let i = 0; i < places.length; i++) {
      const until = i + 1 < places.length ? places[i + 1] : this.end;
      this.entries.copyWithin(places[i] - i * ENTRY, places[i] + ENTRY, until);
    }
    this.end -= places.length * ENTRY;
  }

  /** Puts in entries whose spawns are owed from `tick`, given as pairs of id and audience in order of id. */
  insert(pairs: readonly number[], tick: number): void {
    const end = this.end + (pairs.length / 2) * ENTRY;
    if (end > this.entries.length) this.entries = grown(this.entries, nextCapacity(end / ENTRY) * ENTRY);
    const { entries } = this;
    for (let i = pairs.length - 2; i >= 0; i -= 2) {
      const from = this.seek(pairs[i], 0);
      const place = from + (i / 2) * ENTRY;
      entries.copyWithin(place + ENTRY, from, this.end);
      this.end = from;
      entries[place] = pairs[i];
      entries[place + BASELINE] = 0;
      entries[place + AUDIENCE] = pairs[i + 1];
      entries[place + OWED_SINCE] = tick;
    }
    this.end = end;
  }

  /** All that it could hold is about to be judged. */
  markScanned(): void {
    this.valid = true;
    this.short = false;
  }

  markShort(): void {
    this.short = true;
  }

  /** Has the next tick look at every candidate and every entry, not only at what changed. */
  invalidate(): void {
    this.valid = false;
  }

  clear(): void {
    this.end = 0;
    this.owedDespawns = [];
    this.steppedAt = -1;
    this.invalidate();
  }

  /** The entries of a view that is owed nothing. */
  *[Symbol.iterator](): Iterator<ViewEntry> {
    const { entries, end } = this;
    for (let place = 0; place < end; place += ENTRY) {
      yield { id: entries[place], baseline: entries[place + BASELINE], audience: entries[place + AUDIENCE] & 0xff };
    }
  }

  /** Takes on the entries of such a view. */
  restore(restored: Iterable<ViewEntry>): void {
    const entries: number[] = [];
    for (const { id, baseline, audience } of restored) entries.push(id, baseline, audience * 0x101, 0);
    this.entries = Uint32Array.from(entries);
    this.end = entries.length;
  }
}
