// Never run: tsc checks that each line here compiles, or fails to, as it says.
import { defineGame, defineMove, defineRoom, type Entity, type Player, type Ref, type Room, t } from "edgeroom";
import type { ClientEntity, ClientRoom } from "edgeroom/client";
import { testRoom } from "edgeroom/testing";
import { expectTypeOf } from "vitest";

const game = defineGame({
  name: "typed",
  entities: {
    hero: {
      ...t.body(),
      mood: t.enum(["calm", "cross"]),
      gold: t.int({ visibleTo: "owner" }),
      plan: t.optional(t.string({ visibleTo: "team" })),
      luck: t.float({ visibleTo: "server" }),
      bag: t.list(t.struct({ coin: t.ref("coin"), count: t.int() })),
    },
    coin: { ...t.position(), value: t.int() },
  },
  avatar: "hero",
  input: { dx: t.fixed(), jump: t.trigger() },
  commands: { take: { args: { coin: t.ref("coin"), times: t.int({ default: 1 }) }, returns: t.int() }, wave: {} },
  events: { paid: { gold: t.int() } },
  materials: { stone: { solid: true } },
  settings: { hard: t.bool() },
});
type Game = typeof game;

// @ts-expect-error a reserved name
defineGame({ name: "a", entities: { a: { id: t.int() } } });
// @ts-expect-error a reference to no type
defineGame({ name: "a", entities: { a: { b: t.ref("c") } } });
// @ts-expect-error an avatar of no type
defineGame({ name: "a", entities: { a: {} }, avatar: "b" });
// @ts-expect-error a default of another type
t.enum(["a"], { default: "b" });

const move = defineMove(game, (hero, input, { dt }) => {
  hero.x += input.dx * dt;
  expectTypeOf(input.jump).toEqualTypeOf<boolean>();
  // @ts-expect-error not volatile
  hero.gold = 1;
  // @ts-expect-error a server field
  hero.luck;
});

function pay(room: Room<Game>, player: Player<Game>, coin: Entity<Game, "coin">): number {
  room.emit("paid", { gold: coin.value }, { to: player });
  room.destroy(coin);
  return room.all("coin").length;
}

function describe(entity: Entity<Game>): number {
  return entity.type === "hero" ? entity.luck : entity.value;
}

const rules = defineRoom(game, {
  move,
  memory: () => ({ visits: 0 }),
  visible: { coin: (room, coin, player) => coin.value > room.memory.visits && player.avatar?.mood === "calm" },
  onJoin(room, player) {
    const hero = room.spawn("hero", { mood: "calm" }, { owner: player });
    player.avatar = hero;
    expectTypeOf(hero.bag).toEqualTypeOf<readonly { readonly coin: Ref<"coin"> | null; readonly count: number }[]>();
    expectTypeOf(room.get(hero.bag[0].coin)).toEqualTypeOf<Entity<Game, "coin"> | undefined>();
    expectTypeOf(room.memory).toEqualTypeOf<{ visits: number }>();
    expectTypeOf(room.settings.hard).toEqualTypeOf<boolean>();
    room.near([0, 0, 0], 1).map(describe);
    room.schedule(1, "expire", { coin: room.spawn("coin") });
    room.schedule(1, "dawn");
    room.startTask("rank", { name: player.name });
    // @ts-expect-error no such action
    room.schedule(1, "dusk");
    // @ts-expect-error its arguments are missing
    room.schedule(1, "expire");
    // @ts-expect-error an argument of another type
    room.startTask("rank", { name: 1 });
    // @ts-expect-error not one of the enum
    hero.mood = "glad";
    // @ts-expect-error no such field
    room.spawn("coin", { worth: 1 });
    // @ts-expect-error no such material
    room.world.set(0, 0, 0, "cheese");
    // @ts-expect-error not the avatar's type
    player.avatar = room.spawn("coin");
  },
  commands: {
    take: (room, player, { coin, times }) => times * pay(room, player, coin),
    wave() {},
  },
  actions: {
    dawn: { args: {}, run: (room) => room.memory.visits++ },
    expire: {
      args: { coin: t.ref("coin") },
      run(room, { coin }) {
        expectTypeOf(coin).toEqualTypeOf<Entity<Game, "coin">>();
        room.schedule(coin.value, "dawn");
      },
    },
  },
  tasks: {
    rank: {
      args: { name: t.string() },
      returns: t.int(),
      run: async ({ name }) => name.length,
      done(room, result, { name }) {
        expectTypeOf(result).toEqualTypeOf<number>();
        room.memory.visits = result + name.length;
      },
    },
  },
});

// @ts-expect-error a command has no handler
defineRoom(game, { commands: { wave() {} } });
// @ts-expect-error a result of another type
defineRoom(game, { commands: { wave() {}, take: () => "1" } });
// @ts-expect-error a hook cannot be async
defineRoom(game, { commands: { wave() {}, take: () => 1 }, async onTick() {} });

export async function play(): Promise<void> {
  const sim = testRoom(rules, { settings: { hard: true } });
  expectTypeOf(sim.run((room) => room.memory.visits)).toEqualTypeOf<number>();
  const client: ClientRoom<Game> = await sim.join("ann", { move });
  const hero: ClientEntity<Game, "hero"> = client.all("hero")[0];
  expectTypeOf(hero.gold).toEqualTypeOf<number | undefined>();
  expectTypeOf(hero.plan).toEqualTypeOf<string | undefined>();
  expectTypeOf(client.pose(hero).yaw).toEqualTypeOf<number>();
  expectTypeOf(await client.call("take", { coin: client.all("coin")[0] })).toEqualTypeOf<number>();
  await client.call("wave");
  client.onEvent("paid", ({ gold }) => expectTypeOf(gold).toEqualTypeOf<number>());
  // @ts-expect-error a server field
  hero.luck;
  // @ts-expect-error a client cannot write
  hero.x = 1;
  // @ts-expect-error an entity of another type
  await client.call("take", { coin: hero });
  // @ts-expect-error no such input
  client.setInput({ dy: 1 });
  // @ts-expect-error a client's world is read-only
  client.world.set(0, 0, 0, "stone");
}
