// Where heroes and the portal are put down.

import { leaveSeat } from "./boat.ts";
import { HERO } from "./game.ts";
import { halt } from "./knockback.ts";
import { announce } from "./news.ts";
import { type Position, pointOf } from "./space.ts";
import type { Hero, Sandbox } from "./types.ts";
import { BOUNDS, SPAWN_POINT } from "./village.ts";

/** The middle of a column of cells, on top of whatever has been built there. */
export function topOfColumn(room: Sandbox, x: number, z: number): Position {
  const top = BOUNDS.max[1] - Math.ceil(HERO.height);
  const ground = room.world.raycast([x + 0.5, top + 0.5, z + 0.5], [0, -1, 0], { maxDistance: top - BOUNDS.min[1] });
  return { x: x + 0.5, y: ground.status === "hit" ? ground.cell[1] + 1 : top, z: z + 0.5 };
}

/** Somewhere on the knoll, which both worlds have in the same place. */
export function spawnPoint(room: Sandbox): Position {
  const x = SPAWN_POINT.x + Math.floor(room.random() * 5) - 2;
  const z = SPAWN_POINT.z + Math.floor(room.random() * 3) - 1;
  return topOfColumn(room, x, z);
}

export function respawn(room: Sandbox, hero: Hero): void {
  leaveSeat(room, hero);
  room.teleport(hero, pointOf(spawnPoint(room)));
  halt(hero);
}

export function rescueFromLava(room: Sandbox): void {
  for (const hero of room.all("hero")) {
    if (!room.world.get(Math.floor(hero.x), Math.floor(hero.y + 0.1), Math.floor(hero.z))?.hazard) continue;
    respawn(room, hero);
    announce(room, `${hero.name} fell in the lava`);
  }
}
