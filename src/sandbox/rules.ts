// The sandbox's rules. They run only in the room.
import { defineRoom, RoomError, t } from "edgeroom";
import { board, chooseDriver, disembark, ensureBoat, keepAfloat, leaveSeat } from "./boat.ts";
import { hangDoor } from "./building.ts";
import { actor } from "./checks.ts";
import { moveCreatures, spawnCreatures } from "./creatures.ts";
import { addFinds, findsOf, sendFinds } from "./finds.ts";
import { findsFields, GRACE_MS, game, NAME_LENGTH } from "./game.ts";
import { generateIsland, ISLAND_COINS } from "./island.ts";
import { createMemory } from "./memory.ts";
import { motion, move } from "./movement.ts";
import { announce } from "./news.ts";
import { arrive, ensurePortal, isIsland, runPortal, turnBack } from "./portal.ts";
import { shared } from "./predicted.ts";
import { ensureLeaderboard, saveProfile } from "./profiles.ts";
import { judgeSnowballs, limitSnowballs } from "./snowball-hits.ts";
import { VIEW_RADIUS } from "./space.ts";
import { rescueFromLava, respawn, spawnPoint } from "./spawning.ts";
import { tables } from "./tables.ts";
import { shoot } from "./tag.ts";
import { generateVillage } from "./terrain.ts";
import { nameOrGuest, visibleLine } from "./text.ts";
import type { Guest, Sandbox } from "./types.ts";
import { BOUNDS, COINS } from "./village.ts";

export const COIN_RETURN_MS = 20_000;
export const FINDS_RETRY_MS = 60_000;

function setAway(room: Sandbox, { avatar }: Guest, away: boolean): void {
  if (!avatar) return;
  avatar.away = away;
  const boat = room.get(avatar.boat);
  if (boat) chooseDriver(room, boat);
}

export const rules = defineRoom(game, {
  move,
  motion,
  maxPlayers: 50,
  graceMs: GRACE_MS,
  interest: { radius: VIEW_RADIUS },
  world: {
    bounds: BOUNDS,
    viewRadius: VIEW_RADIUS,
    generate: (chunk) => (chunk.settings.village ? generateIsland(chunk) : generateVillage(chunk)),
  },
  memory: createMemory,
  tables,
  // Anyone can open a village, so each keeps little. Without `motion`, a replay has a hero's place only every 5 s.
  history: { motion: true, keepMs: 24 * 60 * 60 * 1000, maxBytes: 32 * 2 ** 20 },

  onCreate(room) {
    for (const [x, y, z, value] of isIsland(room) ? ISLAND_COINS : COINS) room.spawn("coin", { x, y, z, value });
    if (isIsland(room)) {
      room.spawn("island", { village: room.settings.village });
    } else {
      hangDoor(room);
      spawnCreatures(room);
    }
  },
  onBoot(room) {
    ensureLeaderboard(room);
    ensurePortal(room);
    if (!isIsland(room)) ensureBoat(room);
  },
  onJoin(room, player) {
    if (isIsland(room)) {
      throw new RoomError("no_entry", `The way to this island is the portal in the room ${room.settings.village}.`);
    }
    const name = nameOrGuest(player.name.slice(0, NAME_LENGTH));
    const hue = Math.floor(room.random() * 360);
    const { gold = 0, bag = {} } = room.tables.profile.get(player.id) ?? {};
    player.avatar = room.spawn("hero", { ...spawnPoint(room), name, hue, gold, bag }, { owner: player });
    // The player may have come back under another name.
    saveProfile(room, player);
    room.memory.stirredAt = room.now;
    announce(room, `${name} arrived`);
  },
  onArrive(room, player) {
    const { name } = arrive(room, player);
    room.memory.stirredAt = room.now;
    announce(room, `${name} came through the portal`);
  },
  onTransferFailed: (room, player, { to, error }) => turnBack(room, player, to, error),
  onDisconnect: (room, player) => setAway(room, player, true),
  onReconnect: (room, player) => setAway(room, player, false),
  onLeave(room, player) {
    room.memory.allowances.delete(player.id);
    room.memory.inPortal.delete(player.id);
    // A player who has gone through the portal has taken the hero along.
    if (!player.avatar) return;
    announce(room, `${player.avatar.name} left`);
    try {
      leaveSeat(room, player.avatar);
      if (isIsland(room)) sendFinds(room, findsOf(player.id, player.avatar));
      saveProfile(room, player);
    } finally {
      // This hook is not run again, so a row that cannot be written must not leave a hero standing for ever.
      room.destroy(player.avatar);
    }
  },
  onTick(room, dt) {
    moveCreatures(room, dt);
    judgeSnowballs(room);
    keepAfloat(room);
    runPortal(room);
    rescueFromLava(room);
  },

  commands: {
    // A page predicts these five. Around each shared handler is what only the room can do.
    build(room, player, args) {
      actor(room, player, "build");
      shared.build(room, player, args);
    },
    dig(room, player, args) {
      actor(room, player, "dig");
      shared.dig(room, player, args);
    },
    swing(room, player, args) {
      actor(room, player, "swing");
      shared.swing(room, player, args);
    },
    throwSnowball(room, player, args) {
      actor(room, player, "throwSnowball");
      shared.throwSnowball(room, player, args);
      limitSnowballs(room);
    },
    take(room, player, { coin }) {
      actor(room, player, "take");
      room.schedule(COIN_RETURN_MS, "mint", { x: coin.x, y: coin.y, z: coin.z, value: coin.value });
      const gold = shared.take(room, player, { coin });
      saveProfile(room, player);
      return gold;
    },

    shoot: (room, player, { at }) => shoot(room, player, actor(room, player, "shoot"), at),
    board: (room, player, { boat }) => board(room, actor(room, player, "board"), boat),
    disembark: (room, player) => disembark(room, actor(room, player, "disembark")),
    goHome: (room, player) => respawn(room, actor(room, player, "goHome")),
    say(room, player, args) {
      const { name, hue } = actor(room, player, "say");
      const text = visibleLine(args.text);
      if (!text) throw new RoomError("blank", "Type something to say.");
      room.emit("said", { name, hue, text });
    },
    rename(room, player, args) {
      const hero = actor(room, player, "rename");
      const name = visibleLine(args.name);
      if (!name) throw new RoomError("blank", "A name cannot be blank.");
      announce(room, `${hero.name} is now ${name}`);
      hero.name = name;
      saveProfile(room, player);
    },
  },

  messages: { finds: addFinds },
  onUndelivered(room, { args }) {
    room.schedule(FINDS_RETRY_MS, "sendFinds", args);
  },

  actions: {
    sendFinds: { args: findsFields, run: sendFinds },
    mint: {
      args: { x: t.float(), y: t.float(), z: t.float(), value: t.int() },
      run: (room, coin) => room.spawn("coin", coin),
    },
  },
});
