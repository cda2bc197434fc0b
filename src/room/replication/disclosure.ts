import { DESTROYED, HIDDEN, OUT_OF_RANGE } from "../../protocol/records.ts";
import { EVERYONE } from "../entities/columns.ts";
import { LIVE } from "../entities/registry.ts";
import type { Table } from "../entities/table.ts";
import type { Connection } from "../players/connection.ts";
import type { RoomState } from "../state.ts";
import { IdSet } from "./id-set.ts";
import { DENIED } from "./interest.ts";
import { AUDIENCE, BASELINE, ENTRY, OWED_SINCE, type View } from "./view.ts";

/**
 * Brings a connection's view up to date, and lists the entities that it is owed a record of. This runs in every tick for
 * every connection, even one that is too far behind to be sent anything.
 */
export class Disclosure {
  /** The ids that the last `update` found a record owed for, in order, up to `owedCount`. */
  owed = new Uint32Array(0);
  owedCount = 0;
  /** How many more entries all views together may take in this tick. */
  private allowance = 0;
  private readonly candidates = new IdSet();
  private readonly leaving: number[] = [];
  private readonly entering: number[] = [];
  private readonly state: RoomState;

  constructor(state: RoomState) {
    this.state = state;
  }

  beginTick(): void {
    const { registry, connections, config } = this.state;
    this.candidates.fit(registry.slots);
    if (this.owed.length < registry.slots) this.owed = new Uint32Array(this.candidates.sorted.length);
    this.allowance = config.limits.viewEntries;
    for (const { view } of connections.values()) this.allowance -= view.size;
  }

  update(connection: Connection): void {
    const { view } = connection;
    this.state.interest.lookFrom(connection.seat);
    this.findCandidates(connection);
    this.judge(connection, this.candidates.drain());
    if (this.leaving.length > 0) view.remove(this.leaving);
    if (this.entering.length > 0) view.insert(this.entering, this.state.tick);
    this.leaving.length = this.entering.length = 0;
  }

  /** From the same viewpoint only the changes matter, so entities at rest cost nothing. Otherwise all that is near does. */
  private findCandidates({ view, seat }: Connection): void {
    const { interest, registry, sheets, tagging } = this.state;
    const { candidates } = this;
    const { from, entries } = view;
    const moved = interest.limited && (from.x !== interest.x || from.y !== interest.y || from.z !== interest.z);
    const crowded = interest.limited && sheets.changed.length > 2 * view.size + 64;
    const survey = moved || crowded || Number.isNaN(from.x) || from.team !== seat.team;
    from.x = interest.x;
    from.y = interest.y;
    from.z = interest.z;
    from.team = seat.team;
    for (const table of registry.tables) if (survey || table.visible) interest.addCandidates(table, candidates);
    if (survey || interest.guarded) {
      for (let place = 0; place < view.end; place += ENTRY) candidates.add(entries[place]);
      for (const { id } of tagging.sprawling) candidates.add(id);
    }
    if (survey) for (const { id } of tagging.ownedBy(seat.id) ?? []) candidates.add(id);
    else for (const id of sheets.changed) candidates.add(id);
  }

  private judge(connection: Connection, count: number): void {
    const { interest, registry, tick } = this.state;
    const { contents, rows, tables } = registry;
    const { view } = connection;
    const { entries, end } = view;
    const { owed } = this;
    const { sorted } = this.candidates;
    let owedCount = 0;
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
        if (this.enter(connection, table, id, audience)) owed[owedCount++] = id;
      } else {
        const sent = entries[place + AUDIENCE] >> 8;
        entries[place + AUDIENCE] = audience | (sent << 8);
        const behind = audience !== sent || changedSince(table, rows[id], audience, entries[place + BASELINE]);
        if (behind) owed[owedCount++] = id;
        entries[place + OWED_SINCE] = behind ? entries[place + OWED_SINCE] || tick : 0;
      }
      if (held) place += ENTRY;
    }
    this.owedCount = owedCount;
  }

  private enter({ view, seat }: Connection, table: Table, id: number, audience: number): boolean {
    if (this.allowance <= 0 && table.tags[this.state.registry.rows[id]]?.ownerId !== seat.id) {
      this.state.reject("views_full");
      view.doubt();
      return false;
    }
    this.allowance--;
    this.entering.push(id, audience);
    return true;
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
