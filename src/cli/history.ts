import { isValues, type Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import {
  type Cause,
  type HistoryChange,
  type HistoryEntry,
  type HistoryFilter,
  type HistoryPage,
  isEntityChange,
  type ReplayOptions,
} from "../protocol/history.ts";
import { keyText } from "../protocol/inspection.ts";
import { checkReplay } from "../protocol/replay-file.ts";
import type { AdminRoom } from "./admin.ts";
import { replaceFile } from "./disk.ts";
import { counted, type Report } from "./terminal.ts";

/** A value that is longer than this is cut short in a line. `--json` has it whole. */
const SHOWN_LENGTH = 60;

function queryOf(parameters: object): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export async function history(room: AdminRoom, filter: HistoryFilter, limit: number): Promise<Report> {
  const entries: HistoryEntry[] = [];
  let cursor: string | undefined;
  do {
    // One more than is wanted tells whether there are more.
    const query = queryOf({ ...filter, cursor, limit: Math.min(limit + 1 - entries.length, 1000) });
    const page = await room.json<HistoryPage>(await room.request(`/history${query}`), "entries");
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
  const { entities } = await room.json<{ entities: { name: string }[] }>(await room.request("/rules"), "entities");
  const types = entities.map(({ name }) => name);
  return types.includes(type) ? hints : [`The game has no type ${show(type)}. It has ${types.join(", ")}.`, ...hints];
}

function linesOf({ atMs, cause, changes }: HistoryEntry): string[] {
  return [`${timeOf(atMs)}  ${causeText(cause)}`, ...changes.map((change) => `  ${changeText(change)}`)];
}

function timeOf(atMs: number): string {
  return new Date(atMs).toISOString();
}

function causeText({ kind, name, playerId, args = {} }: Cause): string {
  const parts = [
    kind,
    name,
    playerId && `by ${playerId}`,
    Object.keys(args).length > 0 && `with ${fieldsText({}, args)}`,
  ];
  return parts.filter(Boolean).join(" ");
}

function changeText(change: HistoryChange): string {
  if (isEntityChange(change)) {
    const { op, type, before, after, from, to } = change;
    const way = from ? ` from ${from}` : to ? ` to ${to}` : "";
    return `${op} ${type} ${keyText(change)}${way}: ${fieldsText(before, after)}`;
  }
  if (change.op === "row") {
    const what = !change.after ? "delete" : change.before ? "change" : "add";
    return `${what} row ${change.table} ${valueText(change.key)}: ${fieldsText(change.before ?? {}, change.after ?? {})}`;
  }
  if (change.op === "cells") {
    const [[x, y, z, before, after]] = change.cells;
    return `cell ${x},${y},${z}: ${before} -> ${after}${change.count > 1 ? `, and ${counted(change.count - 1, "other")}` : ""}`;
  }
  return `${change.op} ${change.playerId} ${valueText(change.name)}${change.reason ? `: ${change.reason}` : ""}`;
}

function fieldsText(before: Values, after: Values): string {
  const sidesOf = (name: string) => [before, after].filter((side) => name in side).map((side) => valueText(side[name]));
  return Object.keys({ ...before, ...after })
    .map((name) => `${name} ${sidesOf(name).join(" -> ")}`)
    .join(", ");
}

function valueText(value: unknown): string {
  if (isValues(value) && "$at" in value) return `${valueText(value.$insert)} at ${value.$at}`;
  const text = JSON.stringify(value);
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH).toWellFormed()}...` : text;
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
