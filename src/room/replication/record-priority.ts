import FlatQueue from "flatqueue";
import type { ReadonlyIntList } from "../../base/int-list.ts";
import { EVERYONE } from "../world/columns.ts";
import type { RecordLine } from "./record-queue.ts";
import { AUDIENCE, OWED_SINCE, PARENT_HIDDEN } from "./view.ts";
import type { Viewer } from "./viewer.ts";

/** A record is encoded to learn that it is large. Past this many such bytes in one frame, the next one ends its line's turn. */
const WEIGHED_BYTES = 256 * 1024;

interface Weights {
  priorityOf(id: number): number;
  bytesAt(place: number): number;
}

type Turn = { line: RecordLine; large: boolean } | "chunks";

/**
 * Spends a budget that is too short for all that is owed, by priority times waiting time, so that nothing starves. What
 * is exempt from the budget goes first (FL2). Returns the chosen places. What awaits a snapshot is left to its stream.
 */
export function chooseRecords(viewer: Viewer, owed: ReadonlyIntList, tick: number, weights: Weights): Set<number> {
  const { view, promised, connection, queue } = viewer;
  const chosen = new Set<number>();
  for (const id of [connection.seat.avatarRef?.id, ...promised]) {
    const place = id === undefined ? undefined : view.placeOf(id);
    if (place !== undefined && view.entries[place + OWED_SINCE] !== 0) chosen.add(place);
  }
  const others: number[] = [];
  for (let i = 0; i < owed.count; i++) {
    const place = owed.items[i];
    if (view.awaitsSnapshot(place)) continue;
    const now = view.entries[place + AUDIENCE] & 0xff;
    const sent = view.entries[place + AUDIENCE] >> 8;
    const audienceChanged = sent === 0 ? now % PARENT_HIDDEN !== EVERYONE : sent !== now;
    if (audienceChanged) chosen.add(place);
    else if (!queue.has(place) && !chosen.has(place)) others.push(place);
  }
  queue.add(others, tick, weights.priorityOf);
  spendBudget(viewer, tick, weights, chosen);
  return chosen;
}

/** Takes from the heads of the lines, until the budget is spent or the chunks have waited longest. */
function spendBudget({ view, flow, chunks, queue }: Viewer, tick: number, weights: Weights, chosen: Set<number>): void {
  const turns = new FlatQueue<Turn>();
  const lineUp = (line: RecordLine, large: boolean) => {
    const place = line.peek();
    if (place !== undefined)
      turns.push({ line, large }, -line.priority * (tick + 1 - view.entries[place + OWED_SINCE]));
  };
  for (const line of queue.smallLines) lineUp(line, false);
  for (const line of queue.largeLines) lineUp(line, true);
  if (chunks.owedSince > 0) turns.push("chunks", -(tick + 1 - chunks.owedSince));
  let weighed = 0;
  for (let turn = turns.pop(); turn && turn !== "chunks" && flow.allowance > 0; turn = turns.pop()) {
    const { line, large } = turn;
    const place = line.peek();
    if (place === undefined || (large && !flow.takesLarge)) continue;
    line.shift();
    const bytes = chosen.has(place) ? 0 : weights.bytesAt(place);
    if (flow.isLarge(bytes) && !flow.takesLarge) {
      queue.addLarge(place, line.priority);
      weighed += bytes;
      if (weighed > WEIGHED_BYTES) continue;
    } else {
      if (flow.isLarge(bytes)) flow.spendOnLarge(bytes);
      else flow.spend(bytes);
      chosen.add(place);
    }
    lineUp(line, large);
  }
}
