import { createHistogram } from "node:perf_hooks";
import { RoomError } from "../base/errors.ts";
import type { Host, Link, LinkEvents } from "../client/connection/host.ts";
import { clientCodecFor } from "../protocol/codecs.ts";
import { PING, PONG } from "../protocol/handshake.ts";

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

const PING_MS = 1000;

interface Watcher {
  /** The time between the frames of consecutive ticks. A tick that was skipped had nothing to send. */
  tickInterval(ms: number): void;
  roundTrip(ms: number): void;
}

function watchedLink(host: Host, watcher: Watcher, protocols: string[], events: LinkEvents): Link {
  let last = { epoch: -1, tick: -1, atMs: 0 };
  let codec = clientCodecFor();
  // A client's heartbeat is too rare to give a distribution. The answers to the pings added here are kept from it.
  const pings: { atMs: number; added: boolean }[] = [];
  const send = (data: Uint8Array | string, added = false) => {
    if (data === PING) pings.push({ atMs: host.now(), added });
    link.send(data);
  };
  const message = (data: Uint8Array | string) => {
    const atMs = host.now();
    const ping = data === PONG ? pings.shift() : undefined;
    if (ping) watcher.roundTrip(atMs - ping.atMs);
    if (!ping?.added) events.message(data);
    const frame = typeof data === "string" ? undefined : codec.decodeFrame(data);
    if (frame?.kind !== "changes") return;
    if (frame.epoch === last.epoch && frame.tick === last.tick + 1) watcher.tickInterval(atMs - last.atMs);
    last = { epoch: frame.epoch, tick: frame.tick, atMs };
  };
  let pinging: NodeJS.Timeout | undefined;
  const link = host.connect(protocols, {
    open(protocol) {
      codec = clientCodecFor(protocol);
      pinging = setInterval(() => send(PING, true), PING_MS).unref();
      events.open(protocol);
    },
    message,
    close(code, reason) {
      clearInterval(pinging);
      events.close(code, reason);
    },
  });
  return { send, close: () => link.close() };
}

/** A host whose sockets are timed. */
export function watchedHost(host: Host, watcher: Watcher): Host {
  return { ...host, connect: (protocols, events) => watchedLink(host, watcher, protocols, events) };
}
