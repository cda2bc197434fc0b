// Each story makes one durable change with nothing else in its tick, so that nothing else can carry it into storage.
import { expect, test } from "vitest";
import { coinRoom, heard, outcome, seatedSocket } from "./coin-room.js";

const seated = (sim) => sim.run((room) => room.players.map(({ id }) => id));

/** Runs the next tick, and crashes before its frames arrive. */
async function crashAfterTick(sim) {
  sim.deliver();
  sim.tick();
  await sim.crash();
}

test("CM6, ST1: a join whose hook writes nothing keeps its seat through a crash", async () => {
  const sim = coinRoom({ onJoin() {} });
  await sim.join("ann");
  await sim.crash();
  expect(seated(sim)).toEqual(["ann"]);
});

test("CM6, CM4: a refused join leaves no seat for a later journal row to store", async () => {
  const sim = coinRoom({ onJoin: (_room, player) => player.missing() });
  expect(await outcome(sim.join("ann"))).toBe("internal");
  sim.run((room) => room.spawn("coin"));
  await crashAfterTick(sim);
  expect(seated(sim)).toEqual([]);
});

test("CM6, ST1: a disconnect is stored, so a crash neither repeats onDisconnect nor lengthens the grace", async () => {
  const sim = coinRoom({ graceMs: 4000 });
  const ann = await sim.join("ann");
  sim.link(ann).cut();
  await sim.advance(3000);
  await sim.crash();
  expect(seated(sim)).toEqual(["ann"]);
  await sim.advance(1500);
  expect(sim.hooks("onDisconnect")).toEqual(["onDisconnect ann"]);
  expect(seated(sim)).toEqual([]);
});

test("CM6, ST1: a reconnect is stored, so a crash does not bring the old deadline back", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  sim.link(ann).cut();
  await sim.step(2);
  sim.link(ann).restore();
  await sim.advance(1000);
  expect(sim.hooks("onReconnect")).toEqual(["onReconnect ann"]);
  await sim.crash();
  expect(sim.run((room) => room.player("ann").connected)).toBe(true);
});

test("CM6, ST1: a leaver's seat does not return after a crash, though onLeave wrote nothing", async () => {
  const sim = coinRoom({ onLeave() {} });
  const ann = await sim.join("ann");
  await sim.settle(ann.leave());
  await sim.step(2);
  await sim.crash();
  expect(seated(sim)).toEqual([]);
  expect(sim.hooks("onLeave")).toEqual(["onLeave ann"]);
});

test("CM2: a command that writes nothing runs once, though a crash took its answer", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  let runs = 0;
  sim.trace.script = () => void runs++;
  const answer = ann.call("script");
  await crashAfterTick(sim);
  expect(runs).toBe(1);
  await sim.settle(answer);
  expect(runs).toBe(1);
});

test("CM2: a reloaded page's first result is stored, though the page before it had got further", async () => {
  const sim = coinRoom();
  const before = await sim.join("ann");
  for (let calls = 0; calls < 3; calls++) await sim.call(before, "earn");
  const ann = await sim.join("ann");
  const answer = ann.call("earn");
  await crashAfterTick(sim);
  expect(await sim.settle(answer)).toBe(4);
});

test("CM1: a press that led to a durable change is spent with it, and does not come again after a crash", async () => {
  const onTick = (room) => {
    if (room.player("ann")?.input.jump) room.spawn("coin");
  };
  const sim = coinRoom({ onTick });
  const ann = await sim.join("ann");
  await sim.step(10);
  ann.setInput({ jump: true });
  await crashAfterTick(sim);
  expect(sim.values()).toHaveLength(1);
  await sim.advance(3000);
  expect(ann.status).toBe("connected");
  expect(sim.values()).toHaveLength(1);
});

test("CM5, ST1: an event is stored for its recipient, though nothing else of the seat changed", async () => {
  const sim = coinRoom();
  const said = heard(await sim.join("ann"));
  sim.run((room) => room.emit("said", { n: 1 }));
  await crashAfterTick(sim);
  await sim.advance(3000);
  expect(said).toEqual([1]);
});

test.each([
  ["the next journal row", (sim) => sim.run((room) => room.spawn("coin")) && crashAfterTick(sim)],
  ["parking", (sim) => sim.hibernate()],
])("CM5: an event's acknowledgement is stored with %s, so a reloaded page does not get it", async (_how, store) => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann");
  sim.run((room) => room.emit("said", { n: 1 }));
  await sim.advance(6000);
  ann.update({ event: 1 });
  await sim.step();
  await store(sim);
  expect(heard(await sim.join("ann"))).toEqual([]);
});

test.each([
  ["team", "red"],
  ["viewAt", [1, 2, 3]],
  ["avatar", undefined],
])("ST1: a player's %s survives a crash when nothing else changed", async (property, value) => {
  const sim = coinRoom({ onJoin: (room, player) => Object.assign(player, { avatar: room.spawn("hero") }) });
  await sim.join("ann");
  sim.run((room) => Object.assign(room.player("ann"), { [property]: value }));
  await crashAfterTick(sim);
  expect(sim.run((room) => room.player("ann")[property])).toEqual(value);
});

test("HB4: an onClose that writes nothing runs once, though the room crashes in the tick after it", async () => {
  // A task that times out closes the room at the very end of a tick, so onClose has the next one to itself.
  const tasks = { save: { args: {}, run: () => new Promise(() => {}), failed: (room) => room.close() } };
  const sim = coinRoom({ tasks, limits: { taskAttempts: 1, taskTimeoutMs: 500 } });
  await sim.join("ann");
  sim.run((room) => room.startTask("save"));
  for (let ticks = 0; ticks < 100 && sim.hooks("onClose").length === 0; ticks++) await sim.step();
  await sim.crash();
  await sim.advance(60_000);
  expect(sim.hooks("onClose")).toEqual(["onClose"]);
});

test("ST2: a checkpoint stores a volatile change, with no durable one in its page", async () => {
  const onTick = (room) => Object.assign(room.first("coin"), { x: 7 });
  const sim = coinRoom({ onCreate: (room) => void room.spawn("coin"), onTick });
  await sim.advance(6000);
  await sim.crash();
  expect(sim.run((room) => room.first("coin").x)).toBe(7);
});

test("ID3: a checkpoint stores a destroy, with no other change in its page", async () => {
  const sim = coinRoom({ onCreate: (room) => void room.spawn("coin") });
  sim.run((room) => room.destroy(room.first("coin")));
  await sim.hibernate();
  expect(sim.values()).toEqual([]);
});

test("CM7, ST1: a timer, and its cancelling, each survive a crash when nothing else changed", async () => {
  const sim = coinRoom();
  const [, cancelled] = sim.run((room) => [1, 2].map((value) => room.schedule(2000, "mint", { value })));
  await crashAfterTick(sim);
  expect(sim.run((room) => room.unschedule(cancelled))).toBe(true);
  await crashAfterTick(sim);
  await sim.advance(4000);
  expect(sim.values()).toEqual([1]);
});
