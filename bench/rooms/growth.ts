// How a room's cost grows with its size, and its memory at the limits. Each run is a process with a heap of 128 MB.
import { execFileSync } from "node:child_process";
import type { Simulation } from "../../src/testing/simulation.ts";
import { memoryInUse, type Options, type Row, row } from "../measure.ts";
import { GROWING, LARGEST, playScene } from "./growth-game.ts";

const MB = 1e6;
/** Memory is sampled inside commits and boots, at a statement, whenever the room has run this long since the last time. */
const SAMPLE_EVERY_MS = 100;

interface Cost {
  cpuMs: number;
  peakBytes: number;
  writtenBytes: number;
}

async function measure(name: string, scale: number): Promise<Cost> {
  const sims: Simulation[] = [];
  const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
  const idleBytes = memoryInUse().bytes;
  let [peakBytes, startMs, sampledAtMs] = [0, cpuMs(), 0];
  const sample = () => {
    const beforeMs = cpuMs();
    peakBytes = Math.max(peakBytes, memoryInUse().bytes - idleBytes);
    startMs += cpuMs() - beforeMs;
    sampledAtMs = performance.now();
  };
  await playScene(name, scale, (sim) => {
    sims.push(sim);
    sim.object.onLog = ({ level, ...entry }) => (level === "error" ? console.error(entry) : undefined);
    sim.object.sql.beforeExec = () => performance.now() - sampledAtMs > SAMPLE_EVERY_MS && sample();
  });
  sample();
  const writtenBytes = sims.reduce((sum, { stats }) => sum + stats.bytesWritten, 0);
  return { cpuMs: cpuMs() - startMs, peakBytes, writtenBytes };
}

function measureApart(name: string, scale: number): Cost {
  const command = ["--max-old-space-size=128", import.meta.filename, name, String(scale)];
  return JSON.parse(execFileSync(process.execPath, command, { encoding: "utf8" }));
}

export async function growth({ quick }: Options): Promise<Row[]> {
  const costOf = quick ? measure : measureApart;
  const rows: Row[] = [];
  for (const name of Object.keys(GROWING).slice(0, quick ? 1 : undefined)) {
    const usual = await costOf(name, quick ? 0.01 : 1);
    const tenfold = await costOf(name, quick ? 0.1 : 10);
    rows.push(
      row(`ten times ${name}: CPU`, "×", tenfold.cpuMs / usual.cpuMs),
      row(`ten times ${name}: memory`, "×", tenfold.peakBytes / usual.peakBytes),
      row(`ten times ${name}: bytes written`, "×", tenfold.writtenBytes / usual.writtenBytes),
    );
  }
  for (const name of Object.keys(LARGEST).slice(quick ? -1 : 0)) {
    rows.push(row(name, "MB", (await costOf(name, quick ? 0.05 : 1)).peakBytes / MB));
  }
  return rows;
}

if (import.meta.main) console.log(JSON.stringify(await measure(process.argv[2], Number(process.argv[3]))));
