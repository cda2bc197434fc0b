// A game that uses prediction, attachments, travel, mail, tables and history all at once.
import { defineCommands, defineGame, defineMotion, defineMove, defineRoom, RoomError, t } from "edgeroom";
import { testRooms } from "edgeroom/testing";
import { joinThrough } from "../../src/client/api/room.ts";
import { restoreRoom } from "../../src/room/host/admin/restore.ts";
import { readUnfolded } from "../../src/room/persistence/readers.ts";
import { Backup } from "../../src/storage/backup.ts";
import { Store } from "../../src/storage/store.ts";

export const entities = {
  hero: { ...t.body(), uuid: t.uuid(), gold: t.int(), bag: t.map(t.int()), pet: t.ref("pet") },
  pet: { ...t.position(), name: t.string(), tricks: t.list(t.int()) },
  gull: t.body(),
  crate: { ...t.position(), label: t.string() },
  scroll: { text: t.string({ max: 50_000 }) },
};

export const parts = {
  name: "coast",
  entities,
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }) },
  commands: {
    earn: { returns: t.int() },
    adopt: { args: { name: t.string() } },
    teach: { args: { pet: t.ref("pet"), trick: t.int() } },
    build: { args: { x: t.int() } },
    stow: { args: { bag: t.map(t.int(), { default: {} }) } },
    sail: { args: { to: t.string() } },
  },
  events: { found: { pet: t.ref("pet") } },
  messages: { parcel: { number: t.int() } },
  materials: { stone: { solid: true }, wood: { solid: true } },
};
export const game = defineGame(parts);

/** A guess may be run after the avatar has set sail, though the room holds its command back. */
function avatarOf({ avatar }) {
  if (!avatar) throw new RoomError("at_sea");
  return avatar;
}

export function predictionOf(ofGame) {
  const move = defineMove(ofGame, (hero, { dx }, { dt }) => {
    hero.x += dx * dt;
  });
  const motion = defineMotion(ofGame, {
    gull(gull, { dt }) {
      gull.x += gull.vx * dt;
    },
  });
  const predict = defineCommands(ofGame, {
    earn(_room, player) {
      const avatar = avatarOf(player);
      avatar.bag.set(`coin ${avatar.gold}`, 1);
      return ++avatar.gold;
    },
    adopt(room, player, { name }) {
      avatarOf(player).pet = room.spawn("pet", { name }, { owner: player });
    },
    teach(_room, _player, { pet, trick }) {
      pet.tricks = [...pet.tricks, trick];
    },
    build: (room, _player, { x }) => void room.world.set(x, 0, 0, "wood"),
  });
  return { move, motion, predict };
}

/** A pet rides on its owner. Each parcel is counted in a table, and one with a negative number is refused. */
export function coastRules(options = {}, ofGame = game) {
  const { move, motion, predict } = predictionOf(ofGame);
  return defineRoom(ofGame, {
    ...{ move, motion, history: {} },
    world: { bounds: { min: [0, 0, 0], max: [15, 15, 15] } },
    tables: { parcels: { times: t.int({ index: true }), from: t.string() } },
    onJoin(room, player) {
      player.avatar = room.spawn("hero", {}, { owner: player });
    },
    commands: {
      ...predict,
      adopt(room, player, args) {
        predict.adopt(room, player, args);
        room.attach(room.get(player.avatar.pet), player.avatar, [0, 2, 0]);
      },
      stow: (_room, { avatar }, { bag }) => void Object.assign(avatar, { bag }),
      sail: (room, player, { to }) => room.transfer(player, to, { carry: room.owned(player.id, "pet") }),
    },
    messages: {
      parcel({ tables: { parcels } }, { number }, { from }) {
        parcels.set(`${number}`, { from, times: (parcels.get(`${number}`)?.times ?? 0) + 1 });
        if (number < 0) throw new RoomError("unwanted");
      },
    },
    ...options,
  });
}

export function coast(options, ofGame, { strict = true } = {}) {
  const rules = coastRules(options, ofGame);
  const rooms = testRooms(() => rules, { strict });
  const [port, isle] = [rooms.room("port"), rooms.room("isle")];
  for (const { object } of [port, isle]) object.onLog = () => {};
  return { rooms, port, isle };
}

/** Enough that a snapshot streams. */
export function stackCrates(room) {
  for (let x = 0; x < 60; x++) room.spawn("crate", { x, label: room.name.repeat(250) });
}

/** A page that was built with the first release: it speaks `edgeroom.1`, and knows no maps. */
export function joinAsOldPage(sim, playerId) {
  const link = sim.network(playerId);
  const connect = link.connect.bind(link);
  link.connect = (_offered, events) => connect(["edgeroom.1"], events);
  const { bag: _, ...hero } = entities.hero;
  const { stow: _stow, ...commands } = parts.commands;
  return sim.settle(joinThrough(defineGame({ ...parts, commands, entities: { ...entities, hero } }), link, {}));
}

/** Of what is stored now, as the admin API would send it. */
export function backupOf({ object: { sql } }, withHistory) {
  const backup = new Backup(sql, readUnfolded(new Store(sql)), withHistory);
  const pieces = [];
  for (let piece = backup.next(); piece; piece = backup.next()) pieces.push(piece);
  return new Uint8Array(Buffer.concat(pieces));
}

export function restore({ object: { lifecycle } }, bytes) {
  const [pieces, nothing] = [[bytes], () => {}];
  return restoreRoom(lifecycle.config, lifecycle.platform, lifecycle, async () => pieces.shift(), nothing);
}

/** What a room, a client or a replay holds, without the places of what may be moving. */
export function contentsOf(holder) {
  const listOf = (type, pick) => Object.fromEntries(holder.all(type).map((each) => [each.id, pick(each)]));
  return {
    heroes: listOf("hero", ({ uuid, gold, pet, ownerId }) => ({ uuid, gold, pet: pet?.id, ownerId })),
    pets: listOf("pet", ({ name, tricks }) => ({ name, tricks })),
    crates: listOf("crate", ({ x, label }) => `${x} ${label.slice(0, 4)}`),
  };
}
