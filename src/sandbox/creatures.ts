// A walker, a swimmer and a flyer. They differ only in their agent profile and where they like to go.

import type { Point } from "edgeroom/voxel";
import { walkOrReel } from "./knockback.ts";
import type { Errand } from "./memory.ts";
import { cellUnder, distance, type Position } from "./space.ts";
import type { Creature, Sandbox } from "./types.ts";
import { LAKE, WATER_LEVEL } from "./village.ts";

/** Creatures rest this long after the last player moved. Otherwise they would keep the room from hibernating. */
export const REST_AFTER_MS = 15_000;

const EXPANSIONS_PER_TICK = 150;
const MAX_EXPANSIONS = 3000;
const TICKS_PER_CELL = 40;

const SPECIES = {
  sheep: {
    agent: { radius: 0.4, height: 1, step: 1, drop: 2, speed: 1.7 },
    range: { x: [-36, -20], y: [0, 1], z: [-32, -15] },
    pauseTicks: 70,
  },
  duck: {
    agent: { radius: 0.4, height: 0.8, step: 0, swim: true, speed: 2.2 },
    range: { x: [LAKE.x - 9, LAKE.x + 5], y: [WATER_LEVEL, WATER_LEVEL], z: [LAKE.z - 5, LAKE.z + 8] },
    pauseTicks: 40,
  },
  bird: {
    agent: { radius: 0.4, height: 0.8, fly: true, speed: 4 },
    range: { x: [-40, -6], y: [4, 11], z: [-40, -16] },
    pauseTicks: 0,
  },
};

export function spawnCreatures(room: Sandbox): void {
  room.spawn("creature", { kind: "sheep", x: -22.5, y: 0, z: -20.5, yaw: 2 });
  room.spawn("creature", { kind: "sheep", x: -33.5, y: 0, z: -21.5, yaw: 4 });
  room.spawn("creature", { kind: "duck", x: -18.5, y: WATER_LEVEL + 0.1, z: -29.5 });
  room.spawn("creature", { kind: "duck", x: -10.5, y: WATER_LEVEL + 0.1, z: -24.5 });
  room.spawn("creature", { kind: "bird", x: -20.5, y: 6, z: -24.5 });
}

function setOff(room: Sandbox, creature: Creature, errand: Errand): void {
  const { agent, range } = SPECIES[creature.kind];
  const pick = ([low, high]: number[]) => low + Math.floor(room.random() * (high - low + 1));
  const goal: Point = [pick(range.x), pick(range.y), pick(range.z)];
  if (room.world.verdict(agent, ...goal) !== "passable") return;
  errand.search = room.world.startPath(agent, cellUnder(creature), goal, { maxExpansions: MAX_EXPANSIONS });
}

/** A search runs a slice in each tick, on a pinned view of the world, so a long one never delays the room. */
function think(errand: Errand, search: NonNullable<Errand["search"]>): void {
  const path = search.advance(EXPANSIONS_PER_TICK);
  if (!path) return;
  errand.search = undefined;
  errand.route = path.cells.toReversed();
  errand.patience = TICKS_PER_CELL;
}

/** Walks, swims or flies towards a point, and says whether the creature is there. */
function approach(room: Sandbox, creature: Creature, target: Position, dt: number): boolean {
  const { agent } = SPECIES[creature.kind];
  const stride = agent.speed * dt;
  const scale = Math.max(distance(creature, target), stride);
  const [dx, dy, dz] = [target.x - creature.x, target.y - creature.y, target.z - creature.z];
  if (Math.hypot(dx, dz) > stride) creature.yaw = Math.atan2(-dx, -dz);
  walkOrReel(room.world, agent, creature, { dx: dx / scale, dy: dy / scale, dz: dz / scale }, dt);
  return distance(creature, target) < stride;
}

/** Players build and dig while a creature is on its way, so it looks again before each step. */
function follow(room: Sandbox, creature: Creature, errand: Errand, next: Point, dt: number): void {
  const { agent, pauseTicks } = SPECIES[creature.kind];
  const [x, y, z] = next;
  // The middle of the cell leaves room on every side, so that a wing does not catch on an edge.
  const middle = { x: x + 0.5, y: y + (1 - agent.height) / 2, z: z + 0.5 };
  if (errand.patience <= 0 || room.world.verdict(agent, x, y, z) !== "passable") {
    errand.route = [];
  } else if (approach(room, creature, middle, dt)) {
    errand.route.pop();
    errand.patience = errand.route.length > 0 ? TICKS_PER_CELL : room.random() * pauseTicks;
  }
}

/** Standing still changes nothing, unless it has been hit or the ground has been dug from under it. */
function stand(room: Sandbox, creature: Creature, dt: number): void {
  walkOrReel(room.world, SPECIES[creature.kind].agent, creature, { dy: 0 }, dt);
}

function roam(room: Sandbox, creature: Creature, dt: number): void {
  const errand = room.memory.errands.get(creature.id) ?? { search: undefined, route: [], patience: 0 };
  room.memory.errands.set(creature.id, errand);
  errand.patience -= 1;
  if (!errand.search && errand.route.length === 0 && errand.patience <= 0) setOff(room, creature, errand);
  if (errand.search) think(errand, errand.search);
  const next = errand.route.at(-1);
  if (next) follow(room, creature, errand, next, dt);
  else stand(room, creature, dt);
}

export function moveCreatures(room: Sandbox, dt: number): void {
  const { memory } = room;
  if (room.players.some(({ input }) => input.dx !== 0 || input.dz !== 0 || input.rise)) memory.stirredAt = room.now;
  if (room.now - memory.stirredAt < REST_AFTER_MS) {
    for (const creature of room.all("creature")) roam(room, creature, dt);
    return;
  }
  for (const { search } of memory.errands.values()) search?.cancel();
  memory.errands.clear();
  for (const creature of room.all("creature")) stand(room, creature, dt);
}
