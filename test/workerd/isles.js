// The game of the tests of mail and travel. Players join at a port, and reach an isle only by sailing there.
import { defineGame, defineRoom, RoomError, t } from "edgeroom";

export const game = defineGame({
  name: "isles",
  entities: {
    sailor: { uuid: t.uuid(), gold: t.int() },
    crate: { uuid: t.uuid() },
    logbook: { lines: t.list(t.string()), returns: t.int() },
  },
  avatar: "sailor",
  commands: { sail: { args: { to: t.string() } }, earn: { returns: t.int() } },
  messages: { note: { text: t.string() }, ball: { left: t.int() } },
});

function write(room, line) {
  const logbook = room.first("logbook");
  logbook.lines = [...logbook.lines, line];
}

function hit(room, to, left) {
  // Each hit changes the listing, so the directory is called from as deep as the letter is.
  room.setListing({ tags: { left: `${left % 4}` } });
  room.send(to, "ball", { left });
}

function ship(room, { to, text, crates }) {
  const carry = Array.from({ length: crates }, () => room.spawn("crate"));
  const uuids = carry.map(({ uuid }) => uuid);
  room.send(to, "note", { text }, { carry });
  return uuids;
}

function survey(room) {
  const { lines, returns } = room.first("logbook");
  const uuidsOf = (type) => room.all(type).map(({ uuid }) => uuid);
  return { lines, returns, crates: uuidsOf("crate"), sailors: uuidsOf("sailor") };
}

const common = {
  tickRate: 60,
  onCreate: (room) => void room.spawn("logbook"),
  onLeave: (room, { avatar }) => void (avatar && room.destroy(avatar)),
  onUndelivered: (room, { to, error }) => write(room, `${to}: ${error.code}`),
  onTransferFailed: (room, _player, { to, error }) => write(room, `${to}: ${error.code}`),
  commands: {
    sail: (room, player, { to }) => room.transfer(player, to, { carry: room.owned(player.id, "crate") }),
    earn: (_room, { avatar }) => ++avatar.gold,
  },
  messages: {
    note: (room, { text }, { from }) => write(room, `${from}: ${text}`),
    ball(room, { left }, { from }) {
      room.first("logbook").returns++;
      if (left > 1) hit(room, from, left - 1);
      else console.log(JSON.stringify({ event: "rally_over" }));
    },
  },
  actions: {
    ship: { args: { to: t.string(), text: t.string(), crates: t.int({ default: 0 }) }, run: ship },
    serve: { args: { to: t.string(), hits: t.int() }, run: (room, { to, hits }) => hit(room, to, hits) },
    survey: { args: {}, run: survey },
  },
};

const port = defineRoom(game, {
  ...common,
  onJoin(room, player) {
    player.avatar = room.spawn("sailor", {}, { owner: player });
    room.spawn("crate", {}, { owner: player });
  },
});

const isle = defineRoom(game, {
  ...common,
  onJoin() {
    throw new RoomError("no_landing", "Sail here from a port.");
  },
});

export const rulesFor = (name) => (name.startsWith("port") ? port : name.startsWith("isle") ? isle : undefined);
