// Transfers and messages between rooms on workerd, timed by real clients in this process.
import { setTimeout as sleep } from "node:timers/promises";
import { type ClientRoom, join } from "../../src/client/index.ts";
import { type Server, startWorker, until } from "../../test/workerd/harness.js";
import { median, type Row, row } from "../measure.ts";
import { game, TICK_RATE } from "./portal.ts";
import { cpuMs } from "./process.ts";

type Client = ClientRoom<typeof game>;
type Enter = (room: string) => Promise<Client>;

const TICK_MS = 1000 / TICK_RATE;
const WARM_UP_TRANSFERS = 5;
const TRANSFERS = 21;
const WARM_UP_MESSAGES = 5000;
const MESSAGES = 40_000;

/** From the command until the client has the new room's first frame. */
async function transferMs(traveller: Client, to: string): Promise<number> {
  // It starts at any moment of a tick, and after the rooms have finished with the last transfer.
  await sleep(TICK_MS * (4 + Math.random()));
  const arrival = Promise.withResolvers<number>();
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

async function timeTrips(traveller: Client, destinations: string[]): Promise<number[]> {
  const times: number[] = [];
  for (const to of destinations) {
    times.push(await transferMs(traveller, to));
    await transferMs(traveller, "hub");
  }
  return times;
}

async function hibernated(server: Server, name: string): Promise<void> {
  await server.admin(name, "/create", {});
  await until(async () => (await server.admin(name)).phase === "parked" || sleep(500));
  await server.hibernate(name);
}

async function transfers(server: Server, enter: Enter): Promise<Row[]> {
  const namesOf = (kind: string) => Array.from({ length: TRANSFERS }, (_, i) => `${kind} ${i}`);
  await Promise.all(namesOf("asleep").map((name) => hibernated(server, name)));
  // A room ticks while someone is in it.
  const [traveller] = await Promise.all(["hub", "hub", "busy"].map(enter));
  await timeTrips(traveller, Array<string>(WARM_UP_TRANSFERS).fill("busy"));
  const kinds = { ticking: Array<string>(TRANSFERS).fill("busy"), hibernated: namesOf("asleep"), new: namesOf("new") };
  const rows: Row[] = [];
  for (const [kind, destinations] of Object.entries(kinds)) {
    const times = await timeTrips(traveller, destinations);
    const name = `a transfer to a ${kind} room`;
    rows.push(
      row(`${name}: median`, "ms", median(times)),
      row(`${name}: slowest of ${TRANSFERS}`, "ms", Math.max(...times)),
    );
  }
  return rows;
}

async function messages(server: Server, enter: Enter): Promise<Row[]> {
  const [sender, watcher] = await Promise.all(["source", "sink"].map(enter));
  const stream = async (count: number) => {
    const counter = watcher.first("counter");
    if (!counter) throw new Error("The watcher sees no counter.");
    const [total, startMs, usedMs] = [counter.received + count, performance.now(), cpuMs(server.pid)];
    await sender.call("stream", { count });
    await until(() => counter.received >= total, 300_000);
    return { seconds: (performance.now() - startMs) / 1000, usedMs: cpuMs(server.pid) - usedMs };
  };
  await stream(WARM_UP_MESSAGES);
  const { seconds, usedMs } = await stream(MESSAGES);
  return [
    row("messages per second between two rooms", "", MESSAGES / seconds),
    row("server CPU per message, both rooms", "µs", (1000 * usedMs) / MESSAGES),
  ];
}

async function onOwnServer(measure: (server: Server, enter: Enter) => Promise<Row[]>): Promise<Row[]> {
  const server = await startWorker({ entry: new URL("portal-worker.ts", import.meta.url) });
  const clients: Client[] = [];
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

export async function mail(): Promise<Row[]> {
  return [...(await onOwnServer(transfers)), ...(await onOwnServer(messages))];
}
