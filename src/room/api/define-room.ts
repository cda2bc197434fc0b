import { demandGame } from "../../schema/game.ts";
import type { Fields, Game } from "../../schema/infer.ts";
import type { Config } from "../core/config.ts";
import { configure } from "./configure.ts";
import type { RoomOptions } from "./options.ts";
import type { Room } from "./types.ts";

/** What `defineRoom` returns. `$types` only carries types. */
export interface Rules<G extends Game = Game, M = unknown, A = unknown, T = unknown, B = unknown> {
  readonly game: G;
  /** The checked rules, for Edgeroom's own use. */
  readonly $: Config;
  readonly $types?: { memory: M; actions: A; tasks: T; tables: B };
}

/** The room that some rules are given. */
export type RoomOf<R> = R extends Rules<infer G, infer M, infer A, infer T, infer B> ? Room<G, M, A, T, B> : never;

/** Defines what runs only in the room: its hooks, commands, actions, world and who may see what. */
export function defineRoom<
  G extends Game,
  M = undefined,
  A = Record<never, never>,
  T = Record<never, never>,
  V = unknown,
  B extends Record<string, Fields> = Record<never, never>,
>(game: G, options: RoomOptions<NoInfer<G>, M, A, T, V, B>): Rules<G, M, A, T, B> {
  demandGame(game, "defineRoom");
  return Object.freeze({ game, $: configure(game.$, options) });
}
