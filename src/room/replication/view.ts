import { grown, nextCapacity } from "../../base/arrays.ts";
import { EVERYONE } from "../entities/columns.ts";

/** An entry's place in a view is a multiple of `ENTRY`, and its parts follow. */
export const ENTRY = 4;
/** The version of the last record sent, or 0 while the spawn is owed. */
export const BASELINE = 1;
/** The audience that the connection is in now, and in the next byte the one that it was last sent the fields of. */
export const AUDIENCE = 2;
/** The `AUDIENCE` of nearly every entry: it was sent what everyone may see, and that is still all that it may. */
export const PUBLIC = EVERYONE * 0x101;
/** The tick since which a record has been owed, or 0. */
export const OWED_SINCE = 3;

export interface Despawn {
  id: number;
  generation: number;
  reason: number;
}

/** Where a view was last worked out from. While that stays the same, only changed entities can enter or leave it. */
export interface Viewpoint {
  x: number;
  y: number;
  z: number;
  team: string | null;
}

/** The entities disclosed to one connection, in order of id, with what it has been sent of each. */
export class View {
  entries = new Uint32Array(0);
  /** The place after the last entry. */
  end = 0;
  /** The despawns not yet sent. The reason is fixed here, whatever becomes of the entity afterwards (RP6). */
  despawns: Despawn[] = [];
  /** NaN where it has to be worked out afresh, as NaN equals nothing. */
  readonly from: Viewpoint = { x: Number.NaN, y: 0, z: 0, team: null };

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
    const place = this.seek(id, 0);
    return place < this.end && this.entries[place] === id;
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

  /** Has the next tick look at every candidate and every entry, not only at what changed. */
  doubt(): void {
    this.from.x = Number.NaN;
  }

  clear(): void {
    this.end = 0;
    this.despawns = [];
    this.doubt();
  }
}
