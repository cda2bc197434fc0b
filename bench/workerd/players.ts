// How many walking players one room on workerd holds. A few real clients are the probes that time its frames.
import { setTimeout as sleep } from "node:timers/promises";
import { grouped, percentile, type Row, row } from "../measure.ts";
import { Crowd, startArena } from "./crowd.ts";
import { cpuMs } from "./process.ts";

const SETTLING_MS = 3000;
const WINDOW_MS = 8000;
const PROBE_EVERY = 50;

const LAYOUTS = [
  { title: "all see each other", radius: 0, sizes: [100, 300, 500] },
  { title: "interest radius of 48", radius: 48, sizes: [300, 600, 1000] },
];

/** Returns the function that stops timing, and gives the times between the frames of each probe. */
function timeFrames({ clients }: Crowd): () => number[] {
  const intervals: number[] = [];
  const stops = clients.map((client) => {
    let lastMs: number | undefined;
    return client.on("frame", () => {
      const nowMs = performance.now();
      if (lastMs !== undefined) intervals.push(nowMs - lastMs);
      lastMs = nowMs;
    });
  });
  return () => {
    for (const stop of stops) stop();
    return intervals;
  };
}

/** Returns a function that throws unless the heroes in sight have walked since, which shows that light input works. */
function expectWalking({ clients }: Crowd): () => void {
  const places = clients.flatMap((client) => client.all("hero")).map((hero) => ({ hero, x: hero.x, z: hero.z }));
  return () => {
    const still = places.filter(({ hero, x, z }) => hero.alive && hero.x === x && hero.z === z);
    if (still.length > places.length / 100) throw new Error(`${still.length} of ${places.length} heroes stood still.`);
  };
}

async function watch(crowd: Crowd) {
  const { server, traffic, lightClients } = crowd;
  const lightFrames = () => lightClients.reduce((sum, { frames }) => sum + frames, 0) / lightClients.length;
  const before = await crowd.status();
  const [usedMs, framesBefore, startMs] = [cpuMs(server.pid), lightFrames(), performance.now()];
  const [stopTiming, rates, checkWalking] = [timeFrames(crowd), traffic.meter(), expectWalking(crowd)];
  await sleep(WINDOW_MS);
  const [intervals, sent] = [stopTiming(), rates()];
  const lightHz = (1000 * (lightFrames() - framesBefore)) / (performance.now() - startMs);
  const after = await crowd.status();
  const tickMs = (cpuMs(server.pid) - usedMs) / (after.tick - before.tick);
  checkWalking();
  const probeHz = (1000 * intervals.length) / intervals.reduce((sum, interval) => sum + interval, 0);
  const [p50, p99] = [0.5, 0.99].map((share) => percentile(intervals, share));
  return { hz: Math.min(lightHz, probeHz), p50, p99, tickMs, sent, connected: after.connected };
}

async function fill(radius: number, sizes: number[]): Promise<Row[]> {
  const server = await startArena(radius);
  const crowd = new Crowd(server, "arena", { creatures: false, realEvery: PROBE_EVERY });
  const rows: Row[] = [];
  try {
    for (const size of sizes) {
      await crowd.growTo(size);
      await sleep(SETTLING_MS);
      const { hz, p50, p99, tickMs, sent, connected } = await watch(crowd);
      if (radius === 0 && crowd.clients.some((client) => client.all("hero").length < connected)) {
        throw new Error("A probe does not see every hero.");
      }
      rows.push(
        row(`${size} players: frames per second`, "", hz),
        row(`${size} players: time between frames, p50`, "ms", p50),
        row(`${size} players: time between frames, p99`, "ms", p99),
        row(`${size} players: server CPU per tick`, "ms", tickMs),
      );
      if (connected < size) return [...rows, row(`${size} players: connections lost`, "", size - connected)];
      if (size !== 500) continue;
      rows.push(
        row(`${size} players: input messages per second`, "", sent.inputs),
        row(`${size} players: bare acknowledgements per second`, "", sent.acknowledgements),
        row(`${size} players: heartbeats per second`, "", sent.heartbeats),
      );
    }
    crowd.halt();
    await crowd.check();
    return rows;
  } finally {
    await crowd.leave();
    await server.stop();
  }
}

export async function players(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { title, radius, sizes } of LAYOUTS) rows.push(...grouped(title, await fill(radius, sizes)));
  return rows;
}
