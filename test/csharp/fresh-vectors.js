// Vectors that are too long to keep, and are recorded for each run.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineGame, t } from "edgeroom";
import { encodeSchemaOffer } from "../../src/protocol/wire-1/frames.ts";
import { publicSchema } from "../../src/schema/spec.ts";
import { definition } from "../conformance/game.js";
import { base64, Recording } from "../conformance/recording.js";
import { folder } from "./toolchain.js";

/** Writes vectors into a folder of their own, and gives its path. */
export function store(name, vectors) {
  const path = join(folder, name);
  mkdirSync(path, { recursive: true });
  for (const [file, vector] of Object.entries(vectors))
    writeFileSync(join(path, `${file}.json`), JSON.stringify(vector));
  return path;
}

function changeAtRandom(room) {
  const below = (count) => Math.floor(room.random() * count);
  const pick = (items) => items[below(items.length)];
  const [mote, relic] = [pick(room.all("mote")), pick(room.all("relic"))];
  const spliced = (items, item) =>
    items.toSpliced(below(items.length + 1), below(2), ...Array.from({ length: below(3) }, item)).slice(0, 30);
  const row = () => ({ name: `r${below(9)}`, marks: { [`k${below(3)}`]: [below(99) / 7] } });
  const changes = [
    () => room.spawn(pick(["mote", "mote", "relic"])),
    () => mote?.alive && room.destroy(mote),
    () => mote?.alive && Object.assign(mote, { mood: pick(["calm", "angry", "shy"]), lit: !mote.lit }),
    () => mote?.alive && room.setTeam(mote, pick(["red", null])),
    () => relic && Object.assign(relic, { scores: spliced(relic.scores, () => below(2 ** 40)), weight: room.random() }),
    () => relic && Object.assign(relic, { shelf: { title: "t", rows: spliced(relic.shelf.rows, row) } }),
    () => relic && Object.assign(relic, { spare: pick([undefined, spliced(relic.spare ?? [], () => "line")]) }),
    () => relic && (below(3) ? relic.bag.set(`k${below(9)}`, below(9)) : relic.bag.delete(`k${below(9)}`)),
  ];
  for (let left = 4; left > 0; left--) pick(changes)();
  for (const each of room.all("mote")) {
    if (below(4)) Object.assign(each, { x: below(2000) / 99, yaw: each.yaw + 0.8, heat: each.heat + below(3) });
  }
}

/** Random changes, some of which the client hears of late. */
export async function churn() {
  const take = new Recording();
  await take.join();
  for (let round = 0; round < 12; round++) {
    const isStalled = round % 6 === 5;
    if (isStalled) take.link.stall();
    for (let tick = isStalled ? 55 : 10; tick > 0; tick--) {
      take.sim.run(changeAtRandom);
      await take.rooms.step();
    }
    take.link.restore();
    await take.scene(`round ${round}`, () => {}, {}, 8);
  }
  return take.vector("Churn.");
}

/** Motes that all move in every tick. */
export async function swarm(count) {
  const take = new Recording();
  const motes = take.sim.run((room) => Array.from({ length: count }, () => room.spawn("mote")));
  await take.join();
  for (let tick = 1; tick <= 60; tick++) {
    take.sim.run(() => {
      for (const mote of motes) Object.assign(mote, { x: tick / 8, yaw: tick / 9, heat: tick });
    });
    await take.rooms.step();
  }
  return take.vector("A swarm.");
}

/** The schemas of other versions of the game, some of which an older client fits. */
export function otherSchemas() {
  const { entities, input, commands, events } = definition;
  const relic = (fields) => ({ entities: { ...entities, relic: { ...entities.relic, ...fields } } });
  const echo = (args) => ({
    commands: { ...commands, echo: { ...commands.echo, args: { ...commands.echo.args, ...args } } },
  });
  const changes = [
    { name: "another" },
    { entities: { hero: entities.hero, relic: entities.relic } },
    ...[t.float(), t.string(), t.optional(t.int()), t.int({ visibleTo: "owner" })].map((count) => relic({ count })),
    ...[t.list(t.string()), t.list(t.int()), t.map(t.string())].map((spare) => relic({ spare })),
    ...[{ keeper: t.ref("mote") }, { mood: t.enum(["new"]) }, { shelf: t.struct({ title: t.string() }) }].map(relic),
    ...[t.float(), t.int(), t.fixed({ min: 0, max: 1 }), t.optional(t.fixed())].map((east) => ({
      input: { ...input, east },
    })),
    ...[t.int({ min: 0, max: 10 }), t.int({ min: 2, max: 9 }), t.fixed(), t.bool()].map((times) => echo({ times })),
    ...[t.int(), t.int({ default: 0 }), t.optional(t.int())].map((added) => echo({ added })),
    ...[{}, { returns: t.float() }, { returns: t.string() }].map((earn) => ({ commands: { ...commands, earn } })),
    { commands: { earn: commands.earn } },
    ...[{}, { total: t.bool() }, { total: t.fixed(), added: t.int() }].map((earned) => ({
      events: { ...events, earned },
    })),
  ];
  return changes.map((change) => publicSchema(defineGame({ ...definition, ...change }).$.schema));
}

/** A room answers the first hello with one of these schemas. */
export function offers(schemas, outdated) {
  const offer = (schema) => ({ receive: base64(encodeSchemaOffer(schema, 1, outdated)) });
  const endings = schemas.map((schema, place) => ({ about: `${place}`, steps: [offer(schema), { expect: {} }] }));
  return { predicts: false, steps: [{ open: true }], endings };
}
