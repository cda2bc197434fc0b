// The game's definition, which the room and the page share.
import { defineGame, t } from "edgeroom";

const block = (color: string) => ({ solid: true, opaque: true, color });

export const materials = {
  grass: block("#7cb850"),
  dirt: block("#96704c"),
  stone: block("#9a9ca3"),
  sand: block("#ead9a4"),
  snow: block("#f4f8fc"),
  basalt: block("#4a454f"),
  log: block("#85603f"),
  leaves: block("#4c9a48"),
  blossom: block("#f6b3c8"),
  planks: block("#cfa068"),
  brick: block("#c65f47"),
  plaster: block("#f6ecd8"),
  slate: block("#56799c"),
  door: block("#2f8f8a"),
  glass: { solid: true, color: "#cdeefa" },
  water: { fluid: true, color: "#1fa5dc" },
  lava: { fluid: true, hazard: true, opaque: true, color: "#ff5a14" },
};

export type BlockName = keyof typeof materials;

/** What players may build with, in the order of the material bar. */
export const BLOCKS = ["planks", "brick", "stone", "plaster", "slate", "glass", "log", "leaves", "blossom"] as const;

export const NAME_LENGTH = 24;
export const CHAT_LENGTH = 200;
/** The limit that Edgeroom sets. */
export const ROOM_NAME_BYTES = 128;
/** How long the room keeps the seat of a player whose connection has dropped. */
export const GRACE_MS = 30_000;
/** Digging adds no kind past this many. A bag has room for more, so that late finds from the island still fit. */
export const BAG_KINDS = 64;
export const LEADERS = 10;

const name = t.string({ max: NAME_LENGTH });
const roomName = t.string({ max: ROOM_NAME_BYTES });
const hue = t.int({ min: 0, max: 359 });
const cell = { x: t.int(), y: t.int(), z: t.int() };
const point = t.struct({ x: t.float(), y: t.float(), z: t.float() });
const ticks = t.int({ min: 0, volatile: true });

export const findsFields = { playerId: t.string(), name, gold: t.int(), bag: t.map(t.int()) };

export const game = defineGame({
  name: "sandbox",
  materials,
  // Empty in a village. An island has the name of the village that it belongs to.
  settings: { village: roomName },
  entities: {
    hero: {
      ...t.position(),
      ...t.body(),
      name,
      hue,
      away: t.bool(),
      tags: t.int(),
      // How much longer a knock carries it.
      reelingTicks: ticks,
      // The boat that it sits in. The boat's owner is the one who drives.
      boat: t.ref("boat"),
      seat: t.int({ visibleTo: "server" }),
      gold: t.int({ visibleTo: "owner" }),
      // The blocks that it has dug, by material.
      bag: t.map(t.int(), { visibleTo: "owner" }),
      // Where it last set out for the island from, and with what.
      village: t.string({ max: ROOM_NAME_BYTES, visibleTo: "server" }),
      broughtGold: t.int({ visibleTo: "server" }),
      broughtBag: t.map(t.int(), { visibleTo: "server" }),
    },
    creature: { ...t.position(), ...t.body(), kind: t.enum(["sheep", "duck", "bird"]), reelingTicks: ticks },
    // `stride` is how far it flew in the last step, which is less than its velocity says when it lands.
    snowball: { ...t.body(), stride: t.fixed({ volatile: true }), ticksLeft: ticks },
    boat: t.body(),
    coin: { ...t.position(), value: t.int({ default: 1 }) },
    door: { ...t.position(), open: t.bool() },
    portal: { ...t.position(), islandId: t.uuid({ visibleTo: "server" }) },
    // These have no position, so every player is sent them, wherever they are.
    island: { village: roomName },
    leaderboard: { leaders: t.list(t.struct({ playerId: t.string(), name, gold: t.int() }), { max: LEADERS }) },
  },
  avatar: "hero",
  input: {
    dx: t.fixed({ min: -1, max: 1 }),
    dz: t.fixed({ min: -1, max: 1 }),
    // Optional, so that a hero keeps facing the same way when its input falls back to the defaults.
    yaw: t.optional(t.angle({ bits: 8 })),
    // The trigger catches a tap shorter than a tick, and `rise` is the same key held, to swim upwards.
    jump: t.trigger(),
    rise: t.bool(),
  },
  commands: {
    build: { args: { ...cell, block: t.enum(BLOCKS) } },
    dig: { args: cell },
    swing: { args: { door: t.ref("door") } },
    take: { args: { coin: t.ref("coin") }, returns: t.int() },
    shoot: { args: { at: point }, returns: t.bool() },
    throwSnowball: { args: { direction: point } },
    board: { args: { boat: t.ref("boat") } },
    disembark: { args: {} },
    say: { args: { text: t.string({ max: CHAT_LENGTH }) } },
    rename: { args: { name } },
    goHome: { args: {} },
  },
  messages: { finds: findsFields },
  events: {
    said: { name, hue, text: t.string({ max: CHAT_LENGTH }) },
    news: { text: t.string({ max: 100 }) },
    shot: { by: t.ref("hero"), from: point, to: point, hit: t.bool() },
  },
});

export type SandboxGame = typeof game;

export const HERO = { radius: 0.3, height: 1.8, step: 1, swim: true, hazardProof: true, speed: 5.5, jumpHeight: 1.3 };
