// Transfers and messages between rooms on workerd, timed by real clients in this process.
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../../src/client/index.ts";
import { startWorker, until } from "../../test/workerd/harness.js";
import { percentile } from "../measure.ts";
import { game, TICK_RATE } from "./portal.js";
import { cpuMs } from "./process.js";

const TICK_MS = 1000 / TICK_RATE;
const WARM_UP_TRANSFERS = 5;
const TRANSFERS = 21;
const WARM_UP_MESSAGES = 5000;
const MESSAGES = 40_000;

/** From the command until the client has the new room's first frame. */
async function transferMs(traveller, to) {
  // It starts at any moment of a tick, and after the rooms have finished with the last transfer.
  await sleep(TICK_MS * (4 + Math.random()));
  const arrival = Promise.withResolvers();
  const stopListening = traveller.on("travel", () => arrival.resolve(performance.now()));
  const timer = setTimeout(() => arrival.reject(new Error(`The traveller has not reached ${to}.`)), 30_000);
  const startMs = performance.now();
  const [endMs] = await Promise.all([arrival.promise, traveller.call("go", { to })]);
  clearTimeout(timer);
  stopListening();
  const items = traveller.all("item").filter(({ ownerId }) => ownerId === traveller.playerId);
  if (traveller.name !== to || !traveller.avatar || items.length !== 10) {
    throw new Error(`The first frame of ${to} lacks the traveller or the items.`);
  }
  return endMs - startMs;
}

async function timeTrips(traveller, destinations) {
  const times = [];
  for (const to of destinations) {
    times.push(await transferMs(traveller, to));
    await transferMs(traveller, "hub");
  }
  return times;
}

async function hibernated(server, name) {
  await server.admin(name, "/create", {});
  await until(async () => (await server.admin(name)).phase === "parked" || sleep(500));
  await server.hibernate(name);
}

async function transfers(server, enter) {
  const namesOf = (kind) => Array.from({ length: TRANSFERS }, (_, i) => `${kind} ${i}`);
  await Promise.all(namesOf("asleep").map((name) => hibernated(server, name)));
  // A room ticks while someone is in it.
  const [traveller] = await Promise.all(["hub", "hub", "busy"].map(enter));
  await timeTrips(traveller, Array(WARM_UP_TRANSFERS).fill("busy"));
  const kinds = { ticking: Array(TRANSFERS).fill("busy"), hibernated: namesOf("asleep"), new: namesOf("new") };
  const rows = [];
  for (const [kind, destinations] of Object.entries(kinds)) {
    const times = await timeTrips(traveller, destinations);
    const [name, medianMs] = [`a transfer to a ${kind} room`, percentile(times, 0.5)];
    rows.push(
      { name: `${name}: median`, unit: "ms", ours: medianMs },
      { name: `${name}: median, in ticks`, unit: "ticks", ours: medianMs / TICK_MS, goal: 5 },
      { name: `${name}: slowest of ${TRANSFERS}`, unit: "ms", ours: Math.max(...times) },
    );
  }
  return rows.map((row) => ({ ...row, better: "lower" }));
}

async function messages(server, enter) {
  const [sender, watcher] = await Promise.all(["source", "sink"].map(enter));
  const stream = async (count) => {
    const counter = watcher.first("counter");
    const [total, startMs, usedMs] = [counter.received + count, performance.now(), cpuMs(server.pid)];
    await sender.call("stream", { count });
    await until(() => counter.received >= total, 300_000);
    return { seconds: (performance.now() - startMs) / 1000, usedMs: cpuMs(server.pid) - usedMs };
  };
  await stream(WARM_UP_MESSAGES);
  const { seconds, usedMs } = await stream(MESSAGES);
  return [
    { name: "messages per second between two rooms", unit: "", ours: MESSAGES / seconds, better: "higher", goal: 2000 },
    { name: "server CPU per message, both rooms", unit: "µs", ours: (1000 * usedMs) / MESSAGES, better: "lower" },
  ];
}

async function onOwnServer(measure) {
  const server = await startWorker({ entry: new URL("portal-worker.js", import.meta.url) });
  const clients = [];
  try {
    const rows = await measure(server, async (room) => {
      const client = await join(game, server.roomUrl(room));
      clients.push(client);
      return client;
    });
    const error = server.logs.find(({ event, level }) => event && level === "error");
    if (error) throw new Error(`A room has failed: ${JSON.stringify(error)}`);
    return rows;
  } finally {
    await Promise.all(clients.map((client) => client.leave()));
    await server.stop();
  }
}

export async function mail() {
  return [...(await onOwnServer(transfers)), ...(await onOwnServer(messages))];
}
