import { IntList } from "../../base/int-list.ts";
import type { Entities } from "../world/entities.ts";
import type { Overlays } from "../world/overlays.ts";
import type { IdSet } from "./id-set.ts";
import type { Interest } from "./interest.ts";
import type { PublishedTable } from "./published.ts";
import { AUDIENCE, BASELINE, ENTRY, type EntityView, OWED_SINCE, PUBLIC } from "./view.ts";
import type { Viewpoint } from "./viewpoint.ts";

interface Needs {
  entities: Entities;
  overlays: Overlays;
  types: readonly PublishedTable[];
  interest: Interest;
}

/**
 * Goes over all that is near a player and all that is in its view. Most of that is in plain sight: near enough, under no
 * `visible` rule, with nothing private for this player, and disclosed already. Those entries are settled here in a few
 * loads each, and only the rest become candidates, to be judged one by one.
 */
export class VisibilityScan {
  /** By id: for an entity in plain sight, one more than the tick of its last change. All 0 between scans. */
  private versions = new Uint32Array(0);
  private readonly nearRows = new IntList();
  private readonly sightedIds = new IntList();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Settles what it can of a view, and adds the rest to `candidates`. */
  run(view: EntityView, from: Viewpoint, tick: number, candidates: IdSet): void {
    const { entities, overlays, types } = this.needs;
    const { sightedIds } = this;
    const capacity = entities.slots.contents.length;
    if (this.versions.length < capacity) this.versions = new Uint32Array(capacity);
    sightedIds.count = 0;
    for (const type of types) if (type.table.size > 0) this.sight(from, type, candidates);
    let unsettled = sightedIds.count;
    const owned = entities.ownedBy(from.seat.id);
    if (owned) for (const { id } of owned) unsettled -= this.refer(id, candidates);
    if (overlays.any) for (const { id } of overlays.sprawling) candidates.add(id);
    unsettled -= this.settle(view, tick, candidates);
    // What is left was sighted but is not yet in the view, or has been sent private fields.
    const { versions } = this;
    const { items } = sightedIds;
    for (let i = 0; unsettled > 0 && i < sightedIds.count; i++)
      if (versions[items[i]] !== 0) unsettled -= this.refer(items[i], candidates);
  }

  /** Leaves an entity to be judged. Returns 1 if it had been sighted, and otherwise 0. */
  private refer(id: number, candidates: IdSet): number {
    const sighted = +(this.versions[id] !== 0);
    this.versions[id] = 0;
    candidates.add(id);
    return sighted;
  }

  private sight(from: Viewpoint, type: PublishedTable, candidates: IdSet): void {
    const { entities, interest } = this.needs;
    const { nearRows } = this;
    const { table } = type;
    const allNear = interest.search(from, table, nearRows);
    const plain = interest.isPlain(from, type);
    const parentsMayHide = interest.guarded && entities.anyAttached;
    if (!plain || !allNear || parentsMayHide) {
      const { items: rows, count } = nearRows;
      nearRows.count = 0;
      for (let i = 0; i < count; i++) {
        const isFree = !parentsMayHide || table.tags[rows[i]]?.attachment === undefined;
        if (plain && isFree && interest.isNear(from, table, rows[i], 0)) rows[nearRows.count++] = rows[i];
        else candidates.add(table.ids[rows[i]]);
      }
    }
    this.markSighted(type, nearRows);
  }

  private markSighted({ table: { ids }, changedAt }: PublishedTable, { items: rows, count }: IntList): void {
    const { versions, sightedIds } = this;
    const first = sightedIds.count;
    sightedIds.reserve(first + count);
    const sighted = sightedIds.items;
    for (let i = 0; i < count; i++) {
      const row = rows[i];
      const id = ids[row];
      versions[id] = changedAt[row] + 1;
      sighted[first + i] = id;
    }
    sightedIds.count = first + count;
  }

  /** Returns how many of the view's entries were in plain sight. */
  private settle({ entries, end }: EntityView, tick: number, candidates: IdSet): number {
    const { versions } = this;
    let settled = 0;
    for (let place = 0; place < end; place += ENTRY) {
      const id = entries[place];
      const version = versions[id];
      if (version === 0 || entries[place + AUDIENCE] !== PUBLIC) {
        candidates.add(id);
        continue;
      }
      // Movers and the rest come in no pattern, so this is a mask instead of a branch.
      const behind = -+(version - 1 > entries[place + BASELINE]);
      entries[place + OWED_SINCE] = (entries[place + OWED_SINCE] || tick) & behind;
      versions[id] = 0;
      settled++;
    }
    return settled;
  }
}
