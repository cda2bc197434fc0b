// Never run: tsc checks that each line here compiles, or fails to, as it says.
import { defineGame, defineRoom, type Entity, t } from "edgeroom";
import { testRooms } from "edgeroom/testing";
import { roomObject } from "edgeroom/worker";
import { expectTypeOf } from "vitest";

const game = defineGame({
  name: "realm",
  entities: { hero: { gold: t.int() }, sword: { edge: t.int() } },
  avatar: "hero",
  commands: { enter: {}, rest: { returns: t.int() } },
  messages: { score: { points: t.int() }, gift: { sword: t.ref("sword") } },
  joinArgs: { door: t.string() },
});
type Game = typeof game;

const town = defineRoom(game, {
  commands: {
    enter: (room, player) =>
      room.transfer(player, "dungeon-7", { carry: room.owned(player.id, "sword"), args: { door: "a" } }),
    rest: () => 1,
  },
  messages: {
    score(_room, { points }, { from, entities }) {
      expectTypeOf(points).toEqualTypeOf<number>();
      expectTypeOf(from).toEqualTypeOf<string>();
      expectTypeOf(entities).toEqualTypeOf<Entity<Game>[]>();
    },
    gift: (_room, { sword }) => void expectTypeOf(sword).toEqualTypeOf<Entity<Game, "sword"> | null>(),
  },
  actions: { open: { args: { wide: t.bool() }, run() {} } },
  onUndelivered(_room, letter) {
    if (letter.name === "score") expectTypeOf(letter.args.points).toEqualTypeOf<number>();
  },
  onLeave: (_room, _player, { travelledTo }) => void expectTypeOf(travelledTo).toEqualTypeOf<string | undefined>(),
});

const dungeon = defineRoom(game, {
  partial: true,
  commands: { rest: (_room, { avatar }) => avatar?.gold ?? 0 },
  actions: { flood: { args: {}, run() {} } },
  onArrive(room) {
    room.send("town", "score", { points: 1 });
    // @ts-expect-error no such message
    room.send("town", "scroe", { points: 1 });
    // @ts-expect-error an argument of another type
    room.send("town", "score", { points: "1" });
  },
});
defineRoom(game, { partial: true });
// @ts-expect-error only partial rules may leave a command out
defineRoom(game, { commands: { rest: () => 1 } });
// @ts-expect-error no such message
defineRoom(game, { partial: true, messages: { scroe() {} } });

const rulesFor = (name: string) => (name === "town" ? town : name.startsWith("dungeon-") ? dungeon : undefined);

export async function play(): Promise<void> {
  const stub = new (roomObject(rulesFor))(undefined, undefined);
  await stub.act("open", { wide: true });
  await stub.act("flood");
  // @ts-expect-error no rules have that action
  await stub.act("close");
  const rooms = testRooms(rulesFor);
  const ann = await rooms.room("town").join("ann", { token: (roomName) => roomName });
  ann.on("travel", (name) => expectTypeOf(name).toEqualTypeOf<string>());
  expectTypeOf(await rooms.settle(ann.call("rest"))).toEqualTypeOf<number>();
  expectTypeOf(rooms.room("town").run((room) => room.all("hero")[0].gold)).toEqualTypeOf<number>();
  rooms.room("town").run((room) => room.send("dungeon-1", "score", { points: 1 }));
  rooms.link("town", "dungeon-1").loseReplies();
  rooms.link(ann).stall();
}
