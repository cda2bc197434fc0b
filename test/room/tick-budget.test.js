import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS, LIMITS } from "../../src/base/limits.ts";
import { coinRoom, endings, flat, outcome, seatedSocket, times } from "./coin-room.js";

const WALKER = { radius: 0.4, height: 2 };

/** Ways to cost between a twentieth of a tick and a few ticks. */
const CHORES = {
  paths: (room) => room.world.findPath(WALKER, [0, 0, 0], [0, 4, 20], { maxExpansions: 10_000 }),
  "paths on a pin": (room) => room.world.startPath(WALKER, [0, 0, 0], [0, 4, 20]).advance(10_000),
  rays: (room) => times(5000, () => room.world.raycast([0, 1, 0], [1, 0, 0], { maxDistance: 100 })),
  sweeps: (room) => times(500, () => room.world.sweep({ min: [0, 1, 0], max: [1, 2, 1] }, [100, 0, 0])),
  cells: (room) => room.world.fill([-64, 8, -64], [63, 23, 63], "wood"),
  entities: (room) => times(1000, () => room.destroy(room.spawn("page"))),
  searches: (room) => times(20_000, () => room.near([0, 0, 0], 1)),
  bytes: (room) => Object.assign(room.first("page"), { text: "x".repeat(200_000) + room.memory.ran.length }),
};

const game = defineGame({
  name: "chores",
  entities: { page: { ...t.position(), text: t.string({ max: 1 << 20, visibleTo: "server" }) } },
  materials: { stone: { solid: true }, wood: { solid: true } },
  commands: {
    toil: { args: { n: t.int() }, returns: t.int() },
    ping: { args: { items: t.optional(t.list(t.int(), { max: 60_000 })) }, returns: t.int() },
    close: {},
  },
});

/** `ran` lists each job that has run, with its tick and whose it was. */
function choreRoom(chore = CHORES.paths, options = {}) {
  const ran = [];
  const toil = (room, who, n) => {
    chore(room);
    ran.push({ who, n, tick: room.tick });
    return room.tick;
  };
  const rules = defineRoom(game, {
    memory: () => ({ ran }),
    world: flat,
    onCreate(room) {
      room.spawn("page");
      // The goal of the searches, which no walker can climb to.
      room.world.fill([0, 0, 20], [0, 3, 20], "stone");
    },
    onLeave: (room, { id }) => void ran.push({ who: id, n: "left", tick: room.tick }),
    commands: {
      toil: (room, { id }, { n }) => toil(room, id, n),
      ping: (room) => room.tick,
      close: (room) => room.close(),
    },
    actions: { toil: { args: { n: t.int() }, run: (room, { n }) => toil(room, "room", n) } },
    tasks: { errand: { args: { n: t.int() }, async run() {}, done: (room, _result, { n }) => toil(room, "room", n) } },
    ...options,
  });
  const sim = testRoom(rules);
  sim.object.onLog = ({ level, message }) => expect(level, message).not.toBe("error");
  const of = (who) => ran.filter((job) => job.who === who);
  return Object.assign(sim, { ran, of, numbers: (who) => of(who).map(({ n }) => n) });
}

const flood = (client, count) => Promise.all(times(count, (n) => client.call("toil", { n })));
const upTo = (count) => times(count, (n) => n);
const mostInOneTick = (jobs) =>
  Math.max(
    ...Map.groupBy(jobs, ({ tick }) => tick)
      .values()
      .map(({ length }) => length),
  );

/** How many steps pass before a call is answered. */
async function stepsToAnswer(sim, call) {
  const { elapsedMs } = sim;
  await sim.settle(call);
  return Math.round((sim.elapsedMs - elapsedMs) / 50);
}

test.each(Object.keys(CHORES))("FL5: a flood of %s waits, in order, and a bystander does not", async (name) => {
  const sim = choreRoom(CHORES[name]);
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const quiet = await stepsToAnswer(sim, bob.call("ping"));
  const flooded = flood(ann, 60);
  for (let i = 0; i < 2; i++) expect(await stepsToAnswer(sim, bob.call("ping"))).toBe(quiet);
  expect(sim.ran.length, "some of the flood is still waiting").toBeLessThan(60);
  await sim.settle(flooded);
  expect(sim.numbers("ann")).toEqual(upTo(60));
});

test("FL5: an ordinary game never meets the budget", async () => {
  const sim = choreRoom((room) => room.first("page").x++);
  const clients = [];
  for (let i = 0; i < 50; i++) clients.push(await sim.join(`player ${i}`));
  const ticks = await sim.settle(Promise.all(clients.map((client) => flood(client, 20))));
  expect(new Set(ticks.flat()).size).toBe(1);
  const senders = sim.ran.filter(({ n }) => n === 0).map(({ who }) => who);
  expect(senders, "in order of arrival").toEqual(clients.map(({ playerId }) => playerId));
});

test("FL5: a command that costs many ticks runs, and only its own sender then waits", async () => {
  const sim = choreRoom(CHORES.paths, { limits: { tickWork: 200 } });
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const [flooded, answered] = [flood(ann, 2), bob.call("ping")];
  const [first, second] = await sim.settle(flooded);
  expect(await answered, "the bystander is answered in the same tick").toBe(first);
  expect(second - first).toBeGreaterThanOrEqual(9);
});

test("FL5: leaving and joining again does not clear a debt", async () => {
  const sim = choreRoom(CHORES.paths, { limits: { tickWork: 50 } });
  const ann = await sim.join("ann");
  const [first] = await sim.settle(flood(ann, 1));
  await sim.settle(ann.leave());
  const [second] = await sim.settle(flood(await sim.join("ann"), 1));
  expect(second - first).toBeGreaterThan(30);
});

test("FL5: players and timers that all want more get equal shares, whatever one job costs each", async () => {
  const costOf = { ann: 1, bob: 4, room: 2 };
  const spend = (room, who) => {
    times(500 * costOf[who], () => room.world.verdict(WALKER, 0, 0, 0));
    sim.ran.push({ who });
  };
  const sim = choreRoom(undefined, {
    limits: { tickWork: 1000 },
    commands: { toil: (room, { id }) => spend(room, id) ?? 0, ping() {}, close() {} },
    actions: { toil: { args: {}, run: (room) => spend(room, "room") } },
  });
  for (const client of [await sim.join("ann"), await sim.join("bob")]) void flood(client, 250);
  sim.run((room) => times(250, () => room.schedule(0, "toil")));
  await sim.step(40);
  const shares = Object.entries(costOf).map(([who, cost]) => sim.of(who).length * cost);
  expect(Math.min(...shares)).toBeGreaterThan(70);
  expect(Math.max(...shares) / Math.min(...shares)).toBeLessThan(1.2);
});

test("FL5: many players with one heavy command each take turns, and none is passed over", async () => {
  const sim = choreRoom(CHORES.paths, { limits: { tickWork: 4000 } });
  const clients = [];
  for (let i = 0; i < 20; i++) clients.push(await sim.join(`player ${i}`));
  const twice = async (client) => [await client.call("toil", { n: 0 }), await client.call("toil", { n: 1 })];
  await sim.settle(Promise.all(clients.map(twice)));
  expect(mostInOneTick(sim.ran)).toBeLessThanOrEqual(3);
  expect(sim.ran.map(({ n }) => n)).toEqual([...times(20, () => 0), ...times(20, () => 1)]);
});

test.each([
  ["timers", (sim) => sim.run((room) => times(40, (n) => room.schedule(0, "toil", { n })))],
  ["actions", (sim) => times(40, (n) => sim.object.lifecycle.act("toil", { n }))],
  ["the ends of tasks", (sim) => sim.run((room) => times(40, (n) => room.startTask("errand", { n })))],
])("FL5: %s wait in order, also in an empty room", async (_what, start) => {
  const sim = choreRoom(CHORES.paths, { limits: { tickWork: 1000, taskTimeoutMs: 500 } });
  await sim.step();
  start(sim);
  await sim.advance(20_000);
  expect(sim.numbers("room")).toEqual(upTo(40));
  expect(mostInOneTick(sim.ran)).toBe(1);
  expect(sim.stats.parked).toBe(true);
});

test("FL5: calls that each write megabytes are answered, and no tick writes them all", async () => {
  const sim = choreRoom((room) => times(4, () => room.spawn("page", { text: "x".repeat(1_000_000) })));
  const flooded = flood(await sim.join("ann"), 8);
  await sim.settle(flooded);
  expect(mostInOneTick(sim.ran)).toBe(1);
});

test.each([
  ["a crash", (sim) => sim.crash()],
  ["a reconnect", (sim, ann) => [sim.link(ann).cut(), sim.link(ann).restore()]],
  ["snapshot after snapshot", (sim) => sim.object.loaded.resyncAll()],
])("FL5, CM2, CM7: what waits runs once, through %s", async (_what, disturb) => {
  const sim = choreRoom();
  const ann = await sim.join("ann");
  const flooded = flood(ann, DEFAULT_LIMITS.unansweredCommands);
  sim.run((room) => times(100, (n) => room.schedule(0, "toil", { n })));
  const codes = endings(ann);
  for (let i = 0; i < 3; i++) {
    await sim.step(11);
    await disturb(sim, ann);
  }
  await sim.settle(flooded);
  await sim.advance(2000);
  expect(sim.numbers("ann")).toEqual(upTo(DEFAULT_LIMITS.unansweredCommands));
  expect(sim.numbers("room")).toEqual(upTo(100));
  expect(codes).not.toContain("too_many_commands");
});

test("FL5: a player's leaving waits for the commands that came before it", async () => {
  const sim = choreRoom();
  const ann = await sim.join("ann");
  const flooded = outcome(flood(ann, 40));
  void ann.leave();
  await sim.advance(2000);
  expect(await flooded).toBe("outcome_unknown");
  expect(sim.numbers("ann")).toEqual([...upTo(40), "left"]);
});

test("FL5, HB4: commands that wait when the room closes are told so", async () => {
  const sim = choreRoom();
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const outcomes = Promise.all(times(100, (n) => outcome(ann.call("toil", { n }))));
  await sim.step();
  await sim.settle(bob.call("close"));
  expect(new Set(await sim.settle(outcomes))).toEqual(new Set(["ok", "room_closed"]));
});

test("FL5: large arguments count as work", async () => {
  const sim = choreRoom();
  const ann = await sim.join("ann");
  const items = times(50_000, () => 1);
  const ticks = await sim.settle(Promise.all(times(10, () => ann.call("ping", { items }))));
  expect(new Set(ticks).size).toBeGreaterThan(3);
});

test("FL5: of a message's inputs only those that can take effect are unpacked", async () => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann");
  const replaced = times(4000, () => [0, { nonsense: 1 }]);
  ann.update({ inputs: [...replaced, ...times(LIMITS.waitingInputs + 1, () => [0, { dx: 1 }])] });
  await sim.step();
  expect(ann.closed).toBeUndefined();
  expect(sim.run((room) => room.first("hero").x)).toBe(1);
});

test.each([
  ["presses", "rate_limited"],
  ["commands", "too_many_commands"],
])("FL5: too many %s are refused before any is looked at", async (list, code) => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann");
  ann.update({ [list]: times(20_000, () => null) });
  sim.deliver();
  expect(ann.closed).toBe(code);
});

test("FL5: when waiting commands fill the room's memory for them, the greedy connection starts over", async () => {
  const limits = { messageBytes: 1000, messageBurst: 20, tickWork: 1 };
  const sim = coinRoom({ limits });
  sim.trace.script = () => {};
  const [ann, bob] = [await seatedSocket(sim, "ann"), await seatedSocket(sim, "bob")];
  const send = (socket, sequence) =>
    socket.update({ commands: [[sequence, "script", { padding: new Uint8Array(900) }, 0]] });
  for (let sequence = 1; sequence <= 30 && !ann.closed; sequence++) {
    send(ann, sequence);
    if (sequence <= 5) send(bob, sequence);
    await sim.step();
  }
  expect({ ann: ann.closed, bob: bob.closed }).toEqual({ ann: "rate_limited", bob: undefined });
});

test.each([
  ["tickWork", CHORES.paths],
  ["tickBytes", CHORES.bytes],
])("FL9: commands that wait for %s are logged", async (limit, chore) => {
  const sim = choreRoom(chore);
  const warnings = [];
  sim.object.onLog = (entry) => entry.level === "info" || warnings.push(entry);
  await sim.settle(flood(await sim.join("ann"), 60));
  expect(warnings).toMatchObject([{ event: "limit", level: "warn", limit, playerId: "ann", times: 1 }]);
});

test("FL5: only the first list of held chunks is read for one snapshot", async () => {
  const sim = coinRoom();
  const [ann, bob] = [await seatedSocket(sim, "ann"), await seatedSocket(sim, "bob")];
  const malformed = { kind: "resync", held: Uint8Array.of(0xff) };
  for (const message of [{ kind: "resync" }, malformed]) ann.send(message);
  bob.send(malformed);
  await sim.advance(600);
  expect({ ann: ann.closed, bob: bob.closed }).toEqual({ ann: undefined, bob: "bad_message" });
  expect(ann.frames.filter(({ kind }) => kind === "snapshot")).toHaveLength(2);
});

test("FL5: a test can hibernate a room whose timers never catch up, and loses none of them or of its commands", async () => {
  const again = (room, args) => [CHORES.paths(room), room.schedule(0, "toil", args)];
  const sim = choreRoom(CHORES.paths, { limits: { tickWork: 1000 }, actions: { toil: { args: {}, run: again } } });
  const flooded = flood(await sim.join("ann"), 20);
  sim.run((room) => times(3, () => room.schedule(0, "toil")));
  await sim.hibernate();
  expect(sim.numbers("ann")).toEqual(upTo(20));
  await sim.settle(flooded);
  expect(sim.object.load().timers()).toHaveLength(3);
});
