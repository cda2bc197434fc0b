import { createHistogram } from "node:perf_hooks";
import { RoomError } from "../base/errors.ts";
import { decodeFrame } from "../protocol/frames.ts";

/** Durations in a histogram, so that a long run takes no more memory than a short one. */
export class Times {
  private readonly microseconds = createHistogram();

  add(ms: number): void {
    this.microseconds.record(Math.max(1, Math.round(ms * 1000)));
  }

  toJSON(): { count: number; p50?: number; p99?: number; max?: number } {
    const { count } = this.microseconds;
    const at = (percent: number) => Math.round(this.microseconds.percentile(percent) / 100) / 10;
    return count === 0 ? { count } : { count, p50: at(50), p99: at(99), max: at(100) };
  }

  toString(): string {
    const { count, p50, p99, max } = this.toJSON();
    return count === 0 ? "none seen" : `median ${p50} ms, 99th percentile ${p99} ms, longest ${max} ms`;
  }
}

/** Outcomes by their code. */
export class Tally {
  private readonly counts = new Map<string, number>();

  add(outcome: unknown): void {
    const code = outcome instanceof RoomError ? outcome.code : String(outcome);
    this.counts.set(code, (this.counts.get(code) ?? 0) + 1);
  }

  toJSON(): Record<string, number> {
    return Object.fromEntries(this.counts);
  }

  toString(): string {
    return [...this.counts].map(([code, count]) => `${count} ${code}`).join(", ") || "none";
  }
}

/** Calls back with the time between the frames of consecutive ticks on a socket. A skipped tick had nothing to send. */
export function timeTicks(socket: WebSocket, onInterval: (ms: number) => void): void {
  let last = { epoch: -1, tick: -1, at: 0 };
  socket.addEventListener("message", ({ data }) => {
    if (!(data instanceof ArrayBuffer)) return;
    const at = performance.now();
    const frame = decodeFrame(new Uint8Array(data));
    if (frame.kind !== "changes") return;
    if (frame.epoch === last.epoch && frame.tick === last.tick + 1) onInterval(at - last.at);
    last = { epoch: frame.epoch, tick: frame.tick, at };
  });
}
