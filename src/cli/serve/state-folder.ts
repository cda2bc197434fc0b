import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { isValues } from "../../base/data.ts";
import { messageOf, RoomError } from "../../base/errors.ts";

const LOCK = "edgeroom.lock";
const SQLITE_BUSY = 5;

/** Kept for the life of the process, since collecting it would release the lock. */
let lock: DatabaseSync | undefined;

/**
 * Makes the folder, and keeps other servers out of it: two would each run their own copy of a room. The lock is SQLite's,
 * and so the system's, which releases it however this process ends.
 */
export function claimStateFolder(folder: string, assets: string | undefined): void {
  if (assets !== undefined && join(folder, sep).startsWith(join(assets, sep))) {
    throw new RoomError("invalid_value", `${folder} is among the public assets: give --state another folder.`);
  }
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // The server empties its own `build`, which must not be someone else's. A new volume has a `lost+found`.
    const names = readdirSync(folder).filter((name) => !name.startsWith(".") && name !== "lost+found");
    if (names.length > 0 && !names.includes(LOCK)) throw new Error("it has other files. Give --state an empty folder");
    lock = new DatabaseSync(join(folder, LOCK));
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    const ignored = join(folder, ".gitignore");
    if (!existsSync(ignored)) writeFileSync(ignored, "*\n");
  } catch (error) {
    if (isValues(error) && error.errcode === SQLITE_BUSY) {
      throw new RoomError("state_in_use", `Another server uses ${folder}: stop it, or give --state another folder.`);
    }
    throw new RoomError("file_error", `Cannot keep the rooms in ${folder}: ${messageOf(error)}.`);
  }
}
