// The richest players of this room, whether or not they are in it.
import { nameOrGuest } from "../text.ts";
import type { JoinedRoom } from "./connection.ts";
import { create, find } from "./dom.ts";

function showLeaders(room: JoinedRoom): void {
  const rows = (room.first("leaderboard")?.leaders ?? []).map(({ playerId, name, gold }) => {
    const row = create("li", playerId === room.playerId ? "mine" : "");
    // A row that an earlier release stored may have a name that shows nothing.
    row.append(create("bdi", "", nameOrGuest(name)), create("span", "", gold.toLocaleString("en")));
    return row;
  });
  find("leaders").replaceChildren(...rows);
}

export function setUpLeaderboard(room: JoinedRoom): void {
  room.on("spawn", ({ type }) => type === "leaderboard" && showLeaders(room));
  room.on("change", ({ type }) => type === "leaderboard" && showLeaders(room));
}
