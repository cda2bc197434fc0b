import FlatQueue from "flatqueue";
import type { ReadonlyIntList } from "../../base/int-list.ts";
import { EVERYONE } from "../world/columns.ts";
import { AUDIENCE, OWED_SINCE } from "./view.ts";
import type { Viewer } from "./viewer.ts";

/** Stands for the chunk stream among the entities that compete for a budget. */
const CHUNKS = -1;

/**
 * Spends a budget that is too short for all that is owed, by priority times waiting time, so that nothing starves. What
 * is exempt from the budget goes first (FL2). Returns the chosen places, in order.
 */
export function chooseRecords(
  { view: { entries }, flow, chunks, promised, connection }: Viewer,
  owed: ReadonlyIntList,
  tick: number,
  weights: { priorityOf(id: number): number; bytesAt(place: number): number },
): ReadonlyIntList {
  const chosen: number[] = [];
  const queue = new FlatQueue<number>();
  for (let i = 0; i < owed.count; i++) {
    const place = owed.items[i];
    const id = entries[place];
    const [now, sent] = [entries[place + AUDIENCE] & 0xff, entries[place + AUDIENCE] >> 8];
    const audienceChanged = sent === 0 ? now !== EVERYONE : sent !== now;
    if (id === connection.seat.avatarRef?.id || promised.has(id) || audienceChanged) chosen.push(place);
    else queue.push(place, -weights.priorityOf(id) * (tick + 1 - entries[place + OWED_SINCE]));
  }
  if (chunks.owedSince > 0) queue.push(CHUNKS, -(tick + 1 - chunks.owedSince));
  for (let place = queue.pop(); place !== undefined && place !== CHUNKS && flow.allowance > 0; place = queue.pop()) {
    flow.spend(weights.bytesAt(place));
    chosen.push(place);
  }
  return { items: Int32Array.from(chosen).sort(), count: chosen.length };
}
