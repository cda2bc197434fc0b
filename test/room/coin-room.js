// The game that the tests of seats, commands, storage and hibernation share.
import { defineGame, defineMove, defineRoom, RoomError, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { decodeClose } from "../../src/protocol/close.ts";
import { offerProtocols } from "../../src/protocol/handshake.ts";
import { decodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { encodeMessage } from "../../src/protocol/wire-1/messages.ts";
import { wholeFrames } from "../../src/testing/whole-frames.ts";

export const hero = { ...t.position(), gold: t.int() };
export const coin = { ...t.position(), value: t.int({ min: 0, max: 100, default: 1 }), label: t.string({ max: 8 }) };

export const parts = {
  name: "coins",
  entities: { hero, coin },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }), jump: t.trigger() },
  commands: {
    earn: { args: { gold: t.int({ min: 0, max: 1000, default: 1 }) }, returns: t.int() },
    take: { args: { coin: t.ref("coin") } },
    refuse: {},
    script: { args: { padding: t.optional(t.bytes({ max: 100_000 })) } },
  },
  events: { said: { n: t.int() }, found: { coin: t.ref("coin") }, blob: { data: t.bytes({ max: 100_000 }) } },
  materials: { stone: { solid: true }, wood: { solid: true } },
  settings: { goal: t.int({ min: 1, max: 99, default: 10 }) },
  joinArgs: { side: t.enum(["red", "blue"]) },
};

export const bounds = { min: [-128, -32, -128], max: [127, 31, 127] };
export const flat = { bounds, viewRadius: 16, generate: (chunk) => chunk.fill(bounds.min, [127, -1, 127], "stone") };

/** The rules, with `options` and the game's `changed` parts in place of the usual. `trace` is told of every hook. */
export function coinRules(options = {}, changed = {}, trace = { hooks: [] }) {
  const game = defineGame({ ...parts, ...changed });
  const usual = {
    onJoin(room, player) {
      player.avatar = room.spawn(changed.avatar ?? "hero", {}, { owner: player });
    },
    onLeave(room, player) {
      if (player.avatar) room.destroy(player.avatar);
    },
  };
  const traced = (name) => (room, player) => {
    trace.hooks.push(player ? `${name} ${player.id}` : name);
    return (options[name] ?? usual[name])?.(room, player);
  };
  const hooks = ["onCreate", "onBoot", "onClose", "onJoin", "onDisconnect", "onReconnect", "onLeave"];
  return defineRoom(game, {
    move: defineMove(game, (avatar, input) => {
      avatar.x += input.dx;
      if (input.jump) avatar.y += 1;
    }),
    commands: {
      earn(_room, { avatar }, { gold }) {
        avatar.gold += gold;
        return avatar.gold;
      },
      take(room, player, args) {
        player.avatar.gold += args.coin.value;
        room.destroy(args.coin);
      },
      refuse() {
        throw new RoomError("not_now", "Come back later.");
      },
      script: (room, player) => trace.script(room, player),
    },
    actions: {
      mint: { args: { value: t.int({ default: 1 }) }, run: (room, values) => room.spawn("coin", values) },
      melt: { args: { coin: t.ref("coin") }, run: (room, args) => room.destroy(args.coin) },
      script: { args: {}, run: (room) => trace.script(room) },
    },
    ...options,
    ...Object.fromEntries(hooks.map((name) => [name, traced(name)])),
  });
}

/** A room of this game, with `hooks` and `logs` to look at, and `script` to run a test's own code as a command. */
export function coinRoom(options, changed, testOptions) {
  const trace = { hooks: [] };
  const sim = testRoom(coinRules(options, changed, trace), testOptions);
  const logs = [];
  sim.object.onLog = (entry) => entry.level === "info" || logs.push(entry);
  return Object.assign(sim, {
    trace,
    logs,
    hooks: (name = "") => trace.hooks.filter((hook) => hook.startsWith(name)),
    deploy: (nextOptions, nextChanged) => sim.redeploy(coinRules(nextOptions, nextChanged, trace)),
    call: (client, name, args) => sim.settle(client.call(name, args)),
    script(client, script) {
      trace.script = script;
      return sim.call(client, "script");
    },
    values: () => sim.run((room) => room.all("coin").map(({ value }) => value)),
  });
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The error's code, or "ok". */
export const outcome = (promise) =>
  promise.then(
    () => "ok",
    (error) => error.code,
  );

export function thrown(run) {
  try {
    run();
    return "ok";
  } catch (error) {
    return error.code ?? error;
  }
}

/** The codes that a client is given as it loses connections, and for good. */
export function endings(client) {
  const codes = [];
  client.on("status", (_status, error) => error && codes.push(error.code));
  return codes;
}

export function heard(client, name = "said", pick = ({ n }) => n) {
  const payloads = [];
  client.onEvent(name, (payload) => payloads.push(pick(payload)));
  return payloads;
}

export const HELLO = { kind: "hello", predicts: false, clockMs: 0 };
const QUIET = { frame: 0, answered: 0, event: 0, clockMs: 0, viewTick: 0, inputs: [], presses: [], commands: [] };

/** A socket with no client behind it, which says only what the test has it say. */
export function bareSocket(sim, playerId) {
  const network = sim.network(playerId);
  const socket = {
    frames: [],
    closed: undefined,
    send: (message) => link.send(message.kind ? encodeMessage(message) : message),
    close: () => link.close(),
    updateOf(fields) {
      const { epoch, number } = socket.frames.at(-1);
      return { kind: "update", ...QUIET, epoch, frame: number, ...fields };
    },
    update: (fields) => socket.send(socket.updateOf(fields)),
  };
  const wholeFrame = wholeFrames();
  const link = network.connect(offerProtocols({}), {
    open() {},
    message(data) {
      const frame = typeof data === "string" ? undefined : wholeFrame(data);
      if (frame) socket.frames.push(decodeFrame(frame));
    },
    close(code, reason) {
      socket.closed = decodeClose(code, reason).code;
    },
  });
  sim.deliver();
  return Object.assign(socket, { roomEnd: network.socket });
}

export async function seatedSocket(sim, playerId, hello) {
  const socket = bareSocket(sim, playerId);
  socket.send({ ...HELLO, ...hello });
  await sim.step(2);
  return socket;
}

/** Every stored row, to show that nothing was touched. */
export function dump({ object: { sql } }) {
  const rows = (name) => sql.exec(`SELECT key, hex(data) AS data FROM ${name} ORDER BY key`);
  const tables = sql.exec("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name");
  return Object.fromEntries(tables.map(({ name }) => [name, rows(name)]));
}

/** Makes the next statement that matches fail. */
export function failNext({ object: { sql } }, pattern) {
  sql.beforeExec = (query) => {
    if (!pattern.test(query)) return;
    sql.beforeExec = undefined;
    throw new Error("The disk is full.");
  };
}
