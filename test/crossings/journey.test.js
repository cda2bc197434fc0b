// One journey, with streamed snapshots, guesses, mail and an old page, that is upset at each of its ticks in turn.
// FUZZ_RUNS=100 takes every tick, and by default each upset gets one under each set of limits.
import { defineGame, t } from "edgeroom";
import { openReplay } from "edgeroom/replay";
import { expect, test } from "vitest";
import { failNext, outcome } from "../room/coin-room.js";
import {
  coast,
  coastRules,
  contentsOf,
  entities,
  game,
  joinAsOldPage,
  parts,
  predictionOf,
  stackCrates,
} from "./coast.js";

const TICKS = 48;
const STRIDE = Math.ceil(TICKS / Number(process.env.FUZZ_RUNS ?? 1));

const wider = defineGame({ ...parts, entities: { flag: {}, ...entities, pet: { age: t.int(), ...entities.pet } } });
const parcels = { note: t.string(), times: t.int({ index: true }), from: t.string({ index: true }) };
const upgrade = { version: 1, migrate: (entity) => entity, tickRate: 10, tables: { parcels } };
const TIGHT = { tickWork: 100, tickBytes: 4096, eventBacklog: 16, outboxBytes: 4096, stateBytes: 100_000 };

function reconnect(rooms, client) {
  rooms.link(client).cut();
  rooms.room("port").deliver();
  rooms.link(client).restore();
}

const UPSETS = {
  "the source crashes": ({ port }) => port.crash(),
  "the destination crashes": ({ isle }) => isle.crash(),
  "the source hibernates": ({ port }) => port.hibernate(),
  "the destination hibernates": ({ isle }) => isle.hibernate(),
  "a commit fails in each"({ port, isle }) {
    for (const sim of [port, isle]) failNext(sim, /INTO room_journal/);
  },
  "the answers between them are lost for a second"({ rooms, ann }) {
    rooms.link("port", "isle").loseReplies();
    rooms.link(ann).setTimer(() => rooms.link("port", "isle").restore(), 1000);
  },
  "the link drops": ({ rooms, ann }) => reconnect(rooms, ann),
  async "a deploy restarts both"({ port, isle, limits }) {
    for (const sim of [port, isle]) sim.object.rules = coastRules({ ...upgrade, limits }, wider);
    await Promise.all([port.crash(), isle.crash()]);
  },
};

/** The objects that a renderer would have on its stage, going by the callbacks alone. */
function stageOf(client, faults) {
  const stage = new Set();
  client.on("spawn", (object) => (stage.has(object) ? faults.push(`two spawns of ${object.type}`) : stage.add(object)));
  client.on("despawn", (object) => stage.delete(object) || faults.push(`despawn of an absent ${object.type}`));
  client.on("change", (object) => stage.has(object) || faults.push(`change of an absent ${object.type}`));
  client.on("error", (error) => faults.push(error));
  return stage;
}

async function journey(upset, upsetTick, limits) {
  const { rooms, port, isle } = coast({ limits }, game, { strict: false });
  for (const sim of [port, isle]) sim.run(stackCrates);
  const ann = await port.join("ann", predictionOf(game));
  const old = await joinAsOldPage(isle, "old");
  const [faults, arrivals, calls] = [[], [], []];
  const stage = stageOf(ann, faults);
  ann.on("travel", (name) => arrivals.push(name));
  rooms.link(ann).delay(60);
  rooms.link(ann).bandwidth(80_000);
  rooms.link("port", "isle").delay(60);
  reconnect(rooms, ann);
  while (ann.stats.snapshots < 2) await rooms.step();
  expect(ann.status, "the snapshot is still streaming").toBe("reconnecting");

  const call = (name, args) => calls.push(outcome(ann.call(name, args)).then((code) => `${name} ${code}`));
  ann.setInput({ dx: 1 });
  for (let tick = 0; tick < TICKS; tick++) {
    if (tick === upsetTick) await upset({ rooms, port, isle, ann, limits });
    if (tick === 0) call("adopt", { name: "Rex" });
    if (tick === 0) call("teach", { pet: ann.first("pet"), trick: 7 });
    if (tick === 1) call("sail", { to: "isle" });
    if (tick === 2) call("adopt", { name: "Late" });
    if (tick === 2) call("build", { x: 1 });
    if (tick % 4 === 0) call("earn");
    if (tick % 16 === 1) sendParcel(port, tick);
    await rooms.step();
  }
  ann.setInput({ dx: 0 });
  const answers = await rooms.settle(Promise.all(calls));
  while (arrivals.length === 0 || ann.status !== "connected" || old.status !== "connected") await rooms.advance(500);
  await rooms.advance(3000);

  expect(rooms.errors.filter(({ message }) => message !== "The disk is full.")).toEqual([]);
  const there = isle.run(contentsOf);
  const earned = answers.filter((answer) => answer === "earn ok").length;
  expect({ faults, arrivals, rejected: [ann.stats.rejected, old.stats.rejected] }).toEqual({
    faults: [],
    arrivals: ["isle"],
    rejected: [{}, {}],
  });
  expect(answers.filter((answer) => !answer.startsWith("earn"))).toEqual([
    ...["adopt ok", "teach ok", "sail ok"],
    ...["adopt travelled", "build travelled"],
  ]);
  expect(answers.filter((answer) => /^earn (?!ok|travelled)/.test(answer))).toEqual([]);
  expect(Object.values(there.pets)).toEqual([{ name: "Rex", tricks: [7] }]);
  expect([ann.avatar.gold, ann.avatar.bag.size, ann.world.get(1, 0, 0).name]).toEqual([earned, earned, "air"]);
  expect(port.run((room) => [room.players.length, room.all("hero").length, room.all("pet").length])).toEqual([0, 0, 0]);
  expect([contentsOf(ann), contentsOf(old)]).toEqual([there, there]);
  expect(new Set(Object.keys(entities).flatMap((type) => ann.all(type)))).toEqual(stage);
  expect(ann.pose(ann.first("pet"))).toEqual({ x: ann.pose(ann.avatar).x, y: 2, z: 0 });
  expect(old.first("pet").x).toBeCloseTo(ann.avatar.x, 1);
  expect(
    isle.run(({ tables }) => tables.parcels.list({ by: "times" }).map(([key, { times }]) => [key, times])),
  ).toEqual([1, 17, 33].map((number) => [`${number}`, 1]));
  for (const sim of [port, isle]) {
    const replay = await openReplay(game, sim.replay());
    await replay.seek(replay.endMs);
    expect(contentsOf(replay)).toEqual(sim.run(contentsOf));
  }
}

/** It is committed at once, so that no crash takes it back, and is sent again if that commit fails. */
function sendParcel(port, number) {
  do {
    port.run((room) => room.send("isle", "parcel", { number }));
    while (port.object.loaded?.hasUncommitted) port.tick();
  } while (!port.object.loaded);
}

const stories = Object.keys(UPSETS).flatMap((name, place) => [
  [name, "the usual", {}, 2 * place],
  [name, "tight", TIGHT, 3 * place + 7],
]);

test.each(stories)(
  "XR1, XR3, PR1, PR3, FL4, HI2: a journey ends well if %s, under %s limits",
  async (name, _, limits, shift) => {
    for (let tick = shift % STRIDE; tick < TICKS; tick += STRIDE) {
      await journey(UPSETS[name], tick, limits).catch((error) => {
        throw Object.assign(error, { message: `At tick ${tick}: ${error.message}` });
      });
    }
  },
);
