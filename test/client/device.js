// A player's device in a test room: its sockets can die unseen, it can sleep, and it tells the client when it wakes.
import { joinThrough } from "../../src/client/api/room.ts";

export function device(sim, playerId) {
  const network = sim.network(playerId);
  const wakeListeners = new Set();
  const sockets = [];
  let lostMs = 0;
  /** The timers that fell due during a sleep. Undefined while it is awake. */
  let overdue;

  const host = {
    address: network.address,
    random: network.random,
    now: () => network.now() - lostMs,
    setTimer(run, delayMs) {
      let cancelled = false;
      const fire = () => cancelled || (overdue ? overdue.push(fire) : run());
      network.setTimer(fire, delayMs);
      return () => {
        cancelled = true;
      };
    },
    connect(protocols, events) {
      const socket = { dead: false, events };
      const unlessDead =
        (act) =>
        (...args) =>
          socket.dead || act(...args);
      const link = network.connect(protocols, {
        open: unlessDead(events.open),
        message: unlessDead(events.message),
        close: unlessDead(events.close),
      });
      sockets.push(socket);
      return { send: unlessDead(link.send), close: unlessDead(link.close) };
    },
    onWake(listener) {
      wakeListeners.add(listener);
      return () => wakeListeners.delete(listener);
    },
  };

  function wake(clockSlipped = false) {
    for (const listener of wakeListeners) listener(clockSlipped);
  }

  return {
    network,
    sockets,
    wakeListeners,
    wake,
    /** Starts a join, and lets no time pass. */
    join(options = {}, game = sim.object.rules.game) {
      const joining = joinThrough(game, host, options);
      // A test may let time pass before it looks at the outcome.
      joining.catch(() => {});
      return joining;
    },
    /** The sockets so far carry nothing more, and neither end is told. New ones work. */
    changeNetwork() {
      for (const socket of sockets) socket.dead = true;
    },
    async sleep(ms, { clockStops }) {
      overdue = [];
      network.stall();
      await sim.advance(ms);
      if (clockStops) lostMs += ms;
      const timers = overdue;
      overdue = undefined;
      for (const fire of timers) fire();
      network.restore();
      wake(clockStops);
    },
  };
}

/** Steps until something is so, and gives the time that it took. */
export async function timeUntil(sim, isSo) {
  const startMs = sim.elapsedMs;
  while (!isSo()) {
    if (sim.elapsedMs - startMs > 900_000) throw new Error(`Still false after 15 minutes: ${isSo}`);
    await sim.step();
  }
  return sim.elapsedMs - startMs;
}
