// What the connection is doing, and a slider that makes it worse.
import type { JoinedRoom } from "./connection.ts";
import { create, find } from "./dom.ts";
import { latency } from "./latency.ts";

const REFRESH_MS = 500;

function rate(bytes: number, seconds: number): string {
  const perSecond = bytes / seconds;
  return perSecond < 1000 ? `${Math.round(perSecond)} B/s` : `${(perSecond / 1000).toFixed(1)} kB/s`;
}

function watch(room: JoinedRoom): void {
  let before = { at: performance.now(), bytesIn: room.stats.bytesIn, bytesOut: room.stats.bytesOut };
  setInterval(() => {
    const { bytesIn, bytesOut, rttMs, snapshots, corrections, rejected } = room.stats;
    const at = performance.now();
    const seconds = (at - before.at) / 1000;
    const dropped = Object.entries(rejected).filter(([, count]) => count > 0);
    const roundTrip = room.status === "connected" ? `${Math.round(rttMs)} ms` : "offline";
    const rows = [
      ["Epoch", room.epoch],
      ["Tick", room.tick],
      ["Round trip", roundTrip],
      ["Down", rate(bytesIn - before.bytesIn, seconds)],
      ["Up", rate(bytesOut - before.bytesOut, seconds)],
      ["Snapshots", snapshots],
      ["Corrections", corrections],
      ["Dropped records", dropped.reduce((sum, [, count]) => sum + count, 0)],
      ...dropped.map(([reason, count]) => [`· ${reason}`, count]),
    ];
    before = { at, bytesIn, bytesOut };
    find("ping").textContent = roundTrip;
    find("figures").replaceChildren(
      ...rows.flatMap(([label, value]) => [create("dt", "", String(label)), create("dd", "", String(value))]),
    );
  }, REFRESH_MS);
}

export function setUpNetworkPanel(room: JoinedRoom): void {
  const slider = find("latency", HTMLInputElement);
  slider.addEventListener("input", () => {
    latency.roundTripMs = slider.valueAsNumber;
    find("latency-value").textContent = `+${slider.value} ms`;
  });
  watch(room);
}
