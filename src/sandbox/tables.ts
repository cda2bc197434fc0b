// What the room keeps on disk for players who are not in it. No table is ever sent to a page.
import { t } from "edgeroom";
import { NAME_LENGTH } from "./game.ts";

export const tables = {
  /** By player id. */
  profile: {
    name: t.string({ max: NAME_LENGTH }),
    gold: t.int({ index: true }),
    bag: t.map(t.int()),
  },
};
