// What each vector is recorded from.
import { defineGame, defineRoom, t } from "edgeroom";
import { unpack } from "msgpackr";
import { definition, game, ruleOptions, SPEED, world } from "./game.js";
import { Recording } from "./recording.js";
import { written } from "./truth.js";

export const RELIC = {
  flag: true,
  count: Number.MIN_SAFE_INTEGER,
  depth: 10.1,
  weight: -0.1,
  heading: 4,
  mood: "angry",
  label: "épée 🗡",
  serial: "0190c3a2-7b1e-7c3d-8e4f-5a6b7c8d9e0f",
  seal: Uint8Array.of(0, 255, 16),
  scores: [5, -300, 2 ** 40, 0, 1, 2, 3, 4],
  bag: { rope: 2, "": -1, torch: 3, bread: 4 },
  shelf: {
    title: "maps of the coast",
    rows: ["north", "south"].map((name) => ({ name, marks: { cliffs: [1.5, -2.3, 3, 4] } })),
  },
};

const gone = ({ id, generation }, reason) => ({ id, generation, reason });

async function fields() {
  const take = new Recording();
  await take.join();
  take.expect("the first snapshot", { status: "connected", room: "hall" });
  const relic = take.sim.run((room) => room.spawn("relic"));
  const set = (about, values) =>
    take.scene(about, () => Object.assign(relic, values), { changed: { [relic.id]: Object.keys(values).sort() } });
  await take.scene("a spawn with every default", () => {}, { spawned: [relic.id] });
  await set("every kind is set", { ...RELIC, keeper: take.room.first("hero"), spare: ["pin"] });
  await set("differences, with an angle that wraps", { flag: false, depth: -3.3, heading: 3, mood: "shy" });
  await set("the widest integer, and a float", { count: Number.MAX_SAFE_INTEGER, weight: 1e300 });
  await set("back to nothing", { keeper: null, spare: undefined, label: "", seal: new Uint8Array() });
  return take.vector("Every kind of field, in spawns, sets and differences.");
}

async function edits() {
  const take = new Recording();
  const relic = take.sim.run((room) => room.spawn("relic", { ...RELIC, spare: ["a long first line", "another one"] }));
  await take.join();
  const edit = (about, change) => take.scene(about, () => Object.assign(relic, change()));
  await edit("a list's item changes", () => ({ scores: relic.scores.with(5, 77) }));
  await edit("items go and come", () => ({ scores: [9, ...relic.scores.toSpliced(3, 2), 10, 11] }));
  await take.scene("a map gains, loses and changes keys", () => {
    relic.bag.set("key", 1).set("torch", 9).delete("rope");
  });
  const rows = relic.shelf.rows.with(1, { name: "south", marks: { cliffs: [1.5, -2.3, 3, 4, 5] } });
  await edit("a list in a map in a struct in a list in a struct", () => ({ shelf: { ...relic.shelf, rows } }));
  await edit("inside an optional", () => ({ spare: [...relic.spare, "third"] }));
  take.link.stall();
  for (let tick = 0; tick < 50; tick++) {
    take.sim.run((room) => (tick < 44 ? room.first("hero").gold++ : relic.bag.set("bread", tick)));
    await take.rooms.step();
  }
  take.link.restore();
  await take.scene("several changes that a stalled link missed, which come as the whole value", () => {}, {}, 10);
  return take.vector("Lists, maps, structs and optionals that change by edits.");
}

async function motion() {
  const take = new Recording();
  const [steady, erratic, rider] = take.sim.run((room) => [0, 1, 2].map(() => room.spawn("mote")));
  await take.join();
  await take.scene("all at rest", () => {});
  for (let tick = 1; tick <= 6; tick++) {
    const step = () => {
      Object.assign(steady, { x: tick, yaw: 0.9 * tick });
      if (tick !== 4) Object.assign(erratic, { z: (tick % 3) * 7.1, heat: tick ** 9, lit: tick % 2 === 1 });
    };
    // Both clients draw a tick and a half behind.
    await take.scene(`step ${tick}`, step, tick > 2 ? { drawn: { [steady.id]: { x: tick - 1.5, y: 0, z: 0 } } } : {});
  }
  const jump = { drawn: { [steady.id]: { x: -20, y: 1, z: 2 } } };
  await take.scene("a teleport is not interpolated", (room) => room.teleport(steady, [-20, 1, 2]), jump);
  const attach = (room) => {
    steady.yaw = Math.PI / 2;
    room.attach(rider, steady, [0, 2, 3]);
  };
  await take.scene("an attachment", attach, {}, 4);
  await take.scene("its parent moves", () => Object.assign(steady, { x: -19 }));
  await take.scene("and it is drawn on the parent", () => Object.assign(steady, { x: -18 }), {
    drawn: { [rider.id]: { x: -19.5 + 3, y: 3, z: 2 } },
  });
  const alone = { despawned: [gone(steady, "hidden")], drawn: { [rider.id]: { x: -18 + 3, y: 3, z: 2 } } };
  await take.scene("with its parent hidden, it is drawn by itself", () => (steady.mood = "shy"), alone, 8);
  return take.vector("The motion section with its predicted differences, interpolation, a teleport and an attachment.");
}

async function lives() {
  const take = new Recording({ rules: defineRoom(game, { ...ruleOptions, limits: { tombstones: 1 } }) });
  const [far, shy, doomed, next] = take.sim.run((room) => [1, 2, 3, 4].map((x) => room.spawn("mote", { x })));
  await take.join();
  await take.scene("out of range", () => Object.assign(far, { x: 500 }), { despawned: [gone(far, "out_of_range")] }, 5);
  await take.scene("hidden", () => Object.assign(shy, { mood: "shy" }), { despawned: [gone(shy, "hidden")] }, 5);
  await take.scene("the same life comes back", () => Object.assign(far, { x: 5 }), { spawned: [far.id] }, 5);
  for (const mote of [doomed, next]) {
    await take.scene("destroyed", (room) => room.destroy(mote), { despawned: [gone(mote, "destroyed")] }, 8);
  }
  await take.scene("its id has another life", (room) => room.spawn("relic"), { spawned: [doomed.id] });
  const other = take.sim.run((room) => room.spawn("hero", { secret: 3, plan: "left" }, { owner: "bob", team: "red" }));
  await take.scene("another player's fields are not sent", () => {});
  await take.scene("a team's are", (room) => Object.assign(room.player("ann"), { team: "red" }), {}, 2);
  await take.scene("an owner's are", (room) => room.setOwner(other, "ann"), {}, 2);
  await take.scene("and they are taken away again", (room) => {
    room.setOwner(other, null);
    room.setTeam(other, null);
  });
  const all = take.truth().entities.map((entity) => gone(entity, "room_closed"));
  take.sim.run((room) => room.close());
  await take.rooms.step(3);
  take.note({ about: "the room closes", expect: { status: "closed", entities: [], despawned: all } });
  return take.vector("Despawns with their reasons, an id that is used again, and fields that only some may see.");
}

async function answers() {
  const take = new Recording();
  const relic = take.sim.run((room) => room.spawn("relic", RELIC));
  await take.join();
  take.sim.run((room) => Object.assign(relic, { keeper: room.first("hero") }));
  for (const command of ["earn", "refuse", "show"]) take.call(command);
  const whole = written(take.room.fields(relic));
  const results = [{ value: 1 }, { code: "too_poor" }, { value: whole }];
  await take.scene("results", () => {}, { results, events: [["earned", { total: 1 }]], commandsSent: [1, 2, 3] }, 2);
  const emit = (room) => {
    room.emit("shown", room.fields(relic));
    room.emit("spark", { mood: "shy" }, { volatile: true });
  };
  await take.scene("events", emit, {
    events: [
      ["shown", whole],
      ["spark", { mood: "shy" }],
    ],
  });
  take.call("earn");
  const input = { east: 0.5, jump: false, aim: { type: "relic", id: relic.id, generation: relic.generation } };
  take.setInput(input);
  take.link.cut();
  await take.scene("the link is cut before the event is acknowledged", () => {}, {
    status: "reconnecting",
    results: [],
  });
  take.link.restore();
  const again = { commandsSent: [4], inputsSent: [input] };
  const once = { ...again, results: [{ value: 2 }], events: [["earned", { total: 2 }]], spawned: [], despawned: [] };
  await take.scene("the call and the input go again, and the old event is not given again", () => {}, once, 20);
  take.call("sail");
  take.call("earn");
  // The avatar goes into the mail while the client is still here.
  const left = [gone(relic, "travelled"), gone(take.room.first("hero"), "destroyed")];
  await take.rooms.step(20);
  take.roomName = "hall isle/é";
  take.expect("travel", { room: take.roomName, despawned: left, inputsSent: [{ ...input, aim: null }] });
  take.call("earn");
  const afresh = { results: [{ value: take.room.first("hero").gold + 1 }], commandsSent: [1] };
  await take.scene(
    "commands and events count afresh",
    () => {},
    { ...afresh, events: [["earned", { total: afresh.results[0].value }]] },
    2,
  );
  return take.vector("Results and events, each exactly once through a lost socket, and travel to another room.");
}

async function chunks() {
  const take = new Recording({ rules: defineRoom(game, { ...ruleOptions, world }) });
  await take.join();
  await take.scene("chunks of one material", () => {}, {}, 5);
  await take.scene("a patch", (room) => room.world.set(-3, -1, 4, "ore"), {}, 2);
  const terraces = (room) => {
    for (let x = 0; x < 16; x++) room.world.fill([x, 0, 0], [x, x % 5, 15], x % 3 ? "water" : "oak");
  };
  await take.scene("runs that copy rows and layers", terraces, {}, 2);
  const noise = (room) => {
    const names = room.world.materials.map(({ name }) => name);
    for (let i = 0; i < 4096; i++)
      room.world.set(i & 15, -1 - (i >> 8), (i >> 4) & 15, names[Math.floor(room.random() * 5)]);
  };
  await take.scene("cells that are packed in three bits", noise, {}, 2);
  await take.sim.crash();
  await take.scene("a new socket keeps the chunks that it holds", () => {}, { epoch: 2 }, 20);
  await take.scene("and patches them", (room) => room.world.fill([2, -5, 2], [4, 2, 4], "air"), {}, 2);
  take.sim.run((room) => Object.assign(room.player("ann"), { viewAt: [900, 0, 0] }));
  await take.rooms.step(10);
  take.note({ about: "chunks out of view are unloaded", expect: { chunks: {}, resyncs: 0 } });
  return take.vector("Chunks: whole, patched, held through a reconnect, and unloaded.");
}

async function epochs() {
  const take = new Recording();
  take.sim.run((room) => room.spawn("mote", { heat: 1 }));
  await take.join();
  take.expect("the first epoch", { epoch: 1 });
  const same = { spawned: [], despawned: [], status: "connected" };
  const warm = (room) => room.first("mote").heat++;
  await take.sim.hibernate();
  await take.scene("a new epoch that builds on the old snapshot", warm, { ...same, epoch: 2 }, 2);
  for (let tick = 0; tick < 3; tick++) await take.scene("motion that is not stored", warm);
  await take.sim.crash();
  await take.scene("after a crash the state goes back, and objects stay", () => {}, { ...same, epoch: 3 }, 20);
  const { mote, ...others } = definition.entities;
  const moved = { aura: t.float(), ...Object.fromEntries(Object.entries(mote).reverse()) };
  const later = defineGame({ ...definition, entities: { ghost: t.position(), mote: moved, ...others } });
  await take.sim.redeploy(defineRoom(later, ruleOptions));
  const haunt = (room) => room.spawn("ghost");
  await take.scene("a deploy has moved types and fields, and added some", haunt, { ...same, changed: {} }, 5);
  for (let tick = 0; tick < 3; tick++) {
    await take.scene("a type that the client lacks counts in motion", (room) => warm(room) + room.first("ghost").x++);
  }
  return take.vector("New epochs: after hibernation, after a crash, and after a deploy.");
}

async function streaming() {
  const { mote } = definition.entities;
  const heavy = defineGame({
    ...definition,
    entities: { ...definition.entities, mote: { ...mote, load: t.bytes({ max: 16_500 }) } },
  });
  const take = new Recording({ rules: defineRoom(heavy, ruleOptions) });
  const [doomed, ...motes] = take.sim.run((room) => [1, 2, 3, 4].map((x) => room.spawn("mote", { x })));
  await take.join();
  take.expect("a room with another schema, which fits");
  take.link.delay(60);
  take.call("earn");
  while (take.room.first("hero").gold === 0) await take.rooms.advance(5);
  take.link.cut();
  take.sim.run((room) => {
    room.destroy(doomed);
    for (const each of motes) Object.assign(each, { load: new Uint8Array(each.x === 4 ? 0 : 16_500), heat: 5 });
  });
  await take.rooms.step(2);
  take.link.restore();
  const from = take.steps.length;
  const whole = { status: "connected", results: [{ value: 1 }], spawned: [], despawned: [gone(doomed, "resync")] };
  await take.scene("at its end, what it did not have is gone", () => {}, whole, 60);
  const endsSnapshot = ({ receive }, place) => {
    const [kind, , , index, count] = place >= from && receive ? unpack(Buffer.from(receive, "base64")) : [];
    return kind === 0 || (kind === 3 && index === count - 1);
  };
  const midway = {
    about: "while it streams, all stay, and a result waits",
    expect: { status: "reconnecting", results: [], despawned: [] },
  };
  take.steps.splice(take.steps.findIndex(endsSnapshot) + 1, 0, midway);
  return take.vector("A snapshot that streams over several frames, one of them in pieces.");
}

async function prediction() {
  const take = new Recording({ predicts: true });
  take.link.delay(100);
  await take.join();
  await take.rooms.advance(510);
  const { id } = take.room.first("hero");
  // Input holds from the end of the step in which it was set.
  const fromMs = Math.ceil(take.nowMs / 50) * 50;
  const walked = () => (SPEED * (take.nowMs - fromMs)) / 1000;
  take.setInput({ east: 1, jump: false });
  for (const ms of [60, 170, 400]) {
    await take.rooms.advance(ms);
    take.note({
      about: "the avatar is drawn ahead of the room",
      expect: { drawn: { [id]: { x: walked(), y: 0, z: 0 } }, corrections: 0 },
    });
  }
  for (const jump of [true, true, false]) take.setInput({ east: 0, jump });
  const settled = async (about, corrections) => {
    await take.rooms.advance(2500);
    const { x, y, z } = take.room.first("hero");
    take.note({ about, expect: { drawn: { [id]: { x, y, z } }, corrections, resyncs: 0 } });
  };
  await settled("it stops where the room does, and two presses took two steps", 0);
  take.sim.run((room) => room.first("hero").x++);
  await settled("a push that was not foreseen is one correction", 1);
  take.sim.run((room) => room.attach(room.first("hero"), room.spawn("mote", { x: 4, mood: "shy" }), [1, 0, 0]));
  await take.rooms.advance(500);
  take.setInput({ east: 1, jump: false });
  await settled("attached to a hidden parent, it cannot walk away", 1);
  return take.vector("Prediction over a round trip of 200 ms, with the game's move.");
}

export const stories = { fields, edits, motion, lives, answers, chunks, epochs, streaming, prediction };
