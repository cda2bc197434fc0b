import { useSyncExternalStore } from "react";
import { trusted } from "../base/data.ts";
import type { ClientRoom } from "../client/api/types.ts";
import type { ClientEntity, Game, TypeName } from "../schema/infer.ts";
import type { Ref } from "../schema/spec.ts";
import { NO_ENTITIES, snapshotsOf } from "./entity-snapshots.ts";
import { subscribeToNothing } from "./subscribers.ts";

/**
 * Snapshots of the entities of one type. An entity that has not changed keeps its snapshot, and the array stays the same
 * until any of them changes, comes or goes. It is empty while there is no room.
 *
 * @example
 * const heroes = useEntities(room, "hero");
 */
export function useEntities<G extends Game, K extends TypeName<G>>(
  room: ClientRoom<G> | undefined,
  type: K,
): readonly ClientEntity<G, K>[] {
  const snapshots = room && snapshotsOf(trusted(room));
  const read = () => snapshots?.all(type) ?? NO_ENTITIES;
  return trusted(useSyncExternalStore(snapshots?.subscribe ?? subscribeToNothing, read, () => NO_ENTITIES));
}

/**
 * The newest snapshot of one entity, given an older one, the entity itself or a reference. It is undefined while there is
 * no room, and for an entity that is gone or out of view.
 *
 * @example
 * const hero = useEntity(room, room?.avatar);
 */
export function useEntity<G extends Game, K extends TypeName<G>>(
  room: ClientRoom<G> | undefined,
  entity: Ref<K> | null | undefined,
): ClientEntity<G, K> | undefined {
  const snapshots = room && snapshotsOf(trusted(room));
  const subscribe = snapshots?.subscribe ?? subscribeToNothing;
  // A caller that may have passed `room.avatar` has to render again when the player gets another, and pass that.
  const mayBeAvatar = !entity || entity === trusted(room?.avatar);
  useSyncExternalStore(subscribe, () => (mayBeAvatar ? room?.avatar : undefined), onServer);
  return trusted(useSyncExternalStore(subscribe, () => snapshots?.get(entity), onServer));
}

function onServer(): undefined {
  return undefined;
}
