// The game with which format 2's own parts were recorded: maps, tables, mail, travel, prediction and history. It must not change.
import { defineCommands, defineGame, defineMotion, defineMove, defineRoom, RoomError, t } from "edgeroom";

export const game = defineGame({
  name: "harbour",
  entities: {
    hero: { ...t.body(), bag: t.map(t.int()), purse: t.int({ visibleTo: "owner" }), pet: t.ref("pet") },
    pet: { ...t.position(), name: t.string(), tricks: t.list(t.int()) },
    gull: t.body(),
    scroll: { text: t.string({ max: 20_000 }) },
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }) },
  commands: {
    adopt: { args: { name: t.string() } },
    teach: { args: { pet: t.ref("pet"), trick: t.int() } },
    stow: { args: { goods: t.map(t.int()) }, returns: t.int() },
    build: { args: { x: t.int() } },
    sail: { args: { to: t.string() } },
  },
  messages: { parcel: { label: t.string(), goods: t.map(t.int()) } },
  materials: { wood: { solid: true } },
});

const move = defineMove(game, (hero, { dx }, { dt }) => {
  hero.x += dx * 5 * dt;
});

const motion = defineMotion(game, {
  gull(gull, { dt }) {
    gull.x += gull.vx * dt;
  },
});

const predict = defineCommands(game, {
  adopt(room, player, { name }) {
    player.avatar.pet = room.spawn("pet", { name, tricks: TRICKS }, { owner: player });
  },
  teach(_room, _player, { pet, trick }) {
    pet.tricks = pet.tricks.with(20, trick);
  },
  stow(_room, { avatar }, { goods }) {
    for (const [name, count] of goods) avatar.bag.set(name, count);
    return ++avatar.purse;
  },
  build: (room, _player, { x }) => void room.world.set(x, 0, 0, "wood"),
});

export const prediction = { move, motion, predict };
/** Long enough that a change to one item is sent and stored as an edit. */
export const TRICKS = Array.from({ length: 40 }, (_, place) => 1000 + place);
export const BAG = new Map(TRICKS.map((count) => [`shell ${count}`, count]));
export const SCROLLS = [12_000, ...Array(20).fill(2000)];
export const BELL_MS = 600_000;

/** Each delivery adds to a row of the ledger, so one that ran twice shows there. */
function enter({ tables: { ledger } }, label, goods) {
  ledger.set(label, { goods, times: (ledger.get(label)?.times ?? 0) + 1, weight: -goods.size / 2 });
}

const delivery = { label: t.string(), goods: t.map(t.int()) };

export const rules = defineRoom(game, {
  move,
  motion,
  graceMs: 3_600_000,
  history: { motion: true },
  world: { bounds: { min: [0, 0, 0], max: [15, 15, 15] } },
  tables: { ledger: { goods: t.map(t.int()), times: t.int(), weight: t.float({ index: true }) } },
  onJoin(room, player) {
    player.avatar = room.spawn("hero", { bag: BAG }, { owner: player });
  },
  commands: {
    ...predict,
    adopt(room, player, args) {
      predict.adopt(room, player, args);
      room.attach(room.get(player.avatar.pet), player.avatar, [0, 2, 0]);
    },
    sail: (room, player, { to }) => room.transfer(player, to, { carry: room.owned(player.id, "pet") }),
  },
  messages: {
    parcel(room, { label, goods }) {
      if (label === "rats") throw new RoomError("unwanted");
      enter(room, label, goods);
    },
  },
  onUndelivered: (room, { args, error }) => enter(room, `${args.label}, ${error.code}`, args.goods),
  actions: { ring: { args: delivery, run: (room, { label, goods }) => enter(room, label, goods) } },
  tasks: {
    weigh: {
      args: delivery,
      run: (_args, { env }) => env.scales(),
      done: (room, _result, { label, goods }) => enter(room, label, goods),
    },
  },
});

const goods = (...names) => new Map(names.map((name) => [name, name.length]));

/** Adopts and trains a pet, changes one key of the bag, and walks one cell east. */
async function settleIn(rooms, client, name) {
  const adopted = client.call("adopt", { name });
  const taught = client.call("teach", { pet: client.get(client.avatar.pet), trick: 7 });
  await rooms.settle(Promise.all([adopted, taught]));
  await rooms.settle(client.call("stow", { goods: goods("rope") }));
  client.setInput({ dx: 1 });
  await rooms.step(4);
  client.setInput({ dx: 0 });
  await rooms.step(10);
}

/**
 * Leaves as much unfinished as a game can. Ann stays in the port. Cy has sailed to the isle, and his page has not followed.
 * The isle has taken the tea and refused the rats, and the port has heard of neither. Bob and the salt wait for the reef.
 */
export async function leaveUnfinished(rooms) {
  const port = rooms.room("port");
  const clients = [];
  for (const id of ["ann", "bob", "cy"]) {
    clients.push(await port.join(id, prediction));
    await settleIn(rooms, clients.at(-1), `${id}'s cat`);
  }
  const [ann, bob, cy] = clients;
  port.run((room) => enter(room, "flour", goods("rye", "wheat", "spelt")));
  await rooms.advance(6000);

  await rooms.settle(ann.call("build", { x: 3 }));
  await rooms.settle(ann.call("teach", { pet: ann.get(ann.avatar.pet), trick: 8 }));
  rooms.link(cy).cut();
  port.run((room) => room.transfer("cy", "isle", { carry: room.owned("cy", "pet") }));
  await rooms.step(10);
  rooms.link("port", "isle").loseReplies();
  rooms.link("port", "reef").cut();
  await rooms.settle(bob.call("sail", { to: "reef" }));
  port.run((room) => {
    room.send("isle", "parcel", { label: "tea", goods: goods("green") });
    room.send("isle", "parcel", { label: "rats", goods: goods() }, { carry: [room.spawn("pet", { name: "rat" })] });
    room.send("reef", "parcel", { label: "salt", goods: goods("rock", "sea") });
    room.schedule(BELL_MS, "ring", { label: "bell", goods: goods("brass") });
    room.startTask("weigh", { label: "fish", goods: goods("cod", "eel") });
    room.setListing({ open: true, tags: { sea: "north" } });
    enter(room, "oil", goods("olive"));
  });
  await rooms.step(4);
}

/** The port's snapshot streams, and its longest scroll comes in pieces. */
export function stockPort(room) {
  room.spawn("gull", { vx: 3 });
  for (const length of SCROLLS) room.spawn("scroll", { text: "z".repeat(length) });
}

/** What Ann does on the wire. Gives the answers to her calls. */
export async function voyage(rooms, ann) {
  await settleIn(rooms, ann, "Tom");
  const calls = [ann.call("build", { x: 3 }), ann.call("stow", { goods: goods("map") })];
  const answers = await rooms.settle(Promise.all(calls));
  await rooms.settle(ann.call("sail", { to: "isle" }));
  await rooms.step(10);
  answers.push(await rooms.settle(ann.call("stow", { goods: goods("sand") })));
  await rooms.step(10);
  return answers;
}
