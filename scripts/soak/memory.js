// workerd's resident memory, and whether it is flat.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";

/** A shorter life is still warming up, and says nothing of leaks. */
const JUDGED_SAMPLES = 120;
const FLAT_GROWTH = 1.1;

export async function residentMiB(pid) {
  const kiB =
    process.platform === "linux"
      ? (await readFile(`/proc/${pid}/status`, "utf8")).match(/VmRSS:\s*(\d+)/)[1]
      : (await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout;
  return Math.round(Number(kiB) / 1024);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function medians(values, parts) {
  const edge = (part) => Math.floor((values.length * part) / parts);
  return Array.from({ length: parts }, (_, part) => median(values.slice(edge(part), edge(part + 1))));
}

/**
 * `lives` holds the samples of each process, one a second, and the last is the long one. Memory is flat when the later
 * lives peak no higher than the earlier ones, and the long life's last quarter is no higher than its third, within 10%.
 */
export function judgeMemory(lives) {
  const peaks = lives.slice(0, -1).map((samples) => Math.max(...samples));
  const long = lives.at(-1);
  const [early, late] = medians(peaks, 2);
  const [, , third, fourth] = medians(long, 4);
  const grew = late > early * FLAT_GROWTH || fourth > third * FLAT_GROWTH;
  const verdict = grew ? "growing" : "flat";
  return { peaks, eighths: medians(long, 8), verdict: long.length < JUDGED_SAMPLES ? "too short to judge" : verdict };
}
