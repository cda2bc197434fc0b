// The game that the tests of mail and travel share.
import { defineGame, defineMove, defineRoom, RoomError, t } from "edgeroom";
import { testRooms } from "edgeroom/testing";

export const parts = {
  name: "realm",
  entities: {
    hero: { ...t.position(), uuid: t.uuid(), gold: t.int(), wields: t.ref("sword"), bag: t.map(t.int()) },
    sword: { uuid: t.uuid(), edge: t.float(), rune: t.string({ max: 1 << 20, visibleTo: "server" }) },
  },
  avatar: "hero",
  input: { dx: t.fixed(), jump: t.trigger() },
  commands: { go: { args: { to: t.string() } }, earn: { returns: t.int() }, hone: { args: { sword: t.ref("sword") } } },
  events: { said: { n: t.int() } },
  messages: { note: { n: t.int({ default: 0 }), sword: t.ref("sword", { default: null }) }, unheard: {} },
  materials: { stone: { solid: true }, wood: { solid: true } },
  settings: { level: t.int({ default: 1 }) },
  joinArgs: { door: t.string() },
};
export const game = defineGame(parts);
export const move = defineMove(game, (hero, input) => {
  hero.x += input.dx;
  if (input.jump) hero.y++;
});

/** Rules whose hooks write lines to `story`. A negative note is refused. */
export function realmRules(story, options = {}, ofGame = game) {
  const tell = (room, ...words) => void story.push([room.name, ...words].join(" "));
  return defineRoom(ofGame, {
    move,
    onJoin(room, player) {
      tell(room, "join", player.id);
      player.avatar = room.spawn("hero", {}, { owner: player });
    },
    onArrive: (room, player, { from }) => tell(room, "arrive", player.id, "from", from),
    onReconnect: (room, player) => tell(room, "reconnect", player.id),
    onLeave(room, { id, avatar }, { travelledTo }) {
      tell(room, "leave", id, "for", travelledTo ?? "good");
      if (avatar) room.destroy(avatar);
    },
    onTransferFailed: (room, player, { error }) => tell(room, "keep", player.id, error.code),
    onUndelivered: (room, { args, error }) => tell(room, "undelivered", args.n, error.code),
    messages: {
      note(room, { n }, { from }) {
        if (n < 0) throw new RoomError("negative");
        tell(room, "note", n, "from", from);
      },
    },
    commands: {
      go: (room, player, { to }) => room.transfer(player, to, { carry: room.owned(player.id, "sword") }),
      earn: (_room, { avatar }) => ++avatar.gold,
      hone: (_room, _player, { sword }) => void sword.edge++,
    },
    ...options,
  });
}

/** Every name has the usual rules with `options`, but "nowhere" has none, and `special` has more options by name. */
export function realm(options = {}, special = {}) {
  const [story, logs] = [[], []];
  const usual = realmRules(story, options);
  const others = new Map(
    Object.entries(special).map(([name, more]) => [name, realmRules(story, { ...options, ...more })]),
  );
  const rooms = testRooms((name) => (name === "nowhere" ? undefined : (others.get(name) ?? usual)));
  const [town, cave, tower] = ["town", "cave", "tower"].map((name) => rooms.room(name));
  for (const { object } of [town, cave, tower]) object.onLog = (entry) => entry.level === "info" || logs.push(entry);
  return { rooms, town, cave, tower, story, logs };
}

export const countOf = (sim, type) => sim.run((room) => room.all(type).length);
export const mailOf = (sim) => sim.object.lifecycle.inspect().status().mail;
export const tablesOf = ({ object }) =>
  object.sql.exec("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name").map(({ name }) => name);

/** As a link's `tamper`, it lets only questions about where a player is get through. */
export const losesLetters = (_what, { about }) => (about ? [0] : []);
