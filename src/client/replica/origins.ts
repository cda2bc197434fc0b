import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import { trusted } from "../../base/data.ts";
import { isRef } from "../../schema/values.ts";

/**
 * Remembers which room an entity or a reference came from. A game may hold one after the player has travelled, and its
 * key may then mean another entity (XR3). Rooms are numbered in the order of the visits.
 */
export class Origins {
  private presentRoom = 0;
  private readonly roomOf = new WeakMap<object, number>();

  /** Notes that an object is of the present room. */
  note(object: object): void {
    this.roomOf.set(object, this.presentRoom);
  }

  /** The same for each reference in a value, unless its room is known already. */
  noteAllIn(value: unknown): void {
    if (isRef(value) && !this.roomOf.has(value)) this.note(value);
    for (const part of partsOf(value)) this.noteAllIn(part);
  }

  leaveRoom(): void {
    this.presentRoom++;
  }

  /** Whether a value is, or holds, an entity of an earlier room. */
  isLeftBehind(value: unknown): boolean {
    if (this.presentRoom === 0) return false;
    const isOld = (part: unknown) => (this.roomOf.get(trusted(part)) ?? Infinity) < this.presentRoom;
    if (isRef(value)) return isOld(value);
    // The value is not checked yet, and may have cycles. So it is searched a level at a time, with no part twice in one.
    let level = [value];
    for (let depth = 0; depth <= CLIENT_LIMITS.fieldDepth + 1 && level.length > 0; depth++) {
      if (level.some(isOld)) return true;
      level = [...new Set(level.flatMap(partsOf))];
    }
    return false;
  }
}

function partsOf(value: unknown): unknown[] {
  if (typeof value !== "object" || !value || ArrayBuffer.isView(value) || isRef(value)) return [];
  return value instanceof Map ? [...value.values()] : Object.values(value);
}
