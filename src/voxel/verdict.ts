import { cellOf, invalid } from "./boxes.ts";
import type { Grid } from "./grid.ts";
import { DYNAMIC, FLUID, HAZARD, SOLID, UNKNOWN } from "./materials.ts";
import { type Profile, profileOf } from "./profile.ts";
import type { Agent, MoveVerdict, Point, Verdict } from "./types.ts";

const FIRM = SOLID | DYNAMIC;

/** The predicate bits of all that the body covers, with its feet in this cell. */
function bodyFlags(grid: Grid, { side, cells }: Profile, x: number, y: number, z: number): number {
  // Far outside the bounds, adding one to a coordinate may not change it.
  if (!grid.contains(x, y, z)) return SOLID;
  return grid.flagsIn(x - side, y, z - side, x + side, y + cells - 1, z + side);
}

/** Whether a body may be among cells with these bits, whatever is under it. */
function roomVerdict(profile: Profile, flags: number): Verdict {
  if (flags & UNKNOWN) return "unknown";
  if (flags & SOLID) return "clearance";
  if (flags & DYNAMIC) return "dynamic";
  if (flags & HAZARD && !profile.hazardProof) return "hazard";
  return flags & FLUID && !profile.swim ? "fluid" : "passable";
}

/** Whether a body that has room in this cell, among cells with these bits, is also held up there. */
export function groundVerdict(grid: Grid, profile: Profile, x: number, y: number, z: number, flags: number): Verdict {
  if (profile.fly || flags & FLUID) return "passable";
  const { side } = profile;
  const below = grid.flagsIn(x - side, y - 1, z - side, x + side, y - 1, z + side);
  if (below & UNKNOWN) return "unknown";
  if (!(below & FIRM)) return "unsupported";
  if (below & HAZARD && !profile.hazardProof) return "hazard";
  if (profile.slope === 90) return "passable";
  const alongX = gradient(grid, profile, x, y, z, side + 1, 0);
  const alongZ = gradient(grid, profile, x, y, z, 0, side + 1);
  const degrees = (Math.atan(Math.sqrt(alongX * alongX + alongZ * alongZ)) * 180) / Math.PI;
  return Number.isNaN(degrees) ? "unknown" : degrees > profile.slope + 1e-9 ? "slope" : "passable";
}

/** The ground's rise for each cell along one axis, from the columns just beside the body. NaN when not known. */
function gradient(grid: Grid, profile: Profile, x: number, y: number, z: number, dx: number, dz: number): number {
  const ahead = rise(grid, profile, x + dx, y, z + dz);
  const behind = rise(grid, profile, x - dx, y, z - dz);
  const run = (ahead === undefined || behind === undefined ? 1 : 2) * (dx + dz);
  return ((ahead ?? 0) - (behind ?? 0)) / run;
}

/** How far a column's ground is above `y`. A wall or a cliff, out of the agent's reach, is no part of the slope. */
function rise(grid: Grid, profile: Profile, x: number, y: number, z: number): number | undefined {
  const level = grid.flagsAt(x, y, z);
  if (level & UNKNOWN) return Number.NaN;
  const up = (level & FIRM) !== 0;
  const reach = up ? Math.max(profile.step, 1) : Math.max(profile.drop, 1) + 1;
  for (let distance = 1; distance <= reach; distance++) {
    const flags = grid.flagsAt(x, up ? y + distance : y - distance, z);
    if (flags & UNKNOWN) return Number.NaN;
    if (((flags & FIRM) !== 0) !== up) return up ? distance : 1 - distance;
  }
  return undefined;
}

export function standVerdict(grid: Grid, profile: Profile, x: number, y: number, z: number): Verdict {
  const own = grid.flagsAt(x, y, z);
  if (own & FIRM) return own & SOLID ? "solid" : "dynamic";
  const flags = bodyFlags(grid, profile, x, y, z);
  const room = roomVerdict(profile, flags);
  return room === "passable" ? groundVerdict(grid, profile, x, y, z, flags) : room;
}

/** Whether a wide body has ground under it halfway through a move, when it covers only what both ends do. */
export function isBridged(grid: Grid, { side }: Profile, x: number, y: number, z: number, dx: number, dz: number) {
  const [x0, x1] = [x - side + Math.max(dx, 0), x + side + Math.min(dx, 0)];
  const [z0, z1] = [z - side + Math.max(dz, 0), z + side + Math.min(dz, 0)];
  return (grid.flagsIn(x0, y - 1, z0, x1, y - 1, z1) & FIRM) !== 0;
}

/** Whether `walk` can take a body that does not fly from one level to the other. */
function reachVerdict(grid: Grid, profile: Profile, [ax, ay, az]: Point, [bx, by, bz]: Point): MoveVerdict {
  const swimsAt = (x: number, y: number, z: number) => {
    const flags = profile.swim ? bodyFlags(grid, profile, x, y, z) : 0;
    return (flags & FLUID) !== 0 && roomVerdict(profile, flags) === "passable";
  };
  if (bodyFlags(grid, profile, ax, ay, az) & UNKNOWN) return "unknown";
  const swims = swimsAt(ax, ay, az);
  if (ax === bx && az === bz) return Math.abs(by - ay) <= (swims ? 1 : 0) ? "passable" : by > ay ? "step" : "drop";
  if (by - ay > profile.step) return "step";
  if (ay - by > profile.drop) return "drop";
  if (profile.side > 0 && !swims && (by > ay || (by === ay && !swimsAt(bx, by, bz)))) {
    if (!isBridged(grid, profile, ax, ay, az, bx - ax, bz - az)) return "unsupported";
  }
  if (by === ay + 1 && swims && swimsAt(ax, by, az)) return "passable";
  // It climbs what it runs into. With nothing there, it would pass underneath.
  for (let y = ay; y < by; y++) {
    const ledge = bodyFlags(grid, profile, bx, y, bz);
    if (!(ledge & FIRM)) return ledge & UNKNOWN ? "unknown" : "step";
  }
  return "passable";
}

/**
 * A walker rises in its own column, crosses at the higher level and comes down in the other. On a diagonal it needs
 * both columns beside it too, at every level of the move. A flyer needs the move's whole bounding box.
 */
export function moveVerdict(grid: Grid, agent: Agent, from: Point, to: Point): MoveVerdict {
  const profile = profileOf(agent);
  const [ax, ay, az] = cellOf(from, "A move's start");
  const [bx, by, bz] = cellOf(to, "A move's end");
  if (Math.abs(bx - ax) > 1 || Math.abs(bz - az) > 1 || (profile.fly && Math.abs(by - ay) > 1)) {
    throw invalid("A move's end", `next to [${from}]`, to);
  }
  const there = standVerdict(grid, profile, bx, by, bz);
  if (there !== "passable") return there;
  const reach = profile.fly ? "passable" : reachVerdict(grid, profile, [ax, ay, az], [bx, by, bz]);
  if (reach !== "passable") return reach;
  let flags = 0;
  for (let y = Math.min(ay, by); y <= Math.max(ay, by); y++) {
    if (profile.fly || y > ay) flags |= bodyFlags(grid, profile, ax, y, az);
    if (profile.fly || y > by) flags |= bodyFlags(grid, profile, bx, y, bz);
    if (ax !== bx && az !== bz) flags |= bodyFlags(grid, profile, ax, y, bz) | bodyFlags(grid, profile, bx, y, az);
  }
  return roomVerdict(profile, flags);
}
