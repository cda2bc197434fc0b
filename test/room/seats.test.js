import { RoomError } from "edgeroom";
import { expect, test } from "vitest";
import { bareSocket, coinRoom, dump, endings, HELLO, outcome, seatedSocket } from "./coin-room.js";

const seated = (sim) => sim.run((room) => room.players.map(({ id }) => id));

test("CM6: the hooks of a room and a seat come once each, in order", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  sim.link(ann).cut();
  await sim.step(2);
  expect(sim.run((room) => room.player("ann").connected)).toBe(false);
  sim.link(ann).restore();
  await sim.advance(2000);
  await sim.hibernate();
  await sim.settle(ann.leave());
  await sim.step(2);
  sim.run((room) => room.close());
  await sim.step(3);
  const seat = ["onJoin ann", "onDisconnect ann", "onReconnect ann", "onBoot", "onLeave ann"];
  expect(sim.hooks()).toEqual(["onCreate", "onBoot", ...seat, "onClose"]);
});

test("CM6: the grace period runs out on time through hibernation", async () => {
  const sim = coinRoom({ graceMs: 20_000 });
  sim.link(await sim.join("ann")).cut();
  await sim.advance(7000);
  await sim.hibernate();
  await sim.advance(12_500);
  expect(sim.hooks("onLeave")).toEqual([]);
  await sim.advance(1000);
  expect(sim.hooks("onLeave")).toEqual(["onLeave ann"]);
});

test("CM6: a seat ends once when a crash swallowed the close and nobody comes back", async () => {
  const sim = coinRoom();
  await seatedSocket(sim, "ann");
  await sim.crash();
  await sim.advance(120_000);
  expect(sim.hooks().slice(2)).toEqual(["onJoin ann", "onBoot", "onDisconnect ann", "onLeave ann"]);
  expect(sim.object.alarmAtMs).toBeUndefined();
});

test("CM6: the watchdog leaves a room unloaded while heartbeats come, and drops a socket without them", async () => {
  const sim = coinRoom();
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  await sim.advance(1000);
  await sim.hibernate();
  await sim.advance(200_000);
  expect(sim.hooks("onBoot")).toHaveLength(1);
  sim.link(bob).stall();
  await sim.advance(100_000);
  expect([seated(sim), ann.status]).toEqual([["ann"], "connected"]);
});

test("CM6: a full room keeps a seat for its player, and tells everyone else why not", async () => {
  const sim = coinRoom({ maxPlayers: 1, graceMs: 5000 });
  await seatedSocket(sim, "ann");
  const ann = await sim.join("ann");
  const codes = endings(ann);
  expect(await outcome(sim.join("ann", { guestKey: "" }))).toBe("unauthorized");
  sim.link(ann).cut();
  expect(await outcome(sim.join("bob"))).toBe("room_full");
  await sim.advance(6000);
  sim.link(ann).restore();
  await sim.advance(6000);
  expect([ann.status, codes.at(-1), seated(sim)]).toEqual(["closed", "seat_expired", []]);
  expect(sim.hooks("onJoin")).toHaveLength(1);
});

test("after 5,000 inputs and a reload, the first new input applies on the next tick, once", async () => {
  const sim = coinRoom();
  const before = await sim.join("ann");
  for (let input = 0; input < 5000; input++) {
    before.setInput({ dx: input % 2 ? 0 : 1, jump: input % 100 === 0 });
    if (input % 10 === 9) await sim.step();
  }
  await sim.step(5);
  const after = await sim.join("ann");
  const { x } = after.avatar;
  after.setInput({ dx: 1, jump: true });
  await sim.step();
  expect([after.avatar.x, after.avatar.y]).toEqual([x + 1, 51]);
  await sim.step(5);
  expect(after.avatar.y).toBe(51);
});

test("a socket that closes before it is seated leaves nothing", async () => {
  const sim = coinRoom();
  bareSocket(sim, "ann").close();
  const hasty = bareSocket(sim, "ann");
  hasty.send(HELLO);
  hasty.close();
  await sim.step(3);
  expect([seated(sim), sim.hooks("onJoin")]).toEqual([[], []]);
  expect((await sim.join("ann")).all("hero")).toHaveLength(1);
});

test.each([
  [new RoomError("banned", "Not you."), "banned"],
  [new Error("a secret"), "internal"],
])("CM4: an onJoin that throws %s leaves no seat or avatar", async (error, code) => {
  let refusing = true;
  const sim = coinRoom({
    onJoin(room, player) {
      player.avatar = room.spawn("hero", {}, { owner: player });
      if (refusing) throw error;
    },
  });
  await expect(sim.join("ann")).rejects.toMatchObject({ code, message: expect.not.stringContaining("secret") });
  expect([seated(sim), sim.hooks("onLeave")]).toEqual([[], []]);
  refusing = false;
  expect((await sim.join("ann")).all("hero")).toHaveLength(1);
});

test("a kick reaches a client with its reason, also one that was offline through a crash", async () => {
  const sim = coinRoom();
  const clients = [await sim.join("ann"), await sim.join("bob")];
  const reasons = [];
  for (const client of clients) client.on("status", (status, error) => status === "closed" && reasons.push(error));
  sim.link(clients[1]).cut();
  sim.run((room) => room.players.map((player) => room.kick(player, "No camping.")));
  await sim.step(2);
  await sim.crash();
  sim.link(clients[1]).restore();
  await sim.advance(6000);
  expect(reasons).toMatchObject(Array(2).fill({ code: "kicked", message: "No camping." }));
});

test("ST1: a kick from onLeave commits with the leave that caused it", async () => {
  const sim = coinRoom({ onLeave: (room) => room.kick("ann") });
  await sim.join("ann");
  await sim.join("bob");
  sim.run((room) => room.kick("bob"));
  sim.tick();
  await sim.crash();
  expect(seated(sim)).toEqual([]);
});

test("a player's name, arguments, claims, team and viewpoint survive a crash", async () => {
  const sim = coinRoom();
  const claims = { deep: JSON.parse(`${"[".repeat(500)}${"]".repeat(500)}`) };
  const ann = await sim.join("ann", { name: "Ann", args: { side: "blue" }, claims });
  await sim.script(ann, (_room, player) => void Object.assign(player, { team: "north", viewAt: [1, 2, 3] }));
  await sim.crash();
  const { name, args, team, viewAt, claims: kept } = sim.run((room) => room.player("ann"));
  expect([name, args, team, viewAt]).toEqual(["Ann", { side: "blue" }, "north", [1, 2, 3]]);
  expect(JSON.stringify(kept)).toBe(JSON.stringify(claims));
});

test("the room checks join arguments and settings itself, and only the creator's settings count", async () => {
  const sim = coinRoom();
  const cheat = bareSocket(sim, "eve");
  cheat.send({ ...HELLO, settings: { goal: 1000 } });
  sim.deliver();
  expect([cheat.closed, dump(sim)]).toEqual(["invalid_value", {}]);
  await sim.join("ann", { settings: { goal: 5 } });
  await sim.join("bob", { settings: { goal: 6 } });
  expect((await seatedSocket(sim, "eve", { args: { side: "green" } })).closed).toBe("invalid_value");
  await sim.crash();
  expect(sim.run((room) => [room.settings, room.player("bob").args])).toEqual([{ goal: 5 }, { side: "red" }]);
});

test("without autoCreate a join finds no room and stores nothing, until one is created", async () => {
  const sim = coinRoom({ autoCreate: false });
  expect([await outcome(sim.join("ann")), dump(sim)]).toEqual(["not_found", {}]);
  expect([sim.object.lifecycle.create({ goal: 3 }), sim.object.lifecycle.create({ goal: 4 })]).toEqual([true, false]);
  await sim.join("ann");
  expect(sim.run((room) => room.settings.goal)).toBe(3);
});

test("CM4: an onCreate that throws leaves no room", async () => {
  const sim = coinRoom({
    onCreate(room) {
      room.spawn("coin");
      throw new RoomError("bad_map");
    },
  });
  expect([await outcome(sim.join("ann")), dump(sim)]).toEqual(["bad_map", {}]);
});

test("memory is made afresh for each boot, before onBoot", async () => {
  const sim = coinRoom({ memory: () => [], onBoot: (room) => void room.memory.push(room.epoch) });
  expect(sim.run((room) => room.memory)).toEqual([1]);
  await sim.hibernate();
  expect(sim.run((room) => room.memory)).toEqual([2]);
});
