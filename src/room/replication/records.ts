import FlatQueue from "flatqueue";
import { ByteWriter } from "../../base/bytes.ts";
import { BodyWriter, DIFF, KINDS, LATE, RESET, SET, SPAWN, STEP, WHOLE } from "../../protocol/records.ts";
import { EVERYONE, SERVER } from "../entities/columns.ts";
import { LIVE } from "../entities/registry.ts";
import type { Table } from "../entities/table.ts";
import type { Connection } from "../players/connection.ts";
import type { RoomState } from "../state.ts";
import { changedPrivately } from "./disclosure.ts";
import { AUDIENCE, BASELINE, OWED_SINCE, PUBLIC, type View } from "./view.ts";

/** Stands for the chunk stream among the entities that compete for a budget. */
const CHUNKS = -1;

/** Writes the entity section of one connection's frame at a time, into one reused buffer. */
export class Records {
  readonly bytes = new ByteWriter(4096);
  private readonly body = new BodyWriter(this.bytes);
  /** This tick's bodies of values, by id and audience, for the next connection that needs the same one. */
  private readonly shared = new Map<number, { since: number; start: number; length: number }>();
  private readonly sharedBytes = new ByteWriter();
  private readonly state: RoomState;

  constructor(state: RoomState) {
    this.state = state;
  }

  beginTick(): void {
    if (this.shared.size > 0) this.shared.clear();
    this.sharedBytes.length = 0;
  }

  /** Writes the despawns, and what the budget allows of the records owed at some places. Returns whether any are still owed. */
  write(connection: Connection, owed: Uint32Array, count: number): boolean {
    const { bytes } = this;
    const { view, flow } = connection;
    bytes.length = 0;
    bytes.varint(view.despawns.length);
    for (const { id, generation, reason } of view.despawns) {
      bytes.varint(id);
      bytes.varint(generation);
      bytes.u8(reason);
    }
    if (view.despawns.length > 0) view.despawns = [];
    // Nearly always everything fits, so it is written first and weighed only if it does not.
    const start = bytes.length;
    if (this.writeAll(view, owed, count, connection.needsSnapshot ? Infinity : start + flow.allowance)) {
      if (!connection.needsSnapshot) flow.allowance -= bytes.length - start;
      this.markSent(view, owed, count);
      return false;
    }
    const chosen = this.choose(connection, owed.subarray(0, count));
    bytes.length = start;
    this.writeAll(view, chosen, chosen.length, Infinity);
    this.markSent(view, chosen, chosen.length);
    return chosen.length < count;
  }

  private writeAll({ entries }: View, places: Uint32Array, count: number, limit: number): boolean {
    const { bytes } = this;
    const { sheets, tick } = this.state;
    const { stepAt, stepLength } = sheets;
    const sheet = sheets.current.bytes;
    let previous = -1;
    for (let i = 0; i < count; i++) {
      const place = places[i];
      const id = entries[place];
      const length = stepLength[id];
      const inStep = length > 0 && entries[place + BASELINE] === tick - 1 && entries[place + AUDIENCE] === PUBLIC;
      if (inStep) {
        bytes.varintAndCopy(id - previous - 1, sheet, stepAt[id], length);
      } else {
        bytes.varint(id - previous - 1);
        this.writeRecord(entries, place);
      }
      if (bytes.length > limit) return false;
      previous = id;
    }
    return true;
  }

  private markSent({ entries }: View, places: Uint32Array, count: number): void {
    const { tick } = this.state;
    for (let i = 0; i < count; i++) {
      const place = places[i];
      entries[place + BASELINE] = tick;
      entries[place + AUDIENCE] = (entries[place + AUDIENCE] & 0xff) * 0x101;
      entries[place + OWED_SINCE] = 0;
    }
  }

  /** Spends a short budget by priority times waiting time, after what is exempt from it (FL2). */
  private choose(connection: Connection, owed: Uint32Array): Uint32Array {
    const { registry, tick } = this.state;
    const { view, flow, seat, promised, chunks } = connection;
    const { entries } = view;
    const chosen: number[] = [];
    const queue = new FlatQueue<number>();
    for (const place of owed) {
      const id = entries[place];
      const [now, sent] = [entries[place + AUDIENCE] & 0xff, entries[place + AUDIENCE] >> 8];
      const audienceChanged = sent === 0 ? now !== EVERYONE : sent !== now;
      if (id === seat.avatarRef?.id || promised.has(id) || audienceChanged) chosen.push(place);
      else
        queue.push(
          place,
          -registry.tables[registry.contents[id] - LIVE].priority * (tick + 1 - entries[place + OWED_SINCE]),
        );
    }
    if (chunks.owedSince > 0) queue.push(CHUNKS, -(tick + 1 - chunks.owedSince));
    for (let place = queue.pop(); place !== undefined && place !== CHUNKS && flow.allowance > 0; place = queue.pop()) {
      const start = this.bytes.length;
      this.writeRecord(entries, place);
      flow.allowance -= 1 + this.bytes.length - start;
      this.bytes.length = start;
      chosen.push(place);
    }
    return Uint32Array.from(chosen).sort();
  }

  private writeRecord(entries: Uint32Array, place: number): void {
    const { bytes } = this;
    const { registry, sheets, tick } = this.state;
    const id = entries[place];
    const baseline = entries[place + BASELINE];
    const audience = entries[place + AUDIENCE] & 0xff;
    const table = registry.tables[registry.contents[id] - LIVE];
    const row = registry.rows[id];
    const head = registry.generations[id] * KINDS;
    if (baseline === 0) {
      bytes.varint(head + SPAWN);
      bytes.varint(table.index);
      this.writeValues(table, row, audience, 0);
      return;
    }
    const sameAudience = audience === entries[place + AUDIENCE] >> 8;
    const told = sheets.stepLength[id] > 0 && table.priorAt[row] <= baseline && sameAudience;
    if (told && (audience === EVERYONE || !changedPrivately(table, row, audience, baseline))) {
      bytes.varint(head + (baseline === tick - 1 ? STEP : DIFF));
      if (baseline !== tick - 1) bytes.varint(tick - baseline);
      sheets.copyBody(id, bytes);
      return;
    }
    const reset = table.resetAt[row] > baseline;
    const whole = reset || !sameAudience;
    bytes.varint(head + SET);
    bytes.varint(tick - baseline);
    bytes.u8((whole ? WHOLE : 0) | (reset ? RESET : 0) | (entries[place + OWED_SINCE] < tick ? LATE : 0));
    this.writeValues(table, row, audience, whole ? 0 : baseline);
  }

  /** The values that an audience may see and that changed after `since`: all of them when that is 0. */
  private writeValues(table: Table, row: number, audience: number, since: number): void {
    const { bytes, body, sharedBytes } = this;
    const key = table.ids[row] * SERVER + audience;
    const fresh = table.changedAt[row] === this.state.tick || table.privateAt[row] === this.state.tick;
    const known = fresh ? this.shared.get(key) : undefined;
    if (known?.since === since) {
      bytes.copy(sharedBytes, known.start, known.length);
      return;
    }
    const start = bytes.beginSized();
    body.begin();
    for (const column of table.shown) {
      if (column.audience > audience) continue;
      if (since > 0 ? column.changedAt[row] <= since : column === table.tagsColumn && !table.tags[row]) continue;
      body.field(column.index);
      column.send(bytes, row);
    }
    bytes.endSized(start);
    if (!fresh || known) return;
    const length = bytes.length - start + 1;
    this.shared.set(key, { since, start: sharedBytes.length, length });
    sharedBytes.copy(bytes, start - 1, length);
  }
}
