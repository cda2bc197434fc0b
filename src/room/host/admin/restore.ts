import { RoomError } from "../../../base/errors.ts";
import { badBackup, type ReadPiece, STAGING, StagedBackup } from "../../../storage/backup-upload.ts";
import { StorageDamage } from "../../../storage/blobs.ts";
import { BOOT, Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import type { Platform } from "../../core/platform.ts";
import { drawInstance, recoverRoom } from "../boot.ts";
import type { Lifecycle } from "../lifecycle.ts";

/** Replaces the room with an upload, once all of it has arrived and these rules have been seen to open it. */
export async function restoreRoom(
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
    if (!(error instanceof RoomError && error.code === "corrupt")) throw error;
    throw badBackup(`The backup is damaged. ${error instanceof StorageDamage ? error.problem : error.message}`);
  }
  beforeReplacing();
  sql.transaction(() => staged.install());
  lifecycle.unload(new RoomError("room_closed", "The room was replaced by a backup."));
  platform.log({ event: "restored", level: "info", instance, ...size });
  lifecycle.open();
  return { instance, ...size };
}

/** Reads the staged room as a boot would, and then gives it its new instance (ID1). It is never started, so it cannot end. */
function adopt(config: Config, platform: Platform, instance: string): void {
  const store = new Store(platform.sql, STAGING);
  if (!store.boot) throw store.meta.damaged(BOOT, "is missing");
  const boot = { ...store.boot, instance, parked: false };
  recoverRoom({ config, platform, store, endings: { finished() {}, failed() {} } }, boot);
  store.commit(() => store.writeBoot(boot));
}
