// How the manual says to type a helper. It is compiled with the source, and never run.
import { defineGame, defineRoom, type Game, type RoomOf, type Rules, t } from "edgeroom";
import type { JoinOptions } from "edgeroom/client";
import { type TestRoom, testRoom } from "edgeroom/testing";

const game = defineGame({
  name: "farm",
  entities: { plot: { crop: t.struct({ kind: t.string(), water: t.optional(t.int()) }) } },
  commands: { sow: {}, weed: {} },
  settings: { size: t.int() },
  joinArgs: { side: t.enum(["north", "south"]) },
});

function sow(room: RoomOf<typeof rules>): void {
  const plot = room.spawn("plot", { crop: { kind: "rye" } });
  plot.crop = { kind: "oats" };
  room.schedule(1000, "ripen", { plot });
  room.spawn("plot", room.fields(plot));
  // @ts-expect-error there is no such action
  room.schedule(1000, "typo");
  // @ts-expect-error kind is not optional
  plot.crop = { water: 1 };
}

export const rules = defineRoom(game, {
  world: {
    bounds: { min: [0, 0, 0], max: [9, 9, 9] },
    generate(chunk) {
      chunk.settings.size satisfies number;
    },
  },
  commands: {
    sow(room) {
      sow(room);
    },
    weed(room) {
      room.atomic(() => room.all("plot").length) satisfies number;
    },
  },
  actions: { ripen: { args: { plot: t.ref("plot") }, run() {} } },
  tasks: { report: { args: {}, run: async (_args, { signal }) => signal.aborted } },
  migrateData: ({ kind, fields }) => (kind === "timer" ? fields : null),
});

export const named: [Game, Rules, JoinOptions<typeof game>] = [game, rules, { args: { side: "north" } }];

export async function play(): Promise<TestRoom<typeof game>> {
  const sim = testRoom(rules, { strict: true });
  // @ts-expect-error there is no such action
  await sim.act("typo");
  sim.errors[0].where satisfies string | undefined;
  return sim;
}
