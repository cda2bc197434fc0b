// What snowballs hit, and their end. The thrower draws a ball ahead of the room and its targets behind, so the ball is
// judged where it is, against the targets where the thrower sees them.
import { leaveSeat } from "./boat.ts";
import { knockBack } from "./knockback.ts";
import { alongFlight, firstStruck, isSpared } from "./snowball.ts";
import { bodiesNear, boxOf, pointOf } from "./space.ts";
import type { Creature, Hero, Sandbox, Snowball } from "./types.ts";

export const MAX_SNOWBALLS = 48;

/** Covers a step of the ball, a body's height, and how far a body can have gone since the thrower saw it. */
const SEARCH_RADIUS = 10;

/** Past the limit the oldest melts, so that nobody's throw is refused for what others have thrown. */
export function limitSnowballs(room: Sandbox): void {
  const newestFirst = room.all("snowball").sort((a, b) => b.ticksLeft - a.ticksLeft);
  for (const ball of newestFirst.slice(MAX_SNOWBALLS)) room.destroy(ball);
}

function targetOf(room: Sandbox, ball: Snowball): Hero | Creature | undefined {
  const thrower = ball.ownerId === null ? undefined : room.player(ball.ownerId);
  const bodies = bodiesNear(room, pointOf(ball), SEARCH_RADIUS);
  return firstStruck(alongFlight(ball, -ball.stride), ball, bodies, (body) => {
    if (isSpared(body, thrower?.avatar)) return undefined;
    const seenAt = thrower ? room.rewind(thrower, body) : body;
    return seenAt && boxOf(body, seenAt);
  });
}

export function judgeSnowballs(room: Sandbox): void {
  for (const ball of room.all("snowball")) {
    const target = targetOf(room, ball);
    if (target?.type === "hero") leaveSeat(room, target);
    if (target) knockBack(target, ball);
    if (target || ball.ticksLeft === 0) room.destroy(ball);
  }
}
