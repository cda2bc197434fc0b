// The game that the tests of large rooms share.
import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";

export const KiB = 1024;
export const MiB = 1024 * KiB;

const n = t.int({ default: 0 });
const note = t.string({ max: MiB, visibleTo: "server" });

export const game = defineGame({
  name: "warehouse",
  entities: {
    hero: { ...t.position(), gold: t.int(), note },
    crate: { ...t.position(), count: t.int(), note, items: t.list(t.int(), { max: 200, visibleTo: "server" }) },
  },
  avatar: "hero",
  commands: { script: { args: { n }, returns: t.int() } },
  events: { said: { text: t.string({ max: MiB }) } },
  materials: { stone: { solid: true }, wood: { solid: true } },
});

/** Text that differs with `serial`, so that one entity's is never taken for another's. */
export const textOf = (bytes, serial = 0) => String(serial).padEnd(bytes, ".");

export function stock(room, count, bytes, first = 0) {
  return Array.from({ length: count }, (_, i) =>
    room.spawn("crate", { count: first + i, note: textOf(bytes, first + i) }),
  );
}

/** `sim.script` is what the command, the action and its timers run. `logs` has the warnings and errors. */
export function warehouse(options = {}) {
  const script = (room, n, player) => sim.script(room, n, player) ?? 0;
  const rulesWith = (changed) =>
    defineRoom(game, {
      onJoin(room, player) {
        player.avatar = room.spawn("hero", {}, { owner: player });
      },
      commands: { script: (room, player, { n }) => script(room, n, player) },
      actions: {
        script: { args: { n, note: t.string({ max: MiB, default: "" }) }, run: (room, { n }) => script(room, n) },
      },
      tasks: {
        errand: {
          args: { n, fails: t.bool({ default: false }) },
          run: async ({ fails }) => fails && Promise.reject(new Error("As asked.")),
          done: (room, _result, { n }) => script(room, n),
          failed: (room, _error, { n, fails }) => script(room, fails ? n : -n),
        },
      },
      ...options,
      ...changed,
    });
  const sim = Object.assign(testRoom(rulesWith({})), {
    logs: [],
    logged: (event) => sim.logs.filter((entry) => entry.event === event),
    deploy: (changed) => sim.redeploy(rulesWith(changed)),
    stateBytes: () => sim.run(() => sim.object.loaded.status().stateBytes),
    counts: () => sim.run((room) => room.all("crate").map(({ count }) => count)).sort((a, b) => a - b),
    /** The bytes that are written while some time passes. */
    async bytesWrittenIn(ms) {
      const before = sim.stats.bytesWritten;
      await sim.advance(ms);
      return sim.stats.bytesWritten - before;
    },
  });
  sim.object.onLog = (entry) => entry.level === "info" || sim.logs.push(entry);
  return sim;
}
