// Deletes a room without opening it, so that one which is damaged, refused by these rules or too large for memory can go
// too. Whatever is read here is optional: no failure to read it stands in the way.
import { RoomError } from "../../../base/errors.ts";
import type { Tags } from "../../../protocol/listing.ts";
import { BlobTable } from "../../../storage/blobs.ts";
import type { Sql } from "../../../storage/sql.ts";
import { Store, SUMMARY } from "../../../storage/store.ts";
import type { Platform } from "../../core/platform.ts";
import { noSuchRoom } from "../../core/refusals.ts";
import { readerOf } from "../../persistence/readers.ts";
import { dismiss } from "../../players/sockets.ts";
import type { Lifecycle } from "../lifecycle.ts";

/** Stands for the instance of a room whose boot record cannot be read. */
const UNREADABLE = "unreadable";

/** Which room is stored under this name. Throws `not_found` if none is. */
export function storedInstance(sql: Sql): string {
  const tables = sql.exec("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name GLOB 'room_*'");
  if (tables.length === 0) throw noSuchRoom();
  return ifReadable(() => new Store(sql).boot?.instance) ?? UNREADABLE;
}

/**
 * Gives the tags that the room was last known to be listed under. With `onlyInstance` the request is safe to repeat,
 * since it spares a room that has been made under the same name since.
 */
export function resetRoom(platform: Platform, lifecycle: Lifecycle, onlyInstance: string | undefined): Tags {
  const instance = storedInstance(platform.sql);
  if (onlyInstance !== undefined && onlyInstance !== instance) {
    throw new RoomError("room_closed", "That room has gone, and a newer one has its name. The newer one was kept.");
  }
  const tags = lifecycle.loaded?.lister.listing.tags ?? ifReadable(() => parkedTags(platform.sql)) ?? {};
  const deleted = new RoomError("room_closed", "The room was deleted.");
  lifecycle.unload(deleted);
  // After a rollback some sockets may speak a later release's wire, and `unload` passes over those.
  for (const socket of platform.sockets()) dismiss(socket, deleted);
  lifecycle.holds.clear();
  lifecycle.post.freeStorage();
  platform.log({ event: "deleted", level: "info", instance });
  return tags;
}

/** The summary of the last clean stop is read even if the room has run since, because old tags are the best guess. */
function parkedTags(sql: Sql): Tags | undefined {
  const blob = new BlobTable(sql, "room", "meta").read(SUMMARY);
  return blob && readerOf(blob).summary(blob.bytes).listing.tags;
}

function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
