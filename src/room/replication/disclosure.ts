import { DESTROYED, HIDDEN, OUT_OF_RANGE } from "../../protocol/records.ts";
import { EVERYONE } from "../entities/columns.ts";
import { LIVE } from "../entities/registry.ts";
import type { Table } from "../entities/table.ts";
import type { Connection } from "../players/connection.ts";
import type { RoomState } from "../state.ts";
import { IdSet } from "./id-set.ts";
import { DENIED } from "./interest.ts";
import { Survey } from "./survey.ts";
import { AUDIENCE, BASELINE, ENTRY, OWED_SINCE, type View } from "./view.ts";

/**
 * Brings a connection's view up to date, and lists the entities that it is owed a record of. This runs in every tick for
 * every connection, even one that is too far behind to be sent anything.
 */
export class Disclosure {
  /** The places in the view of the entries that the last `update` found a record owed for, in order, up to `owedCount`. */
  owed = new Uint32Array(0);
  owedCount = 0;
  /** How many more entries all views together may take in this tick. */
  private allowance = 0;
  private readonly candidates = new IdSet();
  private readonly survey: Survey;
  private readonly leaving: number[] = [];
  private readonly entering: number[] = [];
  private readonly state: RoomState;

  constructor(state: RoomState) {
    this.state = state;
    this.survey = new Survey(state, this.candidates);
  }

  beginTick(): void {
    const { registry, connections, config } = this.state;
    this.candidates.fit(registry.slots);
    this.allowance = config.limits.viewEntries;
    for (const { view } of connections.values()) this.allowance -= view.size;
  }

  update(connection: Connection): void {
    const { interest, sheets, tick } = this.state;
    const { candidates, leaving, entering } = this;
    const { view } = connection;
    interest.lookFrom(connection.seat);
    const surveying = this.needsSurvey(connection);
    if (surveying) this.survey.run(connection);
    else for (const id of sheets.changed) candidates.add(id);
    const count = candidates.drain();
    this.judge(connection, count);
    if (leaving.length > 0) view.remove(leaving);
    if (entering.length > 0) view.insert(entering, tick);
    while (leaving.length > 0) leaving.pop();
    while (entering.length > 0) entering.pop();
    if (this.owed.length < view.size) this.owed = new Uint32Array(view.entries.length / ENTRY);
    this.owedCount = surveying ? this.listAllOwed(view) : this.listOwedCandidates(view, count);
  }

  /**
   * From the same viewpoint only the changes matter, so entities at rest cost nothing. A survey is still the quicker way
   * once the changes are many beside the view.
   */
  private needsSurvey({ view, seat }: Connection): boolean {
    const { interest, sheets } = this.state;
    const { from } = view;
    const moved = interest.limited && (from.x !== interest.x || from.y !== interest.y || from.z !== interest.z);
    const doubted = Number.isNaN(from.x) || from.team !== seat.team;
    from.x = interest.x;
    from.y = interest.y;
    from.z = interest.z;
    from.team = seat.team;
    return moved || doubted || interest.guarded || sheets.changed.length > view.size / 4 + 16;
  }

  private listAllOwed({ entries, end }: View): number {
    const { owed } = this;
    let count = 0;
    for (let place = 0; place < end; place += ENTRY) {
      owed[count] = place;
      count += +(entries[place + OWED_SINCE] !== 0);
    }
    return count;
  }

  private listOwedCandidates(view: View, candidateCount: number): number {
    const { entries, end } = view;
    const { sorted } = this.candidates;
    let count = 0;
    for (let i = 0, place = 0; i < candidateCount; i++) {
      place = view.seek(sorted[i], place);
      if (place < end && entries[place] === sorted[i] && entries[place + OWED_SINCE] !== 0) this.owed[count++] = place;
    }
    return count;
  }

  private judge(connection: Connection, count: number): void {
    const { interest, registry, tick } = this.state;
    const { contents, rows, tables } = registry;
    const { view } = connection;
    const { entries, end } = view;
    const { sorted } = this.candidates;
    let place = 0;
    for (let i = 0; i < count; i++) {
      const id = sorted[i];
      if (place < end && entries[place] < id) place = view.seek(id, place);
      const held = place < end && entries[place] === id;
      const table = contents[id] >= LIVE ? tables[contents[id] - LIVE] : undefined;
      const audience = table ? interest.audienceOf(table, rows[id], held) : 0;
      if (!table || audience < 0) {
        if (held) this.leave(view, place, table ? (audience === DENIED ? HIDDEN : OUT_OF_RANGE) : DESTROYED);
      } else if (!held) {
        this.enter(connection, table, id, audience);
      } else {
        const sent = entries[place + AUDIENCE] >> 8;
        entries[place + AUDIENCE] = audience | (sent << 8);
        const behind = audience !== sent || changedSince(table, rows[id], audience, entries[place + BASELINE]);
        entries[place + OWED_SINCE] = behind ? entries[place + OWED_SINCE] || tick : 0;
      }
      if (held) place += ENTRY;
    }
  }

  private enter({ view, seat }: Connection, table: Table, id: number, audience: number): void {
    if (this.allowance <= 0 && table.tags[this.state.registry.rows[id]]?.ownerId !== seat.id) {
      this.state.reject("views_full");
      view.doubt();
      return;
    }
    this.allowance--;
    this.entering.push(id, audience);
  }

  /** An entity whose spawn was never sent leaves without a word. */
  private leave(view: View, place: number, reason: number): void {
    const id = view.entries[place];
    if (view.entries[place + BASELINE] > 0)
      view.despawns.push({ id, generation: this.state.registry.generations[id], reason });
    this.leaving.push(place);
    this.allowance++;
  }
}

/** Whether anything that an audience may see has changed. A private change is no step for anyone else (DS2). */
function changedSince(table: Table, row: number, audience: number, baseline: number): boolean {
  return table.changedAt[row] > baseline || (audience !== EVERYONE && changedPrivately(table, row, audience, baseline));
}

export function changedPrivately(table: Table, row: number, audience: number, since: number): boolean {
  if (table.privateAt[row] <= since) return false;
  for (const column of table.shown) {
    if (column.audience !== EVERYONE && column.audience <= audience && column.changedAt[row] > since) return true;
  }
  return false;
}
