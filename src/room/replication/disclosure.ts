// Brings a connection's view up to date, and lists the entities that it is owed a record of. This runs in every tick
// for every connection, even one that is too far behind to be sent anything. It first gathers candidates: the ids
// whose standing may have changed. From an unchanged viewpoint those are just the tick's changes, so entities at rest
// cost nothing; otherwise a scan finds them. It then goes through the candidates and the view together, in order of id.
import { IntList, type ReadonlyIntList } from "../../base/int-list.ts";
import { DESTROYED, HIDDEN, OUT_OF_RANGE } from "../../protocol/frames.ts";
import type { RoomLog } from "../core/log.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import { IdSet } from "./id-set.ts";
import { DENIED, type Interest } from "./interest.ts";
import type { PublishedTable } from "./published.ts";
import type { PublishedTick } from "./publisher.ts";
import { AUDIENCE, BASELINE, ENTRY, type EntityView, OWED_SINCE } from "./view.ts";
import type { Viewer } from "./viewer.ts";
import type { Viewpoint } from "./viewpoint.ts";
import type { VisibilityScan } from "./visibility-scan.ts";

/** How many more entries all views together may take in this tick. */
export interface ViewQuota {
  entriesLeft: number;
}

interface Needs {
  log: RoomLog;
  slots: ReadonlySlots;
  types: readonly PublishedTable[];
  interest: Interest;
  scan: VisibilityScan;
}

/** Decides which entities enter and leave a connection's view. */
export class Disclosure {
  private readonly candidates = new IdSet();
  private readonly candidateIds = new IntList();
  private readonly owed = new IntList();
  private readonly leaving: number[] = [];
  private readonly entering: number[] = [];
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /**
   * Returns the places in the view of entries that are owed a record, in order: at least those that are newly owed.
   * The list is good until the next call.
   */
  update({ view, viewpoint: from }: Viewer, published: PublishedTick, quota: ViewQuota): ReadonlyIntList {
    const { candidates, candidateIds, leaving, entering, owed } = this;
    const { tick, changedIds } = published;
    const scanning = this.needsScan(view, from.follow(), changedIds.count) || (view.isShort && quota.entriesLeft > 0);
    if (scanning) view.markScanned();
    candidates.fit(this.needs.slots.count);
    if (scanning) this.needs.scan.run(view, from, tick, candidates);
    else for (let i = 0; i < changedIds.count; i++) candidates.add(changedIds.items[i]);
    candidates.drainInto(candidateIds);
    this.judge(view, from, tick, quota);
    if (view.isShort) this.needs.log.limitMet("viewEntries", from.seat.id);
    if (leaving.length > 0) view.remove(leaving);
    if (entering.length > 0) view.insert(entering, tick);
    while (leaving.length > 0) leaving.pop();
    while (entering.length > 0) entering.pop();
    owed.reserve(view.size);
    if (scanning) view.listOwed(owed);
    else view.listOwedAmong(candidateIds, owed);
    return owed;
  }

  /** A scan is also the quicker way once the changes are many beside the view. */
  private needsScan(view: EntityView, change: ReturnType<Viewpoint["follow"]>, changes: number): boolean {
    const { limited, guarded } = this.needs.interest;
    return (
      !view.isValid || change === "team" || (change === "place" && limited) || guarded || changes > view.size / 4 + 16
    );
  }

  private judge(view: EntityView, from: Viewpoint, tick: number, quota: ViewQuota): void {
    const { interest, slots, types } = this.needs;
    const { contents, rows } = slots;
    const { entries, end } = view;
    const { items, count } = this.candidateIds;
    let place = 0;
    for (let i = 0; i < count; i++) {
      const id = items[i];
      if (place < end && entries[place] < id) place = view.seek(id, place);
      const inView = place < end && entries[place] === id;
      const type = contents[id] >= LIVE ? types[contents[id] - LIVE] : undefined;
      const audience = type ? interest.standingOf(from, type, rows[id], inView) : 0;
      if (!type || audience < 0) {
        if (inView) this.leave(view, place, type ? (audience === DENIED ? HIDDEN : OUT_OF_RANGE) : DESTROYED, quota);
      } else if (inView) {
        const sent = entries[place + AUDIENCE] >> 8;
        entries[place + AUDIENCE] = audience | (sent << 8);
        const behind = audience !== sent || type.changedSince(rows[id], audience, entries[place + BASELINE]);
        entries[place + OWED_SINCE] = behind ? entries[place + OWED_SINCE] || tick : 0;
      } else if (quota.entriesLeft > 0 || type.table.tags[rows[id]]?.ownerId === from.seat.id) {
        quota.entriesLeft--;
        this.entering.push(id, audience);
      } else {
        this.needs.log.reject("views_full");
        view.markShort();
      }
      if (inView) place += ENTRY;
    }
  }

  /** An entity whose spawn was never sent leaves without a word, unless the client may have it from before the snapshot. */
  private leave(view: EntityView, place: number, reason: number, quota: ViewQuota): void {
    const id = view.entries[place];
    if (view.entries[place + BASELINE] > 0 || view.awaitsSnapshot(place))
      view.oweDespawn({ id, generation: this.needs.slots.generations[id], reason });
    this.leaving.push(place);
    quota.entriesLeft++;
  }
}
