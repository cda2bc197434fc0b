// What a room remembers, as the admin API, the command line and tests read it.
import type { Values } from "../base/data.ts";

/** What made some changes. */
export interface Cause {
  kind: "command" | "action" | "timer" | "task" | "message" | "hook" | "admin";
  /** The name of the command, action, task, message or hook. */
  name?: string;
  /** The player who called the command, or whom the hook was about. */
  playerId?: string;
  /** The arguments that it was given. */
  args?: Values;
}

/**
 * An entity was spawned, changed or destroyed. `before` and `after` have only the fields concerned, and `ownerId` and
 * `team` count as fields.
 */
export interface EntityChange {
  op: "spawn" | "change" | "destroy";
  type: string;
  id: number;
  generation: number;
  ownerId: string | null;
  before: Values;
  after: Values;
  /** It was teleported or reset. */
  jumped?: boolean;
  /** The room that it came from by mail. */
  from?: string;
  /** The room that it went to by mail. */
  to?: string;
}

/** Cells of one chunk were changed. */
export interface CellsChange {
  op: "cells";
  chunk: [number, number, number];
  /** How many. */
  count: number;
  /** The first few of them, with the names of their materials. */
  cells: [x: number, y: number, z: number, before: string, after: string][];
}

/** A table's row was set or deleted. */
export interface RowChange {
  op: "row";
  table: string;
  key: string;
  /** The fields concerned, or null if there was no row. */
  before: Values | null;
  /** The fields concerned, or null if the row was deleted. */
  after: Values | null;
}

/** A player took a seat, or the seat ended. */
export interface SeatChange {
  op: "join" | "leave";
  playerId: string;
  name: string;
  /** The code that the seat ended with. */
  reason?: string;
}

export type HistoryChange = EntityChange | CellsChange | RowChange | SeatChange;

/** What one handler or hook changed. */
export interface HistoryEntry {
  /** In Unix milliseconds. */
  atMs: number;
  tick: number;
  cause: Cause;
  changes: HistoryChange[];
}

/** Which changes to give. With several of these, those that meet them all. */
export interface HistoryFilter {
  /** Matches the cause, the owner or the seat. */
  playerId?: string;
  /** Only changes to entities of this type. */
  type?: string;
  /** Only changes to entities with this id. */
  id?: number;
  /** With `id`, it names one entity. */
  generation?: number;
  /** The earliest time to include, in Unix milliseconds. */
  sinceMs?: number;
  /** The latest time to include. */
  untilMs?: number;
}

/** A page may be empty and still have a cursor, since the work for one is bounded. */
export interface HistoryPage {
  entries: HistoryEntry[];
  cursor?: string;
}

/** Which part of history a replay has. */
export interface ReplayOptions {
  /** Its start, in Unix milliseconds. By default, as early as history goes. */
  sinceMs?: number;
  /** Its end. By default, now. */
  untilMs?: number;
  /** When true, it also has what players may not see. */
  allFields?: boolean;
}

export function isEntityChange<C extends { op: string }>(change: C): change is C & EntityChange {
  return change.op === "spawn" || change.op === "change" || change.op === "destroy";
}
