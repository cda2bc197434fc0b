// The room's scratch state. Hibernation wipes it, so it holds only what can start again from nothing.
import type { Entity, Player, Room } from "edgeroom";
import type { Point, World } from "edgeroom/voxel";
import type { SandboxGame } from "./game.ts";
import type { tables } from "./tables.ts";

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

export type Sandbox = Room<SandboxGame, ReturnType<typeof createMemory>, unknown, unknown, typeof tables>;
/** The part of the room that a page has too, when it predicts a command. */
export type SharedSandbox = Pick<Sandbox, "world" | "all" | "near" | "spawn">;
export type Guest = Player<SandboxGame>;
export type Hero = Entity<SandboxGame, "hero">;
export type Creature = Entity<SandboxGame, "creature">;
export type Portal = Entity<SandboxGame, "portal">;
export type Door = Entity<SandboxGame, "door">;
export type Boat = Entity<SandboxGame, "boat">;
export type Snowball = Entity<SandboxGame, "snowball">;
