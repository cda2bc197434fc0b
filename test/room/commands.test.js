import { RoomError } from "edgeroom";
import { expect, test } from "vitest";
import { coinRoom, endings, failNext, flat, heard, outcome } from "./coin-room.js";

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

test("CM1: input coalesces and is never journalled, while the commands and presses among it all count", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const calls = upTo(20).map((n) => {
    ann.setInput({ dx: n < 20 ? 1 : 0, jump: n <= 3 });
    return ann.call("earn");
  });
  expect(await sim.settle(Promise.all(calls))).toEqual(upTo(20));
  await sim.step(5);
  expect(ann.avatar.y).toBe(3);
  const { rowsWritten } = sim.stats;
  for (const n of upTo(20)) {
    ann.setInput({ dx: n % 2 });
    await sim.step();
  }
  expect(sim.stats.rowsWritten).toBe(rowsWritten);
});

const MISHAPS = {
  "a cut": (sim, ann) => {
    sim.link(ann).cut();
    sim.deliver();
    sim.link(ann).restore();
  },
  "a crash": (sim) => sim.crash(),
  "an eviction": (sim) => sim.object.evict(),
  hibernation: (sim) => sim.hibernate(),
  "a failed commit": (sim) => failNext(sim, /INSERT.*journal/),
};

test.each(Object.keys(MISHAPS))(
  "CM2: commands take effect once and in order, with %s at any moment",
  async (mishap) => {
    for (let moment = 0; moment < 4; moment++) {
      const sim = coinRoom();
      const ann = await sim.join("ann");
      const calls = [ann.call("earn"), outcome(ann.call("refuse")), ann.call("earn")];
      for (const half of ["deliver", "tick", "deliver"].slice(0, moment)) sim[half]();
      await MISHAPS[mishap](sim, ann);
      calls.push(outcome(ann.call("refuse")), ann.call("earn"));
      expect(await sim.settle(Promise.all(calls))).toEqual([1, "not_now", 2, "not_now", 3]);
      expect(ann.avatar.gold).toBe(3);
    }
  },
);

test("CM2: a command's volatile writes commit with it", async () => {
  const sim = coinRoom({ onCreate: (room) => void room.spawn("coin") });
  await sim.script(await sim.join("ann"), (room) => void Object.assign(room.first("coin"), { x: 12.345 }));
  await sim.crash();
  expect(sim.run((room) => room.first("coin").x)).toBe(12.345);
});

test("CM2: a refusal writes no row, and a crash that forgets it does not stall the next command", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const { rowsWritten } = sim.stats;
  await expect(sim.call(ann, "refuse")).rejects.toMatchObject({ code: "not_now", message: "Come back later." });
  expect(sim.stats.rowsWritten).toBe(rowsWritten);
  await sim.crash();
  expect(await sim.call(ann, "earn")).toBe(1);
});

test.each([
  ["replaced", (sim) => sim.join("ann")],
  ["seat_expired", (sim) => sim.advance(31_000)],
])("CM2: the calls of a client that is told %s get outcome_unknown, and never run", async (code, displace) => {
  const sim = coinRoom({ onLeave() {} });
  const ann = await sim.join("ann");
  sim.link(ann).cut();
  const call = ann.call("earn").catch((error) => error);
  await displace(sim);
  sim.link(ann).restore();
  expect(await sim.settle(call)).toMatchObject({ code: "outcome_unknown", cause: { code } });
  expect(sim.run((room) => room.first("hero").gold)).toBe(0);
});

test("CM3: a call resolves with its effects in view, and a second taker gets stale_entity", async () => {
  const sim = coinRoom({ bytesPerSecond: 20, onCreate: (room) => void room.spawn("coin", { value: 9 }) });
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  await sim.advance(20_000);
  const coin = ann.first("coin");
  const first = ann.call("take", { coin }).then(() => [ann.avatar.gold, coin.alive]);
  const second = outcome(bob.call("take", { coin }));
  expect(await sim.settle(Promise.all([first, second]))).toEqual([[9, false], "stale_entity"]);
  expect(await outcome(ann.call("earn", { gold: -1 }))).toBe("invalid_value");
  expect(await outcome(ann.call("steal"))).toBe("unknown_command");
});

test("CM3: an action resolves only after its commit", async () => {
  const sim = coinRoom();
  await sim.step();
  failNext(sim, /INSERT.*journal/);
  expect(await outcome(sim.settle(sim.object.lifecycle.act("mint", { value: 1 })))).toBe("restarted");
  expect(await sim.settle(sim.object.lifecycle.act("mint", { value: 2 }))).toMatchObject({ type: "coin" });
  await sim.crash();
  expect(sim.values()).toEqual([2]);
});

test.each([
  [new RoomError("changed_my_mind"), "changed_my_mind"],
  [new TypeError("oops"), "internal"],
])("CM4: a command that throws %s leaves no trace", async (error, code) => {
  const ran = [];
  const sim = coinRoom({
    world: flat,
    memory: () => ({}),
    tasks: { post: { args: {}, run: async () => ran.push("task") } },
    onCreate(room) {
      room.world.occupy(room.spawn("coin"), [{ min: [3, 0, 0], max: [3, 0, 0] }], "wood");
      room.spawn("coin", { value: 2 });
    },
  });
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const [said, codes] = [heard(bob), endings(bob)];
  const timer = sim.run((room) => room.schedule(3000, "mint", { value: 3 }));
  const picture = (room) => {
    const ray = room.world.raycast([0.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 9 }).cell;
    const players = room.players.map((player) => [player, player.avatar]);
    return JSON.stringify([room.all("coin"), players, ray, room.world.get(1, 0, 0)]);
  };
  const before = sim.run(picture);
  const attempt = sim.script(ann, (room, player) => {
    const [door, other] = room.all("coin");
    Object.assign(other, { value: 50, x: 4, label: "moved" });
    room.setOwner(other, player);
    room.setTeam(other, "north");
    room.world.occupy(other, [{ min: [2, 0, 0], max: [2, 0, 0] }], "wood");
    room.destroy(door);
    Object.assign(player, { team: "south", avatar: room.spawn("hero") });
    room.world.set(1, 0, 0, "wood");
    room.emit("said", { n: 1 });
    room.emit("said", { n: 2 }, { volatile: true });
    room.schedule(0, "mint");
    room.unschedule(timer);
    room.startTask("post");
    room.kick("bob");
    room.close();
    room.memory.tried = true;
    throw error;
  });
  expect(await outcome(attempt)).toBe(code);
  await sim.step(5);
  expect([sim.run(picture), said, codes, ran]).toEqual([before, [], [], []]);
  expect(sim.run((room) => room.memory.tried)).toBe(true);
  expect(sim.logs).toHaveLength(code === "internal" ? 1 : 0);
  await sim.call(ann, "earn", { gold: 0 });
  await sim.crash();
  expect(sim.run(picture)).toBe(before);
  await sim.advance(4000);
  expect(sim.values().sort()).toEqual([1, 2, 3]);
});

test.each(["move", "onTick", "onBoot", "onDisconnect", "onReconnect", "onLeave"])(
  "CM4: a throwing %s is logged, and the room goes on",
  async (where) => {
    const sim = coinRoom({
      [where]() {
        throw new Error("oops");
      },
    });
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    MISHAPS["a cut"](sim, bob);
    await sim.advance(1000);
    await sim.settle(bob.leave());
    expect(await sim.call(ann, "earn")).toBe(1);
    expect([sim.logs[0].where, ann.epoch, sim.run((room) => room.players.length)]).toEqual([where, 1, 1]);
  },
);

test.each(Object.keys(MISHAPS))("CM5: events arrive once and in order, with %s at any moment", async (mishap) => {
  for (let moment = 0; moment < 3; moment++) {
    const sim = coinRoom();
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    const said = heard(bob);
    sim.trace.script = (room, player) => room.emit("said", { n: ++player.avatar.gold });
    const calls = [ann.call("script"), ann.call("script")];
    for (const half of ["deliver", "tick", "deliver"].slice(0, moment + 1)) sim[half]();
    await MISHAPS[mishap](sim, bob);
    await sim.settle(Promise.all([...calls, ann.call("script")]));
    await sim.advance(2000);
    expect(said).toEqual([1, 2, 3]);
  }
});

test("CM5: a stored event comes after the entity that it names, however small the budget", async () => {
  const sim = coinRoom({ bytesPerSecond: 100 });
  const ann = await sim.join("ann");
  const found = heard(ann, "found", ({ coin }) => ann.get(coin)?.value);
  sim.link(ann).cut();
  sim.run((room) => room.emit("found", { coin: upTo(99).map((value) => room.spawn("coin", { value, x: value }))[98] }));
  await sim.step(2);
  await sim.crash();
  sim.link(ann).restore();
  await sim.advance(3000);
  expect(found).toEqual([99]);
});

test("CM5: an event waits for a handler and survives a reload, and a volatile one is never kept", async () => {
  const sim = coinRoom();
  await sim.join("ann");
  sim.run((room) => [room.emit("said", { n: 1 }), room.emit("said", { n: 2 }, { volatile: true })]);
  await sim.advance(1000);
  expect(heard(await sim.join("ann"))).toEqual([1]);
  await sim.advance(1000);
  expect(heard(await sim.join("ann"))).toEqual([]);
});

test("an event goes to the players or the team that it is addressed to, and a missing address is nobody", async () => {
  const sim = coinRoom();
  const said = [heard(await sim.join("ann")), heard(await sim.join("bob"))];
  sim.run((room) => {
    room.player("bob").team = "north";
    const addresses = [{}, { to: room.player("ann") }, { team: "north" }, { to: room.player("eve") }];
    for (const [n, address] of addresses.entries()) room.emit("said", { n }, address);
  });
  await sim.step(2);
  expect(said.map(String)).toEqual(["0,1", "0,2"]);
});
