import type { GoneQuery } from "../../persistence/history/gone.ts";
import { EntitySearch } from "./entity-search.ts";

/** An entity is found as a live one is, and a player by a part of their name or id. No text finds them all. */
export function goneMatcher(text: string): GoneQuery["matches"] {
  const entities = new EntitySearch(text);
  const wanted = text.toLowerCase();
  return (gone) =>
    gone.kind === "entity"
      ? entities.matches(gone)
      : [gone.name, gone.id].some((known) => known.toLowerCase().includes(wanted));
}
