// What each operation does to the real room. model.js says the same of plain objects, and shares no code with this.
import { cargoOf, DOOR_Y, KEYS, MATERIALS, offsetOf, secret, TEAMS, TYPES } from "./game.js";

export function spawn(room, type, operation, owner) {
  const { serial, x, z } = operation;
  const cargo = type === "hero" ? "" : cargoOf(operation);
  const texts = ["label", "purse", "plan", "mind"].map((field) => [field, secret(field, serial)]);
  const place = type === "card" ? {} : { x: x + 0.5, y: 8, z: z + 0.5 };
  return room.spawn(type, { born: serial, stamp: serial, cargo, ...place, ...Object.fromEntries(texts) }, { owner });
}

function hang(room, door) {
  const cell = [Math.floor(door.x), DOOR_Y, Math.floor(door.z)];
  if (door.shut) room.world.occupy(door, [{ min: cell, max: cell }], "wood");
  else room.world.vacate(door);
}

function audience({ n, who }) {
  return [{}, { to: who }, { team: TEAMS[n & 1] }][n % 3];
}

/** An operation on an entity, which anyone who sees the entity can tell has happened. */
const openly = (change) => (room, operation, target) => {
  target.stamp = operation.serial;
  change(room, operation, target);
};

function attach(room, operation, child, parent) {
  Object.assign(child, { stamp: operation.serial, hitched: true });
  try {
    room.attach(child, parent, offsetOf(operation));
  } catch (error) {
    if (error.code !== "attachment_cycle") throw error;
    operation.cyclic = true;
  }
}

export const operations = {
  create(room, operation) {
    spawn(room, "card", operation);
    room.setListing({ open: true });
  },
  join(room, operation) {
    const player = room.player(operation.actor);
    player.team = TEAMS[player.args.team];
    player.avatar = spawn(room, "hero", operation, player);
  },
  leave: (room, { actor }) => room.destroy(room.player(actor).avatar),
  respawn(room, operation) {
    const player = room.player(operation.who);
    if (!player) return;
    room.destroy(player.avatar);
    player.avatar = spawn(room, "hero", operation, player);
  },
  side(room, { who, n }) {
    const player = room.player(who);
    if (player) player.team = TEAMS[n % 3];
  },
  gaze(room, { who, n, x, z }) {
    const player = room.player(who);
    if (player) player.viewAt = n % 2 ? [x, 8, z] : null;
  },
  follow(room, { who }, target) {
    const player = room.player(who);
    if (player) player.viewAt = target;
  },
  kick: (room, { who }) => room.kick(who, "Out."),
  close: (room) => room.close(),

  make(room, operation) {
    const { n, who } = operation;
    spawn(room, TYPES[1 + (n % 3)], operation, n & 4 ? who : undefined).hidden = n % 7 === 0;
  },
  smash: (room, _deed, target) => room.destroy(target),
  confide(_room, { serial, n }, target) {
    const field = ["purse", "plan", "mind"][n % 3];
    target[field] = secret(field, serial);
  },
  relabel: openly((_room, { serial, n, bulk }, target) => {
    target.cargo = cargoOf({ serial, bulk });
    target.label = secret("label", serial);
    target.load = Array.from({ length: n % 4 }, (_, index) => ({ weight: n / 4, note: index }));
  }),
  stow: openly((_room, { n, serial }, { bag }) => {
    const key = KEYS[n % KEYS.length];
    if (n % 5 === 0) bag.delete(key);
    else bag.set(key, { count: n, marks: [...(bag.get(key)?.marks ?? []), serial].slice(-3) });
  }),
  stash: (_room, { n, serial }, { stash }) => void stash?.set(KEYS[n % 3], secret("stash", serial)),
  shuffle: openly((_room, { n }, target) => {
    const added = n % 2 ? [{ weight: n, note: n }] : [];
    target.load = target.load.toSpliced(n % 4, n % 3 === 0 ? 1 : 0, ...added).slice(0, 4);
  }),
  hide: openly((_room, _deed, target) => {
    target.hidden = !target.hidden;
  }),
  give: openly((room, { who, n }, target) => room.setOwner(target, n % 4 ? who : null)),
  enlist: openly((room, { n }, target) => room.setTeam(target, TEAMS[n % 3])),
  toss: openly((room, { x, z }, target) => {
    room.teleport(target, [x + 0.5, 8, z + 0.5]);
    if (target.type === "crate") target.fuel = 0;
    if (target.type === "door") hang(room, target);
  }),
  shove: openly((room, { actor, n }, target) => {
    const seen = room.rewind(actor, target);
    if (seen && !target.hitched && seen.z !== target.z) throw new Error("A rewind reached back across a teleport.");
    target.fuel = 1 + (n % 12);
  }),
  swing: openly((room, _deed, door) => {
    door.shut = !door.shut;
    hang(room, door);
  }),
  drive: openly((room, { actor }, crate) => {
    room.setOwner(crate, actor);
    room.player(actor).avatar.cart = crate;
  }),
  board: (room, operation, target) => attach(room, operation, room.player(operation.actor).avatar, target),
  hitch(room, operation, target) {
    const placed = ["hero", "crate", "door"].flatMap((type) => room.all(type)).sort((a, b) => a.born - b.born);
    attach(room, operation, target, placed[operation.n % placed.length]);
  },
  unhitch: openly((room, _deed, target) => room.detach(target)),

  build(room, { x, z, n }) {
    const material = MATERIALS[n % MATERIALS.length];
    if (n % 5 < 2) room.world.set(x, n % 9, z, material);
    else room.world.fill([x, 0, z], [Math.min(47, x + (n % 20)), n % 9, Math.min(15, z + (n % 7))], material);
  },
  paste(room, { x, z, n }) {
    const dye = { name: `dye${n % 8}`, solid: true, fluid: false, hazard: false, opaque: true, color: "#102030" };
    room.world.paste({ size: [1, 1, 1], count: 1, materials: [dye], forEach: (visit) => visit(0, 0, 0, dye) }, [
      x,
      3,
      z,
    ]);
  },

  say: (room, operation) =>
    room.emit("said", { serial: operation.serial, text: secret("word", operation.serial) }, audience(operation)),
  gossip: (room, { serial }, about) => room.emit("said", { serial, text: secret("word", serial) }, { about }),
  puff(room, operation) {
    room.emit(
      "puff",
      { serial: operation.serial, text: secret("word", operation.serial) },
      { ...audience(operation), volatile: true },
    );
  },
  wind(room, operation) {
    const { serial, n } = operation;
    operation.timer = room.schedule(n * n * 3, "ring", { source: serial });
    if (n % 5 === 0) room.unschedule(operation.timer);
  },
  ring: (room, { serial }) => room.emit("said", { serial, text: secret("word", serial) }),
  score({ tables: { score } }, operation) {
    const { n, x, serial } = operation;
    const key = KEYS[n % KEYS.length];
    if (n % 7 === 0) score.delete(key);
    else score.set(key, { points: (score.get(key)?.points ?? 0) + (x % 3), serial });
    operation.ranking = score.list({ by: "points", descending: true, limit: 4 }).map(([key]) => key);
  },
  errand: (room, { serial, n }) => void room.startTask("errand", { source: serial, n }),
  list: (room, { n }) => room.setListing({ open: n % 2 === 0 }),
};
