// Where the boat floats and how it handles, in the room and on its driver's page.
import type { Box, ReadonlyWorld } from "edgeroom/voxel";
import type { Boat } from "./types.ts";
import { WATER_LEVEL } from "./village.ts";

/** From above it takes up a square, whichever way it points, so it can always turn. */
const HULL = { radius: 1.25, headroom: 2 };
const HANDLING = { speed: 6, acceleration: 8, radiansPerSecond: 2.6 };
/** A smaller turn is not made, so that a boat which is held against the shore comes to rest. */
const LEAST_TURN = 0.002;

type Spot = { readonly x: number; readonly z: number };

/** The water under a boat, and the air that its crew sits in. */
export function hullCells({ x, z }: Spot): Box {
  const { radius, headroom } = HULL;
  return {
    min: [Math.floor(x - radius), WATER_LEVEL, Math.floor(z - radius)],
    max: [Math.floor(x + radius), WATER_LEVEL + headroom, Math.floor(z + radius)],
  };
}

/** Whether a boat fits here. Undefined while a chunk is not known. */
export function floatsAt(world: ReadonlyWorld, spot: Spot): boolean | undefined {
  const { min, max } = hullCells(spot);
  for (let y = min[1]; y <= max[1]; y++) {
    for (let z = min[2]; z <= max[2]; z++) {
      for (let x = min[0]; x <= max[0]; x++) {
        const material = world.get(x, y, z);
        if (!material) return undefined;
        if (y === WATER_LEVEL ? material.name !== "water" : material.solid) return false;
      }
    }
  }
  return true;
}

type Helm = Pick<Boat, "x" | "z" | "vx" | "vz" | "yaw">;

/** One step. The bow turns to where the driver steers, and the boat gathers speed as it comes round. */
export function driveBoat(world: ReadonlyWorld, boat: Helm, { dx, dz }: { dx: number; dz: number }, dt: number): void {
  const throttle = Math.min(Math.hypot(dx, dz), 1);
  const offCourse = throttle > 0 ? shortWayRound(Math.atan2(-dx, -dz) - boat.yaw) : 0;
  const turn = Math.min(Math.abs(offCourse), HANDLING.radiansPerSecond * dt);
  if (turn > LEAST_TURN) boat.yaw += Math.sign(offCourse) * turn;

  const speed = HANDLING.speed * throttle * Math.max(Math.cos(offCourse), 0);
  const [wantedX, wantedZ] = [-Math.sin(boat.yaw) * speed, -Math.cos(boat.yaw) * speed];
  const excess = Math.hypot(boat.vx - wantedX, boat.vz - wantedZ);
  const kept = excess > 0 ? Math.max(1 - (HANDLING.acceleration * dt) / excess, 0) : 0;
  const [vx, vz] = [wantedX + (boat.vx - wantedX) * kept, wantedZ + (boat.vz - wantedZ) * kept];

  // One axis at a time, so that it slides along the shore.
  boat.vx = floatsAt(world, { x: boat.x + vx * dt, z: boat.z }) ? vx : 0;
  boat.x += boat.vx * dt;
  boat.vz = floatsAt(world, { x: boat.x, z: boat.z + vz * dt }) ? vz : 0;
  boat.z += boat.vz * dt;
}

function shortWayRound(radians: number): number {
  return radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI));
}
