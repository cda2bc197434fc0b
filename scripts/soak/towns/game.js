// Towns that traders travel between, and send parcels between. Gold and items are only ever made for a trader who is
// new, so a second avatar, a doubled letter and a lost one all show in the totals.
import { defineGame, defineRoom, RoomError, t } from "../../../src/index.ts";
import { digest } from "../digest.js";

export const START_GOLD = 1_000_000;
export const START_ITEMS = 4;
/** A name without rules. */
export const NOWHERE = "nowhere";

export const townOf = (index) => `town-${index}`;
export const itemUuid = (number, index) =>
  `00000000-0000-7000-8000-${String(number * START_ITEMS + index).padStart(12, "0")}`;

const returns = t.struct({ count: t.int(), town: t.string() });

export const game = defineGame({
  name: "towns",
  entities: {
    trader: { number: t.int(), gold: t.int(), commands: t.int(), digest: t.int() },
    item: { uuid: t.uuid() },
    purse: { gold: t.int() },
    // `sent` and `heard` count the wanted parcels, by the town at the other end.
    stall: { gold: t.int(), returned: t.int(), sent: t.map(t.int()), heard: t.map(t.int()) },
  },
  avatar: "trader",
  joinArgs: { number: t.int() },
  commands: {
    travel: { args: { serial: t.int(), to: t.string() }, returns },
    post: { args: { serial: t.int(), to: t.string(), gold: t.int(), wanted: t.bool() }, returns },
    take: { args: { serial: t.int() }, returns },
  },
  // A place of 0 asks to be refused.
  messages: { parcel: { place: t.int(), purse: t.ref("purse") } },
});

function count(room, { avatar }, serial) {
  avatar.digest = digest(avatar.digest, serial);
  return { count: ++avatar.commands, town: room.name };
}

function increment(counts, town) {
  counts.set(town, (counts.get(town) ?? 0) + 1);
  return counts.get(town);
}

function unwrap(room, purse, entities) {
  room.first("stall").gold += purse.gold;
  for (const entity of entities) room.setOwner(entity, null);
  room.destroy(purse);
}

function newTrader(room, player) {
  const { number } = player.args;
  for (let i = 0; i < START_ITEMS; i++) room.spawn("item", { uuid: itemUuid(number, i) }, { owner: player });
  return room.spawn("trader", { number, gold: START_GOLD }, { owner: player });
}

function audit(room) {
  const { gold, returned, sent, heard } = room.first("stall");
  return {
    stall: { gold, returned, sent, heard },
    traders: room.all("trader").map((trader) => room.fields(trader)),
    items: room.all("item").map(({ uuid }) => uuid),
    purses: room.all("purse").length,
  };
}

const rules = defineRoom(game, {
  maxPlayers: 1000,
  // A seat that ran out during a slow restart would leave its bot not knowing what had run.
  graceMs: 600_000,
  onCreate: (room) => void room.spawn("stall"),
  // A trader waits in the town where the player left.
  onJoin(room, player) {
    player.avatar = room.owned(player.id, "trader")[0] ?? newTrader(room, player);
  },
  onArrive(room, player) {
    if (room.owned(player.id, "trader").length !== 1) throw new Error(`Bot ${player.args.number} has two avatars.`);
  },
  // Some journeys are to nowhere on purpose. With this hook, the room does not log them as mistakes.
  onTransferFailed() {},
  onUndelivered(room, { args, entities }) {
    room.first("stall").returned++;
    unwrap(room, args.purse, entities);
  },
  commands: {
    travel(room, player, { serial, to }) {
      const result = count(room, player, serial);
      room.transfer(player, to, { carry: room.owned(player.id, "item"), args: player.args });
      return result;
    },
    post(room, player, { serial, to, gold, wanted }) {
      const purse = room.spawn("purse", { gold });
      const place = wanted ? increment(room.first("stall").sent, to) : 0;
      player.avatar.gold -= gold;
      room.send(to, "parcel", { place, purse }, { carry: [purse, ...room.owned(player.id, "item").slice(0, 1)] });
      return count(room, player, serial);
    },
    take(room, player, { serial }) {
      const item = room.all("item").find(({ ownerId }) => !ownerId);
      if (item) room.setOwner(item, player);
      return count(room, player, serial);
    },
  },
  messages: {
    parcel(room, { place, purse }, { from, entities }) {
      unwrap(room, purse, entities);
      // After the changes, so that a refusal has something to roll back.
      if (place === 0) throw new RoomError("unwanted");
      const expected = increment(room.first("stall").heard, from);
      if (place !== expected) throw new Error(`Parcel ${place} from ${from} came in place ${expected}.`);
    },
  },
  actions: { audit: { args: {}, run: audit } },
});

export const rulesFor = (name) => (name === NOWHERE ? undefined : rules);
