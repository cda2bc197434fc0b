import { ENTRY, type EntityView } from "./view.ts";

/** A distance and an id are sorted as one number. */
const IDS = 2 ** 31;
const FURTHEST = 2 ** 22 - 1;

/**
 * The rest of a snapshot that did not fit one frame, nearest first (FL4). It holds only ids. Each entity is encoded as it
 * is when its turn comes, so a long stream is never out of date, and keeps no copy of the room.
 */
export class SnapshotStream {
  private readonly ids: Uint32Array;
  private next = 0;
  /** By how much its last record passed what it was allowed. */
  private overdraft = 0;
  private readonly view: EntityView;

  constructor(view: EntityView, distanceOf: (id: number) => number) {
    const keys = new Float64Array(view.size);
    for (let i = 0; i < keys.length; i++) {
      const id = view.entries[i * ENTRY];
      keys[i] = Math.min(Math.round(distanceOf(id)), FURTHEST) * IDS + id;
    }
    this.view = view;
    this.ids = new Uint32Array(keys.sort().map((key) => key % IDS));
  }

  /** An upper bound on the entities still to send: some may have left the view, or have been sent early. */
  get remaining(): number {
    return this.ids.length - this.next;
  }

  /** Adds the next places to `chosen`, until they have used up `allowance`. Returns their bytes. */
  take(allowance: number, chosen: Set<number>, bytesAt: (place: number) => number): number {
    const { ids, view } = this;
    const most = allowance - this.overdraft;
    let bytes = 0;
    for (; this.next < ids.length; this.next++) {
      const place = view.placeOf(ids[this.next]);
      if (place === undefined || !view.awaitsSnapshot(place) || chosen.has(place)) continue;
      if (bytes >= most) break;
      bytes += bytesAt(place);
      chosen.add(place);
    }
    this.overdraft = Math.max(0, bytes - most);
    return bytes;
  }
}
