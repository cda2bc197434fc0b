// The client changes its entities in place, and React needs values that never change. So components get frozen copies,
// and a copy is replaced only when its entity differs from it. That is found by comparing, and not from `change`
// callbacks, which say nothing when a guess gets its key or a number its exact value. The copies are shallow: the client
// replaces a list, map or struct when it changes.
import { trusted } from "../base/data.ts";
import type { ClientRoom } from "../client/api/types.ts";
import { sealCopy } from "../client/replica/copies.ts";
import type { EntityObject } from "../client/replica/entity.ts";
import type { Ref } from "../schema/spec.ts";
import { sameValue } from "../schema/values.ts";
import { Subscribers } from "./subscribers.ts";

export const NO_ENTITIES: readonly EntityObject[] = Object.freeze([]);

const byRoom = new WeakMap<ClientRoom, EntitySnapshots>();

/** All components share one for each room, and it lives as long as the room does. */
export function snapshotsOf(room: ClientRoom): EntitySnapshots {
  const snapshots = byRoom.get(room) ?? new EntitySnapshots(room);
  byRoom.set(room, snapshots);
  return snapshots;
}

class EntitySnapshots {
  private readonly subscribers = new Subscribers();
  readonly subscribe = this.subscribers.add;
  private readonly copies = new WeakMap<EntityObject, EntityObject>();
  private readonly lists = new Map<string, readonly EntityObject[]>();
  /** The types whose lists have been compared since the last change. */
  private readonly upToDate = new Set<string>();
  private hasNews = false;
  private readonly room: ClientRoom;

  constructor(room: ClientRoom) {
    this.room = room;
    room.on("frame", () => this.publish());
    for (const name of ["spawn", "change", "despawn"] as const) room.on(name, () => this.noteChange());
  }

  /** The same array, until one of its entities changes, comes or goes. */
  all(type: string): readonly EntityObject[] {
    const before = this.lists.get(type) ?? NO_ENTITIES;
    if (this.upToDate.has(type)) return before;
    const now = this.room.all(type).map((object) => this.copyOf(trusted(object)));
    const isSame = now.length === before.length && now.every((copy, place) => copy === before[place]);
    const list = isSame ? before : Object.freeze(now);
    this.lists.set(type, list);
    this.upToDate.add(type);
    return list;
  }

  get(ref: Ref | null | undefined): EntityObject | undefined {
    const object = this.room.get(ref);
    return object && this.copyOf(trusted(object));
  }

  private copyOf(object: EntityObject): EntityObject {
    const before = this.copies.get(object);
    if (before && hasSameFields(before, object)) return before;
    const copy = { ...object };
    // When the room confirms a guess, its lists are new objects with the same items.
    for (const name in before) if (name in copy && sameValue(before[name], copy[name])) copy[name] = before[name];
    this.copies.set(object, copy);
    return sealCopy(copy, object);
  }

  /** A frame publishes its changes at its end. Those of a predicted call have no frame, and go in a microtask. */
  private noteChange(): void {
    if (this.upToDate.size > 0) this.upToDate.clear();
    if (this.hasNews) return;
    this.hasNews = true;
    queueMicrotask(() => this.hasNews && this.publish());
  }

  private publish(): void {
    this.hasNews = false;
    this.upToDate.clear();
    this.subscribers.notify();
  }
}

/** A field is missing while it is not disclosed. */
function hasSameFields(copy: EntityObject, object: EntityObject): boolean {
  for (const name in object) if (!sameValue(copy[name], object[name])) return false;
  for (const name in copy) if (!(name in object)) return false;
  return true;
}
