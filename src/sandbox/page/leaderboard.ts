// The richest players of this room, whether or not they are in it.
import type { JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { create, find } from "./dom.ts";

/** On a smaller screen the panel would cover the game, so it waits to be asked for. */
const ROOMY = "(min-width: 960px) and (min-height: 600px) and (pointer: fine)";

function showLeaders(room: JoinedRoom): void {
  const rows = (room.first("leaderboard")?.leaders ?? []).map(({ playerId, name, gold }) => {
    const row = create("li", playerId === room.playerId ? "mine" : "");
    row.append(create("bdi", "", name), create("span", "", gold.toLocaleString("en")));
    return row;
  });
  find("leaders").replaceChildren(...rows);
}

export function setUpLeaderboard(room: JoinedRoom, controls: Controls): void {
  const panel = find("leaderboard");
  const setOpen = (open: boolean) => {
    panel.hidden = !open;
    find("gold").ariaExpanded = String(open);
  };
  setOpen(matchMedia(ROOMY).matches);
  controls.onPress("leaderboard", () => setOpen(Boolean(panel.hidden)));
  room.on("spawn", ({ type }) => type === "leaderboard" && showLeaders(room));
  room.on("change", ({ type }) => type === "leaderboard" && showLeaders(room));
}
