// Rooms of walking players on workerd: how many one holds, and what an hour of one costs.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../../src/client/index.ts";
import { startWorker, until } from "../../test/workerd/harness.js";
import { percentile } from "../measure.ts";
import { game, move } from "./arena.js";
import { cpuMs } from "./process.js";

/** Cloudflare's list prices in dollars: a second awake at 128 MB, an incoming message, and a row written. */
const PRICES = { second: (12.5 / 1e6) * 0.128, message: 0.15 / 1e6 / 20, row: 1 / 1e6 };
const TURN_MS = 500;

const start = (file) => startWorker({ entry: new URL(file, import.meta.url) });
const row = (name, unit, ours, more) => ({ name, unit, ours, better: "lower", ...more });

/** Picks a new direction twice a second, from a moment of its own. Returns the function that stops it. */
function wander(steer) {
  const turn = () => {
    const heading = 2 * Math.PI * Math.random();
    steer({ dx: Math.cos(heading), dz: Math.sin(heading) });
    timer = setTimeout(turn, TURN_MS);
  };
  let timer = setTimeout(turn, TURN_MS * Math.random());
  return () => clearTimeout(timer);
}

/** Real clients with prediction, in one room. */
class Crowd {
  clients = [];
  #stops = [];

  constructor(server, name, settings) {
    Object.assign(this, { server, name, settings });
  }

  async growTo(size) {
    const options = { move, settings: this.settings };
    while (this.clients.length < size) {
      const count = Math.min(25, size - this.clients.length);
      const joined = await Promise.all(
        Array.from({ length: count }, () => join(game, this.server.roomUrl(this.name), options)),
      );
      this.clients.push(...joined);
      this.#stops.push(...joined.map((client) => wander((input) => client.setInput(input))));
    }
  }

  status() {
    return this.server.admin(this.name);
  }

  mode(mode) {
    return this.server.admin(this.name, "/actions/mode", { mode });
  }

  halt() {
    for (const stop of this.#stops.splice(0)) stop();
    for (const client of this.clients) client.setInput({ dx: 0, dz: 0 });
  }

  /** Once all stand still, every client has to have each hero where its own client has it, but for rounding. */
  async check() {
    const avatars = new Map(this.clients.map(({ avatar }) => [avatar.id, avatar]));
    const agrees = ({ id, x, z }) => Math.hypot(avatars.get(id).x - x, avatars.get(id).z - z) < 1 / 64;
    await until(() => this.clients.every((client) => client.all("hero").every(agrees)), 15_000);
  }

  async leave() {
    this.halt();
    await Promise.all(this.clients.map((client) => client.leave()));
  }
}

/** The times between ticks as some of the clients see them, and the server's CPU. */
async function watch(crowd, ms) {
  const intervals = [];
  const watchers = crowd.clients.filter((_, i) => i % (crowd.clients.length / 5) === 0);
  const stops = watchers.map((client) => {
    let last;
    return client.on("change", () => {
      if (last?.tick === client.tick) return;
      const now = { tick: client.tick, atMs: performance.now() };
      if (last) intervals.push(now.atMs - last.atMs);
      last = now;
    });
  });
  const [before, usedMs] = [await crowd.status(), cpuMs(crowd.server.pid)];
  await sleep(ms);
  const [after, spentMs] = [await crowd.status(), cpuMs(crowd.server.pid) - usedMs];
  for (const stop of stops) stop();
  const ticks = after.tick - before.tick;
  const seenHz = (1000 * intervals.length) / intervals.reduce((sum, interval) => sum + interval, 0);
  const [p50, p99] = [0.5, 0.99].map((share) => percentile(intervals, share));
  return { hz: Math.min(seenHz, (1000 * ticks) / (after.now - before.now)), p50, p99, tickMs: spentMs / ticks };
}

/** A room holds its players while they see 19.5 ticks a second, and 99% of those within two ticks' time of the last. */
export async function players() {
  const server = await start("arena-worker.js");
  const crowd = new Crowd(server, "arena", { creatures: false });
  const rows = [];
  let most = 0;
  try {
    for (let size = 100; size <= 600 && size <= most + 200; size += 100) {
      await crowd.growTo(size);
      await sleep(3000);
      const { hz, p50, p99, tickMs } = await watch(crowd, 5000);
      if (hz >= 19.5 && p99 <= 100) most = size;
      rows.push(
        row(`${size} players: tick interval, p50`, "ms", p50),
        row(`${size} players: tick interval, p99`, "ms", p99, { goal: size <= 300 ? 100 : undefined }),
        row(`${size} players: server CPU a tick`, "ms", tickMs),
      );
      if (hz < 19.5) break;
    }
    crowd.halt();
    await crowd.check();
  } finally {
    await crowd.leave();
    await server.stop();
  }
  return [row("most moving players at 20 Hz", "", most, { better: "higher", goal: 300 }), ...rows];
}

/** The billed rates over ten seconds, and their price. A room that falls behind 20 Hz is priced as it ran. */
async function meter(status) {
  const before = await status();
  await sleep(10_000);
  const after = await status();
  const rate = (count) => (1000 * (after[count] - before[count])) / (after.now - before.now);
  const [rows, messages] = [rate("rowsWritten"), rate("messagesReceived")];
  const dollars = 3600 * (PRICES.second + messages * PRICES.message + rows * PRICES.row);
  return { rows, messages, dollars, rowsATick: rows / rate("tick") };
}

async function meterParty() {
  const server = await start("party-worker.js");
  const path = "/parties/rooms/arena";
  const sockets = Array.from({ length: 50 }, () => new WebSocket(server.url.replace("http", "ws") + path));
  const stops = [];
  try {
    await Promise.all(sockets.map((socket) => once(socket, "open")));
    stops.push(...sockets.map((socket) => wander((input) => socket.send(JSON.stringify(input)))));
    await sleep(TURN_MS);
    return await meter(async () => (await server.fetch(path)).json());
  } finally {
    for (const stop of stops) stop();
    for (const socket of sockets) socket.close();
    await server.stop();
  }
}

/** Asking a room keeps it awake, so each crowd's room is asked once, after its own wait. A new epoch shows that it slept. */
async function sleepers(crowds, waits) {
  return await Promise.all(
    crowds.map(async (crowd, i) => {
      const { epoch } = await crowd.status();
      await crowd.mode("rest");
      crowd.halt();
      await sleep(1000 * waits[i]);
      const after = await crowd.status();
      return after.epoch > epoch && after.connected === crowd.clients.length;
    }),
  );
}

export async function cost() {
  const party = await meterParty();
  const server = await start("arena-worker.js");
  // The watchdog's alarm, which falls at another moment for each room, can start the platform's 10 s again.
  const waits = [15, 16, 17, 18, 27, 27, 27, 27, 27];
  const crowds = waits.map((_, i) => new Crowd(server, `arena ${i}`, { creatures: true }));
  try {
    const [crowd] = crowds;
    await crowd.growTo(50);
    await crowd.mode("move");
    await sleep(2000);
    const moving = await meter(() => crowd.status());
    await crowd.mode("fight");
    const fighting = await meter(() => crowd.status());
    for (const other of crowds.slice(1)) await other.growTo(50).then(() => other.halt());
    for (const other of crowds) await other.mode("move");
    const slept = await sleepers(crowds, waits);
    const sleptWithin = waits.filter((_, i) => slept[i]);
    for (const each of crowds) await each.check();
    const versus = (figure) => ({ peer: party[figure], peerName: "partyserver" });
    return [
      row("movement only: rows written a second", "", moving.rows, { ...versus("rows"), goal: 1 }),
      row("movement only: incoming messages a second", "", moving.messages, versus("messages")),
      row("movement only: a room-hour", "$", moving.dollars, { ...versus("dollars"), goal: 0.03 }),
      row("a durable change in every tick: rows a tick", "", fighting.rowsATick, { goal: 1.1 }),
      row("a durable change in every tick: a room-hour", "$", fighting.dollars),
      row("everyone idle: the soonest that a room had hibernated", "s", Math.min(...sleptWithin), { goal: 20 }),
      row(
        "everyone idle: rooms that had hibernated after 27 s",
        "of 5",
        sleptWithin.filter((wait) => wait === 27).length,
        { better: "higher", goal: 5 },
      ),
    ];
  } finally {
    for (const crowd of crowds) await crowd.leave();
    await server.stop();
  }
}
