// The tag shot. It is judged against what the shooter saw, so nobody has to aim ahead of a target.
import { RoomError } from "edgeroom";
import { rayBox } from "edgeroom/voxel";
import { announce } from "./news.ts";
import { along, bodiesNear, boxOf, directionBetween, distance, eyeOf, type Position, pointOf, REACH } from "./space.ts";
import type { Creature, Guest, Hero, Sandbox } from "./types.ts";

/** Shoots from the hero's eye through the point `at`, and says whether that tagged anyone. */
export function shoot(room: Sandbox, player: Guest, hero: Hero, at: Position): boolean {
  const eye = eyeOf(hero);
  const length = distance(eye, at);
  if (!(length > 0 && Number.isFinite(length))) throw new RoomError("bad_aim", "Aim at a point in the world.");
  const origin = pointOf(eye);
  const direction = directionBetween(eye, at);

  const wall = room.world.raycast(origin, direction, { maxDistance: REACH.shot });
  let range = wall.status === "hit" ? wall.distance : REACH.shot;
  let tagged: Hero | Creature | undefined;
  for (const target of bodiesNear(room, origin, REACH.shot)) {
    const seenAt = target === hero ? undefined : room.rewind(player, target);
    const hit = seenAt && rayBox(origin, direction, boxOf(target, seenAt));
    if (hit === undefined || hit >= range) continue;
    range = hit;
    tagged = target;
  }

  const shot = { by: hero, from: eye, to: along(origin, direction, range), hit: tagged !== undefined };
  room.emit("shot", shot, { about: hero, volatile: true });
  if (!tagged) return false;
  hero.tags += 1;
  const whom = tagged.type === "hero" ? tagged.name : `a ${tagged.kind}`;
  announce(room, `${hero.name} tagged ${whom}`);
  return true;
}
