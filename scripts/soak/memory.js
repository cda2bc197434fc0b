// workerd's memory, and whether it is flat.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";

/** A shorter life is still warming up, and says nothing of leaks. */
const JUDGED_SECONDS = 120;
const FLAT_GROWTH = 1.1;

export async function residentMiB(pid) {
  const kiB =
    process.platform === "linux"
      ? (await readFile(`/proc/${pid}/status`, "utf8")).match(/VmRSS:\s*(\d+)/)[1]
      : (await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout;
  return Math.round(Number(kiB) / 1024);
}

/** Uncollected garbage moves resident memory by tens of MiB, so a leak shows only in what a full collection leaves. */
export async function measureCollected(server) {
  await server.fetch("/collect", { method: "POST" });
  const resident = await residentMiB(server.pid);
  const devTools = new WebSocket(new URL("/core:user:game", await server.miniflare.getInspectorURL()));
  await once(devTools, "open", { signal: AbortSignal.timeout(30_000) });
  const { promise, resolve } = Promise.withResolvers();
  devTools.addEventListener("message", ({ data }) => JSON.parse(data).id === 1 && resolve(JSON.parse(data).result));
  devTools.send(JSON.stringify({ id: 1, method: "Runtime.getHeapUsage" }));
  const { usedSize, backingStorageSize = 0 } = await promise;
  devTools.close();
  return { resident, heap: Number(((usedSize + backingStorageSize) / 2 ** 20).toFixed(1)) };
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Flat means that the last quarter of a life is within 10% of its second quarter. The first is spent warming up. */
export function judge(values, seconds) {
  if (seconds < JUDGED_SECONDS) return "too short to judge";
  const quarter = values.length / 4;
  return mean(values.slice(-quarter)) > mean(values.slice(quarter, 2 * quarter)) * FLAT_GROWTH ? "growing" : "flat";
}
