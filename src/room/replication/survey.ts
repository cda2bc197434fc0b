import { grown, nextCapacity } from "../../base/arrays.ts";
import type { Table } from "../entities/table.ts";
import type { Connection } from "../players/connection.ts";
import type { RoomState } from "../state.ts";
import type { IdSet } from "./id-set.ts";
import { AUDIENCE, BASELINE, ENTRY, OWED_SINCE, PUBLIC, type View } from "./view.ts";

/**
 * Goes over all that is near a player and all that is in its view. Most of that is in plain sight: near enough, under no
 * `visible` rule, with nothing private for this player, and disclosed already. Those entries are settled here in a few
 * loads each, and only the rest become candidates, to be judged one by one.
 */
export class Survey {
  /** By id: for an entity in plain sight, one more than the tick of its last change. All 0 between surveys. */
  private versions = new Uint32Array(0);
  private sighted = new Uint32Array(0);
  private sightedCount = 0;
  private readonly state: RoomState;
  private readonly candidates: IdSet;

  constructor(state: RoomState, candidates: IdSet) {
    this.state = state;
    this.candidates = candidates;
  }

  /** Surveys from the point of view that `interest` has taken up. */
  run({ view, seat }: Connection): void {
    const { registry, tagging } = this.state;
    const { candidates } = this;
    if (this.versions.length < registry.slots) this.versions = new Uint32Array(registry.contents.length);
    this.sightedCount = 0;
    for (const table of registry.tables) if (table.size > 0) this.sight(table);
    const owned = tagging.ownedBy(seat.id);
    if (owned) for (const { id } of owned) this.refer(id);
    if (tagging.sprawling.size > 0) for (const { id } of tagging.sprawling) candidates.add(id);
    if (this.settle(view) === this.sightedCount) return;
    const { sighted, versions } = this;
    for (let i = 0; i < this.sightedCount; i++) if (versions[sighted[i]] !== 0) this.refer(sighted[i]);
  }

  private refer(id: number): void {
    this.versions[id] = 0;
    this.candidates.add(id);
  }

  private sight(table: Table): void {
    const { interest } = this.state;
    const { ids, changedAt } = table;
    const count = interest.search(table);
    const most = this.sightedCount + count;
    if (most > this.sighted.length) this.sighted = grown(this.sighted, nextCapacity(most));
    const { versions, sighted } = this;
    const { found, foundOnlyNear } = interest;
    const plain = interest.isPlain(table);
    let sightedCount = this.sightedCount;
    for (let i = 0; i < count; i++) {
      const row = found[i];
      const id = ids[row];
      if (plain && (foundOnlyNear || interest.isNear(table, row, 0, undefined))) {
        versions[id] = changedAt[row] + 1;
        sighted[sightedCount++] = id;
      } else {
        this.candidates.add(id);
      }
    }
    this.sightedCount = sightedCount;
  }

  /** Returns how many of the view's entries were in plain sight. */
  private settle({ entries, end }: View): number {
    const { versions, candidates } = this;
    const { tick } = this.state;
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
