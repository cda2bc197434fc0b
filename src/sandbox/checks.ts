// What the room asks before it lets a player act. A refusal's message is shown to the player.
import { RoomError } from "edgeroom";
import type { Box } from "edgeroom/voxel";
import { hullCells } from "./hull.ts";
import { bodiesNear, boxOf, distance, eyeOf, intrudes, type Position, sharesCell } from "./space.ts";
import type { Guest, Hero, Sandbox, SharedSandbox } from "./types.ts";

/** Each action may be done `burst` times at once, and then once in every `everyMs`. */
const RATES = {
  build: { everyMs: 125, burst: 10 },
  dig: { everyMs: 125, burst: 10 },
  swing: { everyMs: 400, burst: 3 },
  take: { everyMs: 200, burst: 5 },
  shoot: { everyMs: 350, burst: 3 },
  throwSnowball: { everyMs: 400, burst: 3 },
  board: { everyMs: 500, burst: 3 },
  disembark: { everyMs: 500, burst: 3 },
  say: { everyMs: 1500, burst: 5 },
  rename: { everyMs: 5000, burst: 3 },
  goHome: { everyMs: 3000, burst: 2 },
};

/** A page aims from where it draws its hero, which can be a few steps from where the room has it. */
const REACH_SLACK = 1.5;

export function heroOf({ avatar }: { readonly avatar: Hero | undefined }): Hero {
  if (!avatar) throw new RoomError("no_hero", "You have no hero in this room. Join it again.");
  return avatar;
}

/** Counts an action against the player's rate, and gives the hero that does it. Refused attempts count too. */
export function actor(room: Sandbox, player: Guest, action: keyof typeof RATES): Hero {
  const hero = heroOf(player);
  const { everyMs, burst } = RATES[action];
  const allowances = room.memory.allowances.get(player.id) ?? new Map<string, number>();
  const wholeAt = Math.max(allowances.get(action) ?? 0, room.now) + everyMs;
  if (wholeAt - room.now > everyMs * burst) throw new RoomError("too_fast", "Not so fast. Try again in a moment.");
  room.memory.allowances.set(player.id, allowances.set(action, wholeAt));
  return hero;
}

export function checkReach(hero: Hero, target: Position, reach: number): void {
  if (distance(eyeOf(hero), target) > reach + REACH_SLACK) throw new RoomError("too_far", "That is out of reach.");
}

/** Refuses to put something solid where a hero, a creature or the boat is. */
export function checkVacant(room: SharedSandbox, cells: Box): void {
  if (bodiesNear(room, cells.min, 5).some((body) => intrudes(boxOf(body, body), cells))) {
    throw new RoomError("occupied", "Someone is in the way.");
  }
  if (room.all("boat").some((boat) => sharesCell(hullCells(boat), cells))) {
    throw new RoomError("occupied", "The boat is in the way.");
  }
}
