// The rules of every room. Each handler ends by noting its deeds, which reach the books if its tick commits.
import assert from "node:assert/strict";
import { defineRoom, RoomError } from "../../../src/index.ts";
import { INJECTED } from "../rules.js";
import { anvilOf, BOUNDS, motion, move, ORDER, parentIn, SADDLE, some, VAULT } from "./game.js";

/** The game's code, as places where a room may be stopped. */
export const HOOKS = [
  ...["onCreate", "onBoot", "onJoin", "command", "action", "message", "onUndelivered"],
  ...["onArrive", "onTransferFailed", "onLeave", "onClose"],
];

export function drawOptions({ pick }, name) {
  return {
    autoCreate: name !== "keep",
    tickRate: pick([10, 10, 15]),
    idleMs: pick([0, 200]),
    graceMs: pick([1500, 8000, 30_000]),
    maxPlayers: pick(name === "town" ? [2, 3, 3] : [1, 2, 3]),
    limits: {
      tickWork: pick([40, 150, 25_000, 25_000]),
      tickBytes: pick([600, 1 << 21]),
      ...(name === "cave" && { entities: pick([5, 1000]) }),
    },
  };
}

/** An entity as the books know it. */
function describe(room, entity) {
  const { type, uuid, gold, ownerId, polish = 0, wields } = entity;
  return {
    type,
    uuid,
    gold,
    ownerId,
    polish,
    wields: uuidOf(room, wields),
    rides: parentIn(room, entity)?.uuid ?? null,
  };
}

/** An attached entity ignores writes to its position. */
function isAttached(entity) {
  const { y } = entity;
  entity.y = y + 1;
  const stayed = entity.y === y;
  entity.y = y;
  return stayed;
}

const uuidOf = (room, ref) => (ref && room.get(ref)?.uuid) ?? null;
const chestOf = (room) => room.first("chest");

/** `site` is told of each step and deed, and numbers them. */
export function defineRules({ game, ...deploy }, options, site) {
  function note(room, kind, details) {
    const serial = site.nextSerial();
    chestOf(room).stamp = serial;
    site.note({ kind, serial, ...details });
    return serial;
  }

  function describeAll(room, entities) {
    for (const { era } of entities) assert.equal(era, deploy.version, "XR1: an entity was not migrated exactly once");
    for (const entity of entities) {
      assert.equal(isAttached(entity), Boolean(parentIn(room, entity)), "PR3: an attachment was lost, or has lingered");
    }
    return entities.map((entity) => describe(room, entity));
  }

  function mint(room, type, gold, owner) {
    const entity = room.spawn(type, { gold, era: deploy.version }, { owner });
    if (entity.polish === 0) entity.polish = gold % 2;
    return entity;
  }

  function post(room, to, carry, { gold = 0, hops = 0, spoil = "no", prize = null } = {}) {
    const letter = site.nextSerial();
    const contents = { goods: describeAll(room, carry), gold, prize: uuidOf(room, prize) };
    room.send(to, "parcel", { letter, gold, hops, spoil, prize }, { carry });
    chestOf(room).gold -= gold;
    note(room, "send", { letter, to, spoil, ...contents });
  }

  function transfer(room, player, to, carry, { onward = "", spoil = "no" } = {}) {
    const letter = site.nextSerial();
    const goods = describeAll(room, [player.avatar, ...carry]);
    room.transfer(player, to, { carry, args: { letter, onward, spoil } });
    note(room, "depart", { letter, to, spoil, playerId: player.id, goods });
  }

  function unpack(room, { letter, gold, prize }, entities) {
    chestOf(room).gold += gold;
    return { letter, gold, prize: uuidOf(room, prize), goods: describeAll(room, entities) };
  }

  function emptyIfClosing(room) {
    const { closing, gold } = chestOf(room);
    if (closing) post(room, VAULT, room.all("sword"), { gold });
  }

  function spoilIfAsked({ spoil }) {
    if (spoil === "refuse") throw new RoomError("spoiled");
    if (spoil === "throw") throw new Error(INJECTED);
    if (spoil === "kill") site.faults.kill();
  }

  const orders = {
    forge(room, { n }, player) {
      const sword = mint(room, "sword", n, player);
      Object.assign(sword, { wields: room.first("sword"), x: n, fuel: n % 4 });
      room.world.set(...anvilOf(n), "iron");
      if (player) player.avatar.wields = sword;
      note(room, "mint", { goods: describeAll(room, [sword]) });
    },
    send(room, { to, n, hops, spoil }, player) {
      const swords = room.all("sword");
      const gold = Math.min(n, (player?.avatar ?? chestOf(room)).gold);
      if (player) {
        player.avatar.gold -= gold;
        chestOf(room).gold += gold;
      }
      post(room, to, some(swords, n), { gold, hops, spoil, prize: swords[n % 3] });
    },
    go: (room, order, player) => transfer(room, player, order.to, some(room.owned(player.id, "sword"), order.n), order),
    hitch(room, { sword, n }, { avatar }) {
      if (!sword) return;
      const [child, parent] = [
        [avatar, sword],
        [sword, room.first("sword")],
        [sword, avatar],
      ][Math.min(n % 4, 2)];
      try {
        room.attach(child, parent, SADDLE);
        Object.assign(child, { onHero: null, onSword: null, [parent === avatar ? "onHero" : "onSword"]: parent });
      } catch (error) {
        if (error.code !== "attachment_cycle") throw error;
        room.detach(parent);
        Object.assign(parent, { onHero: null, onSword: null });
      }
      sword.fuel = n % 3;
    },
    banish(room, order) {
      const player = room.player(order.who);
      if (player?.avatar) orders.go(room, order, player);
    },
    kick(room, { who }) {
      if (!room.player(who)) return;
      room.kick(who, "Out.");
      note(room, "kick", { playerId: who });
    },
    close: (room) => room.close(),
    wait() {},
  };

  function obey(room, order, player) {
    orders[order.kind](room, order, player);
    return note(room, "order", { ticket: order.ticket });
  }

  const at = (step, run) => (room, first, second) => {
    site.faults.step(step);
    return run(room, first, second);
  };

  return defineRoom(game, {
    ...deploy,
    ...options,
    move,
    motion,
    world: { bounds: BOUNDS, viewRadius: 256 },
    onCreate: at("onCreate", (room) => {
      room.spawn("chest");
      site.created();
    }),
    onBoot: at("onBoot", (room) => site.booted(room)),
    onJoin: at("onJoin", (room, player) => {
      if (room.name === VAULT) throw new RoomError("no_entry");
      player.avatar = mint(room, "hero", 100 + (site.nextSerial() % 2), player);
      note(room, "join", { playerId: player.id, goods: describeAll(room, [player.avatar]) });
    }),
    onArrive: at("onArrive", (room, player, { from, entities }) => {
      const { letter, onward } = player.args;
      if (room.name === VAULT) throw new RoomError("no_entry");
      spoilIfAsked(player.args);
      note(room, "arrive", { letter, from, avatar: player.avatar.uuid, goods: describeAll(room, entities) });
      if (onward) transfer(room, player, onward, entities.slice(1));
    }),
    onTransferFailed: at("onTransferFailed", (room, { id, avatar }, { error, entities }) => {
      note(room, "stay", { playerId: id, code: error.code, avatar: avatar.uuid, goods: describeAll(room, entities) });
      emptyIfClosing(room);
    }),
    onLeave: at("onLeave", (room, { id, avatar }, { travelledTo }) => {
      note(room, travelledTo ? "gone" : "leave", { playerId: id, to: travelledTo, avatar: avatar?.uuid });
      if (avatar) post(room, VAULT, [avatar]);
    }),
    onUndelivered: at("onUndelivered", (room, { to, args, error, entities }) => {
      const contents = unpack(room, args, entities);
      site.readIndex();
      note(room, "takeBack", { code: error.code, ...contents });
      if (to === VAULT && error.code === "internal") post(room, VAULT, entities);
      emptyIfClosing(room);
    }),
    onClose: at("onClose", (room) => {
      chestOf(room).closing = true;
      note(room, "close");
      emptyIfClosing(room);
    }),
    messages: {
      parcel: at("message", (room, args, { from, entities }) => {
        const contents = unpack(room, args, entities);
        site.readIndex();
        spoilIfAsked(args);
        note(room, "receive", { from, ...contents });
        if (args.hops > 0) post(room, from, entities, { ...args, hops: args.hops - 1 });
      }),
    },
    commands: {
      order: at("command", (room, player, order) => {
        assert(!player.travellingTo, "XR3: a travelling player's command ran");
        return obey(room, order, player);
      }),
    },
    actions: { order: { args: ORDER, run: at("action", (room, order) => obey(room, order)) } },
  });
}
