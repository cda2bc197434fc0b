// The start and the end of entities' lives: spawning, destroying, burying, and freeing slots for their next life.
import { v7 } from "uuid";
import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { checkKeys } from "../../schema/values.ts";
import { FRESH } from "../changes.ts";
import type { RoomState } from "../state.ts";
import type { Column } from "./columns.ts";
import type { Handle } from "./handle.ts";
import type { Table } from "./table.ts";

/** How long a packet may be on its way, and the least time between two lives of a slot. */
const PACKET_LIFETIME_MS = 10_000;
const REUSE_DELAY_MS = 10_000;

/** A checked value for each column: the one given, or else its default. */
export function initialValues(state: RoomState, table: Table, given: Values): unknown[] {
  return table.columns.map((column) => {
    const { name, kind } = column.spec;
    const cleared = kind === "optional" && name in given;
    return given[name] !== undefined || cleared ? column.check(given[name]) : defaultFor(state, column);
  });
}

function defaultFor({ platform, nowMs }: RoomState, column: Column): unknown {
  if (column.spec.kind !== "uuid" || column.spec.default !== undefined) return column.initial;
  return v7({ msecs: Math.floor(nowMs), random: Uint8Array.from({ length: 16 }, () => platform.random() * 256) });
}

export function spawn(state: RoomState, table: Table, given: unknown): Handle {
  const { registry, changes, config } = state;
  if (state.closing) throw state.closedError();
  if (registry.size >= config.limits.entities) {
    throw new RoomError("too_many_entities", `A room holds at most ${config.limits.entities} entities.`);
  }
  const values = initialValues(state, table, checkKeys(table.fields, given ?? {}, table.name));
  changes.check();
  const handle = registry.open(table);
  table.write(handle.$row, values);
  changes.record(() => {
    registry.end(handle);
    registry.release(handle.id);
  });
  changes.touch(handle, changes.durableMarks | FRESH);
  return handle;
}

export function destroy({ registry, changes, tagging, destroyed }: RoomState, handle: Handle): void {
  changes.record(() => {
    registry.revive(handle);
    destroyed.pop();
  });
  tagging.reindex(handle, handle.$tags, undefined);
  registry.end(handle);
  destroyed.push(handle);
}

/** Leaves a tombstone for each of this tick's destroys, now that none can be rolled back. */
export function buryDestroyed({ registry, destroyed, tick, epoch, nowMs }: RoomState): void {
  for (const { id } of destroyed) registry.bury({ id, version: tick, epoch, atMs: nowMs });
}

/** Frees the slots whose tombstones have stood long enough and are in no connection's view (ID3). */
export function expireTombstones({ registry, connections, config, nowMs }: RoomState): void {
  const standMs = Math.max(PACKET_LIFETIME_MS, REUSE_DELAY_MS, config.graceMs);
  let held: Set<number> | undefined;
  registry.prune(({ id, atMs }) => {
    if (nowMs - atMs < standMs) return false;
    held ??= new Set([...connections.values()].flatMap(({ view }) => view.despawns.map((despawn) => despawn.id)));
    return !held.has(id);
  });
}

/** Past the cap the oldest go early, once every view that still holds one of them has been given up (ID4). */
export function capTombstones({ registry, connections, config }: RoomState): void {
  const excess = registry.tombstones.size - config.limits.tombstones;
  if (excess <= 0) return;
  const oldest = new Set<number>();
  for (const { id } of registry.tombstones) if (oldest.add(id).size === excess) break;
  for (const connection of connections.values()) {
    if (connection.view.despawns.some(({ id }) => oldest.has(id))) connection.startOver();
  }
  registry.prune(({ id }) => oldest.has(id));
}
