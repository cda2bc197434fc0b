import { appendFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { isValues } from "../../base/data.ts";
import { messageOf, RoomError } from "../../base/errors.ts";
import { WORKER_NAME } from "./workerd-config.ts";

const LOCK = "edgeroom.lock";
const SQLITE_BUSY = 5;
const SQLITE_NOTADB = 26;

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
    if (!isOursOrEmpty(folder)) throw new Error("it has other files. Give --state an empty folder");
    // SQLite would open a file that it cannot write, and then lock nothing.
    appendFileSync(join(folder, LOCK), "");
    lock = new DatabaseSync(join(folder, LOCK));
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    const ignored = join(folder, ".gitignore");
    if (!existsSync(ignored)) writeFileSync(ignored, "*\n");
  } catch (error) {
    if (isValues(error) && error.errcode === SQLITE_BUSY) {
      throw new RoomError("state_in_use", `Another server uses ${folder}: stop it, or give --state another folder.`);
    }
    if (isValues(error) && error.errcode === SQLITE_NOTADB) {
      throw new RoomError("file_error", `${join(folder, LOCK)} is damaged: delete it, since it holds no data.`);
    }
    throw new RoomError("file_error", `Cannot keep the rooms in ${folder}: ${messageOf(error)}.`);
  }
}

/** The server empties its own `build`, which must not be someone else's. */
function isOursOrEmpty(folder: string): boolean {
  // A new volume has a `lost+found`.
  const names = readdirSync(folder).filter((name) => !name.startsWith(".") && name !== "lost+found");
  if (names.length === 0 || names.includes(LOCK)) return true;
  // People delete a lock file after a crash, and backups leave it out. The rooms then show whose folder it is.
  const stored = names.includes("data") ? readdirSync(join(folder, "data"), { withFileTypes: true }) : [];
  const hasRooms = stored.some((entry) => entry.isDirectory() && entry.name.startsWith(`${WORKER_NAME}-`));
  return hasRooms && names.every((name) => name === "data" || name === "build" || name.startsWith(LOCK));
}
