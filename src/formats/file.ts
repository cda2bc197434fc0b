import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";

/** A whole file in memory. */
export type FileBytes = ArrayBufferLike | ArrayBufferView;

export function truncated(where: string): RoomError {
  return new RoomError("truncated_file", `The file is truncated: it ends ${where}. Copy or export it again.`);
}

export function corrupt(problem: string): RoomError {
  return new RoomError("corrupt_file", `The file is corrupt: ${problem}. Copy or export it again.`);
}

export function unsupported(cause: string): RoomError {
  return new RoomError("unsupported_file", `The file is ${cause}.`);
}

export function tooLarge(problem: string): RoomError {
  return new RoomError("too_large", `The file is too large: ${problem}. Split the model into smaller files.`);
}

export function empty(cause: string): RoomError {
  return new RoomError("empty_file", `The file is empty: ${cause}.`);
}

export const IMPORT_SIZE = `${LIMITS.importBytes / 2 ** 20} MiB`;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function fileBytes(file: FileBytes): Uint8Array {
  if (typeof file?.byteLength !== "number") {
    throw new RoomError(
      "invalid_value",
      `Pass the file's bytes, as a Uint8Array or an ArrayBuffer, not ${show(file)}.`,
    );
  }
  if (file.byteLength === 0) throw empty("it has no bytes");
  if (file.byteLength > LIMITS.importBytes) throw tooLarge(`it is over ${IMPORT_SIZE}`);
  return ArrayBuffer.isView(file)
    ? new Uint8Array(file.buffer, file.byteOffset, file.byteLength)
    : new Uint8Array(file);
}

function startsWith(bytes: Uint8Array, magic: string): boolean {
  return [...magic].every((letter, i) => bytes[i] === letter.charCodeAt(0));
}

export function isGzip(bytes: Uint8Array): boolean {
  return startsWith(bytes, "\x1f\x8b");
}

export function isVox(bytes: Uint8Array): boolean {
  return startsWith(bytes, "VOX ");
}

/** Gzip, or a bare NBT compound whose name is short. */
export function mayBeSchem(bytes: Uint8Array): boolean {
  return isGzip(bytes) || startsWith(bytes, "\x0a\x00");
}
