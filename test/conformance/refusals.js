// Frames that no room sends. Each follows the same true beginning, and has to leave the client as the room then was.
import { defineRoom } from "edgeroom";
import { pack, unpack } from "msgpackr";
import { ByteWriter } from "../../src/base/bytes.ts";
import { chunkKey } from "../../src/voxel/keys.ts";
import { game, ruleOptions, world } from "./game.js";
import { base64, Recording } from "./recording.js";

const [STEP, DIFF, SPAWN, SET] = [0, 1, 2, 3];
const EDITS = 8;
const framesIn = (steps) => steps.flatMap(({ receive }) => (receive ? [unpack(Buffer.from(receive, "base64"))] : []));

function varints(...numbers) {
  const writer = new ByteWriter();
  for (const number of numbers) writer.varint(number);
  return Buffer.from(writer.finish());
}

/** A record section with no despawns, and this record first. */
const record = ({ id, generation }, kind, ...rest) => varints(0, id, 4 * generation + kind, ...rest);

/** Ann sees a mote in a slot's second life, a relic, and the tombstone of another mote. */
async function begin() {
  const take = new Recording({ rules: defineRoom(game, { ...ruleOptions, world, limits: { tombstones: 1 } }) });
  const [first, dead, relic] = take.sim.run((room) => [
    room.spawn("mote"),
    room.spawn("mote"),
    room.spawn("relic", { scores: [1, 2] }),
  ]);
  await take.join();
  for (const mote of [first, dead]) {
    take.sim.run((room) => room.destroy(mote));
    await take.rooms.step(8);
  }
  const mote = take.sim.run((room) => {
    room.emit("earned", { total: 0 });
    return room.spawn("mote");
  });
  await take.scene("the beginning", () => {});
  return { take, first, dead, relic, mote };
}

export async function refusals() {
  const { take, first, dead, relic, mote } = await begin();
  const beginning = take.steps.splice(0);
  const [snapshot, last] = [framesIn(beginning)[0], framesIn(beginning).at(-1)];
  const [, epoch, tick, number] = last;
  await take.scene("the room's own next frame", () => Object.assign(mote, { x: 1 / 64 }));
  const after = take.truth();
  const [moving] = framesIn(take.steps.splice(0));
  take.sim.object.loaded.resyncAll();
  await take.scene("a snapshot mends it", () => {}, {}, 15);
  const mending = take.steps.splice(0);

  const next = (...parts) => [1, epoch, tick + 1, number + 1, ...parts];
  const nudge = record(mote, STEP, 0b1, 2);
  const ofRelic = (...body) => record(relic, SET, 0, EDITS, body.length, ...body);
  // The field `scores` is the relic's eleventh, in its second group.
  const scores = (...edit) =>
    Buffer.concat([
      record(relic, SET, 0, EDITS, 2 + varints(...edit).length),
      Buffer.of(0x80, 0b1000),
      varints(...edit),
    ]);
  const chunk = (...rest) => next(null, null, null, null, varints(chunkKey(0, 0, 0), ...rest));
  const welcome = { ...snapshot[9].welcome, instance: "another" };
  const spawn = (key) => record(key, SPAWN, 1, 8, 0x7f, 2, 0, 0, 0, 0, 0, 0);
  const atRate = (tickRate) => {
    const [again] = framesIn(mending);
    return again.with(3, number + 1).with(9, { ...again[9], welcome: { ...again[9].welcome, tickRate } });
  };
  const spoiled = moving.with(
    4,
    Buffer.from(moving[4]).map((byte, place, { length }) => byte ^ (place === length - 1)),
  );
  const ending =
    (expect, ...more) =>
    ([about, frame]) => {
      const receive = base64(Array.isArray(frame) ? pack(frame) : frame);
      // A client may hold an early packet for a second before it gives up on it.
      return {
        about,
        steps: [
          { receive },
          { wait: 1500 },
          { expect: { ...expect, events: [], despawned: [], spawned: [] } },
          ...more,
        ],
      };
    };
  const applied = {
    "a step that fits": next(nudge),
    "a motion section that fits": moving,
    "a snapshot of 1,000 ticks per second": atRate(1000),
  };
  const dropped = {
    "a step of an older generation": next(record(first, STEP, 0b1, 2)),
    "a despawn of an older generation": next(varints(1, first.id, first.generation, 0)),
    "a spawn of an older generation": next(spawn(first)),
    "a step of a destroyed entity": next(record(dead, STEP, 0b1, 2)),
    "a spawn of a destroyed entity": next(spawn(dead)),
    "a step of a tick that the entity has passed": next(nudge).with(2, tick),
    "a frame whose number has passed": next(nudge).with(3, number),
    "a frame of an older epoch": next(nudge).with(1, epoch - 1),
    "a snapshot that has been applied": snapshot,
    "a snapshot of another instance": snapshot.with(3, number + 1).with(9, { ...snapshot[9], welcome }),
    "a durable event that has been given": next(null, null, null, last[7]),
  };
  const refused = {
    "a difference on another baseline": next(record(mote, DIFF, 2, 0b1, 2)),
    "a step of an entity that has not spawned": next(record({ id: 40, generation: 1 }, STEP, 0b1, 2)),
    "a step of a generation that has not spawned": next(record({ id: mote.id, generation: 9 }, STEP, 0b1, 2)),
    "a frame after a gap": next(nudge).with(3, number + 2),
    "a new epoch that does not say what it builds on": next(nudge).with(1, epoch + 1),
    "a motion section with another check": spoiled,
    "a motion section for a tick that the entity has": moving.with(2, tick),
    "a good record before one that is cut short": next(Buffer.concat([nudge, varints(5)])),
    "a difference that takes an enum past its names": next(record(mote, STEP, 0b1000000, 6)),
    "a difference for a string": next(record(relic, DIFF, tick + 1 - snapshot[2], 0b1000000, 2)),
    "a spawn that lacks a public field": next(record({ id: 40, generation: 1 }, SPAWN, 1, 2, 0b1, 2)),
    "a spawn of a type that the schema lacks": next(record({ id: 40, generation: 1 }, SPAWN, 7, 1, 0)),
    "a spawn whose id is past 32 bits": next(spawn({ id: 2 ** 32, generation: 1 })),
    "a spawn whose generation is past 32 bits": next(spawn({ id: 40, generation: 2 ** 32 })),
    "a snapshot of more than 1,000 ticks per second": atRate(1001),
    "a set that is longer than its fields": next(ofRelic(0b1, 2, 0)),
    "an edit past the end of its list": next(scores(1, 1, 2, 3 + 2, 14)),
    "a list that claims a trillion items": next(scores(0, 1e12)),
    "a patch for another version of a chunk": chunk(2, 100, 99, 0, 1, 1),
    "a chunk of a material that there is not": chunk(1, 100, 0, 1, 99),
    "a run past the end of a chunk": chunk(1, 100, 0, 2, 0, 1, 0, 4096 * 5 + 3),
    "an array that claims four billion items": Buffer.of(0xdd, 0xff, 0xff, 0xff, 0xff, 1),
    "an extension type": Buffer.of(0x96, 1, epoch, 1, number + 1, 0xc0, 0xd4, 0, 0),
  };
  const endings = [
    ...Object.entries(applied).map(ending({ ...after, resyncs: 0 })),
    ...Object.entries(dropped).map(ending({ unchanged: true, resyncs: 0 })),
    ...Object.entries(refused).map(ending({ unchanged: true, resyncs: 1 })),
    ending({ unchanged: true, resyncs: 1 }, ...mending)(["after a refusal, the snapshot applies", spoiled]),
  ];
  take.steps = beginning;
  return take.vector("Frames that are late, repeated or damaged, and three that are not.", endings);
}
