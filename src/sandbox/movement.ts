// What moves in each step, in the room and ahead of it on a page.
import { defineMotion, defineMove } from "edgeroom";
import { game, HERO } from "./game.ts";
import { driveBoat } from "./hull.ts";
import { walkOrReel } from "./knockback.ts";
import { flySnowball } from "./snowball.ts";

export const move = defineMove(game, (hero, { dx, dz, yaw, jump, rise }, { dt, world, get }) => {
  if (yaw !== undefined) hero.yaw = yaw;
  const boat = get(hero.boat);
  if (!boat) walkOrReel(world, HERO, hero, { dx, dz, jump: jump || rise }, dt);
  else if (boat.ownerId === hero.ownerId) driveBoat(world, boat, { dx, dz }, dt);
});

export const motion = defineMotion(game, {
  snowball: (ball, { dt, world }) => flySnowball(world, ball, dt),
});
