import { RoomError } from "edgeroom";

/** What a table by code has to tell the player about an error, if it has anything. */
export function wordsFor<Words>(error: unknown, byCode: Record<string, Words>): Words | undefined {
  return error instanceof RoomError && Object.hasOwn(byCode, error.code) ? byCode[error.code] : undefined;
}
