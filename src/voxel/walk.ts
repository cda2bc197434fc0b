import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { checkPoint, invalid } from "./boxes.ts";
import { Grid } from "./grid.ts";
import { FLUID, SOLID, UNKNOWN } from "./materials.ts";
import { Momentum } from "./momentum.ts";
import { checkRange, profileOf } from "./profile.ts";
import { firstCell, lastCell, obstacleIn, SKIN } from "./sweep.ts";
import type { Agent, Occupant, Point, ReadonlyWorld } from "./types.ts";

/** The fields of `t.body()` that `walk` moves. The position is the centre of the feet. */
export interface Body {
  x: number;
  y: number;
  z: number;
  vx: number;
  vy: number;
  vz: number;
  /** Whether it stands on something solid. */
  grounded: boolean;
  /** With `generation`, it lets the body pass through its own overlay. */
  readonly id?: number;
  readonly generation?: number;
}

/** Where a body wants to go, as shares of its speed. */
export interface Steering {
  /** Along x, from −1 to 1. */
  readonly dx?: number;
  /** Along z, from −1 to 1. */
  readonly dz?: number;
  /** Jumps from the ground, and rises while swimming or flying. */
  readonly jump?: boolean;
  /** Up or down while swimming or flying. Without it a swimmer sinks and a flyer hovers. */
  readonly dy?: number;
  /** A change of velocity in this step, in cells per second. It carries on sideways only if the agent has `friction`. */
  readonly impulse?: Point;
}

const FALL_SPEED = 60;
/** Bounds the cells that one step has to look at. */
const TOP_SPEED = 1000;
const NO_IMPULSE: Point = [0, 0, 0];
/** How near an obstacle has to be for a body to lean on it. */
const LEANING = 1 / 1024;
/** Shares of the agent's speed in a fluid. */
const SWIMMING = 0.6;
const SINKING = 0.4;
/** How far a buried body looks for a way out: sideways and down, and upwards. */
const ESCAPE_AROUND = 1;
const ESCAPE_UP = 64;

/** The body being moved. One is reused, since `walk` runs for every avatar in every tick. */
class Mover {
  readonly at = new Float64Array(3);
  /** How far the box reaches from `at`, downwards and upwards along each axis. */
  readonly below = new Float64Array(3);
  readonly above = new Float64Array(3);
  readonly identity = { id: 0, generation: 0 };
  self: Partial<Occupant> | undefined;
  private readonly first = new Int32Array(3);
  private readonly last = new Int32Array(3);

  private cover(): void {
    for (let axis = 0; axis < 3; axis++) {
      const low = this.at[axis] - this.below[axis];
      this.first[axis] = firstCell(low);
      this.last[axis] = lastCell(low, this.at[axis] + this.above[axis]);
    }
  }

  private test(grid: Grid): number {
    const { first, last } = this;
    return obstacleIn(grid, first[0], first[1], first[2], last[0], last[1], last[2], this.self);
  }

  overlap(grid: Grid): number {
    this.cover();
    return this.test(grid);
  }

  isWet(grid: Grid): boolean {
    const { first, last } = this;
    this.cover();
    return (grid.flagsIn(first[0], first[1], first[2], last[0], last[1], last[2], this.self) & FLUID) !== 0;
  }

  /** What the feet rest on: `SOLID`, `UNKNOWN` or 0. */
  footing(grid: Grid): number {
    this.cover();
    if (this.at[1] - this.first[1] > SKIN) return 0;
    this.last[1] = --this.first[1];
    return this.test(grid);
  }

  /** Moves along one axis, and gives what stopped it, or 0. */
  slide(grid: Grid, axis: number, amount: number): number {
    if (amount === 0) return 0;
    const { at, first, last } = this;
    const sign = amount > 0 ? 1 : -1;
    const target = at[axis] + amount;
    this.cover();
    for (let cell = amount > 0 ? last[axis] + 1 : first[axis] - 1; ; cell += sign) {
      const contact = amount > 0 ? cell - this.above[axis] : cell + 1 + this.below[axis];
      if ((target - contact) * sign <= 0) break;
      first[axis] = last[axis] = cell;
      const obstacle = this.test(grid);
      if (obstacle !== 0) {
        at[axis] = contact;
        return obstacle;
      }
    }
    at[axis] = target;
    return 0;
  }

  /** Slides sideways, climbing as high as `top` if that gets it further. Gives whether it went all the way. */
  stride(grid: Grid, axis: number, amount: number, top: number): boolean {
    const { at } = this;
    const target = at[axis] + amount;
    let obstacle = this.slide(grid, axis, amount);
    let reached = at[axis];
    let level = at[1];
    for (let y = firstCell(level) + 1; obstacle === SOLID && y <= top + SKIN; y++) {
      if (this.slide(grid, 1, y - at[1]) !== 0) break;
      at[1] = y;
      obstacle = this.slide(grid, axis, target - reached);
      if (at[axis] !== reached) level = y;
      reached = at[axis];
    }
    at[1] = level;
    return obstacle === 0;
  }

  /** Whether the body can get nowhere along an axis in the direction of `sign`, even by climbing to `top`. */
  leans(grid: Grid, axis: number, sign: number, top: number): boolean {
    const { at } = this;
    const start = at[axis];
    const level = at[1];
    const free = axis === 1 ? this.slide(grid, 1, sign * LEANING) === 0 : this.stride(grid, axis, sign * LEANING, top);
    at[axis] = start;
    at[1] = level;
    return !free;
  }

  /** Moves a body that overlaps something to the nearest free place, and gives whether there is one. */
  escape(grid: Grid): boolean {
    const { at } = this;
    const start = [...at];
    const xs = this.exits(0, ESCAPE_AROUND);
    const ys = this.exits(1, ESCAPE_UP);
    const zs = this.exits(2, ESCAPE_AROUND);
    let best = start;
    let least = Infinity;
    for (const y of ys) {
      for (const x of xs) {
        for (const z of zs) {
          const distance = Math.abs(x - start[0]) + Math.abs(y - start[1]) + Math.abs(z - start[2]);
          if (distance >= least) continue;
          at.set([x, y, z]);
          if (this.overlap(grid) !== 0) continue;
          best = [x, y, z];
          least = distance;
        }
      }
    }
    at.set(best);
    return best !== start;
  }

  /** The present place on an axis, and those near it where a side of the box lies on a cell's face. */
  private exits(axis: number, forward: number): number[] {
    const low = Math.floor(this.at[axis] - this.below[axis]);
    const high = Math.ceil(this.at[axis] + this.above[axis]);
    const places = [this.at[axis]];
    for (let i = 1; i <= forward + 1; i++) places.push(low + i + this.below[axis]);
    for (let i = 1; i <= ESCAPE_AROUND + 1; i++) places.push(high - i - this.above[axis]);
    return places;
  }

  load(agent: Agent, body: Body): void {
    const { at, below, above, identity } = this;
    const limit = 2 * CLIENT_LIMITS.coordinate;
    at[0] = checkRange(body.x, -limit, limit, "A body's x");
    at[1] = checkRange(body.y, -limit, limit, "A body's y");
    at[2] = checkRange(body.z, -limit, limit, "A body's z");
    // With sizes in 64ths, contact is exact at any coordinate, and a position rounded for the wire is never in a wall.
    below[0] = below[2] = above[0] = above[2] = Math.ceil(agent.radius * 64) / 64;
    above[1] = Math.ceil(agent.height * 64) / 64;
    const { id, generation } = body;
    identity.id = id ?? 0;
    identity.generation = generation ?? 0;
    this.self = id === undefined || generation === undefined ? undefined : identity;
  }
}

const mover = new Mover();
const momentum = new Momentum();

function share(value: number | undefined, what: string): number {
  return checkRange(value ?? 0, -1e9, 1e9, what);
}

function capped(speed: number): number {
  return Math.max(-TOP_SPEED, Math.min(speed, TOP_SPEED));
}

/** Steering into a wall or a floor would use up friction for ever, and a slide along it would never quite end. */
function dropBlockedSteering(grid: Grid, top: number): void {
  const { velocity, wanted } = momentum;
  for (let axis = 0; axis < 3; axis++) {
    if (velocity[axis] !== 0 || wanted[axis] === 0) continue;
    if (mover.leans(grid, axis, Math.sign(wanted[axis]), top)) wanted[axis] = 0;
  }
}

/**
 * The stock character movement for one step of `dt` seconds: gravity, jumping, stepping up, swimming, flying and
 * knockback. It gives the same bits on every machine, waits before a chunk that is not known, and leaves a body at rest
 * unchanged.
 *
 * @example
 * const agent = { radius: 0.3, height: 1.8 };
 * export const move = defineMove(game, (hero, input, { world, dt }) => walk(world, agent, hero, input, dt));
 */
export function walk(world: ReadonlyWorld, agent: Agent, body: Body, input: Steering, dt: number): void {
  if (!(world instanceof Grid)) throw invalid("walk's world", "a room's, a client's or one from createWorld", world);
  const { step, swim, fly } = profileOf(agent);
  const speed = checkRange(agent.speed ?? 5, 0, 1000, "An agent's speed");
  const gravity = checkRange(agent.gravity ?? 25, 0, 1000, "An agent's gravity");
  const jumpHeight = checkRange(agent.jumpHeight ?? 1.25, 0, 1000, "An agent's jumpHeight");
  const hasInertia = agent.friction !== undefined;
  const friction = hasInertia ? checkRange(agent.friction, 0, 1e6, "An agent's friction") : 0;
  // Games pass their whole input, which may have a button or an axis of this name.
  const impulse = ["boolean", "number"].includes(typeof input.impulse) ? NO_IMPULSE : (input.impulse ?? NO_IMPULSE);
  checkPoint(impulse, "walk's impulse");
  const dx = share(input.dx, "dx");
  const dz = share(input.dz, "dz");
  const dy = Math.max(-1, Math.min(share(input.jump ? 1 : input.dy, "dy"), 1));
  const lastVx = hasInertia ? share(body.vx, "A body's vx") : 0;
  const lastVy = share(body.vy, "A body's vy");
  const lastVz = hasInertia ? share(body.vz, "A body's vz") : 0;
  checkRange(dt, 0, 10, "dt, in seconds,");
  mover.load(agent, body);

  const overlap = mover.overlap(world);
  if (overlap === UNKNOWN || (overlap === SOLID && !mover.escape(world))) return;
  const wet = mover.isWet(world);
  const afloat = fly || (wet && swim);
  // A grounded body that is rising has been knocked since its last step, and may still jump, as with an impulse.
  const standing = (lastVy <= 0 || (hasInertia && body.grounded)) && mover.footing(world) === SOLID;
  const top = mover.at[1] + (!fly && (standing || afloat) ? step : 0);

  const { velocity, wanted, travel } = momentum;
  const pace = (speed * (wet ? SWIMMING : 1)) / Math.max(Math.sqrt(dx * dx + dz * dz), 1);
  const sinks = !fly && !input.jump && input.dy === undefined;
  const fastestFall = wet ? -Math.max(speed * SINKING, 1) : -FALL_SPEED;
  let rise = capped(lastVy + impulse[1]);
  if (standing && !afloat) rise = Math.max(rise, 0) + (input.jump ? Math.sqrt(2 * gravity * jumpHeight) : 0);
  // Gravity has the vertical to itself, unless there is friction to brake a body that is going down faster than it falls.
  const falls = !afloat && !(hasInertia && rise < fastestFall);
  wanted[0] = dx * pace;
  wanted[1] = afloat ? speed * (sinks ? -SINKING : wet ? dy * SWIMMING : dy) : falls ? rise : fastestFall;
  wanted[2] = dz * pace;

  if (hasInertia) {
    velocity[0] = capped(lastVx + impulse[0]);
    velocity[1] = rise;
    velocity[2] = capped(lastVz + impulse[2]);
    dropBlockedSteering(world, top);
    momentum.approach(friction, dt);
  } else {
    for (let axis = 0; axis < 3; axis++) velocity[axis] = wanted[axis] + capped(impulse[axis]);
    momentum.hold(dt);
  }
  if (falls) {
    velocity[1] = Math.max(rise - gravity * dt, fastestFall);
    // The mean of the two speeds follows the parabola exactly, so a jump is as high at any tick rate.
    travel[1] = ((rise + velocity[1]) / 2) * dt;
  }

  const vx = mover.stride(world, 0, travel[0], top) ? velocity[0] : 0;
  const vz = mover.stride(world, 2, travel[2], top) ? velocity[2] : 0;
  const vy = mover.slide(world, 1, travel[1]) === 0 ? velocity[1] : 0;
  const footing = vy <= 0 ? mover.footing(world) : 0;

  body.x = mover.at[0];
  body.y = mover.at[1];
  body.z = mover.at[2];
  body.vx = vx + 0;
  body.vy = footing === 0 ? vy + 0 : 0;
  body.vz = vz + 0;
  if (footing !== UNKNOWN) body.grounded = footing === SOLID;
}
