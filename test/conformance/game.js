// The game of the conformance vectors, and of the C# client's tests on workerd.
import { defineGame, defineRoom, RoomError, t } from "edgeroom";

const mood = t.enum(["calm", "angry", "shy"]);

/** A field of every kind. */
const everything = {
  flag: t.bool(),
  count: t.int(),
  depth: t.fixed({ step: 0.25, min: -10.1, max: 10.1 }),
  weight: t.float(),
  heading: t.angle({ bits: 8 }),
  mood,
  label: t.string({ max: 20 }),
  serial: t.uuid(),
  seal: t.bytes(),
  keeper: t.ref("hero"),
  scores: t.list(t.int()),
  bag: t.map(t.int()),
  shelf: t.struct({
    title: t.string(),
    rows: t.list(t.struct({ name: t.string(), marks: t.map(t.list(t.fixed())) })),
  }),
  spare: t.optional(t.list(t.string())),
};

export const definition = {
  name: "trial",
  entities: {
    hero: {
      ...t.position(),
      jumps: t.int({ volatile: true }),
      gold: t.int(),
      secret: t.int({ visibleTo: "owner" }),
      plan: t.string({ visibleTo: "team" }),
      suspicion: t.enum(["trusted", "watched"], { visibleTo: "server" }),
    },
    mote: { ...t.position(), yaw: t.angle({ volatile: true }), heat: t.int({ volatile: true }), lit: t.bool(), mood },
    relic: everything,
  },
  avatar: "hero",
  input: { east: t.fixed({ min: -1, max: 1 }), jump: t.trigger(), aim: t.ref("relic") },
  commands: {
    earn: { returns: t.int() },
    refuse: {},
    show: { returns: t.struct(everything) },
    echo: {
      args: { all: t.struct(everything), times: t.int({ min: 1, max: 9, default: 2 }) },
      returns: t.struct(everything),
    },
    greet: { args: { whom: t.ref("hero") } },
    dig: {},
    bar: {},
    sail: {},
  },
  events: { earned: { total: t.int() }, spark: { mood }, shown: everything },
  materials: { stone: { solid: true }, water: { fluid: true }, ore: { solid: true }, oak: { solid: true } },
  joinArgs: { secret: t.int({ default: 7 }) },
  settings: { wage: t.int({ default: 1 }) },
};

export const game = defineGame(definition);

/** In units per second. */
export const SPEED = 4;
export const SIGHT = 50;

export function move(hero, { east, jump }, { dt }) {
  hero.x += east * SPEED * dt;
  if (jump) hero.jumps++;
}

export const ruleOptions = {
  move,
  interest: { radius: SIGHT },
  visible: { mote: (_room, mote) => mote.mood !== "shy" },
  onJoin(room, player) {
    player.avatar = room.spawn("hero", { secret: player.args.secret }, { owner: player });
  },
  onLeave: (room, { avatar }) => void (avatar && room.destroy(avatar)),
  commands: {
    earn(room, player) {
      player.avatar.gold += room.settings.wage;
      room.emit("earned", { total: player.avatar.gold }, { to: player });
      return player.avatar.gold;
    },
    refuse() {
      throw new RoomError("too_poor", "That costs more.");
    },
    show: (room) => room.fields(room.first("relic")),
    echo: (_room, _player, { all, times }) => ({ ...all, count: all.count * times }),
    greet() {},
    dig: (room) => room.world.set(1, -1, 1, "air"),
    bar: (room) => room.world.occupy(room.spawn("relic"), [{ min: [3, 0, 3], max: [3, 2, 3] }], "oak"),
    sail: (room, player) => room.transfer(player, `${room.name} isle/é`),
  },
};

/** Four chunks: a floor of stone, and air above it. */
export const world = {
  bounds: { min: [-16, -16, 0], max: [15, 15, 15] },
  generate: (chunk) => chunk.fill([-16, -16, 0], [15, -1, 15], "stone"),
};

export const rules = defineRoom(game, { ...ruleOptions, world, graceMs: 120_000 });
