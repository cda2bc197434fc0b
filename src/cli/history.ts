import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { HistoryEntry, HistoryFilter, HistoryPage, ReplayOptions } from "../protocol/history.ts";
import type { InspectedRules } from "../protocol/inspection.ts";
import { checkReplay } from "../protocol/replay-file.ts";
import type { AdminRoom } from "./admin.ts";
import { replaceFile } from "./disk.ts";
import { linesOf, timeOf } from "./history-text.ts";
import { counted, type Report } from "./terminal.ts";

function queryOf(parameters: object): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export async function history(room: AdminRoom, filter: HistoryFilter, limit: number): Promise<Report> {
  const entries: HistoryEntry[] = [];
  let cursor: string | undefined;
  do {
    // One more than is wanted tells whether there are more.
    const query = queryOf({ ...filter, cursor, limit: Math.min(limit + 1 - entries.length, LIMITS.pageItems) });
    const page = await room.requestJson<HistoryPage>(`/history${query}`, "entries");
    entries.push(...page.entries);
    cursor = page.cursor;
  } while (cursor !== undefined && entries.length <= limit);
  const [next] = entries.splice(limit);
  const lines = entries.flatMap(linesOf);
  if (next) lines.push(`There is more, from ${timeOf(next.atMs)} on. Raise --limit, or give --since.`);
  return {
    data: { entries, more: next !== undefined },
    lines: lines.length > 0 ? lines : ["History has nothing that matches.", ...(await hintsFor(room, filter))],
  };
}

/** A misspelt filter must not pass for proof that nothing happened. A type may be of an earlier deploy, so it is not refused. */
async function hintsFor(room: AdminRoom, { type, playerId }: HistoryFilter): Promise<string[]> {
  const hints = playerId === undefined ? [] : ["--player takes a player's id, exactly, and not a name."];
  if (type === undefined) return hints;
  const { entities } = await room.requestJson<InspectedRules>("/rules", "entities");
  const types = entities.map(({ name }) => name);
  return types.includes(type) ? hints : [`The game has no type ${show(type)}. It has ${types.join(", ")}.`, ...hints];
}

export async function saveReplay(room: AdminRoom, path: string, options: ReplayOptions): Promise<Report> {
  const bytes = await replaceFile(path, async (file) => {
    const response = await room.request(`/replay${queryOf(options)}`);
    const replay = new Uint8Array(
      await response.arrayBuffer().catch(() => {
        throw new RoomError("unreachable", "The replay was cut off, and not saved. Run it again.");
      }),
    );
    checkReplay(replay);
    await file.writeFile(replay);
    return replay.length;
  });
  return {
    data: { room: room.name, file: path, bytes },
    lines: [`Saved a replay of ${room.name} to ${path}: ${counted(bytes, "byte")}.`],
  };
}
