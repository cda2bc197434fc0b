// What a server process has used, from Linux's /proc and from DevTools.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import type { Server } from "../../test/workerd/harness.js";

/** CPU time over all of its threads. */
export function cpuMs(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  const nanoseconds = threads.map((thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10),
  );
  return nanoseconds.reduce((sum, each) => sum + each, 0) / 1e6;
}

/** Resident memory, which includes SQLite, compiled code and garbage. */
export function residentMb(pid: number): number {
  const [, kibibytes] = readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/) ?? [];
  return (Number(kibibytes) * 1024) / 1e6;
}

/** The Worker's own heap and array buffers, with whatever garbage is not yet collected. */
export async function isolateMb({ miniflare }: Server): Promise<number> {
  const socket = new WebSocket(new URL("/core:user:game", await miniflare.getInspectorURL()));
  await once(socket, "open");
  const answer = new Promise<{ usedSize: number; backingStorageSize: number }>((resolve) => {
    socket.addEventListener("message", ({ data }) => {
      const { id, result } = JSON.parse(data);
      if (id === 1) resolve(result);
    });
  });
  socket.send(JSON.stringify({ id: 1, method: "Runtime.getHeapUsage" }));
  const { usedSize, backingStorageSize } = await answer;
  socket.close();
  return (usedSize + backingStorageSize) / 1e6;
}
