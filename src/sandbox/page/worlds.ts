// What changes on the page when the player goes through the portal.
import type { JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import type { Scenery } from "./scenery.ts";
import { DAYLIGHT, DUSK } from "./sky.ts";

export function setUpWorlds(room: JoinedRoom, scenery: Scenery, controls: Controls): void {
  const showWorld = () => {
    // An island's own name is a random one, which would tell the player nothing.
    const island = room.first("island");
    document.title = `${island ? `Island of ${island.village}` : room.name} · Edgeroom`;
    find("room-name").textContent = island ? "island" : room.name;
    scenery.lighting = island ? DUSK : DAYLIGHT;
  };
  showWorld();
  room.on("travel", () => {
    showWorld();
    controls.faceNorth();
  });

  // The hero is in the mail until the other room has answered, which takes long if that room is down.
  const showWait = () => {
    find("travelling").hidden = Boolean(room.avatar) || room.status !== "connected";
  };
  showWait();
  room.on("frame", showWait);
  room.on("status", showWait);
}
