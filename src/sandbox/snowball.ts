// A snowball's throw and flight, which the room and the page both run. Only the room judges what it hits.
import { RoomError } from "edgeroom";
import { type Box, type Point, type ReadonlyWorld, rayBox } from "edgeroom/voxel";
import { along, cellUnder, directionBetween, distance, eyeOf, type Position, pointOf } from "./space.ts";
import type { Hero, SharedSandbox, Snowball } from "./types.ts";

export const SNOWBALL = { radius: 0.14, speed: 24, gravity: 12, lifeTicks: 80 };

/** How far the hand is to the right of the eye, and below it. That is inside the hero's box, so never in a wall. */
const HAND = { right: 0.25, below: 0.2 };

export function throwSnowball(room: SharedSandbox, hero: Hero, direction: Position): void {
  const length = Math.hypot(direction.x, direction.y, direction.z);
  if (!(length > 0 && Number.isFinite(length))) throw new RoomError("bad_aim", "Throw in some direction.");
  const [dx, dy, dz] = pointOf(direction).map((part) => part / length);
  const { x, y, z } = eyeOf(hero);
  const { speed, lifeTicks } = SNOWBALL;
  const hand = { x: x - dz * HAND.right, y: y - HAND.below, z: z + dx * HAND.right };
  const velocity = { vx: dx * speed, vy: dy * speed, vz: dz * speed };
  room.spawn("snowball", { ...hand, ...velocity, ticksLeft: lifeTicks }, { owner: hero.ownerId });
}

type Flight = Pick<Snowball, "x" | "y" | "z" | "vx" | "vy" | "vz" | "grounded" | "stride" | "ticksLeft">;

/** One step. It stops at a block or at water, and lies there for one more, so that a page draws it all the way. */
export function flySnowball(world: ReadonlyWorld, ball: Flight, dt: number): void {
  if (ball.ticksLeft > 0) ball.ticksLeft -= 1;
  ball.stride = 0;
  if (ball.grounded) return;
  ball.vy -= SNOWBALL.gravity * dt;
  const fullStride = Math.hypot(ball.vx, ball.vy, ball.vz) * dt;
  if (fullStride === 0) return;
  ball.stride = clearDistance(world, ball, fullStride);
  Object.assign(ball, alongFlight(ball, ball.stride));
  if (ball.stride === fullStride) return;
  ball.grounded = true;
  ball.ticksLeft = 1;
}

/** The point that is `length` ahead of a ball, or behind it if that is negative. */
export function alongFlight(ball: Flight, length: number): Position {
  const { vx, vy, vz } = ball;
  return along(pointOf(ball), [vx, vy, vz], length / (Math.hypot(vx, vy, vz) || 1));
}

function clearDistance(world: ReadonlyWorld, ball: Flight, maxDistance: number): number {
  const from = pointOf(ball);
  const direction: Point = [ball.vx, ball.vy, ball.vz];
  const wall = world.raycast(from, direction, { maxDistance });
  // A swimmer can throw too, so water stops only a ball that comes into it from the air.
  const isWet = world.get(...cellUnder(ball))?.fluid;
  const surface = isWet ? wall : world.raycast(from, direction, { maxDistance, stopAt: "fluid" });
  return Math.min(...[wall, surface].map((ray) => (ray.status === "hit" ? ray.distance : maxDistance)));
}

/** The first body that a ball meets between two points. `boxFor` gives no box for one that it cannot hit. */
export function firstStruck<B>(
  from: Position,
  to: Position,
  bodies: readonly B[],
  boxFor: (body: B) => Box | undefined,
): B | undefined {
  let range = distance(from, to);
  if (range === 0) return undefined;
  const direction = directionBetween(from, to);
  let struck: B | undefined;
  for (const body of bodies) {
    const box = boxFor(body);
    const hit = box && rayBox(pointOf(from), direction, padded(box, SNOWBALL.radius));
    if (hit === undefined || hit > range) continue;
    range = hit;
    struck = body;
  }
  return struck;
}

function padded({ min, max }: Box, by: number): Box {
  return { min: [min[0] - by, min[1] - by, min[2] - by], max: [max[0] + by, max[1] + by, max[2] + by] };
}

type Rider = { readonly ownerId: string | null; readonly boat?: { readonly id: number } | null };

/** A ball passes through its thrower, and through whoever sits beside the thrower. */
export function isSpared(target: Rider, thrower: Rider | undefined): boolean {
  if (!thrower) return false;
  return target.ownerId === thrower.ownerId || (Boolean(target.boat) && target.boat?.id === thrower.boat?.id);
}
