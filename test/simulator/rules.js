// The simulator's rules. Every durable change is a numbered operation, which is told to the history once it has been done.
import { defineRoom, RoomError, t } from "../../src/index.ts";
import { BOUNDS, laterGame, motion, move, OPERATION, TYPES, tablesOf } from "./game.js";
import { operations } from "./operations.js";

export const INJECTED = "An injected fault.";
/** The steps that wait for the tick's budget. */
const JOBS = ["command", "action", "timer"];

/** The options that differ by seed, so that both sides of each of the room's branches are played. */
export function drawOptions({ pick, chance }) {
  // A room of large values needs the bytes to send them in the time that a seed has.
  const bulky = chance(0.3);
  // Connections share their sections only where nothing is hidden.
  const open = chance(0.12);
  return {
    guarded: !open && chance(0.75),
    hasMotion: chance(0.75),
    cargoBytes: bulky ? pick([9000, 24_000]) : 0,
    poisonous: chance(0.15),
    tickRate: pick([10, 10, 15]),
    idleMs: pick([0, 200, 400]),
    graceMs: pick([1500, 8000, 30_000]),
    maxPlayers: pick([3, 4, 4]),
    interest: !open && chance(0.85) ? { radius: pick([14, 30]), margin: 3 } : undefined,
    bytesPerSecond: pick(bulky ? [30_000, 262_144] : [600, 3000, 262_144, 262_144]),
    limits: {
      tombstones: pick([1, 3, 1000]),
      generationBits: pick([2, 32]),
      eventBacklog: pick([6, 4096, 4096]),
      unacknowledgedBytes: pick([1500, 500_000]),
      residentChunkBytes: pick([6000, 1 << 25, 1 << 25]),
      tickWork: pick([40, 150, 25_000, 25_000]),
      tickBytes: pick([bulky ? 6000 : 600, 1 << 21, 1 << 21]),
      stateBytes: pick([bulky ? 160_000 : 1 << 26, 1 << 26]),
      stallMs: 3000,
      taskAttempts: 2,
      taskTimeoutMs: 4000,
    },
  };
}

/** `step(name)` marks a place where the room may be stopped, `kill` stops it, `watch` runs a job's handler, and `sleep` waits. */
export function defineRules(game, drawn, { history, step, kill, watch, sleep }) {
  const { guarded, hasMotion, cargoBytes, poisonous: _poisonous, ...options } = drawn;
  function perform(room, asked, target) {
    const operation = { x: 0, z: 0, ...asked, serial: history.nextSerial(), target: target?.born, atMs: room.now };
    operation.bulk = cargoBytes * (operation.serial % 3);
    const ledger = room.first("ledger") ?? room.spawn("ledger");
    const after = ledger.last;
    ledger.last = operation.serial;
    operations[operation.kind]?.(room, operation, target);
    // Afterwards, since it may have destroyed what its caller was following.
    operation.viewedFrom = operation.ticket && operation.actor && viewpointOf(room, operation.actor);
    if (operation.spoil === "refuse") throw new RoomError("spoiled");
    if (operation.spoil === "kill") kill();
    if (operation.spoil === "throw") throw new Error(INJECTED);
    if (operation.serial % 4 === 0) spoilInside(room, ledger);
    history.record(room, after, operation);
    return operation.serial;
  }
  const at = (name, run) => (room, first, second) => {
    step(name);
    return JOBS.includes(name) ? watch(() => run(room, first, second)) : run(room, first, second);
  };
  const seatHook = (name, kind) => at(name, (room, player) => void perform(room, { kind, actor: player.id }));
  const command = at("command", (room, { id }, { target, ...operation }) =>
    perform(room, { ...operation, actor: id }, target),
  );
  const visible = at("visible", (_room, entity) => !entity.hidden);

  return defineRoom(game, {
    ...options,
    move: at("move", move),
    motion: hasMotion ? { crate: at("motion", motion.crate) } : {},
    visible: guarded ? { crate: visible, card: visible } : {},
    tables: tablesOf(game === laterGame),
    priority: { hero: 4 },
    world: {
      bounds: BOUNDS,
      viewRadius: 16,
      generate: at("generate", (chunk) => chunk.fill([-48, 0, -16], [20, 1, 15], "stone")),
    },
    onCreate: at("onCreate", (room) => void perform(room, { kind: "create" })),
    onBoot: at("onBoot", (room) => history.boot(room)),
    onClose: at("onClose", (room) => void perform(room, { kind: "goodbye" })),
    onJoin: at("onJoin", (room, { id, args }) => {
      const needsOpen = args.matched;
      perform(room, {
        kind: "join",
        actor: id,
        needsOpen,
        n: args.team,
        x: args.team * 9 - 9,
        spoil: args.unwelcome && "refuse",
      });
    }),
    onDisconnect: seatHook("onDisconnect", "disconnect"),
    onReconnect: seatHook("onReconnect", "reconnect"),
    onLeave: seatHook("onLeave", "leave"),
    onTick: at("onTick", (room) => {
      for (const player of room.players) if (player.input.knock) perform(room, { kind: "knock", actor: player.id });
      if (!hasMotion) for (const crate of room.all("crate")) motion.crate(crate);
    }),
    commands: Object.fromEntries(["plain", ...TYPES].map((name) => [name, command])),
    actions: {
      plain: { args: OPERATION, run: at("action", (room, operation) => perform(room, operation)) },
      ring: {
        args: { source: t.int() },
        run: at("timer", (room, { source }) => perform(room, { kind: "ring", source })),
      },
    },
    tasks: {
      errand: {
        args: { source: t.int(), n: t.int() },
        async run({ source, n }, { id }) {
          history.taskRan(source, id);
          await sleep(n * 20);
          if (n % 4 === 0) throw new Error(INJECTED);
        },
        done: at("task", (room, _result, { source }) => void perform(room, { kind: "report", source })),
        failed: at("task", (room, _error, { source }) => void perform(room, { kind: "report", source })),
      },
    },
  });
}

/** `room.atomic` has to take these back, in a handler or a hook, and leave what came before them. */
function spoilInside(room, ledger) {
  try {
    room.atomic(() => {
      ledger.last = 0;
      room.tables.score.set("a", { points: 99 });
      room.tables.score.delete("b");
      for (const hero of room.all("hero")) hero.bag.clear();
      for (const crate of room.all("crate")) room.destroy(crate);
      room.world.set(0, 1, 0, "air");
      throw new RoomError("spoiled");
    });
  } catch (error) {
    if (!["spoiled", "too_large"].includes(error.code)) throw error;
  }
}

/** Undefined for a leaver, whose last frame comes after the seat has ended. */
export function viewpointOf(room, playerId) {
  const { viewAt, avatar } = room.player(playerId) ?? {};
  if (!avatar) return undefined;
  if (Array.isArray(viewAt)) return [viewAt[0], viewAt[2]];
  const { x, z } = room.get(viewAt) ?? avatar;
  return [x, z];
}
