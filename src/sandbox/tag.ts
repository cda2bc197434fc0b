// The tag shot. It is judged against what the shooter saw, so nobody has to aim ahead of a target.
import { RoomError } from "edgeroom";
import type { Point } from "edgeroom/voxel";
import { rayBox } from "edgeroom/voxel";
import type { Creature, Guest, Hero, Sandbox } from "./memory.ts";
import { along, boxOf, distance, eyeOf, type Position, pointOf, REACH } from "./space.ts";

/** Shoots from the hero's eye through the point `at`, and says whether that tagged anyone. */
export function shoot(room: Sandbox, player: Guest, hero: Hero, at: Position): boolean {
  const eye = eyeOf(hero);
  const length = distance(eye, at);
  if (!(length > 0 && Number.isFinite(length))) throw new RoomError("bad_aim", "Aim at a point in the world.");
  const origin = pointOf(eye);
  const direction: Point = [(at.x - eye.x) / length, (at.y - eye.y) / length, (at.z - eye.z) / length];

  const wall = room.world.raycast(origin, direction, { maxDistance: REACH.shot });
  let range = wall.status === "hit" ? wall.distance : REACH.shot;
  let tagged: Hero | Creature | undefined;
  for (const target of [...room.near(origin, REACH.shot, "hero"), ...room.near(origin, REACH.shot, "creature")]) {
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
  room.emit("news", { text: `${hero.name} tagged ${whom}` }, { volatile: true });
  return true;
}
