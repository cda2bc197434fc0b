import { isCount, isFiniteNumber, trusted } from "../../../base/data.ts";
import { RoomError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import {
  type HistoryChange,
  type HistoryEntry,
  type HistoryFilter,
  type HistoryPage,
  isEntityChange,
} from "../../../protocol/history.ts";
import { fromRecorded } from "../../../protocol/recorded-values.ts";
import { checkOptionNames, invalidValue } from "../../../schema/values.ts";
import { type Item, readEntry, readHistoryItems, type StoredEntry } from "../format-2/history-items.ts";
import type { HistoryLog } from "./log.ts";

const TEXT = ["text", (value: unknown) => typeof value === "string"] as const;
const WHOLE = ["a whole number", isCount] as const;
const TIME = ["a time in Unix milliseconds", isFiniteNumber] as const;
const FILTERS = { playerId: TEXT, type: TEXT, id: WHOLE, generation: WHOLE, sinceMs: TIME, untilMs: TIME };
export const REPLAY_OPTIONS = {
  sinceMs: TIME,
  untilMs: TIME,
  allFields: ["true or false", (value: unknown) => typeof value === "boolean"],
} as const;

export function noHistory(): RoomError {
  return new RoomError("no_history", "This room keeps no history. Give its rules history: {}.");
}

/** Gives an object whose every key is known, and has a value of its kind or none. */
export function checkOptions<T>(
  given: unknown,
  kinds: Record<keyof T, readonly [string, (value: unknown) => boolean]>,
  method: string,
): T {
  const options = checkOptionNames(given ?? {}, Object.keys(kinds), method);
  for (const [name, value] of Object.entries(options)) {
    const [expected, fits] = kinds[trusted<keyof T>(name)];
    if (value !== undefined && !fits(value)) throw invalidValue(name, expected, value);
  }
  return trusted(options);
}

/** The entries from the item numbered `cursor` on, oldest first. */
export function pageOfHistory(
  log: HistoryLog,
  given: unknown,
  cursor: number,
  limit: number,
  nowMs: number,
): HistoryPage {
  const filter = checkOptions<HistoryFilter>(given, FILTERS, "history");
  if (!log.exists) throw noHistory();
  const { segments } = log;
  const { untilMs = Infinity } = filter;
  const sinceMs = Math.max(filter.sinceMs ?? 0, nowMs - log.keepMs);
  const first = segments.search(({ lastMs, lastNumber }) => lastMs >= sinceMs && lastNumber >= cursor);
  const end = (segments.newest?.index ?? 0) + 1;
  const entries: HistoryEntry[] = [];
  let [bytesRead, bytesGiven] = [0, 0];
  for (let index = first; index <= end; index++) {
    for (const item of index < end ? readHistoryItems(segments.read(index).items) : log.waitingItems) {
      if (item.number < cursor || item.atMs < sinceMs) continue;
      if (item.atMs > untilMs) return { entries };
      const isSpent = index - first >= LIMITS.historyPageSegments || bytesRead > LIMITS.historyPageBytes;
      if (isSpent || entries.length === limit || bytesGiven > LIMITS.pageLength)
        return { entries, cursor: String(item.number) };
      const entry = item.kind === "entry" ? matching(item, filter) : undefined;
      bytesRead += item.body.length;
      if (!entry) continue;
      entries.push(entry);
      bytesGiven += item.body.length;
    }
  }
  return { entries };
}

/** With only the changes that the filter asks for. Undefined if there are none. */
function matching(item: Item, { playerId, type, id, generation }: HistoryFilter): HistoryEntry | undefined {
  const { cause, changes } = readEntry(item);
  const concernsPlayer = (change: HistoryChange) => {
    if (playerId === undefined || cause.playerId === playerId) return true;
    if (isEntityChange(change)) return change.ownerId === playerId || change.before.ownerId === playerId;
    return "playerId" in change && change.playerId === playerId;
  };
  const concernsEntity = (change: HistoryChange) =>
    isEntityChange(change)
      ? change.type === (type ?? change.type) &&
        change.id === (id ?? change.id) &&
        change.generation === (generation ?? change.generation)
      : (type ?? id ?? generation) === undefined;
  const wanted = changes.filter((change) => concernsPlayer(change) && concernsEntity(change)).map(withoutPatches);
  return wanted.length > 0
    ? trusted(fromRecorded({ atMs: item.atMs, tick: item.tick, cause, changes: wanted }))
    : undefined;
}

function withoutPatches(change: StoredEntry["changes"][number]): HistoryChange {
  if (change.op !== "cells") return change;
  const { undo: _undo, redo: _redo, ...named } = change;
  return named;
}
