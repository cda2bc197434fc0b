import { demandGame } from "../../schema/game.ts";
import type { Fields, Game } from "../../schema/infer.ts";
import type { Config } from "../core/config.ts";
import { configure } from "./configure.ts";
import type { RoomOptions } from "./options.ts";
import type { Room } from "./types.ts";

/** A room's rules, as `defineRoom` returns them. `roomObject` and `testRoom` run them. */
export interface Rules<G extends Game = Game, M = unknown, A = unknown, T = unknown, B = unknown> {
  /** The game that they are for. */
  readonly game: G;
  /** The checked rules, for Edgeroom's own use. */
  readonly $: Config;
  /** Only carries types. */
  readonly $types?: { memory: M; actions: A; tasks: T; tables: B };
}

/**
 * The type of `room` under some rules, with their memory, actions, tasks and tables.
 *
 * @example function endRound(room: RoomOf<typeof rules>): void {}
 */
export type RoomOf<R> = R extends Rules<infer G, infer M, infer A, infer T, infer B> ? Room<G, M, A, T, B> : never;

/**
 * Defines what runs only in the room: its hooks, commands, actions, world and who may see what.
 *
 * @example
 * export const rules = defineRoom(game, {
 *   onJoin(room, player) {
 *     player.avatar = room.spawn("hero", {}, { owner: player });
 *   },
 *   commands: { take: (room, _player, { coin }) => room.destroy(coin) },
 * });
 */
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
