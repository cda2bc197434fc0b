import { RoomError } from "../../base/errors.ts";
import { badBackup, type ReadPiece, STAGING, StagedBackup } from "../../storage/backup-upload.ts";
import { BOOT, Store } from "../../storage/store.ts";
import { drawInstance } from "../boot.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { Archive } from "../persistence/archive.ts";
import type { Platform } from "../platform.ts";
import type { Config } from "../rules.ts";
import { RoomState } from "../state.ts";

/** Has a room that is in memory store its volatile fields. One that is not stays unloaded, so even a refused one works. */
export async function prepareBackup({ authority }: Lifecycle, { sql }: Platform): Promise<void> {
  if (authority?.archive.behind) {
    await authority.perform(() => {
      authority.archive.checkpointAtMs = 0;
    });
  }
  if (!new Store(sql).boot) throw new RoomError("not_found", "There is no such room.");
}

/** Replaces the room with an upload, once all of it has arrived and these rules have been seen to open it. */
export async function restore(
  config: Config,
  platform: Platform,
  lifecycle: Lifecycle,
  read: ReadPiece,
  beforeReplacing: () => void,
): Promise<{ instance: string; rows: number; bytes: number }> {
  const { sql } = platform;
  const staged = new StagedBackup(sql);
  const instance = drawInstance(platform);
  let size: { rows: number; bytes: number };
  try {
    size = await staged.receive(read);
    adopt(config, platform, instance);
  } catch (error) {
    staged.discard();
    const damaged = error instanceof RoomError && error.code === "corrupt";
    throw damaged ? badBackup(`The backup is damaged. ${error.message.replace(/ Restore .*/, "")}`) : error;
  }
  beforeReplacing();
  sql.transaction(() => staged.install());
  lifecycle.unload(new RoomError("room_closed", "The room was replaced by a backup."));
  platform.log({ event: "restored", level: "info", instance, ...size });
  lifecycle.open();
  return { instance, ...size };
}

/** Reads the staged room as a boot would, which runs none of its hooks, and then gives it its new instance (ID1). */
function adopt(config: Config, platform: Platform, instance: string): void {
  const store = new Store(platform.sql, STAGING);
  if (!store.boot) throw store.meta.damaged(BOOT, "is missing");
  const boot = { ...store.boot, instance, parked: false };
  new Archive(new RoomState(config, platform, store, boot)).recover();
  store.commit(() => store.writeBoot(boot));
}
