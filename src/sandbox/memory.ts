// The room's scratch state. Hibernation wipes it, so it holds only what can start again from nothing.
import type { Point, World } from "edgeroom/voxel";

/** What a creature is in the middle of. */
export interface Errand {
  search: ReturnType<World["startPath"]> | undefined;
  /** The cells still to visit, the next one last. */
  route: Point[];
  /** Ticks until it gives up on the next cell, or, with no route, until it sets off again. */
  patience: number;
}

export function createMemory() {
  return {
    /** When a player last moved. */
    stirredAt: 0,
    /** By creature id. */
    errands: new Map<number, Errand>(),
    /** By player id, then by action: when that allowance will be whole again. */
    allowances: new Map<string, Map<string, number>>(),
    /** The ids of the players who have stepped into the portal, and not yet out. */
    inPortal: new Set<string>(),
  };
}
