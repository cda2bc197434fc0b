import { RoomError } from "../../../base/errors.ts";
import { badBackup, type ReadPiece, STAGING, StagedBackup } from "../../../storage/backup-upload.ts";
import { StorageDamage } from "../../../storage/blobs.ts";
import { BOOT, Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import type { Platform } from "../../core/platform.ts";
import { readFolded } from "../../persistence/readers.ts";
import { Holds } from "../../players/holds.ts";
import { drawInstance, recoverRoom } from "../boot.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { PostOffice } from "../post-office.ts";

/** A room with more state than this leaves memory before a backup is tried, since the two might not fit (FL8). */
const BYSTANDING_BYTES = 8 * 1024 * 1024;

/** Replaces the room with an upload, once all of it has arrived and these rules have been seen to open it. */
export async function restoreRoom(
  config: Config,
  platform: Platform,
  lifecycle: Lifecycle,
  read: ReadPiece,
  beforeReplacing: () => void,
): Promise<{ instance: string; rows: number; bytes: number }> {
  const { sql } = platform;
  lifecycle.checkRules();
  const staged = new StagedBackup(sql);
  const instance = drawInstance(platform);
  let size: { rows: number; bytes: number };
  try {
    size = await staged.receive(read);
    const check = () => adopt(config, platform, instance);
    if (stateBytesOf(lifecycle) > BYSTANDING_BYTES) await lifecycle.whileUnloaded(check);
    else check();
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

function stateBytesOf({ loaded }: Lifecycle): number {
  return loaded?.state.bytes ?? 0;
}

/** Gives the staged room its new instance (ID1), and reads it as a boot would. It is never started, so it cannot end. */
function adopt(config: Config, platform: Platform, instance: string): void {
  const store = new Store(platform.sql, STAGING);
  if (!store.boot) throw store.meta.damaged(BOOT, "is missing");
  const { restoredFrom = store.boot.instance } = store.boot;
  const boot = { ...store.boot, instance, restoredFrom, parked: false, crashes: 0 };
  store.commit(() => {
    store.journal.restartAfter(readFolded(store));
    store.writeBoot(boot);
  });
  recoverRoom(
    {
      config,
      platform,
      store,
      holds: new Holds(platform),
      post: new PostOffice(platform),
      endings: { finished() {}, failed() {} },
    },
    boot,
  );
}
