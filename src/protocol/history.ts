// What a room remembers, as the admin API, the command line and tests read it.
import type { Values } from "../base/data.ts";

export interface Cause {
  kind: "command" | "action" | "timer" | "task" | "message" | "hook" | "admin";
  name?: string;
  playerId?: string;
  args?: Values;
}

/** `before` and `after` have only the fields concerned, and `ownerId` and `team` count as fields. */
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
  /** The room that it came from, or went to, by mail. */
  from?: string;
  to?: string;
}

/** `cells` has the first few of the `count` that changed in one chunk. */
export interface CellsChange {
  op: "cells";
  chunk: [number, number, number];
  count: number;
  cells: [x: number, y: number, z: number, before: string, after: string][];
}

export interface RowChange {
  op: "row";
  table: string;
  key: string;
  /** Null where there is no row. */
  before: Values | null;
  after: Values | null;
}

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
  atMs: number;
  tick: number;
  cause: Cause;
  changes: HistoryChange[];
}

export interface HistoryFilter {
  /** Matches the cause, the owner or the seat. */
  playerId?: string;
  type?: string;
  id?: number;
  generation?: number;
  /** Both ends are included. */
  sinceMs?: number;
  untilMs?: number;
}

/** A page may be empty and still have a cursor, since the work for one is bounded. */
export interface HistoryPage {
  entries: HistoryEntry[];
  cursor?: string;
}

export interface ReplayOptions {
  sinceMs?: number;
  untilMs?: number;
  /** Adds what players may not see. */
  allFields?: boolean;
}

export function isEntityChange<C extends { op: string }>(change: C): change is C & EntityChange {
  return change.op === "spawn" || change.op === "change" || change.op === "destroy";
}
