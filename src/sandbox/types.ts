// Short names for this game's room, players and entities.
import type { Entity, Player, Room } from "edgeroom";
import type { SandboxGame } from "./game.ts";
import type { createMemory } from "./memory.ts";
import type { tables } from "./tables.ts";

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
