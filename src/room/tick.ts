import { buryDestroyed, capTombstones, expireTombstones } from "./entities/lives.ts";
import { callHook, runUnattended } from "./handlers.ts";
import type { Archive } from "./persistence/archive.ts";
import { moveAvatars, spendPresses, stepInputs } from "./players/movement.ts";
import { endSeat, endSeats } from "./players/seating.ts";
import { dropStalled, sendFrames } from "./replication/sending.ts";
import type { RoomState } from "./state.ts";
import { attemptTasks } from "./tasks.ts";
import { fireTimers } from "./timers.ts";

/**
 * One tick, all of it synchronous. The commit comes before the sends, so the platform holds every frame back until what
 * it shows is stored (ST1). Returns whether anything changed or is still owed.
 */
export function runTick(state: RoomState, archive: Archive): boolean {
  const { changes } = state;
  expireTombstones(state);
  stepInputs(state);
  for (const job of state.inbox.splice(0)) job();
  dropStalled(state);
  spendPresses(state);
  fireTimers(state);
  if (!state.closing) moveAvatars(state);
  if (!state.closing) callHook(state, "onTick", 1 / state.config.tickRate);
  endSeats(state);
  windDown(state);
  attemptTasks(state);
  buryDestroyed(state);

  archive.commitTick();

  const changed = changes.durable || changes.touched.length > 0;
  state.sheets.publish();
  const sending = changes.readOnly(() => sendFrames(state));
  forgetTick(state);
  capTombstones(state);
  for (const job of state.afterCommit.splice(0)) job();
  archive.checkpointIfDue();
  return changed || sending;
}

export function forgetTick({ changes, destroyed, terrain }: RoomState): void {
  changes.clear();
  terrain.endTick();
  destroyed.length = 0;
}

/** A closing room first says goodbye, with everything still in place for the last frames, and then ends its seats (HB4). */
function windDown(state: RoomState): void {
  const { closing, config, connections, seats } = state;
  if (!closing) return;
  if (closing.told) {
    for (const seat of seats.values()) endSeat(state, seat, state.closedError());
    return;
  }
  state.closing = { ...closing, told: true };
  state.changes.durable = true;
  runUnattended(state, "onClose", () => config.hooks.onClose?.(state.room));
  for (const connection of connections.values()) connection.farewell ??= state.closedError();
}

/** When the room next has work of its own, even if it has been parked. */
export function nextDueMs({ seats, timers, tasks, closing }: RoomState): number {
  if (closing && (!closing.told || tasks.items.size === 0)) return 0;
  let dueMs = Math.min(tasks.nextDueMs, closing ? Infinity : timers.nextDueMs);
  for (const seat of seats.values()) {
    const unfinished = closing || seat.ending || (!seat.connection && seat.expiresAtMs === undefined);
    dueMs = Math.min(dueMs, unfinished ? 0 : (seat.expiresAtMs ?? Infinity));
  }
  return dueMs;
}
