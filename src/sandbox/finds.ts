// Gold and blocks across the portal. A village's row keeps what a traveller set out with, and only what was found on the
// island is added to it: by the hero who walks back, or else by a message when the seat there ends. A hero does exactly
// one of the two, and sums can be taken in any order, so a message may come as late as it likes.

import { publishLeaders, saveProfile } from "./profiles.ts";
import type { Hero, Sandbox } from "./types.ts";

interface Finds {
  playerId: string;
  name: string;
  gold: number;
  bag: ReadonlyMap<string, number>;
}

export function packForTrip(room: Sandbox, hero: Hero): void {
  hero.village = room.name;
  hero.broughtGold = hero.gold;
  hero.broughtBag = hero.bag;
}

export function findsOf(playerId: string, { name, gold, bag, broughtGold, broughtBag }: Hero): Finds {
  const dug = [...bag].map(([material, count]) => [material, count - (broughtBag.get(material) ?? 0)] as const);
  return { playerId, name, gold: gold - broughtGold, bag: new Map(dug.filter(([, count]) => count > 0)) };
}

export function sendFinds(room: Sandbox, finds: Finds): void {
  if (finds.gold > 0 || finds.bag.size > 0) room.send(room.settings.village, "finds", finds);
}

/** For a hero who is back in the village. The finds of an earlier trip may have reached the row meanwhile. */
export function restoreFromProfile(room: Sandbox, playerId: string, hero: Hero): void {
  const profile = room.tables.profile.get(playerId);
  // A village that was deleted while the hero was away has no row.
  hero.gold = profile?.gold ?? hero.broughtGold;
  hero.bag = new Map(profile?.bag ?? hero.broughtBag);
  hero.broughtBag.clear();
}

/** Adds to the hero if it is in the village, and otherwise to the row. */
export function addFinds(room: Sandbox, finds: Finds): void {
  const player = room.player(finds.playerId);
  const hero = player?.avatar;
  const before = hero ?? room.tables.profile.get(finds.playerId);
  const gold = (before?.gold ?? 0) + finds.gold;
  const bag = new Map(before?.bag);
  for (const [material, count] of finds.bag) bag.set(material, (bag.get(material) ?? 0) + count);
  if (player && hero) {
    Object.assign(hero, { gold, bag });
    saveProfile(room, player);
  } else {
    room.tables.profile.set(finds.playerId, { name: before?.name ?? finds.name, gold, bag });
    publishLeaders(room);
  }
}
