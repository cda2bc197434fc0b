import { PACKET, type Scheduler } from "./scheduler.ts";

/** What a real socket never does: turns one binary message into none or several, each after a further delay in ms. */
export type Tamper = (bytes: Uint8Array) => { bytes: Uint8Array; laterMs?: number }[];

/** What is on its way in one direction of one socket. */
export type Lane = { dueMs: number; deliver(): void }[];

/** Moves one client's packets, in order within each lane, under whatever conditions a test has set. */
export class Wire {
  state: "up" | "cut" | "stalled" = "up";
  bytesSent = 0;
  tamperDown: Tamper | undefined;
  tamperUp: Tamper | undefined;
  readonly listeners = new Set<(bytes: Uint8Array) => void>();
  readonly random: () => number;
  protected readonly scheduler: Scheduler;
  private delayMs = 0;
  private jitterMs = 0;
  private readonly lanes = new Set<Lane>();

  constructor(scheduler: Scheduler, random: () => number) {
    this.scheduler = scheduler;
    this.random = random;
  }

  stall(): void {
    this.state = "stalled";
  }

  restore(): void {
    this.state = "up";
    for (const lane of this.lanes) this.soon(() => this.drain(lane));
  }

  delay(ms: number, jitterMs = 0): void {
    this.delayMs = ms;
    this.jitterMs = jitterMs;
  }

  onFrame(listener: (bytes: Uint8Array) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Runs something with the next packets, with no time passing. */
  soon(run: () => void): void {
    this.scheduler.at(0, PACKET, run);
  }

  push(lane: Lane, deliver: () => void): void {
    const wantedMs = this.scheduler.nowMs + this.delayMs + (this.jitterMs > 0 ? this.jitterMs * this.random() : 0);
    const dueMs = Math.max(wantedMs, lane.at(-1)?.dueMs ?? 0);
    lane.push({ dueMs, deliver });
    this.lanes.add(lane);
    this.scheduler.at(dueMs, PACKET, () => this.drain(lane));
  }

  carry(lane: Lane, bytes: Uint8Array, tamper: Tamper | undefined, deliver: (bytes: Uint8Array) => void): void {
    for (const copy of tamper?.(bytes) ?? [{ bytes }]) {
      const send = () => this.push(lane, () => deliver(copy.bytes));
      if (copy.laterMs) this.scheduler.at(this.scheduler.nowMs + copy.laterMs, PACKET, send);
      else send();
    }
  }

  private drain(lane: Lane): void {
    while (this.state !== "stalled" && lane[0]?.dueMs <= this.scheduler.nowMs + 1e-5) lane.shift()?.deliver();
    if (lane.length === 0) this.lanes.delete(lane);
  }
}
