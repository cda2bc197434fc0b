import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS, LIMITS } from "../../src/base/limits.ts";
import { encodeMessage } from "../../src/protocol/wire-1/messages.ts";
import {
  bareSocket,
  bounds,
  coinRoom,
  coinRules,
  endings,
  flat,
  heard,
  hero,
  outcome,
  seatedSocket,
  thrown,
  times,
} from "./coin-room.js";

const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);

/** Tries something at a limit and then, in another room, one past it. */
function atLimit(name, limit, past, attempt) {
  test(`FL3: ${name} allows ${limit}, and then gives ${past}`, async () => {
    expect([await attempt(limit), await attempt(limit + 1)]).toEqual(["ok", past]);
  });
}

/** What becomes of a socket that says something. The player beside it must not notice. */
function saying(say, options) {
  return async (amount) => {
    const sim = coinRoom(options);
    const [bob, ann] = [await sim.join("bob"), await seatedSocket(sim, "ann")];
    const codes = endings(bob);
    await say(ann, amount, sim);
    expect([await sim.call(bob, "earn"), codes]).toEqual([1, []]);
    return ann.closed ?? "ok";
  };
}

const running = (run, options, changed) => (amount) =>
  thrown(() => coinRoom(options, changed).run((room) => run(room, amount)));

atLimit(
  "messageBytes",
  DEFAULT_LIMITS.messageBytes,
  "too_large",
  saying((ann, bytes) => {
    const padded = (length) => encodeMessage(ann.updateOf({ commands: [[1, "earn", new Uint8Array(length), 0]] }));
    ann.send(padded(1000 + bytes - padded(1000).length));
  }),
);
atLimit(
  "messageDepth",
  LIMITS.messageDepth,
  "bad_message",
  saying((ann, depth) => ann.update({ commands: [[1, "earn", nested(depth - 3), 0]] })),
);
atLimit(
  "messageBurst",
  DEFAULT_LIMITS.messageBurst,
  "rate_limited",
  saying((ann, count) => times(count, () => ann.update())),
);
atLimit(
  "messagesPerSecond",
  DEFAULT_LIMITS.messagesPerSecond,
  "rate_limited",
  saying(async (ann, count, sim) => {
    times(DEFAULT_LIMITS.messageBurst, () => ann.update());
    await sim.advance(1000);
    times(count, () => ann.update());
  }),
);
atLimit(
  "unansweredCommands in the room",
  DEFAULT_LIMITS.unansweredCommands,
  "too_many_commands",
  saying((ann, count) => ann.update({ commands: times(count, (index) => [index + 1, "refuse", {}, 0]) })),
);
atLimit(
  "waitingPresses in the room",
  LIMITS.waitingPresses,
  "rate_limited",
  saying((ann, count) => ann.update({ presses: times(count, (index) => [index + 1, "jump", 0, 0]) })),
);

atLimit(
  "entities",
  50,
  "too_many_entities",
  running((room, count) => times(count, () => room.spawn("coin")), { limits: { entities: 50 } }),
);
atLimit(
  "timers",
  DEFAULT_LIMITS.timers,
  "too_many_timers",
  running((room, count) => times(count, () => room.schedule(1, "mint"))),
);
atLimit(
  "tasks",
  DEFAULT_LIMITS.tasks,
  "too_many_tasks",
  running((room, count) => times(count, () => room.startTask("post")), { tasks: { post: { async run() {} } } }),
);
atLimit(
  "handlerCells",
  10,
  "too_large",
  running(({ world }, count) => times(count, (x) => world.set(x, 0, 0, "wood")), {
    world: flat,
    limits: { handlerCells: 10 },
  }),
);
// The field's length and the entity's tags take a byte each.
atLimit(
  "handlerBytes",
  100,
  "too_large",
  running(
    (room, bytes) => room.spawn("coin", { data: new Uint8Array(bytes - 2) }),
    { limits: { handlerBytes: 100 } },
    { entities: { hero, coin: { data: t.bytes({ max: 200 }) } } },
  ),
);
atLimit(
  "delayMs",
  LIMITS.delayMs,
  "invalid_value",
  running((room, delayMs) => room.schedule(delayMs, "mint")),
);
atLimit(
  "idLength",
  LIMITS.idLength,
  "invalid_value",
  running((room, length) => room.spawn("coin", {}, { team: "😀".repeat(length) })),
);
atLimit(
  "coordinate",
  LIMITS.coordinate,
  "invalid_value",
  running((room, x) => room.spawn("coin", { x })),
);
atLimit(
  "tags",
  LIMITS.tags,
  "invalid_value",
  running((room, count) => room.setListing({ tags: Object.fromEntries(times(count, (index) => [`t${index}`, "x"])) })),
);
atLimit(
  "tagLength",
  LIMITS.tagLength,
  "invalid_value",
  running((room, length) => room.setListing({ tags: { mode: "x".repeat(length) } })),
);

for (const [name, option] of [
  ["players", (maxPlayers) => ({ maxPlayers })],
  ["tickRate", (tickRate) => ({ tickRate })],
  ["rewindMs", (maxRewindMs) => ({ maxRewindMs })],
  ["viewRadius", (viewRadius) => ({ world: { bounds, viewRadius } })],
]) {
  atLimit(name, LIMITS[name], "invalid_definition", (amount) => thrown(() => coinRules(option(amount))));
}

atLimit("nameLength", LIMITS.nameLength, "invalid_value", (length) =>
  outcome(coinRoom().join("ann", { name: "😀".repeat(length) })),
);

atLimit("waitingSockets", LIMITS.waitingSockets, "timed_out", (count) => {
  const sim = coinRoom({ maxPlayers: 1 });
  return times(1 + count, (index) => bareSocket(sim, `guest ${index}`))[0].closed ?? "ok";
});

atLimit("waitingActions", LIMITS.waitingActions, "overloaded", (count) => {
  const sim = coinRoom();
  sim.tick();
  return outcome(sim.settle(Promise.all(times(count, () => sim.object.lifecycle.act("mint")))));
});

atLimit("unansweredCommands on a client", DEFAULT_LIMITS.unansweredCommands, "too_many_commands", async (count) => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  return outcome(sim.settle(Promise.all(times(count, () => ann.call("earn")))));
});

atLimit("waitingPresses on a client", LIMITS.waitingPresses, "too_many_presses", async (count) => {
  const ann = await coinRoom().join("ann");
  return thrown(() => times(count, () => ann.setInput({ jump: true })));
});

atLimit("waitingInputs", LIMITS.waitingInputs, "the oldest early", async (count) => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann", { predicts: true });
  ann.update({ inputs: times(count, (index) => [1e6 + index, { dx: 1 }]) });
  await sim.step(2);
  return sim.run((room) => room.first("hero").x) === 0 ? "ok" : "the oldest early";
});

atLimit("waitingEvents", LIMITS.waitingEvents, "unhandled_event", async (count) => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  sim.run((room) => times(count, (n) => room.emit("said", { n })));
  await sim.step(2);
  expect(heard(ann)).toEqual(times(count, (n) => n).slice(-LIMITS.waitingEvents));
  return Object.keys(ann.stats.rejected)[0] ?? "ok";
});

function backlog(emit, limits) {
  return async (amount) => {
    const sim = coinRoom({ limits });
    const ann = await sim.join("ann");
    const codes = endings(ann);
    sim.run((room) => emit(room, amount));
    await sim.step(3);
    return codes[0] ?? "ok";
  };
}

atLimit(
  "CM5: eventBacklog",
  DEFAULT_LIMITS.eventBacklog,
  "seat_expired",
  backlog((room, count) => times(count, (n) => room.emit("said", { n }))),
);
// The payload's map, its key and its length take eight bytes.
atLimit(
  "CM5: eventBacklogBytes",
  100,
  "seat_expired",
  backlog((room, bytes) => room.emit("blob", { data: new Uint8Array(bytes - 8) }), { eventBacklogBytes: 100 }),
);

atLimit("rememberedKicks", LIMITS.rememberedKicks, "seat_expired", async (count) => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const codes = endings(ann);
  sim.link(ann).cut();
  for (let other = 1; other < count; other++) await seatedSocket(sim, `player ${other}`);
  sim.run((room) => room.players.map((player) => room.kick(player)));
  sim.link(ann).restore();
  await sim.advance(6000);
  return codes.at(-1) === "kicked" ? "ok" : codes.at(-1);
});

atLimit("timersPerTick", LIMITS.timersPerTick, "another tick", async (count) => {
  const sim = coinRoom();
  const ticks = [];
  sim.trace.script = (room) => ticks.push(room.tick);
  sim.run((room) => times(count, () => room.schedule(0, "script")));
  await sim.step(5);
  expect(ticks).toHaveLength(count);
  return new Set(ticks).size === 1 ? "ok" : "another tick";
});

test("FL3: generatedPerTick bounds the chunks generated for streaming, and the rest follow", async () => {
  const perTick = [];
  const generate = () => void perTick[perTick.length - 1]++;
  const sim = coinRoom({ world: { bounds, viewRadius: 64, generate }, onTick: () => void perTick.push(0) });
  await sim.join("ann");
  await sim.step(10);
  expect(Math.max(...perTick)).toBe(LIMITS.generatedPerTick);
  expect(perTick.filter((count) => count > 0).length).toBeGreaterThan(2);
});

test("FL3: a call too large for a message is refused on the client, which stays connected", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  sim.trace.script = () => {};
  const call = (bytes) => outcome(sim.call(ann, "script", { padding: new Uint8Array(bytes) }));
  const most = DEFAULT_LIMITS.messageBytes;
  expect([await call(most), await call(most - 160), ann.stats.snapshots]).toEqual(["too_large", "ok", 1]);
});

test("FL3: stallMs closes a socket that acknowledges nothing, and a socket has 10 s to say hello", async () => {
  const sim = coinRoom();
  const sockets = [bareSocket(sim, "mute"), await seatedSocket(sim, "ann")];
  await sim.advance(DEFAULT_LIMITS.stallMs - 200);
  expect(sockets.map(({ closed }) => closed)).toEqual([undefined, undefined]);
  await sim.advance(400);
  expect(sockets.map(({ closed }) => closed)).toEqual(["timed_out", "too_slow"]);
});

test("FL3: silenceMs closes a socket at the first look of the watchdog after it", async () => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann");
  ann.update();
  await sim.advance(DEFAULT_LIMITS.silenceMs - 200);
  expect(ann.closed).toBeUndefined();
  await sim.advance(31_000);
  expect(ann.closed).toBe("timed_out");
});

test.each([
  [1e6, 2],
  [1000, 1],
])(
  "FL3: with unacknowledgedBytes of %i, two changes of 2 KB reach a silent socket in %i frames",
  async (limit, frames) => {
    const sim = coinRoom({ limits: { unacknowledgedBytes: limit } });
    const ann = await seatedSocket(sim, "ann");
    ann.update();
    for (let change = 0; change < 2; change++) {
      sim.run((room) => room.emit("blob", { data: new Uint8Array(2000) }));
      await sim.step();
    }
    expect(ann.frames.length - 1).toBe(frames);
    ann.update();
    await sim.step();
    expect(ann.frames.flatMap(({ events }) => events ?? [])).toHaveLength(2);
  },
);

// A result is stored too, with two bytes for its length.
atLimit("handlerBytes of a result", 100, "too_large", async (bytes) => {
  const game = defineGame({ name: "echo", entities: {}, commands: { read: { returns: t.bytes({ max: 200 }) } } });
  const commands = { read: () => new Uint8Array(bytes - 2) };
  const sim = testRoom(defineRoom(game, { commands, limits: { handlerBytes: 100 } }));
  return outcome(sim.settle((await sim.join("ann")).call("read")));
});

const named = (count, value) => Object.fromEntries(times(count, (index) => [`n${index}`, value]));
const listed = (depth) => (depth === 1 ? t.int() : t.list(listed(depth - 1), { max: 1 }));

for (const [name, entities] of [
  ["entityTypes", (count) => named(count, {})],
  ["fieldsPerType", (count) => ({ thing: named(count, t.int()) })],
  ["fieldDepth", (depth) => ({ thing: { field: listed(depth) } })],
  ["valueLength", (max) => ({ thing: { field: t.string({ max }) } })],
]) {
  atLimit(name, LIMITS[name], "invalid_definition", (amount) =>
    thrown(() => defineGame({ name, entities: entities(amount) })),
  );
}

test.each([
  ["a timer", (room, args) => room.schedule(1000, "keep", args)],
  ["a task", (room, args) => room.startTask("keep", args)],
])("FL3: %s past handlerBytes undoes its handler, whatever that catches", (_what, start) => {
  const keep = { args: { data: t.bytes({ max: 200 }) }, run() {} };
  const sim = coinRoom({ limits: { handlerBytes: 100 }, actions: { keep }, tasks: { keep } });
  expect(thrown(() => sim.run((room) => thrown(() => start(room, { data: new Uint8Array(200) }))))).toBe("too_large");
});
