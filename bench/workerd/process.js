// What a server process has used, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

/** CPU time over all of its threads. */
export function cpuMs(pid) {
  const threads = readdirSync(`/proc/${pid}/task`);
  const nanoseconds = threads.map((thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10),
  );
  return nanoseconds.reduce((sum, each) => sum + each, 0) / 1e6;
}

/** Resident memory: `VmRSS` is the present, and `VmHWM` the peak. */
export function residentMb(pid, field = "VmRSS") {
  const [, kibibytes] = readFileSync(`/proc/${pid}/status`, "utf8").match(new RegExp(`${field}:\\s*(\\d+)`));
  return (kibibytes * 1024) / 1e6;
}
