import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/base/limits.ts";
import { endings, heard, times } from "./coin-room.js";

const { eventBacklog, eventBacklogBytes, stallMs } = DEFAULT_LIMITS;

const said = { n: t.int({ default: 0 }), padding: t.optional(t.bytes({ max: 60_000 })) };
const game = defineGame({
  name: "chatter",
  entities: {},
  events: { said },
  commands: {
    say: { args: said },
    shout: { args: { count: t.int() } },
    sayLater: { args: { count: t.int({ default: 1 }) } },
    mutter: { args: { count: t.int() }, returns: t.int() },
    ping: {},
  },
});

/** `emitted` has the time and size of each event to all. */
function chatRoom(options) {
  const emitted = [];
  const say = (room, payload) => {
    emitted.push({ atMs: room.now, bytes: payload.padding?.length });
    room.emit("said", payload);
  };
  const shout = (room, ...rest) => void times(rest.at(-1).count, () => say(room, {}));
  const rules = defineRoom(game, {
    commands: {
      say: (room, _player, payload) => say(room, payload),
      shout,
      sayLater: (room, _player, args) => void room.schedule(0, "shout", args),
      ping() {},
      mutter(room, player, { count }) {
        times(count, () => room.emit("said", {}, { to: player }));
        return room.tick;
      },
    },
    actions: {
      say: { args: said, run: say },
      shout: { args: { count: t.int() }, run: shout },
      ring: { args: {}, run: (room) => sim.rung.push(room.now) },
    },
    ...options,
  });
  const sim = Object.assign(testRoom(rules), { emitted, rung: [], limits: [] });
  sim.object.onLog = ({ level, limit, message }) => level === "info" || sim.limits.push(limit ?? message);
  return sim;
}

/** The most that any stretch of `stallMs` had. */
function busiest(emitted, weigh) {
  let [most, sum, first] = [0, 0, 0];
  for (const event of emitted) {
    for (sum += weigh(event); emitted[first].atMs <= event.atMs - stallMs; first++) sum -= weigh(emitted[first]);
    most = Math.max(most, sum);
  }
  return most;
}

/** Keeps some calls in flight until the test ends. */
function loop(client, inFlight, args, name = "say") {
  times(inFlight, async () => {
    for (;;) await client.call(name, args);
  });
}

test("FL7: more timers than a backlog holds fall due together, and a player hears each one's event", async () => {
  const sim = chatRoom();
  const ann = await sim.join("ann");
  sim.link(ann).delay(150);
  const [codes, numbers] = [endings(ann), heard(ann)];
  sim.run((room) => times(4200, (n) => room.schedule(0, "say", { n })));
  await sim.advance(13_000);
  expect({ codes, logged: sim.limits }).toEqual({ codes: [], logged: ["eventBacklog"] });
  expect(numbers).toEqual(times(4200, (n) => n));
  expect(busiest(sim.emitted, () => 1)).toBeLessThanOrEqual(eventBacklog);
});

test.each([
  ["small", 0, eventBacklog, () => 1],
  ["large", 20_000, eventBacklogBytes, ({ bytes }) => bytes],
])(
  "FL7: a loop of %s chat costs nobody a seat, even one who is away for a while",
  async (_size, bytes, limit, weigh) => {
    const sim = chatRoom();
    const [ann, bob, cy] = [await sim.join("ann"), await sim.join("bob"), await sim.join("cy")];
    for (const client of [ann, bob, cy]) heard(client);
    loop(ann, 200, { padding: new Uint8Array(bytes) });
    sim.link(cy).cut();
    await sim.advance(4000);
    sim.link(cy).restore();
    await sim.advance(8000);
    expect([ann, bob, cy].map(({ status }) => status)).toEqual(["connected", "connected", "connected"]);
    expect(busiest(sim.emitted, weigh)).toBeLessThanOrEqual(limit);
    expect(busiest(sim.emitted, weigh)).toBeGreaterThan(0.8 * limit);

    const { elapsedMs } = sim;
    await sim.settle(bob.call("say"));
    expect(sim.elapsedMs - elapsedMs, "another player's chat does not wait").toBeLessThanOrEqual(50);
  },
);

test("FL7: several chat loops together keep the pace", async () => {
  const sim = chatRoom({ limits: { eventBacklog: 400 } });
  for (let i = 0; i < 8; i++) {
    const client = await sim.join(`player ${i}`);
    heard(client);
    loop(client, 50);
  }
  await sim.advance(12_000);
  expect(sim.run((room) => room.players.length)).toBe(8);
  expect(busiest(sim.emitted, () => 1)).toBeLessThanOrEqual(400 + 2);
});

test("FL7: a seat that reads nothing slows nobody", async () => {
  const spoken = async (stalled) => {
    const sim = chatRoom({ limits: { eventBacklog: 400 } });
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    for (const client of [ann, bob]) heard(client);
    if (stalled) sim.link(bob).stall();
    loop(ann, 50);
    await sim.advance(8000);
    return sim.emitted.length;
  };
  expect(await spoken(true)).toBe(await spoken(false));
});

test("FL7: events to different players do not add up", async () => {
  const sim = chatRoom();
  const clients = [];
  for (let i = 0; i < 40; i++) clients.push(await sim.join(`player ${i}`));
  const calls = clients.flatMap((client) => times(2, () => client.call("mutter", { count: 100 })));
  expect(new Set(await sim.settle(Promise.all(calls))).size, "all ran in one tick").toBe(1);
});

test.each([
  ["leave commands the rest of the pace", 1, (total) => expect(total).toBeLessThanOrEqual(400)],
  ["that pass the pace alone do not stop commands", 5, (total) => expect(total).toBeGreaterThan(1000 + 30)],
])("FL7: events from hooks %s", async (_what, perTick, check) => {
  const onTick = (room) =>
    times(perTick, () => {
      sim.emitted.push({ atMs: room.now });
      room.emit("said", {});
    });
  const sim = chatRoom({ limits: { eventBacklog: 400 }, onTick });
  const ann = await sim.join("ann");
  heard(ann);
  loop(ann, 50);
  await sim.advance(25_000);
  expect(ann.status).toBe("connected");
  check(busiest(sim.emitted.slice(sim.emitted.length / 2), () => 1));
});

async function msToAnswer(sim, call) {
  const { elapsedMs } = sim;
  await sim.settle(call);
  return sim.elapsedMs - elapsedMs;
}

test.each([
  ["beside a talkative hook", { onTick: (room) => times(16, () => room.emit("said", {})) }, (ann) => loop(ann, 200)],
  ["through timers", {}, (ann) => loop(ann, 200, {}, "sayLater")],
  [
    "in large bursts, through timers too",
    {},
    (ann) => [ann.call("sayLater", { count: 1500 }), loop(ann, 2, { count: 700 }, "shout")],
  ],
])(
  "FL5, FL7: one client that floods events %s delays no other player, and no other timer",
  async (_how, options, flood) => {
    const sim = chatRoom(options);
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    for (const client of [ann, bob]) heard(client);
    flood(ann);
    for (let i = 0; i < 12; i++) {
      await sim.advance(400);
      const setAtMs = sim.run((room) => room.schedule(0, "ring") && room.now);
      expect(await msToAnswer(sim, bob.call("say"))).toBeLessThanOrEqual(50);
      expect(sim.rung[i] - setAtMs).toBeLessThanOrEqual(50);
    }
    expect(sim.object.loaded.timers().length, "its commands wait for its timers").toBeLessThan(1000);
  },
);

test("FL7: a command that never emits does not wait for the pace, even after its sender's burst", async () => {
  const sim = chatRoom();
  const ann = await sim.join("ann");
  heard(ann);
  await sim.settle(ann.call("shout", { count: 2000 }));
  expect(await msToAnswer(sim, ann.call("ping"))).toBeLessThanOrEqual(50);
  expect(await msToAnswer(sim, ann.call("shout", { count: 1 }))).toBeGreaterThan(1000);
});

test.each([
  ["leaves", (ann) => ann.leave(), ["leave"]],
  ["loses the socket", (_ann, link) => link.cut(), ["disconnect"]],
])(
  "FL5, FL7: a player who %s behind commands that wait past stallMs has them all run first",
  async (_how, go, hooks) => {
    const ran = [];
    const note = (name) => () => void ran.push(`${name} after ${sim.emitted.length}`);
    const limits = { eventBacklog: hooks[0] === "leave" ? 100 : 210, stallMs: 3000 };
    const sim = chatRoom({ limits, onLeave: note("leave"), onDisconnect: note("disconnect") });
    const ann = await sim.join("ann");
    void Promise.allSettled(times(210, () => ann.call("say")));
    await sim.step();
    void go(ann, sim.link(ann));
    await sim.advance(12_000);
    expect(ran).toEqual(hooks.map((hook) => `${hook} after 210`));
    expect(sim.limits).toEqual(["eventBacklog"]);
  },
);

test.each([3000, 50_000])("FL5, FL7: two players who send themselves %i events do not delay a third", async (count) => {
  const sim = chatRoom();
  const [ann, cat, bob] = [await sim.join("ann"), await sim.join("cat"), await sim.join("bob")];
  for (const client of [ann, cat]) {
    heard(client, "said");
    client.call("mutter", { count }).catch(() => {});
    await sim.step(3);
  }
  const startMs = sim.elapsedMs;
  await sim.settle(bob.call("mutter", { count: 1 }));
  expect(sim.elapsedMs - startMs, "a private event").toBeLessThanOrEqual(100);
  await sim.settle(Promise.all([bob.call("say", {}), bob.call("say", {})]));
  expect(sim.elapsedMs - startMs, "events to all").toBeLessThan(3 * stallMs);
});
