// The game that the hooks are tested with. Its `door` notes every hook that a seat has caused.
import { defineCommands, defineGame, defineRoom, RoomError, t } from "edgeroom";

export const game = defineGame({
  name: "tavern",
  entities: {
    guest: { name: t.string() },
    mug: {
      ...t.position(),
      sips: t.int(),
      marks: t.list(t.struct({ by: t.string() })),
      spices: t.map(t.int()),
      secret: t.string({ visibleTo: "owner" }),
    },
    door: { log: t.list(t.string()) },
  },
  avatar: "guest",
  commands: {
    pour: {},
    sip: { args: { mugs: t.list(t.ref("mug")) } },
    mark: { args: { mug: t.ref("mug"), by: t.string() } },
    spice: { args: { mug: t.ref("mug"), name: t.string() } },
    claim: { args: { mug: t.ref("mug"), mine: t.bool() } },
    smash: { args: { mug: t.ref("mug") } },
    toast: { args: { words: t.string() } },
    become: { args: { name: t.optional(t.string()) } },
    go: { args: { to: t.string() } },
  },
  events: { said: { words: t.string() } },
});

export const predicted = defineCommands(game, {
  pour(room) {
    room.spawn("mug", { x: 7 });
  },
  sip(_room, _player, { mugs }) {
    for (const mug of mugs) mug.sips++;
  },
  mark(_room, _player, { mug, by }) {
    mug.marks = [...mug.marks, { by }];
  },
  spice(_room, _player, { mug, name }) {
    mug.spices.set(name, 1);
  },
});

function note(room, line) {
  const door = room.first("door");
  door.log = [...door.log, line];
}

export const rules = defineRoom(game, {
  tickRate: 60,
  // So that an id is soon used again.
  limits: { tombstones: 1 },
  onCreate(room) {
    room.spawn("door");
    for (const x of [1, 2]) room.spawn("mug", { x, secret: "rum" });
  },
  onJoin(room, player) {
    if (player.name === "Rowdy") throw new RoomError("barred", "Not you again.");
    player.avatar = room.spawn("guest", { name: player.name }, { owner: player });
    note(room, `${player.name} joins`);
    room.emit("said", { words: "Welcome" }, { to: player });
  },
  onReconnect: (room, player) => note(room, `${player.name} is back`),
  onLeave(room, player) {
    if (player.avatar?.alive) room.destroy(player.avatar);
    note(room, `${player.name} leaves`);
  },
  commands: {
    ...predicted,
    claim: (room, player, { mug, mine }) => room.setOwner(mug, mine ? player : null),
    smash: (room, _player, { mug }) => room.destroy(mug),
    toast: (room, _player, { words }) => room.emit("said", { words }),
    become(room, player, { name }) {
      player.avatar = name ? room.spawn("guest", { name }, { owner: player }) : undefined;
    },
    go: (room, player, { to }) => room.transfer(player, to),
  },
});
