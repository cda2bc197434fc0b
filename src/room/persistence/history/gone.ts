// Finds the players and entities that have gone. A destroy has the entity's last values, and a leave has the player's name,
// so those changes alone are read. It goes from the newest back, since what an operator looks for is usually recent.
import { trusted, type Values } from "../../../base/data.ts";
import { RoomError, show } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { GonePage } from "../../../protocol/inspection.ts";
import { fromRecorded } from "../../../protocol/recorded-values.ts";
import { type Item, readEntry, readHistoryItems, type StoredEntry } from "../format-2/history-items.ts";
import type { HistoryLog } from "./log.ts";
import { noHistory } from "./query.ts";

type Gone = GonePage["gone"][number];

export interface GoneQuery {
  matches(gone: Gone): boolean;
  /** From the page before: the number of the item to go on with, a dot, and how many of its changes have been read. */
  cursor: string | undefined;
  limit: number;
}

export function pageOfGone(log: HistoryLog, { matches, cursor, limit }: GoneQuery, nowMs: number): GonePage {
  const from = readCursor(cursor);
  if (!log.exists) throw noHistory();
  const { segments } = log;
  const waiting = (segments.newest?.index ?? 0) + 1;
  const first = Math.min(
    waiting,
    segments.search(({ lastNumber }) => lastNumber >= from.number),
  );
  const gone: Gone[] = [];
  let [bytesRead, bytesGiven] = [0, 0];
  for (let index = first; index >= (segments.oldest?.index ?? waiting); index--) {
    const items = index < waiting ? readHistoryItems(segments.read(index).items) : log.waitingItems;
    for (const item of items.reverse()) {
      if (item.number > from.number) continue;
      if (item.atMs < nowMs - log.keepMs) return { gone };
      const isSpent = first - index >= LIMITS.historyPageSegments || bytesRead > LIMITS.historyPageBytes;
      if (isSpent || bytesGiven > LIMITS.pageLength) return { gone, cursor: `${item.number}.0` };
      bytesRead += item.body.length;
      const countBefore = gone.length;
      for (const [place, change] of changesOf(item).entries()) {
        if (item.number === from.number && place < from.place) continue;
        const one = goneBy(change, item.atMs);
        if (!one || !matches(one)) continue;
        if (gone.length === limit) return { gone, cursor: `${item.number}.${place}` };
        gone.push(one);
      }
      if (gone.length > countBefore) bytesGiven += item.body.length;
    }
  }
  return { gone };
}

function readCursor(cursor: string | undefined): { number: number; place: number } {
  if (cursor === undefined) return { number: Infinity, place: 0 };
  const parts = cursor.match(/^(\d{1,15})\.(\d{1,9})$/);
  if (!parts) throw new RoomError("invalid_value", `The cursor ${show(cursor)} is not from a page of this search.`);
  return { number: Number(parts[1]), place: Number(parts[2]) };
}

function changesOf(item: Item): StoredEntry["changes"] {
  return item.kind === "entry" ? readEntry(item).changes.toReversed() : [];
}

function goneBy(change: StoredEntry["changes"][number], atMs: number): Gone | undefined {
  if (change.op === "leave") {
    return { kind: "player", atMs, id: change.playerId, name: change.name, reason: change.reason };
  }
  if (change.op !== "destroy") return undefined;
  const { type, id, generation, ownerId, to } = change;
  const { ownerId: _owner, team, ...fields } = trusted<Values>(fromRecorded(change.before));
  return { kind: "entity", atMs, type, id, generation, ownerId, team: trusted(team ?? null), fields, to };
}
