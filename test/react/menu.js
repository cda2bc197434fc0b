import { useEntities, useEntity, useEvent, useRoom } from "edgeroom/react";
import { createElement, useState } from "react";
import { game } from "./tavern.js";

/** Uses every hook, and is rendered both in Node and in the browser. */
export function Menu({ url }) {
  const { room, status } = useRoom(game, url, { name: "Ann" });
  const mugs = useEntities(room, "mug");
  const me = useEntity(room, room?.avatar);
  const [heard, setHeard] = useState("nothing");
  useEvent(room, "said", ({ words }) => setHeard(words));
  return createElement("p", null, `${status}: ${me?.name ?? "nobody"} has ${mugs.length} mugs and heard ${heard}`);
}
