import { expect, test } from "vitest";
import { outcome, times } from "./coin-room.js";
import { warehouse } from "./warehouse.js";

const POISON = 13;

/** A room that dies, as if out of memory, whenever its script is given `POISON`. Any other number becomes a crate. */
function poisonedRoom(how = "crash", deadly = () => true, options = {}) {
  const sim = Object.assign(warehouse(options), { deaths: 0 });
  sim.script = (room, n) => {
    if (n !== POISON || !deadly(sim.deaths)) return room.spawn("crate", { count: n }).count;
    sim.deaths++;
    sim.object[how]();
  };
  return sim;
}

const call = (client, n) => outcome(client.call("script", { n }));

test.each(["crash", "evict"])(
  "FL6: a command that kills the room (%s) is refused, and the others run once",
  async (how) => {
    const sim = poisonedRoom(how);
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    const calls = [call(ann, 1), call(bob, 2), call(ann, POISON), call(ann, 3), call(bob, 4)];
    expect(await sim.settle(Promise.all(calls))).toEqual(["ok", "ok", "internal", "ok", "ok"]);
    expect([sim.deaths, sim.counts()]).toEqual([5, [1, 2, 3, 4]]);
    expect(sim.logged("job_refused")).toMatchObject([{ level: "error", handler: "commands.script", playerId: "ann" }]);
    expect(sim.logged("crash_loop")[0]).toMatchObject({ level: "warn", crashes: 3 });
  },
);

test("FL6: afterwards the room runs many commands in a tick again", async () => {
  const sim = poisonedRoom();
  const ann = await sim.join("ann");
  await sim.settle(call(ann, POISON));
  await sim.advance(3000);
  sim.script = (room) => room.tick;
  const ticks = await sim.settle(Promise.all(times(20, (n) => ann.call("script", { n }))));
  expect(new Set(ticks).size).toBe(1);
});

test("FL6: the others' commits between the crashes do not hide the loop", async () => {
  const sim = poisonedRoom();
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  sim.link(ann).delay(600);
  let answer;
  void call(ann, POISON).then((code) => (answer = code));
  const bobs = [];
  while (!answer && sim.elapsedMs < 100_000) {
    bobs.push(call(bob, 100 + bobs.length));
    await sim.advance(500);
  }
  expect([answer, sim.deaths]).toEqual(["internal", 5]);
  expect(new Set(await sim.settle(Promise.all(bobs)))).toEqual(new Set(["ok"]));
  expect(sim.counts()).toEqual(bobs.map((_, i) => 100 + i));
});

test.each([
  ["timer", (room, n) => room.schedule(1000, "script", { n }), "actions.script"],
  ["task's failed", (room, n) => room.startTask("errand", { n, fails: true }), /errand/],
])("FL6: a %s that kills the room is dropped, and those beside it run once", async (_name, start, handler) => {
  const sim = poisonedRoom();
  await sim.join("ann");
  sim.run((room) => [1, POISON, 2].map((n) => start(room, n)));
  await sim.advance(120_000);
  expect([sim.deaths, sim.counts()]).toEqual([5, [1, 2]]);
  expect(sim.logged("job_refused").map((entry) => entry.handler)).toEqual([expect.stringMatching(handler)]);
  await sim.crash();
  await sim.advance(60_000);
  expect([sim.deaths, sim.counts()]).toEqual([5, [1, 2]]);
});

test("FL6: a task whose done kills the room uses up its attempts, and fails", async () => {
  const sim = poisonedRoom();
  await sim.join("ann");
  sim.run((room) => room.startTask("errand", { n: POISON }));
  await sim.advance(120_000);
  expect([sim.deaths, sim.counts()]).toEqual([5, [-POISON]]);
});

test("FL6: a command that dies only once under its marker still runs", async () => {
  const sim = poisonedRoom("crash", (deaths) => deaths < 4);
  const ann = await sim.join("ann");
  expect(await sim.settle(call(ann, POISON))).toBe("ok");
  expect([sim.deaths, sim.counts(), sim.logged("job_refused")]).toEqual([4, [POISON], []]);
});

test("FL6: crashes that nothing in the room caused refuse nothing", async () => {
  const sim = poisonedRoom();
  const ann = await sim.join("ann");
  const calls = [];
  for (let crashes = 0; crashes < 8; crashes++) {
    calls.push(call(ann, crashes));
    await sim.crash();
    await sim.advance(1000);
  }
  expect(new Set(await sim.settle(Promise.all(calls)))).toEqual(new Set(["ok"]));
  expect([sim.counts().length, sim.logged("crash_loop")]).toEqual([8, []]);
});

test("FL6: a deadly command that takes seconds to come again is found, in a room that keeps ticking", async () => {
  const sim = poisonedRoom("crash", () => true, { idleMs: Infinity });
  const ann = await sim.join("ann");
  sim.link(ann).delay(1100);
  let answer;
  void call(ann, POISON).then((code) => (answer = code));
  await sim.advance(120_000);
  expect({ answer, deaths: sim.deaths }).toEqual({ answer: "internal", deaths: 5 });
});

test("FL6: a task's deadly failed is found in a room with no players", async () => {
  const sim = poisonedRoom();
  sim.run((room) => room.startTask("errand", { n: POISON, fails: true }));
  await sim.advance(300_000);
  expect(sim.deaths).toBe(5);
  expect(sim.logged("job_refused")).toHaveLength(1);
});

test("FL6: timers are not refused for the deaths that onTick causes", async () => {
  let [deadly, ticks] = [false, 0];
  const sim = poisonedRoom("crash", () => false, {
    onBoot: () => (ticks = 0),
    onTick: () => deadly && ++ticks >= 2 && sim.object.crash(),
  });
  await sim.join("ann");
  sim.run((room) => times(10, (n) => room.schedule(10_000, "script", { n })));
  await sim.step();
  deadly = true;
  await sim.advance(90_000);
  deadly = false;
  await sim.advance(60_000);
  expect(sim.logged("crash_loop").length).toBeGreaterThan(4);
  expect(sim.counts()).toEqual(times(10, (n) => n));
});
