import { createReadStream, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { type FileHandle, open, rename, stat } from "node:fs/promises";
import { constants } from "node:os";
import { join, sep } from "node:path";
import { getSystemErrorMap } from "node:util";
import { isValues } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";

function fileError(verb: string, path: string, error: unknown): RoomError {
  const errno = isValues(error) ? error.errno : undefined;
  const reason = (typeof errno === "number" && getSystemErrorMap().get(errno)?.[1]) || messageOf(error);
  return new RoomError("file_error", `Cannot ${verb} ${path}: ${reason}.`);
}

/** A folder does not count: Python's virtual environments are often called `.env`. */
export function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
}

/** The paths of the files under a folder, with forward slashes. */
export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => path.replaceAll(sep, "/"))
    .sort();
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw fileError("read", path, error);
  }
}

export async function readRange(path: string, start: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
  return Buffer.concat(await createReadStream(path, { start, end: start + length - 1 }).toArray());
}

/** Reads UTF-8, and drops the byte-order mark that Windows editors add. */
export function readText(path: string): string {
  return new TextDecoder().decode(readBytes(path));
}

export async function fileSize(path: string): Promise<number> {
  const found = await stat(path).catch((error) => {
    throw fileError("read", path, error);
  });
  if (!found.isFile()) throw fileError("read", path, "it is not a file");
  return found.size;
}

/** Writes beside `path` and renames at the end, so that a failure or an interrupt leaves an earlier file as it was. */
export async function replaceFile<T>(path: string, write: (file: FileHandle) => Promise<T>): Promise<T> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) throw fileError("write", path, "it is not a file");
  const partial = `${path}.${process.pid}.partial`;
  const file = await open(partial, "wx", existing?.mode).catch((error) => {
    throw fileError("write", path, error);
  });
  const interrupted = (signal: NodeJS.Signals) => {
    rmSync(partial, { force: true });
    process.exit(128 + constants.signals[signal]);
  };
  process.once("SIGINT", interrupted).once("SIGTERM", interrupted);
  try {
    const result = await write(file);
    await file.sync();
    await file.close();
    await rename(partial, path);
    return result;
  } finally {
    process.off("SIGINT", interrupted).off("SIGTERM", interrupted);
    await file.close();
    rmSync(partial, { force: true });
  }
}
