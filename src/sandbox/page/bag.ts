// What the player has dug: a count on each slot of the material bar, and above it the blocks that have no slot.
import { BLOCKS } from "../game.ts";
import type { JoinedRoom } from "./connection.ts";
import { create, find } from "./dom.ts";
import type { MaterialBar } from "./material-bar.ts";

/** As many as fit in one line on a phone. */
const SHOWN_KINDS = 4;
const ON_THE_BAR = new Set<string>(BLOCKS);
const compact = new Intl.NumberFormat("en", { notation: "compact" });

function showOthers(bag: ReadonlyMap<string, number>): void {
  const others = [...bag].filter(([name]) => !ON_THE_BAR.has(name)).sort(([, a], [, b]) => b - a);
  const items = others.slice(0, SHOWN_KINDS).map(([name, count]) => {
    const item = create("li", "");
    item.append(create("bdi", "", name), " ", create("b", "", compact.format(count)));
    return item;
  });
  if (others.length > SHOWN_KINDS) items.push(create("li", "", `+${others.length - SHOWN_KINDS}`));
  find("bag").replaceChildren(...items);
}

export function setUpBag(room: JoinedRoom, bar: MaterialBar): void {
  const show = () => {
    const bag = room.avatar?.bag ?? new Map<string, number>();
    for (const block of BLOCKS) {
      const count = bag.get(block);
      bar.showCount(block, count ? compact.format(count) : "");
    }
    showOthers(bag);
  };
  room.on("spawn", (entity) => entity === room.avatar && show());
  room.on("change", (entity, fields) => entity === room.avatar && fields.includes("bag") && show());
}
