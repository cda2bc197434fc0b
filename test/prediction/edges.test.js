// Where a guess meets something else: a held call, a map, a snapshot, or an entity that does not last.
import { defineCommands, defineGame, defineMove, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { film } from "../feel/range.js";
import { arrive, harbour, listen, motion, move, shared } from "./harbour.js";

function reconnect(sim, client) {
  sim.link(client).cut();
  sim.deliver();
  sim.link(client).restore();
}

test.each([10, 40, 60])("PR1: a call that waits for a key does not jolt a walker, at %i ms each way", async (ms) => {
  const sim = harbour();
  const ann = await sim.join("ann", { move, motion, predict: shared });
  await sim.step(5);
  sim.link(ann).delay(ms);
  reconnect(sim, ann);
  await sim.advance(2000);
  ann.setInput({ dx: 1 });
  await film(sim, 1000, () => ann.pose(ann.avatar));
  for (let pets = 0; pets < 6; pets++) {
    void ann.call("adopt", { names: ["Rex"] });
    void ann.call("rename", { pet: ann.get(ann.avatar.pet), name: "Max" });
    await film(sim, 710, () => ann.pose(ann.avatar));
  }
  expect(ann.all("pet").map(({ name }) => name)).toEqual(Array(6).fill("Max"));
  expect(ann.stats.corrections).toBe(0);
});

test("PR1: a guess keeps the answered one beneath it while a snapshot has yet to reach their entity", async () => {
  const sim = harbour();
  sim.run((room) => {
    for (let i = 0; i < 3000; i++) room.spawn("crate", { x: i / 30, marks: Array(10).fill({ at: i }) });
  });
  const ann = await arrive(sim, "ann");
  await sim.advance(5000);
  const [crate] = ann.all("crate").toSorted((a, b) => b.x - a.x);
  void ann.call("push", { crate });
  while (sim.run((room) => room.get(crate).x < 100.5)) await sim.advance(10);
  reconnect(sim, ann);
  void ann.call("push", { crate });
  expect(new Set(await film(sim, 4000, () => Math.round(crate.x)))).toEqual(new Set([102]));
});

test("PR1: a field that refers to a guess is announced once", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  await sim.settle(ann.call("adopt", { names: ["Rex"] }));
  expect(heard).toEqual(["change hero pet", "spawn pet"]);
  expect(ann.avatar.pet.id).toBeGreaterThanOrEqual(0);
});

test("PR1: an arrow that the room spawns and destroys in one tick was not mispredicted", async () => {
  const sim = harbour({
    onTick(room) {
      for (const arrow of room.all("arrow")) room.destroy(arrow);
    },
  });
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  await sim.settle(ann.call("shoot"));
  expect(heard).toEqual(["spawn arrow", "despawn arrow destroyed"]);
});

const game = defineGame({
  name: "cellar",
  entities: {
    hero: { ...t.body(), bag: t.map(t.int()), cooldowns: t.map(t.int(), { volatile: true }) },
    chest: { bag: t.map(t.int()) },
  },
  avatar: "hero",
  input: { dx: t.fixed() },
  commands: { pack: {}, loot: {} },
});

const predicted = {
  move: defineMove(game, (hero, { dx }) => {
    if (dx) hero.cooldowns.set("dash", 5);
    hero.x += dx;
  }),
  predict: defineCommands(game, {
    pack(_room, { avatar }) {
      avatar.bag = { torch: 1 };
      avatar.bag.set("bread", 2);
    },
    loot(room, { avatar }) {
      avatar.bag = room.first("chest").bag;
      room.first("chest").bag.clear();
    },
  }),
};

async function enterCellar() {
  const onJoin = (room, player) => {
    player.avatar = room.spawn("hero", {}, { owner: player });
    room.spawn("chest", { bag: { gold: 5 } });
  };
  const sim = testRoom(defineRoom(game, { move: predicted.move, commands: predicted.predict, onJoin }), {
    strict: true,
  });
  const ann = await sim.join("ann", predicted);
  return { sim, ann, heard: listen(ann) };
}

test("move edits a volatile map on the client as it does in the room", async () => {
  const { sim, ann, heard } = await enterCellar();
  ann.setInput({ dx: 1 });
  await film(sim, 1000, () => ann.pose(ann.avatar));
  expect(heard.filter((line) => line.startsWith("error"))).toEqual([]);
  expect([ann.avatar.cooldowns.get("dash"), ann.stats.corrections]).toEqual([5, 0]);
});

test.each([
  ["pack", { torch: 1, bread: 2 }, ["change hero bag"]],
  ["loot", { gold: 5 }, ["change chest bag", "change hero bag"]],
])("a guess copies a map that it assigns, as the room does: %s", async (command, bag, callbacks) => {
  const { sim, ann, heard } = await enterCellar();
  const answer = ann.call(command);
  expect(Object.fromEntries(ann.avatar.bag)).toEqual(bag);
  await sim.settle(answer);
  expect(heard.toSorted()).toEqual(callbacks);
});
