// The game of the simulation of several rooms: heroes, swords and gold, none of which is ever destroyed.
import { defineGame, defineMotion, defineMove, t } from "../../../src/index.ts";

export const PLAYERS = ["ann", "bob", "cy"];
/** Only an operator creates the keep. */
export const PLAYABLE = ["town", "cave", "keep"];
/** It takes no player, never closes, and is sent all that would otherwise go with a seat or a room. */
export const VAULT = "vault";
export const NOWHERE = "nowhere";
export const NAMES = [...PLAYABLE, VAULT, NOWHERE];

export const TYPES = ["chest", "hero", "sword"];
export const BOUNDS = { min: [0, 0, 0], max: [15, 15, 15] };
/** Where every rider sits on its parent. */
export const SADDLE = [1, 0.5, 2];

export const anvilOf = (n) => [n, 0, 0];
/** Those whose bits are set in `n`. */
export const some = (entities, n) => entities.filter((_, place) => (n >> place) & 1);
/**
 * What an entity is attached to, in a room or on a client. A reference lapses just when an attachment should: when one
 * of the two is sent away without the other.
 */
export const parentIn = (room, { onHero, onSword }) => room.get(onHero) ?? room.get(onSword);

const text = t.string({ max: 16 });
/** What the receiver does with a letter, once its handler has changed the room. */
const spoil = t.enum(["no", "refuse", "throw", "kill"]);

/** What a player or an operator asks for. A message bounces `hops` times, and a traveller is sent `onward` on arrival. */
export const ORDER = {
  kind: text,
  ticket: t.int(),
  to: text,
  onward: text,
  who: text,
  n: t.int(),
  hops: t.int(),
  spoil,
};

/** `era` is the version of the rules that an entity fits, so a migration that is missed or repeated shows. */
function define(added) {
  const goods = {
    ...added,
    uuid: t.uuid(),
    gold: t.int(),
    wields: t.ref("sword"),
    onHero: t.ref("hero"),
    onSword: t.ref("sword"),
    era: t.int({ visibleTo: "server" }),
  };
  return defineGame({
    name: "simulated-realm",
    entities: {
      chest: { gold: t.int(), stamp: t.int(), closing: t.bool() },
      hero: { ...t.position(), ...goods },
      sword: { ...t.position(), ...goods, yaw: t.angle({ volatile: true }), fuel: t.int({ volatile: true }) },
    },
    avatar: "hero",
    input: { dx: t.fixed({ min: -1, max: 1 }) },
    materials: { iron: { solid: true } },
    commands: { order: { args: { ...ORDER, sword: t.optional(t.ref("sword")) }, returns: t.int() } },
    messages: {
      parcel: { letter: t.int(), gold: t.int(), hops: t.int(), spoil, prize: t.ref("sword", { default: null }) },
    },
    joinArgs: { letter: t.int(), onward: text, spoil },
  });
}

export const game = define({});
const laterGame = define({ polish: t.int() });

/** A hero pushes the sword that it wields and owns. */
export const move = defineMove(game, (hero, { dx }, { dt, get }) => {
  if (dx === 0) return;
  const sword = get(hero.wields);
  if (sword && sword.ownerId === hero.ownerId) sword.z += dx * dt;
  hero.x += dx * dt;
});

export const motion = defineMotion(game, {
  sword(sword) {
    if (sword.fuel === 0) return;
    sword.fuel--;
    sword.x += 0.7;
    sword.yaw += 0.4;
  },
});

/** The second adds a field, and the third raises the version. Clients stay on the first. */
export const DEPLOYS = [
  { game, version: 1 },
  { game: laterGame, version: 1 },
  {
    game: laterGame,
    version: 2,
    migrate: ({ type, fields }, from) => ({
      type,
      fields: type === "chest" ? fields : { ...fields, era: fields.era + 2 - from },
    }),
  },
];
