// Never run: tsc checks that each line here compiles, or fails to, as it says.
import { defineGame, defineRoom, type Room, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expectTypeOf } from "vitest";

const game = defineGame({
  name: "mine",
  entities: { hero: { bag: t.map(t.int(), { visibleTo: "owner" }), shelves: t.list(t.map(t.bool())) } },
  avatar: "hero",
  commands: { trade: { args: { offer: t.map(t.int()) }, returns: t.map(t.string()) } },
});
const profile = { kills: t.int({ index: true }), bag: t.map(t.int()) };

type Profiles = Room<typeof game, unknown, unknown, unknown, { profile: typeof profile }>["tables"]["profile"];

const killsIn = (table: Profiles, id: string) => table.get(id)?.kills;
const tickOf = (room: Room<typeof game>) => room.tick;

const rules = defineRoom(game, {
  tables: { profile },
  onJoin(room, player) {
    const hero = room.spawn("hero", { bag: room.tables.profile.get(player.id)?.bag ?? { torch: 1 } });
    expectTypeOf(hero.bag).toEqualTypeOf<Map<string, number>>();
    expectTypeOf(hero.shelves[0]).toEqualTypeOf<ReadonlyMap<string, boolean>>();
    expectTypeOf(killsIn(room.tables.profile, player.id)).toEqualTypeOf<number | undefined>();
    room.tables.profile.set(player.id, { bag: hero.bag, kills: tickOf(room) });
    const page = room.tables.profile.list({ by: "kills", descending: true });
    room.tables.profile.list({ by: "kills", after: page.at(-1) });
    // @ts-expect-error no index
    room.tables.profile.list({ by: "bag" });
    // @ts-expect-error no such field
    room.tables.profile.set(player.id, { kils: 1 });
    // @ts-expect-error no such table
    room.tables.guilds;
    // @ts-expect-error a value of another type
    hero.bag.set("bread", "3");
  },
  commands: {
    trade(_room, _player, { offer }) {
      expectTypeOf(offer).toEqualTypeOf<ReadonlyMap<string, number>>();
      return { bread: "sold" };
    },
  },
});

export async function play(): Promise<void> {
  const sim = testRoom(rules);
  expectTypeOf(sim.run((room) => room.tables.profile.get("ann")?.kills)).toEqualTypeOf<number | undefined>();
  const client = await sim.join("ann");
  expectTypeOf(client.avatar?.bag).toEqualTypeOf<ReadonlyMap<string, number> | undefined>();
  expectTypeOf(await client.call("trade", { offer: { torch: 1 } })).toEqualTypeOf<ReadonlyMap<string, string>>();
}
