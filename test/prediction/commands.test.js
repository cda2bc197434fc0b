import { defineCommands, RoomError } from "edgeroom";
import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { film } from "../feel/range.js";
import { arrive, DOORWAY, game, harbour, harbourRules, listen, move, refuse, shared } from "./harbour.js";

const codeOf = (answer) =>
  answer.then(
    () => "ok",
    ({ code }) => code,
  );
const names = (client) => client.all("pet").map(({ name }) => name);

test("PR1: a block shows in the frame of the call, stays through its answer, and is announced once", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  const answer = ann.call("build", { x: 2, y: 0, z: 5 });
  expect(ann.world.get(2, 0, 5).name).toBe("wood");
  expect(heard).toEqual(["chunk 0,0,0"]);
  const frames = await film(sim, 600, () => ann.world.get(2, 0, 5).name);
  await answer;
  expect(new Set(frames)).toEqual(new Set(["wood"]));
  expect(heard).toEqual(["chunk 0,0,0"]);
  expect(ann.stats.rejected).toEqual({});
});

test("PR1: another player's block in the same chunk arrives beneath a guess", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  sim.run((room) => room.world.set(4, 0, 5, "stone"));
  await sim.settle(ann.call("build", { x: 2, y: 0, z: 5 }));
  expect([2, 4].map((x) => ann.world.get(x, 0, 5).name)).toEqual(["wood", "stone"]);
  expect(heard).toEqual(["chunk 0,0,0", "chunk 0,0,0"]);
  expect(ann.stats.rejected).toEqual({});
});

test("PR1: the avatar collides with a block that it has just placed, with no correction", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  ann.setInput({ dx: 1 });
  await film(sim, 100, () => ann.pose(ann.avatar));
  void ann.call("build", { x: 2, y: 0, z: 0 });
  const frames = await film(sim, 1000, () => ann.pose(ann.avatar).x);
  expect(Math.max(...frames)).toBe(2 - 20 / 64);
  expect(ann.stats.corrections).toBe(0);
});

test("PR1: a block placed where the avatar has just been does not reach back into its past", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  ann.setInput({ dx: 1 });
  while (ann.pose(ann.avatar).x < 3.4) await sim.advance(16);
  void ann.call("build", { x: 2, y: 0, z: 0 });
  const frames = await film(sim, 600, () => ann.pose(ann.avatar));
  expect(frames.every(({ y, z }) => y === 0 && z === 0.5)).toBe(true);
  expect(ann.stats.corrections).toBe(0);
});

test("PR1: fields, a map and a destroy show at once, are never doubled, and are announced once", async () => {
  const sim = harbour();
  sim.run((room) => [3, 4].map((value) => room.spawn("coin", { value })));
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  const coins = ann.all("coin");
  const answers = [ann.call("take", { coin: coins[0] })];
  expect({ gold: ann.avatar.gold, alive: coins[0].alive, found: ann.get(coins[0]) }).toEqual({ gold: 3, alive: false });
  expect(await film(sim, 100, () => ann.avatar.gold)).not.toContain(0);
  answers.push(ann.call("take", { coin: coins[1] }));
  const { bag } = ann.avatar;
  const frames = await film(
    sim,
    600,
    () => `${ann.avatar.gold} ${ann.avatar.bag.get("coins")} ${ann.all("coin").length}`,
  );
  expect(new Set(frames)).toEqual(new Set(["7 2 0"]));
  expect(await Promise.all(answers)).toEqual([3, 7]);
  expect(() => bag.set("coins", 9)).toThrow();
  expect(ann.avatar).not.toHaveProperty("luck");
  const once = ["change hero bag,gold", "despawn coin destroyed"];
  expect(heard.toSorted()).toEqual([...once, ...once].sort());
});

test("PR1: a refused guess vanishes and leaves nothing", async () => {
  const sim = harbour({ commands: { take: refuse, shoot: refuse, build: refuse, swing: refuse } });
  sim.run((room) => {
    room.spawn("coin", { value: 3 });
    room.world.occupy(room.spawn("door"), [DOORWAY], "wood");
  });
  const ann = await arrive(sim, "ann");
  const [coin, door] = [ann.first("coin"), ann.first("door")];
  const isShut = () => ann.world.raycast([0.5, 1, 0.5], [1, 0, 0], { maxDistance: 9 }).status === "hit";
  const state = () =>
    structuredClone({
      all: ["hero", "coin", "door", "arrow"].map((type) => ann.all(type)),
      cell: ann.world.get(2, 0, 5),
      shut: isShut(),
    });
  const before = state();
  const heard = listen(ann);
  const calls = [
    ann.call("take", { coin }),
    ann.call("shoot"),
    ann.call("build", { x: 2, y: 0, z: 5 }),
    ann.call("swing", { door }),
  ];
  const arrow = ann.first("arrow");
  expect(isShut()).toBe(false);
  heard.length = 0;
  expect(await sim.settle(Promise.all(calls.map(codeOf)))).toEqual(["no", "no", "no", "no"]);
  expect(state()).toEqual(before);
  expect(ann.first("coin")).toBe(coin);
  expect(arrow.alive).toBe(false);
  expect(heard.toSorted()).toEqual([
    "change door open",
    "change hero bag,gold",
    "chunk 0,0,0",
    "despawn arrow mispredicted",
    "spawn coin",
  ]);
});

test("PR1: when the room gives another value, that is announced as one more change", async () => {
  const take = (room, player, args) => {
    args.coin.value *= 2;
    return shared.take(room, player, args);
  };
  const sim = harbour({ commands: { take } });
  sim.run((room) => room.spawn("coin", { value: 3 }));
  const ann = await arrive(sim, "ann");
  const answer = ann.call("take", { coin: ann.first("coin") });
  const heard = listen(ann);
  await sim.settle(answer);
  expect(ann.avatar.gold).toBe(6);
  expect(heard).toEqual(["change hero gold"]);
});

test("PR1: a guess vanishes as soon as a frame shows that another player has been quicker", async () => {
  const sim = harbour();
  const coin = sim.run((room) => room.spawn("coin", { value: 3 }));
  const ann = await arrive(sim, "ann");
  sim.run((room) => room.destroy(coin));
  const heard = listen(ann);
  expect(await sim.settle(codeOf(ann.call("take", { coin: ann.first("coin") })))).toBe("stale_entity");
  expect(ann.avatar.gold).toBe(0);
  expect(heard).toEqual(["despawn coin destroyed", "change hero bag,gold", "change hero bag,gold"]);
});

test("PR1: a guess that throws shows nothing, and its call is still sent", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  sim.run((room) => (room.first("hero").gold = 5));
  const heard = listen(ann);
  const answer = ann.call("spend", { gold: 2 });
  expect({ heard, cell: ann.world.get(0, 5, 0).name, coins: ann.all("coin") }).toEqual({
    heard: [],
    cell: "air",
    coins: [],
  });
  await sim.settle(answer);
  expect({ gold: ann.avatar.gold, cell: ann.world.get(0, 5, 0).name }).toEqual({ gold: 3, cell: "wood" });
});

test("a fault in a guess is reported once, and outside a guess the world stays read-only", async () => {
  const sim = harbour();
  let kept;
  const build = (room) => {
    kept = room.world;
    room.schedule(1, "later");
  };
  const ann = await arrive(sim, "ann", { predict: { build } });
  const heard = listen(ann);
  await sim.settle(ann.call("build", { x: 2, y: 0, z: 5 }));
  expect(heard).toEqual(["error room.schedule is not a function", "chunk 0,0,0"]);
  expect(() => kept.set(1, 1, 1, "wood")).toThrow(expect.objectContaining({ code: "read_only" }));
});

test("PR1: spawns have negative ids, and become the real entities by type and order as the same objects", async () => {
  const adopt = (room, player, args) => {
    room.spawn("coin");
    shared.adopt(room, player, args);
  };
  const sim = harbour({ commands: { adopt } });
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  const answer = ann.call("adopt", { names: ["Rex", "Tom"] });
  const [rex, tom] = ann.all("pet");
  expect([rex, tom].map(({ id }) => id < 0)).toEqual([true, true]);
  expect(rex).toMatchObject({ name: "Rex", secret: 5, ownerId: "ann", alive: true });
  expect(ann.get(ann.avatar.pet)).toBe(tom);
  expect(new Set(await film(sim, 600, () => names(ann).join()))).toEqual(new Set(["Rex,Tom"]));
  await answer;
  for (const real of sim.run((room) => room.all("pet"))) expect(ann.get(real)).toBe(real.name === "Rex" ? rex : tom);
  expect(ann.get(ann.avatar.pet)).toBe(tom);
  expect(heard.filter((line) => line.includes(" pet") && !line.includes("hero"))).toEqual(["spawn pet", "spawn pet"]);
});

test("PR1: a call that names a guess waits for its key, with those behind it, and no guess reaches the room", async () => {
  const ran = [];
  const logged = (name) => (room, player, args) => {
    ran.push(name);
    shared[name](room, player, args);
  };
  const sim = harbour({ commands: { rename: logged("rename"), build: logged("build") } });
  const ann = await arrive(sim, "ann");
  const adopted = ann.call("adopt", { names: ["Rex"] });
  const pet = ann.first("pet");
  const later = [ann.call("rename", { pet, name: "Max" }), ann.call("build", { x: 2, y: 0, z: 5 })];
  expect(pet.name).toBe("Max");
  await sim.settle(adopted);
  expect({ ran, name: pet.name }).toEqual({ ran: [], name: "Max" });
  await sim.settle(Promise.all(later));
  expect({ ran, name: sim.run((room) => room.get(pet).name) }).toEqual({ ran: ["rename", "build"], name: "Max" });
});

test("PR1: a call that names a refused guess gets stale_entity, and the calls behind it run", async () => {
  const sim = harbour({ commands: { adopt: refuse } });
  const ann = await arrive(sim, "ann");
  const adopted = ann.call("adopt", { names: ["Rex"] });
  const pet = ann.first("pet");
  const calls = [adopted, ann.call("rename", { pet, name: "Max" }), ann.call("build", { x: 2, y: 0, z: 5 })];
  expect(await sim.settle(Promise.all(calls.map(codeOf)))).toEqual(["no", "stale_entity", "ok"]);
  expect(await codeOf(ann.call("rename", { pet, name: "Max" }))).toBe("stale_entity");
  expect(ann.get(pet)).toBeUndefined();
});

test("PR1, DS2: a spawn that its caller may not see leaves no key in the answer", async () => {
  const bytesOfAnswer = async (hiddenSpawns) => {
    const adopt = (room) => Array.from({ length: hiddenSpawns }, () => room.spawn("pet"));
    const sim = harbour({ commands: { adopt }, visible: { pet: () => false } });
    const ann = await arrive(sim, "ann");
    const before = ann.stats.bytesIn;
    await sim.settle(ann.call("adopt", { names: ["Rex"] }));
    expect(ann.all("pet")).toEqual([]);
    return ann.stats.bytesIn - before;
  };
  expect(await bytesOfAnswer(3)).toBe(await bytesOfAnswer(0));
});

test("PR1: a guessed position does not flicker back while interpolation catches up, and rounding is no disagreement", async () => {
  const sim = harbour();
  sim.run((room) => room.spawn("crate"));
  const ann = await arrive(sim, "ann");
  const crate = ann.first("crate");
  const heard = listen(ann);
  void ann.call("push", { crate });
  for (const x of await film(sim, 800, () => ann.pose(crate).x)) expect(x).toBeCloseTo(1, 2);
  expect(heard).toEqual(["change crate marks,x"]);
});

test("PR1: a command that moves the avatar runs in its own step, so it brings no correction", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  ann.setInput({ dx: 1 });
  for (let i = 0; i < 8; i++) {
    await film(sim, 130, () => ann.pose(ann.avatar));
    void ann.call("dash");
  }
  await film(sim, 600, () => ann.pose(ann.avatar));
  expect(ann.pose(ann.avatar).x).toBeGreaterThan(8 * 3);
  expect(ann.stats.corrections).toBe(0);
});

test.each([60, 130, 170, 220])("PR1: a guess keeps its object through a crash %i ms after the call", async (ms) => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  const heard = listen(ann);
  const answer = ann.call("adopt", { names: ["Rex"] });
  const pet = ann.first("pet");
  await sim.advance(ms);
  await sim.crash();
  expect(new Set(await film(sim, 3000, () => names(ann).join()))).toEqual(new Set(["Rex"]));
  await answer;
  expect(ann.get(sim.run((room) => room.first("pet")))).toBe(pet);
  expect(heard.filter((line) => line.endsWith("spawn pet"))).toEqual(["spawn pet"]);
});

test("PR1: a guess that ran before a reconnect stays as it is while the snapshot streams", async () => {
  const sim = harbour({
    commands: { adopt: (room, player) => void room.spawn("pet", { name: "Rex", x: 200 }, { owner: player }) },
  });
  sim.run((room) => {
    for (let i = 0; i < 3000; i++) room.spawn("crate", { x: i / 30, marks: Array(10).fill({ at: i }) });
    room.spawn("coin", { x: 150, value: 3 });
  });
  const ann = await arrive(sim, "ann");
  await sim.advance(5000);
  const calls = [ann.call("adopt", { names: ["Rex"] }), ann.call("take", { coin: ann.first("coin") })];
  const pet = ann.first("pet");
  while (sim.run((room) => room.first("coin"))) await sim.advance(10);
  sim.link(ann).cut();
  sim.deliver();
  sim.link(ann).restore();
  const frames = await film(sim, 4000, () => `${names(ann)} ${ann.avatar.gold} ${ann.all("coin").length}`);
  await Promise.all(calls);
  expect(new Set(frames)).toEqual(new Set(["Rex 3 0"]));
  expect(ann.get(sim.run((room) => room.first("pet")))).toBe(pet);
});

test("PR1: guesses go when their player travels or leaves", async () => {
  const dash = (room, player) => room.transfer(player, "island");
  const rules = harbourRules({ commands: { dash } });
  const sims = testRooms(() => rules, { strict: true });
  const ann = await arrive(sims.room("port"), "ann");
  const heard = listen(ann);
  const calls = [ann.call("dash"), ann.call("adopt", { names: ["Rex"] }), ann.call("build", { x: 2, y: 0, z: 5 })];
  expect(await sims.settle(Promise.all(calls.map(codeOf)))).toEqual(["ok", "travelled", "travelled"]);
  await sims.advance(2000);
  expect({ room: ann.name, pets: names(ann), cell: ann.world.get(2, 0, 5).name }).toEqual({
    room: "island",
    pets: [],
    cell: "air",
  });
  expect(heard.filter((line) => line.endsWith("spawn pet"))).toEqual(["spawn pet"]);

  const last = codeOf(ann.call("adopt", { names: ["Tom"] }));
  await sims.settle(ann.leave());
  expect({ code: await last, pets: names(ann) }).toEqual({ code: "outcome_unknown", pets: [] });
  expect(
    sims.room("island").run((room) => room.first("pet").name),
    "a leave does not overtake a call that waits for its step",
  ).toBe("Tom");
});

test("PR1: the guesses that a journey ends are announced as they go, before the next room has answered", async () => {
  const rules = harbourRules({ commands: { dash: (room, player) => room.transfer(player, "island") } });
  const sims = testRooms(() => rules, { strict: true });
  const ann = await arrive(sims.room("port"), "ann");
  void ann.call("dash");
  while (ann.avatar) await sims.advance(10);
  const building = codeOf(ann.call("build", { x: 2, y: 0, z: 5 }));
  const heard = listen(ann);
  expect(await sims.settle(building)).toBe("travelled");
  expect({ room: ann.name, cell: ann.world.get(2, 0, 5).name }).toEqual({ room: "port", cell: "air" });
  expect(heard).toEqual(["chunk 0,0,0"]);
});

test("a call from inside a callback is announced after that callback", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  ann.on("spawn", (pet) => pet.type === "pet" && void ann.call("rename", { pet, name: "Max" }));
  const heard = listen(ann);
  await sim.settle(ann.call("adopt", { names: ["Rex"] }));
  await sim.advance(1000);
  expect(heard.filter((line) => !line.includes("hero"))).toEqual(["spawn pet", "change pet name"]);
  expect(sim.run((room) => room.first("pet").name)).toBe("Max");
});

test("predict works with no move and no motion, and then commands do not wait for a step", async () => {
  const sim = harbour();
  const ann = await sim.join("ann", { predict: shared });
  const answer = ann.call("adopt", { names: ["Rex"] });
  const pet = ann.first("pet");
  await sim.step(2);
  expect(pet.id).toBeGreaterThanOrEqual(0);
  await answer;
});

test("FL5: a step far in the future holds a command for a second at most", async () => {
  const sim = harbour();
  const ann = await sim.join("ann", { move });
  const { decodeWire2Message, encodeWire2Message } = await import("../../src/protocol/wire-2/messages.ts");
  sim.link(ann).tamperUp = (bytes) => {
    const message = decodeWire2Message(bytes);
    const commands = message.commands?.map(([sequence, name, args, tick]) => [
      sequence,
      name,
      args.unpack(),
      tick,
      2 ** 40,
    ]);
    return [{ bytes: encodeWire2Message({ ...message, commands }).slice() }];
  };
  let answered = false;
  void ann.call("shoot").then(() => (answered = true));
  await sim.advance(900);
  expect(answered).toBe(false);
  await sim.advance(200);
  expect(answered).toBe(true);
});

test.each([
  [{ fly() {} }, /commands.*fly/],
  [{ shoot: 3 }, /commands\.shoot must be a function/],
  [{ async shoot() {} }, /cannot be async/],
])("defineCommands and predict refuse %o", async (commands, message) => {
  expect(() => defineCommands(game, commands)).toThrow(message);
  await expect(harbour().join("ann", { predict: commands })).rejects.toThrow(RoomError);
});
