// The game that proves the room on workerd. Whatever happens in it leaves a note, which is a durable entity.
import { defineGame, defineMove, defineRoom, RoomError, t } from "edgeroom";

const text = t.string({ max: 400 });
export const GRACE_MS = 8000;

/** By room: ends its object in the middle of a handler, as running out of memory does. The Worker fills it in. */
export const killers = new Map();

export const game = defineGame({
  name: "ledger",
  entities: {
    hero: { ...t.position(), name: t.string({ max: 32 }) },
    mote: { ...t.position() },
    note: { text, serial: t.int(), epoch: t.int(), atMs: t.int() },
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }) },
  settings: { motes: t.int(), moving: t.bool() },
  commands: {
    note: { args: { text }, returns: t.int() },
    build: { args: { x: t.int(), z: t.int() }, returns: t.int() },
    search: { returns: t.int() },
    die: {},
  },
  events: { noise: { bytes: t.bytes({ max: 1 << 20 }) } },
  materials: { stone: { solid: true }, brick: { solid: true } },
});

export const move = defineMove(game, (hero, { dx }, { dt }) => {
  hero.x += dx * 5 * dt;
});

/** Gives the note's place among all of the room's notes, from 1. */
function note(room, text) {
  const serial = room.all("note").length + 1;
  room.spawn("note", { text, serial, epoch: room.epoch, atMs: room.now });
  return serial;
}

function spawnMotes(room, count) {
  for (let i = 0; i < count; i++) room.spawn("mote", { x: i % 32, z: i >> 5 });
}

/** One cell in each of 125 chunks. */
const spread = Array.from({ length: 125 }, (_, i) =>
  [i % 5, Math.floor(i / 5) % 5, Math.floor(i / 25)].map((c) => c * 16),
);

function bulk(room, { refuse }) {
  for (const cell of spread) room.world.set(...cell, "brick");
  spawnMotes(room, 500);
  if (refuse) throw new RoomError("changed_my_mind");
}

function fail(_room, { code }) {
  throw code ? new RoomError(code, "As asked.") : new TypeError("a secret of the rules");
}

const notes = (room) => room.all("note").map(({ text, serial, epoch, atMs }) => ({ text, serial, epoch, atMs }));

const actions = {
  note: { args: { text }, run: (room, { text }) => note(room, text) },
  notes: { args: {}, run: (room) => notes(room).sort((a, b) => a.serial - b.serial) },
  report: {
    args: { text },
    run(room, { text }) {
      note(room, text);
      room.startTask("report", { path: `${room.name}/${text}` });
    },
  },
  reportLater: {
    args: { delayMs: t.float(), texts: t.list(text, { max: 8 }) },
    run: (room, { delayMs, texts }) => texts.map((text) => room.schedule(delayMs, "report", { text })),
  },
  unschedule: { args: { id: t.int() }, run: (room, { id }) => room.unschedule(id) },
  kick: {
    args: { playerId: text, reason: text },
    run(room, { playerId, reason }) {
      room.kick(playerId, reason);
      note(room, "kicked");
    },
  },
  close: { args: {}, run: (room) => room.close() },
  noise: {
    args: { size: t.int() },
    run: (room, { size }) => room.emit("noise", { bytes: new Uint8Array(size) }, { volatile: true }),
  },
  sweep: { args: {}, run: (room) => room.all("mote").map((mote) => room.destroy(mote)).length },
  litter: {
    args: { count: t.int() },
    run(room, { count }) {
      for (let serial = 0; serial < count; serial++) room.spawn("note", { text: "x".repeat(44), serial });
    },
  },
  bulk: { args: { refuse: t.bool() }, run: bulk },
  bricks: { args: {}, run: (room) => spread.filter((cell) => room.world.get(...cell).name === "brick").length },
  fail: { args: { code: text }, run: fail },
};

export const rulesWith = (options) =>
  defineRoom(game, {
    move,
    graceMs: GRACE_MS,
    idleMs: 100,
    world: {
      bounds: { min: [0, -16, 0], max: [79, 79, 79] },
      viewRadius: 32,
      generate: (chunk) => chunk.fill([0, -1, 0], [79, -1, 79], "stone"),
    },
    onCreate: (room) => spawnMotes(room, room.settings.motes),
    onTick(room) {
      if (room.settings.moving) for (const mote of room.all("mote")) mote.x = (mote.x + 0.25) % 32;
    },
    onJoin(room, player) {
      player.avatar = room.spawn("hero", { name: player.name }, { owner: player });
    },
    onDisconnect: (room, player) => void note(room, `${player.name} dropped`),
    onLeave(room, player) {
      room.destroy(player.avatar);
      note(room, `${player.name} left`);
    },
    commands: {
      note: (room, _player, { text }) => note(room, text),
      build(room, _player, { x, z }) {
        room.world.set(x, 0, z, "brick");
        return note(room, `built ${x},${z}`);
      },
      die: (room) => killers.get(room.name)(),
      // It tries every cell of the floor, since no walker can reach the goal.
      search(room) {
        room.world.set(40, 29, 40, "brick");
        room.world.findPath({ radius: 0.4, height: 2 }, [0, 0, 0], [40, 30, 40]);
        return room.tick;
      },
    },
    actions,
    ...options,
    tasks: {
      report: {
        args: { path: text },
        returns: text,
        async run({ path }, { env, id }) {
          const response = await fetch(`${env.MOCK_URL}/${path}`, { method: "POST", body: id });
          if (!response.ok) throw new Error(`The mock answered ${response.status}.`);
          return response.text();
        },
        done: (room, answer) => void note(room, answer),
      },
    },
  });
