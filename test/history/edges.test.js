// History where it meets a crash, a deploy, mail, or a handler that does a great deal.
import { defineGame, defineRoom, t } from "edgeroom";
import { openReplay } from "edgeroom/replay";
import { testRoom, testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { nowOf } from "./vault-sim.js";

const range = (length) => Array.from({ length }, (_, index) => index);
const gameOf = (entities, more) => defineGame({ name: "edges", entities, ...more });
const rulesOf = (game, more) => defineRoom(game, { history: {}, ...more });
const simOf = (game, more) => testRoom(rulesOf(game, more), { strict: true });

async function change(sim, run) {
  sim.run(run);
  await sim.advance(400);
}

async function replayAt(ms, game, sim, options) {
  const replay = await openReplay(game, sim.replay(options));
  await replay.seek(ms);
  return replay;
}

/** A room with one avatar, whose volatile fields `drift` writes in a tick, where no handler makes them durable. */
async function drifter(fields, history = {}) {
  const game = gameOf({ hero: { ...t.position(), ...fields }, coin: {} }, { avatar: "hero" });
  let next;
  const sim = simOf(game, {
    ...{ history, idleMs: Infinity },
    onJoin: (room, player) => void Object.assign(player, { avatar: room.spawn("hero") }),
    onTick: (room) => void Object.assign(room.first("hero") ?? {}, next),
  });
  await sim.join("ann");
  async function drift(values) {
    next = values;
    await sim.advance(200);
    next = undefined;
  }
  return { game, sim, drift };
}

test.each([false, true])("HI2: with motion %s, a crash does not move an avatar in the time before", async (motion) => {
  const { game, sim, drift } = await drifter({}, { motion });
  await sim.advance(6000);
  const sinceMs = nowOf(sim);
  await sim.advance(10_000);
  await drift({ x: 50 });
  await drift({ x: 100 });
  await change(sim, (room) => room.spawn("coin"));
  await sim.crash();
  await sim.advance(500);
  expect((await replayAt(sinceMs, game, sim, { sinceMs })).first("hero").x).toBe(0);
  expect((await replayAt(Infinity, game, sim, { sinceMs })).first("hero").x).toBe(100);
});

test("HI2: a replay crosses a crash that took some changes of a long volatile list", async () => {
  const { game, sim, drift } = await drifter(
    { trail: t.list(t.int(), { max: 100, volatile: true }) },
    { motion: true },
  );
  await drift({ trail: [1] });
  await drift({ trail: range(20) });
  await change(sim, (room) => (room.first("hero").trail = range(21)));
  await sim.crash();
  await sim.advance(500);
  expect((await replayAt(Infinity, game, sim)).first("hero").trail).toEqual(range(21));
});

test.each([{ max: 0.7, step: 0.1 }, { max: 0.9 }])("HI2: a sampled number stays within %o", async (bounds) => {
  const { game, sim, drift } = await drifter({ glow: t.fixed({ min: 0, ...bounds, volatile: true }) });
  await drift({ glow: bounds.max });
  await sim.advance(6000);
  expect((await replayAt(Infinity, game, sim)).first("hero").glow).toBe(bounds.max);
});

test("HI1: a migration that only renames a struct's member is recorded", async () => {
  const [before, after] = ["hp", "health"].map((name) => gameOf({ hero: { stats: t.struct({ [name]: t.int() }) } }));
  const sim = simOf(before);
  await change(sim, (room) => room.spawn("hero", { stats: { hp: 7 } }));
  const migrate = ({ type, fields }) => ({ type, fields: { stats: { health: fields.stats.hp } } });
  await sim.redeploy(rulesOf(after, { version: 1, migrate }));
  expect((await replayAt(Infinity, after, sim)).first("hero").stats).toEqual({ health: 7 });
});

test("HI1: a struct that looks like an entity keeps its members", async () => {
  const fields = { type: t.string(), id: t.int(), generation: t.int(), alive: t.bool() };
  const last = { type: "cat", id: 1, generation: 2, alive: true };
  const sim = simOf(gameOf({ log: { last: t.struct(fields) } }));
  await change(sim, (room) => room.spawn("log", { last }));
  expect(sim.history()[0].changes[0].after).toEqual({ last });
});

test("HI2: a public type or field that a deploy adds is in a replay for players from then on", async () => {
  const later = gameOf({ hero: { mana: t.int() }, dragon: {} });
  const sim = simOf(gameOf({ hero: {} }));
  await change(sim, (room) => room.spawn("hero"));
  await sim.redeploy(rulesOf(later));
  await change(sim, (room) => {
    room.spawn("dragon");
    room.first("hero").mana = 4;
  });
  const replay = await replayAt(Infinity, later, sim);
  expect([replay.all("dragon").length, replay.first("hero").mana]).toEqual([1, 4]);
});

test("HI1: a sword that is made and mailed in one handler is in the history of both rooms", async () => {
  const game = gameOf({ sword: {} }, { messages: { gift: { sword: t.ref("sword") } } });
  const sims = testRooms(() => rulesOf(game, { messages: { gift() {} } }), { strict: true });
  const [town, cave] = [sims.room("town"), sims.room("cave")];
  cave.run((room) => void room.spawn("sword"));
  town.run((room) => {
    const sword = room.spawn("sword");
    room.send("cave", "gift", { sword }, { carry: [sword] });
  });
  await sims.advance(500);
  expect(town.history().flatMap(({ changes }) => changes)).toMatchObject([
    { op: "spawn" },
    { op: "destroy", to: "cave" },
  ]);
  expect((await replayAt(Infinity, game, town)).all("sword")).toEqual([]);
  const { cause, changes } = cave.history().at(-1);
  expect(changes).toMatchObject([{ op: "spawn", from: "town", ...cause.args.sword }]);
});

test("HI1: a row that one handler writes many times has one change, or none if it ends as it began", async () => {
  const sim = simOf(gameOf({}), { tables: { notes: { count: t.int() } } });
  await change(sim, ({ tables: { notes } }) => {
    for (const count of range(100)) for (const key of ["kept", "gone"]) notes.set(key, { count });
    notes.delete("gone");
  });
  expect(sim.history().flatMap(({ changes }) => changes)).toEqual([
    { op: "row", table: "notes", key: "kept", before: null, after: { count: 99 } },
  ]);
});

test("FL5: what a handler destroys counts against handlerBytes, and no entry is larger than a page", async () => {
  const game = gameOf({ book: { pages: t.bytes({ max: 60_000 }) } });
  const sim = testRoom(rulesOf(game, { limits: { handlerBytes: 2 << 20 } }));
  for (const _ of range(2))
    await change(sim, (room) => range(25).map(() => room.spawn("book", { pages: new Uint8Array(60_000) })));
  const burn = (count) => (room) =>
    room
      .all("book")
      .slice(0, count)
      .forEach((book) => void room.destroy(book));
  expect(() => sim.run(burn(50))).toThrow(expect.objectContaining({ code: "too_large" }));
  await change(sim, burn(25));
  expect(sim.history().map(({ changes }) => changes.length)).toEqual([13, 12, 13, 12, 13, 12]);
});
