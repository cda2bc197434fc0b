// The game of the simulation of several rooms: heroes, swords and gold, none of which is ever destroyed.
import { defineGame, t } from "../../../src/index.ts";

export const PLAYERS = ["ann", "bob", "cy"];
/** Only an operator creates the keep. */
export const PLAYABLE = ["town", "cave", "keep"];
/** It takes no player, never closes, and is sent all that would otherwise go with a seat or a room. */
export const VAULT = "vault";
export const NOWHERE = "nowhere";
export const NAMES = [...PLAYABLE, VAULT, NOWHERE];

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
    era: t.int({ visibleTo: "server" }),
  };
  return defineGame({
    name: "simulated-realm",
    entities: {
      chest: { gold: t.int(), stamp: t.int(), closing: t.bool() },
      hero: { ...t.position(), ...goods },
      sword: goods,
    },
    avatar: "hero",
    commands: { order: { args: ORDER, returns: t.int() } },
    messages: {
      parcel: { letter: t.int(), gold: t.int(), hops: t.int(), spoil, prize: t.ref("sword", { default: null }) },
    },
    joinArgs: { letter: t.int(), onward: text, spoil },
  });
}

export const game = define({});
const laterGame = define({ polish: t.int() });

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
