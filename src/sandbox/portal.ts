// The portal between a village and its island. Any name can be a village's, so a room is an island not by its name but
// by its `village` setting, which the first transfer creates it with.

import { RoomError } from "edgeroom";
import { leaveSeat } from "./boat.ts";
import { wordsFor } from "./error-words.ts";
import { addFinds, findsOf, packForTrip, restoreFromProfile } from "./finds.ts";
import { saveProfile } from "./profiles.ts";
import { boxOf, overlaps, PORTAL_SIZE } from "./space.ts";
import { respawn, topOfColumn } from "./spawning.ts";
import type { Guest, Hero, Portal, Sandbox } from "./types.ts";
import { PORTAL_COLUMN } from "./village.ts";

const REFUSALS: Record<string, string> = {
  unsupported_protocol: "There is a portal here. Reload the page to see it and go through.",
  room_full: "The other side of the portal is full. Step in again later.",
  wrong_world: "The portal had lost its way, and has found another. Step in again.",
};
const OTHER_REFUSAL = "The portal is shut just now. Step in again later.";

export const isIsland = (room: Sandbox): boolean => room.settings.village !== "";

const villageOf = (room: Sandbox): string => room.settings.village || room.name;

/** Nobody knows an island's name before it exists, so nobody can have opened a village there. */
const destinationOf = (room: Sandbox, portal: Portal): string => room.settings.village || `island-${portal.islandId}`;

/** It is an entity and no blocks, so a room that was stored without one gets it and keeps its land as it was. */
export function ensurePortal(room: Sandbox): void {
  if (!room.first("portal")) room.spawn("portal", topOfColumn(room, PORTAL_COLUMN.x, PORTAL_COLUMN.z));
}

function tellRefusal(room: Sandbox, player: Guest, error: RoomError): void {
  room.emit("news", { text: wordsFor(error, REFUSALS) ?? OTHER_REFUSAL }, { to: player });
}

function depart(room: Sandbox, player: Guest, hero: Hero, portal: Portal): void {
  try {
    room.atomic(() => {
      // A canal can be dug to the portal. The boat stays on this side.
      leaveSeat(room, hero);
      saveProfile(room, player);
      if (!isIsland(room)) packForTrip(room, hero);
      room.transfer(player, destinationOf(room, portal), isIsland(room) ? {} : { settings: { village: room.name } });
    });
  } catch (error) {
    if (!(error instanceof RoomError)) throw error;
    tellRefusal(room, player, error);
  }
}

/** Sends off each player who has just stepped in. One who is refused has to step out before the next try. */
export function runPortal(room: Sandbox): void {
  const portal = room.first("portal");
  if (!portal) return;
  const { x, y, z } = portal;
  const { width, height, depth } = PORTAL_SIZE;
  const opening = { min: [x - width / 2, y, z - depth / 2], max: [x + width / 2, y + height, z + depth / 2] } as const;
  const { inPortal } = room.memory;
  for (const player of room.players) {
    const hero = player.avatar;
    if (!hero || !player.connected) continue;
    if (!overlaps(boxOf(hero, hero), opening)) {
      inPortal.delete(player.id);
    } else if (!inPortal.has(player.id)) {
      inPortal.add(player.id);
      depart(room, player, hero, portal);
    }
  }
}

export function arrive(room: Sandbox, player: Guest): Hero {
  const hero = player.avatar;
  if (hero?.village !== villageOf(room)) throw new RoomError("wrong_world", "That hero is of another village.");
  if (!isIsland(room)) {
    const finds = findsOf(player.id, hero);
    restoreFromProfile(room, player.id, hero);
    addFinds(room, finds);
  }
  saveProfile(room, player);
  respawn(room, hero);
  return hero;
}

export function turnBack(room: Sandbox, player: Guest, to: string, error: RoomError): void {
  const hero = player.avatar;
  if (!hero) return;
  hero.away = !player.connected;
  room.memory.inPortal.add(player.id);
  tellRefusal(room, player, error);
  if (isIsland(room)) return;
  restoreFromProfile(room, player.id, hero);
  // The island's name has gone to another room, or this village is a copy of the one that the island belongs to.
  const portal = room.first("portal");
  if (portal && error.code === "wrong_world" && to === destinationOf(room, portal)) {
    room.destroy(portal);
    ensurePortal(room);
  }
}
