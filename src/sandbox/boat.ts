// The boat and its crew. Each hero aboard is attached at a seat, and names the boat in its `boat` field. One of them owns
// the boat, and so may steer it from `move`. Either seat can drive, so nobody is moved when the helm changes hands.
import { RoomError } from "edgeroom";
import type { Point } from "edgeroom/voxel";
import { checkReach } from "./checks.ts";
import { HERO } from "./game.ts";
import { floatsAt } from "./hull.ts";
import { halt } from "./knockback.ts";
import { cellUnder, distance, type Position, pointOf, REACH } from "./space.ts";
import type { Boat, Hero, Sandbox } from "./types.ts";
import { LAKE, MOORING, WATER_LEVEL } from "./village.ts";

/** Side by side, so that both see ahead. They are low because a hero sits on them. */
const SEATS: Point[] = [
  [-0.42, -0.4, 0.5],
  [0.42, -0.4, 0.5],
];
const DECK_Y = WATER_LEVEL + 1;
/** How far a hero steps from a seat to dry land, in cells along each axis. */
const STEP_ASHORE = 3;
const ON_FOOT = { ...HERO, swim: false, hazardProof: false };

/** The middles of the cells at the deck's height in a square around a place, nearest first. */
function spotsAround(place: Position, radius: number): Position[] {
  const [x, , z] = cellUnder(place);
  const offsets = Array.from({ length: 2 * radius + 1 }, (_, index) => index - radius + 0.5);
  const spots = offsets.flatMap((dx) => offsets.map((dz) => ({ x: x + dx, y: DECK_Y, z: z + dz })));
  return spots.sort((a, b) => distance(a, place) - distance(b, place));
}

/** Launches the boat at the mooring, or on the nearest open water. A lake that has been filled in gets none. */
export function ensureBoat(room: Sandbox): void {
  if (room.first("boat")) return;
  const berth = spotsAround({ ...MOORING, y: DECK_Y }, 2 * LAKE.radius).find((spot) => floatsAt(room.world, spot));
  if (berth) room.spawn("boat", berth);
}

/** No player can build in the boat's place, but an import can. */
export function keepAfloat(room: Sandbox): void {
  const boat = room.first("boat");
  if (!boat || floatsAt(room.world, boat) !== false) return;
  for (const hero of crewOf(room, boat)) disembark(room, hero);
  room.destroy(boat);
  ensureBoat(room);
}

const crewOf = (room: Sandbox, boat: Boat): Hero[] => room.all("hero").filter((hero) => room.get(hero.boat) === boat);

/** The driver keeps the helm, unless the driver is away and the passenger is not. */
export function chooseDriver(room: Sandbox, boat: Boat): void {
  const claim = (hero: Hero) => (hero.away ? 0 : 2) + (hero.ownerId === boat.ownerId ? 1 : 0);
  const crew = crewOf(room, boat).sort((a, b) => claim(b) - claim(a));
  const driverId = crew.at(0)?.ownerId ?? null;
  if (driverId === boat.ownerId) return;
  room.setOwner(boat, driverId);
  boat.vx = boat.vz = 0;
}

export function board(room: Sandbox, hero: Hero, boat: Boat): void {
  if (room.get(hero.boat)) throw new RoomError("aboard", "You are in the boat already.");
  checkReach(hero, boat, REACH.boat);
  const taken = crewOf(room, boat).map(({ seat }) => seat);
  const seat = SEATS.findIndex((_, index) => !taken.includes(index));
  if (seat < 0) throw new RoomError("boat_full", "The boat has only two seats.");
  hero.boat = boat;
  hero.seat = seat;
  halt(hero);
  room.attach(hero, boat, SEATS[seat]);
  room.reset(hero);
  chooseDriver(room, boat);
}

/** Frees a hero's seat, if it has one, and leaves the hero where it is. */
export function leaveSeat(room: Sandbox, hero: Hero): void {
  const boat = room.get(hero.boat);
  if (!boat) return;
  hero.boat = null;
  room.detach(hero);
  chooseDriver(room, boat);
}

/** Onto dry land if there is some close by, and otherwise into the water. */
export function disembark(room: Sandbox, hero: Hero): void {
  if (!room.get(hero.boat)) throw new RoomError("not_aboard", "You are not in the boat.");
  leaveSeat(room, hero);
  const isDry = (spot: Position) => room.world.verdict(ON_FOOT, ...cellUnder(spot)) === "passable";
  room.teleport(hero, pointOf(spotsAround(hero, STEP_ASHORE).find(isDry) ?? hero));
}
