// The plane over real sockets on loopback, with real clients in this process.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../../src/client/index.ts";
import { startWorker, until } from "../../test/workerd/harness.js";
import { percentile } from "../measure.ts";
import { game } from "../rooms/edgeroom-game.ts";
import { Plane, WORKLOADS } from "../rooms/plane.ts";
import { cpuMs, isolateMb, residentMb } from "./process.js";

const WARM_UP_MS = 10_000;
/** Each window holds one of Edgeroom's checkpoints. */
const WINDOW_MS = 5000;

function startPlane(workload, inspect = false) {
  return startWorker({
    inspect,
    entry: new URL("plane-worker.js", import.meta.url),
    define: { WORKLOAD: JSON.stringify(workload) },
  });
}

async function edgeroom(workload, started) {
  const server = started ?? (await startPlane(workload));
  const clients = [];
  const stop = async () => {
    await Promise.all(clients.map((client) => client.leave()));
    await server.stop();
  };
  try {
    const enter = async (i) => {
      clients[i] = await join(game, server.roomUrl("plane"), { name: `${i}` });
    };
    await Promise.all(Array.from({ length: workload.clients }, (_, i) => enter(i)));
  } catch (error) {
    await stop();
    throw error;
  }
  const ask = async (action, args = {}) => (await server.admin("plane", `/actions/${action}`, args)).result;
  return { name: "Edgeroom", pid: server.pid, ask, held: (i) => clients[i].all("unit"), stop };
}

async function colyseus(workload) {
  const { Client } = await import("@colyseus/sdk");
  const child = fork(new URL("colyseus-server.js", import.meta.url), { env: { NODE_ENV: "production" } });
  const [port] = await once(child, "message");
  const client = new Client(`ws://127.0.0.1:${port}`);
  const first = await client.create("swarm", { follows: 0 });
  const others = Array.from({ length: workload.clients - 1 }, (_, i) =>
    client.joinById(first.roomId, { follows: i + 1 }),
  );
  const rooms = [first, ...(await Promise.all(others))];
  const ask = async (order) => {
    child.send(order);
    return (await once(child, "message"))[0];
  };
  const stop = async () => {
    await Promise.all(rooms.map((room) => room.leave()));
    child.disconnect();
  };
  return { name: "Colyseus", pid: child.pid, ask, held: (i) => rooms[i].state.units.values(), stop };
}

/** Stops the game, plays as many steps here, and waits for every client to equal the result. */
async function check({ name, ask, held }, workload) {
  const plane = new Plane(workload);
  for (let steps = await ask("freeze"); steps > 0; steps--) plane.step();
  for (let tries = 1; ; tries++) {
    try {
      for (let client = 0; client < workload.clients; client++) plane.check(name, client, held(client));
      return;
    } catch (error) {
      if (tries === 10) throw error;
      await sleep(300);
    }
  }
}

async function cpuMsATick({ pid, ask }) {
  const [steps, usedMs] = [await ask("steps"), cpuMs(pid)];
  await sleep(WINDOW_MS);
  return (cpuMs(pid) - usedMs) / ((await ask("steps")) - steps);
}

/** Both servers run at once, so that they meet the same machine. */
export async function sockets() {
  const { swarm } = WORKLOADS;
  const sides = [];
  try {
    for (const start of [edgeroom, colyseus]) sides.push(await start(swarm));
    await sleep(WARM_UP_MS);
    const windows = [];
    while (windows.length < 3) windows.push(await Promise.all(sides.map(cpuMsATick)));
    for (const side of sides) await check(side, swarm);
    const [ours, peer] = sides.map((_, place) =>
      percentile(
        windows.map((window) => window[place]),
        0.5,
      ),
    );
    const name = "swarm over real sockets: server CPU a tick";
    return [{ name, unit: "ms", ours, peer, peerName: "Colyseus on Node", better: "lower", target: 1.5 }];
  } finally {
    for (const side of sides) await side.stop();
  }
}

async function crowded() {
  const workload = { ...WORKLOADS.large, entities: 100_000, active: 10_000, clients: 10 };
  const server = await startPlane(workload, true);
  await server.fetch("/health");
  const emptyMb = residentMb(server.pid);
  const side = await edgeroom(workload, server);
  try {
    for (let i = 0; i < 50; i++) await side.ask("renew", { count: 1000 });
    const tickMs = await cpuMsATick(side);
    const { entities, tombstones } = await server.admin("plane");
    if (entities !== workload.entities || tombstones < 50_000)
      throw new Error("The room is not as full as it should be.");
    const grownMb = residentMb(server.pid) - emptyMb;
    const usedMb = await isolateMb(server);
    await check(side, workload);
    return [
      { name: "100,000 entities, 50,000 tombstones: the isolate's memory", unit: "MB", ours: usedMb, goal: 128 },
      { name: "the same room: growth of the whole process", unit: "MB", ours: grownMb },
      { name: "the same room, with 10,000 in play: server CPU a tick", unit: "ms", ours: tickMs, goal: 50 },
    ];
  } finally {
    await side.stop();
  }
}

async function woken() {
  const server = await startPlane({ ...WORKLOADS.large, clients: 1 });
  try {
    await server.admin("plane", "/create", {});
    const times = [];
    while (times.length < 3) {
      await until(async () => (await server.admin("plane")).phase === "parked");
      await server.hibernate("plane");
      await sleep(200);
      const usedMs = cpuMs(server.pid);
      await server.admin("plane", "/actions/steps", {});
      times.push(cpuMs(server.pid) - usedMs);
    }
    return [
      { name: "waking 10,000 entities, with its HTTP request", unit: "ms", ours: percentile(times, 0.5), goal: 50 },
    ];
  } finally {
    await server.stop();
  }
}

export async function size() {
  return [...(await crowded()), ...(await woken())].map((row) => ({ ...row, better: "lower" }));
}
