// The plane over real sockets on loopback, with the clients in this process.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Room as ColyseusRoom } from "@colyseus/sdk";
import { guestKeyFor } from "../../src/client/api/guest.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import type { ClientRoom } from "../../src/client/index.ts";
import { type Server, startWorker, until } from "../../test/workerd/harness.js";
import { LightClient } from "../light-client.ts";
import { median, type Row, row } from "../measure.ts";
import type { State } from "../rooms/colyseus-game.ts";
import { game } from "../rooms/edgeroom-game.ts";
import { type Fields, Plane, WORKLOADS, type Workload } from "../rooms/plane.ts";
import { cpuMs, isolateMb, residentMb } from "./process.ts";
import { joinInTurn, Traffic } from "./traffic.ts";

const PEER = "Colyseus on ws";
const WARM_UP_MS = 8000;
/** It holds two of Edgeroom's checkpoints, and two heartbeats of each client. */
const WINDOW_MS = 10_000;

/** A server, with all of its clients joined. */
interface Contender {
  name: string;
  pid: number;
  /** Gives the steps that the game has made. */
  ask(order: "steps" | "freeze"): Promise<number>;
  /** The entities that a client which decodes holds. */
  held(client: number): Iterable<Fields>;
  /** The frames that all the clients have had. */
  frames(): number;
  stop(): Promise<void>;
}

function startPlane(workload: Workload, inspect = false): Promise<Server> {
  return startWorker({
    inspect,
    entry: new URL("plane-worker.ts", import.meta.url),
    define: { WORKLOAD: JSON.stringify(workload) },
  });
}

async function edgeroom(workload: Workload, server: Server): Promise<Contender & { traffic: Traffic }> {
  const { decoders = workload.clients } = workload;
  const traffic = new Traffic(server.roomUrl("plane"));
  const clients: ClientRoom<typeof game>[] = [];
  const lightClients: LightClient[] = [];
  let decoded = 0;
  const stop = async () => {
    await Promise.all([...clients, ...lightClients].map((client) => client?.leave()));
    await server.stop();
  };
  try {
    await joinInTurn(0, workload.clients, async (i) => {
      if (i >= decoders) return void lightClients.push(await LightClient.join(game, traffic.host, { name: `${i}` }));
      clients[i] = await joinThrough(game, traffic.host, { name: `${i}`, guestKey: guestKeyFor() });
      clients[i].on("frame", () => decoded++);
    });
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    name: "Edgeroom",
    pid: server.pid,
    ask: async (order) => (await server.admin<number>("plane", `/actions/${order}`, {})).result,
    held: (i) => clients[i].all("unit"),
    frames: () => lightClients.reduce((sum, { frames }) => sum + frames, decoded),
    traffic,
    stop,
  };
}

/** It uses the `ws` package, as Edgeroom's clients do here, only if there is no global WebSocket when it loads. */
async function importColyseusSdk() {
  const { WebSocket } = globalThis;
  Reflect.deleteProperty(globalThis, "WebSocket");
  const sdk = await import("@colyseus/sdk");
  globalThis.WebSocket = WebSocket;
  return sdk;
}

async function colyseus(workload: Workload): Promise<Contender> {
  const { decoders = workload.clients } = workload;
  const { Client } = await importColyseusSdk();
  const child = fork(new URL("colyseus-server.ts", import.meta.url), [JSON.stringify(workload)], {
    env: { NODE_ENV: "production" },
  });
  const answer = async (): Promise<number> => (await once(child, "message"))[0];
  const client = new Client(`ws://127.0.0.1:${await answer()}`);
  const rooms: ColyseusRoom<unknown, State>[] = [];
  let frames = 0;
  const enter = async (follows: number) => {
    const room = await (follows === 0
      ? client.create<State>("plane", { follows })
      : client.joinById<State>(rooms[0].roomId, { follows }));
    if (follows >= decoders) room.serializer.setState = room.serializer.patch = () => [];
    room.onStateChange(() => frames++);
    rooms[follows] = room;
  };
  await enter(0);
  await joinInTurn(1, workload.clients, enter);
  return {
    name: "Colyseus",
    pid: Number(child.pid),
    ask(order) {
      child.send(order);
      return answer();
    },
    held: (i) => rooms[i].state.units.values(),
    frames: () => frames,
    async stop() {
      await Promise.all(rooms.map((room) => room.leave()));
      child.disconnect();
    },
  };
}

/** Stops the game, plays as many steps here, and waits for every client that decodes to equal the result. */
async function check({ name, ask, held }: Contender, workload: Workload): Promise<void> {
  const { decoders = workload.clients } = workload;
  const plane = new Plane(workload);
  for (let steps = await ask("freeze"); steps > 0; steps--) plane.step();
  for (let tries = 1; ; tries++) {
    try {
      for (let client = 0; client < decoders; client++) plane.check(name, client, held(client));
      return;
    } catch (error) {
      if (tries === 30) throw error;
      await sleep(300);
    }
  }
}

/** A server that skips frames spends less per tick, so the frames that arrive are counted as well. */
async function watch({ pid, ask, frames }: Contender, { clients }: Workload) {
  const steps = await ask("steps");
  const [usedMs, framesBefore, startMs] = [cpuMs(pid), frames(), performance.now()];
  await sleep(WINDOW_MS);
  const ticks = (await ask("steps")) - steps;
  const hz = (1000 * (frames() - framesBefore)) / clients / (performance.now() - startMs);
  return { tickMs: (cpuMs(pid) - usedMs) / ticks, hz };
}

/** Lets a server warm up, measures it, checks its clients and stops it. */
async function measure<Figures>(side: Contender, workload: Workload, look: () => Promise<Figures>): Promise<Figures> {
  try {
    await sleep(WARM_UP_MS);
    const figures = await look();
    await check(side, workload);
    return figures;
  } finally {
    await side.stop();
  }
}

/** One server runs at a time, since two and their clients would not fit on two cores. */
export async function sockets(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const name of ["swarm", "crowd"] as const) {
    const workload = WORKLOADS[name];
    const room = await edgeroom(workload, await startPlane(workload));
    const ours = await measure(room, workload, async () => {
      const rates = room.traffic.meter();
      return { ...(await watch(room, workload)), ...rates() };
    });
    const peer = await colyseus(workload);
    const theirs = await measure(peer, workload, () => watch(peer, workload));
    rows.push(
      row(`${name}: server CPU per tick`, "ms", ours.tickMs, theirs.tickMs, PEER),
      row(`${name}: frames per client per second`, "", ours.hz, theirs.hz, PEER),
      row(`${name}: acknowledgements per second, all clients`, "", ours.acknowledgements),
      row(`${name}: heartbeats per second, all clients`, "", ours.heartbeats),
    );
  }
  return rows;
}

async function crowded(): Promise<Row[]> {
  const workload = { ...WORKLOADS.large, entities: 100_000, active: 10_000, clients: 10 };
  const server = await startPlane(workload, true);
  await server.fetch("/health");
  const emptyMb = residentMb(server.pid);
  const side = await edgeroom(workload, server);
  try {
    for (let i = 0; i < 50; i++) await server.admin("plane", "/actions/renew", { count: 1000 });
    const { tickMs } = await watch(side, workload);
    const { entities, tombstones } = await server.admin("plane");
    if (entities !== workload.entities || tombstones < 50_000)
      throw new Error("The room is not as full as it should be.");
    const grownMb = residentMb(server.pid) - emptyMb;
    const usedMb = await isolateMb(server);
    await check(side, workload);
    return [
      row("100,000 entities, 50,000 tombstones: the isolate's memory", "MB", usedMb),
      row("the same room: growth of the whole process", "MB", grownMb),
      row("the same room, with 10,000 in play: server CPU per tick", "ms", tickMs),
    ];
  } finally {
    await side.stop();
  }
}

async function woken(): Promise<Row[]> {
  const server = await startPlane({ ...WORKLOADS.large, clients: 1 });
  try {
    await server.admin("plane", "/create", {});
    const times: number[] = [];
    while (times.length < 3) {
      await until(async () => (await server.admin("plane")).phase === "parked");
      await server.hibernate("plane");
      await sleep(200);
      const usedMs = cpuMs(server.pid);
      await server.admin("plane", "/actions/steps", {});
      times.push(cpuMs(server.pid) - usedMs);
    }
    return [row("waking 10,000 entities, with its HTTP request", "ms", median(times))];
  } finally {
    await server.stop();
  }
}

export async function size(): Promise<Row[]> {
  return [...(await crowded()), ...(await woken())];
}
