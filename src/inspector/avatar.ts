import { type EntityPage, type InspectedEntity, type InspectedPlayer, keyText } from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { usePoll } from "./poll.ts";

/** A player's avatar, with every field, or with only those that `viewer` is sent. */
export function useAvatar(api: Api, player: InspectedPlayer | undefined, viewer?: string): InspectedEntity | undefined {
  const key = player?.avatar ?? undefined;
  // A cursor is the first id to look at, so another entity comes back if this one has been destroyed.
  const route = key && withQuery("/entities", { cursor: key.id, limit: 1, player: viewer });
  const entity = usePoll<EntityPage>(api, route, 1000).value?.entities.at(0);
  return key && entity && keyText(entity) === keyText(key) ? entity : undefined;
}
