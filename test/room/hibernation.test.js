import { expect, test } from "vitest";
import { Lifecycle } from "../../src/room/host/lifecycle.ts";
import { Store } from "../../src/storage/store.ts";
import { MemorySql } from "../../src/testing/sqlite.ts";
import { coinRoom, coinRules, dump, endings, flat, heard, outcome, thrown } from "./coin-room.js";

function counting(options) {
  const sim = coinRoom({ ...options, onTick: () => void sim.ticks++ });
  return Object.assign(sim, { ticks: 0 });
}

test("HB1: the tick stops after idleMs, and 5 s later the room holds no timer, heartbeats or not", async () => {
  const sim = counting();
  const ann = await sim.join("ann");
  await sim.advance(1200);
  const { ticks } = sim;
  expect(ticks).toBeGreaterThanOrEqual(20);
  await sim.advance(4000);
  expect(sim.stats.parked).toBe(false);
  await sim.advance(1200);
  expect([sim.stats.parked, sim.object.timerCount]).toEqual([true, 0]);
  await sim.advance(300_000);
  expect([sim.ticks, sim.object.timerCount, ann.status]).toEqual([ticks, 0, "connected"]);
});

test("HB1: an idleMs of Infinity ticks for as long as a socket is left, and no longer", async () => {
  const sim = counting({ idleMs: Infinity });
  const ann = await sim.join("ann");
  await sim.advance(10_000);
  expect(sim.ticks).toBeGreaterThanOrEqual(200);
  sim.link(ann).cut();
  await sim.step(2);
  const { ticks } = sim;
  await sim.advance(10_000);
  expect([sim.ticks, sim.stats.parked]).toEqual([ticks, true]);
});

test("HB2: a wake restores volatile fields, held input, views and chunks, and catches up on nothing", async () => {
  const sim = counting({ world: flat, move() {}, onCreate: (room) => void room.spawn("coin", { x: 0.123 }) });
  const ann = await sim.join("ann");
  ann.setInput({ dx: 0.5 });
  await sim.advance(8000);
  await sim.hibernate();
  await sim.advance(100_000);
  const [{ ticks }, { bytesSent }] = [sim, sim.stats];
  expect(sim.run((room) => [room.first("coin").x, room.player("ann").input.dx])).toEqual([0.123, 0.5]);
  await sim.step();
  expect([sim.ticks, sim.stats.bytesSent]).toEqual([ticks + 1, bytesSent]);
  sim.run((room) => room.destroy(room.first("coin")));
  await sim.step(2);
  expect([ann.all("coin"), ann.stats.snapshots]).toEqual([[], 1]);
});

test("HB2: the clean mark is cleared before a parked room sends, so a later loss gets a snapshot", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  await sim.advance(8000);
  const marks = [new Store(sim.object.sql).boot.parked];
  sim.link(ann).onFrame(() => marks.push(new Store(sim.object.sql).boot.parked));
  ann.setInput({ dx: 1 });
  await sim.step(2);
  expect(marks.slice(0, 2)).toEqual([true, false]);
  sim.object.evict();
  await sim.call(ann, "earn");
  expect(ann.stats.snapshots).toBe(2);
});

test("HB3: an emptied room has no alarm and writes nothing all day", async () => {
  const sim = coinRoom();
  await sim.settle((await sim.join("ann")).leave());
  await sim.advance(7000);
  const { rowsWritten } = sim.stats;
  expect([sim.object.alarmAtMs, sim.object.timerCount]).toEqual([undefined, 0]);
  await sim.advance(86_400_000);
  expect(sim.stats.rowsWritten).toBe(rowsWritten);
});

test("HB4: closing says goodbye, refuses new work, waits for tasks and frees the storage", async () => {
  const upload = Promise.withResolvers();
  const sim = coinRoom({
    tasks: { save: { args: {}, run: () => upload.promise } },
    onClose(room) {
      room.emit("said", { n: 1 });
      room.startTask("save");
    },
  });
  const ann = await sim.join("ann");
  const [said, codes, despawns] = [heard(ann), endings(ann), []];
  ann.on("despawn", (_entity, reason) => despawns.push(reason));
  sim.trace.script = (room) => room.close("Game over.");
  const calls = [ann.call("script"), ann.call("earn")].map(outcome);
  expect(await sim.settle(Promise.all(calls))).toEqual(["ok", "room_closed"]);
  await sim.step(3);
  expect([said, codes, despawns]).toEqual([[1], ["room_closed"], ["room_closed"]]);
  expect(await outcome(sim.join("bob"))).toBe("room_closed");
  expect(await outcome(sim.settle(sim.object.lifecycle.act("mint")))).toBe("room_closed");
  expect(thrown(() => sim.run((room) => room.spawn("coin")))).toBe("room_closed");
  upload.resolve();
  await sim.step(3);
  expect([dump(sim), sim.object.alarmAtMs, sim.object.timerCount]).toEqual([{}, undefined, 0]);
  expect(sim.hooks().slice(-2)).toEqual(["onClose", "onLeave ann"]);
});

test("HB4: a crash while closing neither reopens the room nor runs onClose twice", async () => {
  const tasks = { save: { args: {}, run: () => new Promise(() => {}) } };
  const sim = coinRoom({ tasks, onCreate: (room) => room.close(), onClose: (room) => void room.startTask("save") });
  await sim.step();
  await sim.advance(6000);
  await sim.crash();
  await sim.advance(300_000);
  expect([sim.hooks("onClose"), dump(sim)]).toEqual([["onClose"], {}]);
});

test("HB4: only a fresh join makes a new instance, and the old one's clients cannot touch it", async () => {
  const sim = coinRoom();
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const { socket } = sim.link(ann);
  for (const client of [ann, bob]) sim.link(client).cut();
  const lost = outcome(bob.call("earn"));
  const instance = sim.run((room) => room.close() ?? room.instance);
  await sim.step(5);
  const { lifecycle } = sim.object;
  lifecycle.closed(socket);
  lifecycle.alarm();
  sim.link(ann).restore();
  await sim.advance(6000);
  expect([lifecycle.listing(), await outcome(lifecycle.act("mint"))]).toEqual([undefined, "not_found"]);
  expect([ann.status, dump(sim)]).toEqual(["closed", {}]);
  const reborn = await sim.join("bob");
  sim.link(bob).restore();
  expect(await sim.settle(lost)).toBe("outcome_unknown");
  expect([reborn.status, reborn.avatar.gold]).toEqual(["connected", 0]);
  expect(sim.run((room) => room.instance)).not.toBe(instance);
});

test("HB1: a room parks on a clock that moves only to each timer's whole millisecond", async () => {
  let nowMs = 1_000_000;
  const timers = new Set();
  const platform = {
    name: "frozen",
    sql: new MemorySql(),
    now: () => nowMs,
    random: () => 0.5,
    setTimer(run, delayMs) {
      const timer = { run, atMs: nowMs + Math.floor(delayMs) };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    setAlarm() {},
    sockets: () => [],
    log() {},
  };
  const onCreate = (room) => [0.5, 100.25, 3000.75].forEach((delayMs) => void room.schedule(delayMs, "mint"));
  const lifecycle = new Lifecycle(coinRules({ tickRate: 60, onCreate }), platform);
  lifecycle.create();
  for (let turns = 0; timers.size > 0 && turns < 100; turns++) {
    const [timer] = timers;
    timers.delete(timer);
    nowMs = timer.atMs;
    timer.run();
  }
  expect(lifecycle.inspect().status()).toMatchObject({ phase: "parked", entities: 3 });
});
