// An entry of history as `edgeroom history` prints it: a line for its cause, and one for each change.
import { isValues, type Values } from "../base/data.ts";
import { type Cause, type HistoryChange, type HistoryEntry, isEntityChange } from "../protocol/history.ts";
import { keyText } from "../protocol/inspection.ts";
import { counted } from "./terminal.ts";

/** A value that is longer than this is cut short in a line. `--json` has it whole. */
const SHOWN_LENGTH = 60;

export function linesOf({ atMs, cause, changes }: HistoryEntry): string[] {
  return [`${timeOf(atMs)}  ${causeText(cause)}`, ...changes.map((change) => `  ${changeText(change)}`)];
}

export function timeOf(atMs: number): string {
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
  // A game's map can have these keys too, but its values are all of one type.
  const isSplice = isValues(value) && typeof value.$at === "number" && Array.isArray(value.$insert);
  if (isSplice) return `${valueText(value.$insert)} at ${value.$at}`;
  const text = JSON.stringify(value);
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH).toWellFormed()}...` : text;
}
