// The simulator's game. Its files import the source by path, because `npm run simulate` runs them without a bundler.
import { defineGame, defineMotion, defineMove, t } from "../../src/index.ts";

export const TYPES = ["hero", "crate", "card", "door"];
export const PLAYERS = ["ann", "bob", "cy", "dee"];
export const TEAMS = ["red", "blue", null];
export const MATERIALS = ["air", "stone", "glass", "water", "lava", "wood"];
export const BOUNDS = { min: [-48, 0, -16], max: [47, 15, 15] };
export const CHUNKS = [-3, -2, -1, 0, 1, 2].flatMap((cx) => [-1, 0].map((cz) => [cx, 0, cz]));
/** Doors hang above all that is built, so only an overlay can block their cells. */
export const DOOR_Y = 12;

/** Text that can be found in raw bytes, and that says where it was put and by which operation. */
export const secret = (place, serial) => `~~${place}${serial}~~`;
export const SECRETS = /~~([a-z]+)(\d+)~~/g;

/** A large value, of the size that the room drew for an operation. */
export const cargoOf = ({ serial, bulk }) => (bulk > 0 ? String(serial).padEnd(bulk, "-") : "");

/** `born` is the serial number of the operation that spawned the entity, and `stamp` that of its last public change. */
const common = {
  born: t.int(),
  stamp: t.int(),
  uuid: t.uuid(),
  hidden: t.bool(),
  label: t.string({ max: 32 }),
  cargo: t.string({ max: 100_000 }),
  load: t.list(t.struct({ weight: t.float(), note: t.optional(t.int()) }), { max: 4 }),
  purse: t.string({ max: 32, visibleTo: "owner" }),
  plan: t.string({ max: 32, visibleTo: "team" }),
  mind: t.string({ max: 32, visibleTo: "server" }),
};

/** Numbers that can be told from any position, when a frame repeats an entity's numbers exactly. */
export const [GRIP, FATE] = [7777.25, 8888.25];

/** `hitched` is for what has ever been attached. */
const mover = {
  hitched: t.bool(),
  grip: t.fixed({ default: GRIP, visibleTo: "owner" }),
  fate: t.fixed({ default: FATE, visibleTo: "server" }),
};

/**
 * What a caller asks for. `born` names the entity that it means, or for a guessed one is the negated ticket of the call that
 * spawns it. `spoil` has the handler throw at its end, or kill the room.
 */
export const OPERATION = {
  kind: t.string({ max: 16 }),
  caller: t.int(),
  ticket: t.int(),
  born: t.int(),
  x: t.int(),
  z: t.int(),
  n: t.int(),
  who: t.enum(PLAYERS),
  spoil: t.enum(["no", "refuse", "throw", "kill"]),
};

/** A client of edgeroom.1 is shown neither. */
const maps = {
  bag: t.map(t.struct({ count: t.int(), marks: t.list(t.int(), { max: 3 }) }), { max: 6 }),
  stash: t.map(t.string({ max: 32 }), { visibleTo: "owner" }),
};
export const KEYS = ["a", "ab", "b", "", "__proto__", "7"];

/** A later deploy adds a field and an index. */
export const tablesOf = (later) => ({
  score: { ...(later && { rank: t.int() }), points: t.int({ index: true }), serial: t.int({ index: later }) },
});

function define(extra, shared) {
  const command = (args) => ({ args: { ...OPERATION, ...args }, returns: t.int() });
  return defineGame({
    name: "simulated",
    entities: {
      ledger: { last: t.int({ visibleTo: "server" }) },
      hero: { ...extra, ...t.position(), ...shared, ...mover, cart: t.ref("crate") },
      crate: {
        ...t.position(),
        ...extra,
        ...shared,
        ...mover,
        fuel: t.int({ volatile: true }),
        yaw: t.angle({ volatile: true }),
      },
      card: shared,
      door: { ...t.position(), ...shared, shut: t.bool() },
    },
    avatar: "hero",
    input: { dx: t.fixed({ min: -1, max: 1 }), dz: t.fixed({ min: -1, max: 1 }), knock: t.trigger() },
    commands: {
      plain: command(),
      ...Object.fromEntries(TYPES.map((type) => [type, command({ target: t.ref(type) })])),
    },
    events: {
      said: { serial: t.int(), text: t.string({ max: 32 }) },
      puff: { serial: t.int(), text: t.string({ max: 32 }) },
    },
    materials: {
      stone: { solid: true, opaque: true },
      glass: { solid: true },
      water: { fluid: true },
      lava: { fluid: true, hazard: true },
      wood: { solid: true, opaque: true },
    },
    settings: { title: t.string({ max: 16, default: "plain" }) },
    joinArgs: { team: t.int(), unwelcome: t.bool(), matched: t.bool() },
  });
}

export const game = define({}, { ...maps, ...common });
export const gameWithoutMaps = define({}, common);
/** A later deploy, whose added field moves the others. Clients stay on the first. */
export const laterGame = define({ age: t.int({ default: 3 }) }, { ...maps, ...common });

/** What has been carried out of bounds stays there until it is steered. */
const steer = (value, by, limit) => (by === 0 ? value : Math.max(-limit, Math.min(limit, value + by)));

/** Crates slow a hero down, though its client may not see them. */
export const move = defineMove(game, (hero, input, { dt, get, near }) => {
  const cart = get(hero.cart);
  const speed = near([hero.x, hero.y, hero.z], 12, "crate").length > 0 ? 9 : 13;
  if (input.dx && cart?.ownerId === hero.ownerId) cart.x = steer(cart.x, input.dx * 11 * dt, 47);
  hero.x = steer(hero.x, input.dx * speed * dt, 47);
  hero.z = steer(hero.z, input.dz * 7 * dt, 15);
});

export const motion = defineMotion(game, {
  crate(crate) {
    if (crate.fuel === 0) return;
    crate.fuel--;
    crate.x += crate.born % 2 ? 1.37 : -1.37;
    crate.yaw += 0.3;
  },
});

/** Where an operation attaches an entity. */
export const offsetOf = ({ n }) => [(n % 3) - 1, n % 2, 1.5];
