// Never run: tsc checks that each line here compiles, or fails to, as it says.
import { defineGame, defineMove, type RoomError, t } from "edgeroom";
import type { ClientEntity, ClientRoom } from "edgeroom/client";
import { useEntities, useEntity, useEvent, useRoom } from "edgeroom/react";
import { expectTypeOf } from "vitest";

const game = defineGame({
  name: "typed",
  entities: {
    hero: {
      ...t.position(),
      gold: t.int({ visibleTo: "owner" }),
      luck: t.float({ visibleTo: "server" }),
      bag: t.map(t.int()),
      target: t.ref("coin"),
    },
    coin: { ...t.position(), value: t.int() },
  },
  avatar: "hero",
  commands: { take: { args: { coin: t.ref("coin") } } },
  events: { paid: { gold: t.int() } },
  joinArgs: { colour: t.enum(["red", "blue"]) },
});
type Game = typeof game;
const move = defineMove(game, () => {});

export function useJoinOptions(url: string | undefined): void {
  useRoom(game, url);
  useRoom(game, null, { move, args: { colour: "red" }, token: async (roomName) => roomName, match: { mode: "duel" } });
  // @ts-expect-error not one of the game's colours
  useRoom(game, url, { args: { colour: "green" } });
  // @ts-expect-error not an option
  useRoom(game, url, { nickname: "Ann" });
}

export function useNarrowing(): void {
  const { room, status, error } = useRoom(game, "/rooms/a");
  expectTypeOf(room).toEqualTypeOf<ClientRoom<Game> | undefined>();
  expectTypeOf(status).toEqualTypeOf<"idle" | "joining" | "connected" | "reconnecting" | "closed">();
  expectTypeOf(error).toEqualTypeOf<RoomError | undefined>();
  if (status === "connected") expectTypeOf(room).toEqualTypeOf<ClientRoom<Game>>();
}

export function useSnapshots(room: ClientRoom<Game> | undefined): void {
  const coins = useEntities(room, "coin");
  const hero = useEntity(room, room?.avatar);
  expectTypeOf(coins).toEqualTypeOf<readonly ClientEntity<Game, "coin">[]>();
  expectTypeOf(hero).toEqualTypeOf<ClientEntity<Game, "hero"> | undefined>();
  expectTypeOf(useEntity(room, hero?.target)).toEqualTypeOf<ClientEntity<Game, "coin"> | undefined>();
  expectTypeOf(useEntity(room, coins[0])).toEqualTypeOf<ClientEntity<Game, "coin"> | undefined>();
  expectTypeOf(room?.pose(coins[0]).x).toEqualTypeOf<number | undefined>();
  void room?.call("take", { coin: coins[0] });
  // @ts-expect-error not a type of the game
  useEntities(room, "dragon");
  // @ts-expect-error a snapshot cannot be written
  coins[0].value = 1;
  // @ts-expect-error and neither can its map
  hero?.bag.set("rope", 1);
  // @ts-expect-error a server field
  void hero?.luck;
}

export function useEvents(room: ClientRoom<Game> | undefined): void {
  useEvent(room, "paid", (payload) => expectTypeOf(payload).toEqualTypeOf<{ readonly gold: number }>());
  // @ts-expect-error not an event of the game
  useEvent(room, "robbed", () => {});
}
