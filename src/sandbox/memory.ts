// The room's scratch state. Hibernation wipes it, so it holds only what can start again from nothing.
import type { Entity, Player, Room } from "edgeroom";
import type { Point, World } from "edgeroom/voxel";
import type { Game } from "./game.ts";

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
  };
}

export type Sandbox = Room<Game, ReturnType<typeof createMemory>>;
export type Guest = Player<Game>;
export type Hero = Entity<Game, "hero">;
export type Creature = Entity<Game, "creature">;
export type Door = Entity<Game, "door">;
