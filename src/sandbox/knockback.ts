// `walk` carries a knock only for an agent with friction, and friction also makes it slow to start and stop. So a body has
// friction only while it reels from a hit, and otherwise goes at once as it is steered.
import { type Agent, type ReadonlyWorld, walk } from "edgeroom/voxel";

type Knockable = Parameters<typeof walk>[2] & { reelingTicks: number };
type Intent = Parameters<typeof walk>[3];

/** This takes a standing body 2.5 cells in half a second, which is 10 ticks. */
const KNOCK = { speed: 10, lift: 5, friction: 20, ticks: 10 };

/** Knocks a body along the ground in the direction of `vx` and `vz`. Knocks do not add up, so a crowd throws nobody far. */
export function knockBack(body: Knockable, { vx, vz }: { vx: number; vz: number }): void {
  const scale = KNOCK.speed / Math.max(Math.hypot(vx, vz), 1);
  body.vx = vx * scale;
  body.vz = vz * scale;
  if (body.grounded) body.vy = KNOCK.lift;
  body.reelingTicks = KNOCK.ticks;
}

export function halt(body: Knockable): void {
  Object.assign(body, { vx: 0, vy: 0, vz: 0, reelingTicks: 0 });
}

export function walkOrReel(world: ReadonlyWorld, agent: Agent, body: Knockable, intent: Intent, dt: number): void {
  const isReeling = body.reelingTicks > 0;
  if (isReeling) body.reelingTicks -= 1;
  walk(world, isReeling ? { ...agent, friction: KNOCK.friction } : agent, body, intent, dt);
}
