import { invalidValue } from "../schema/values.ts";
import { PACKET, type Scheduler } from "./scheduler.ts";

/** What a real socket never does: turns one binary message into none or several, each after a further delay in ms. */
export type Tamper = (bytes: Uint8Array) => { bytes: Uint8Array; laterMs?: number }[];

/** What is on its way in one direction of one socket. */
export type Lane = { dueMs: number; meteredBytes: number; bytes: Uint8Array; deliver(bytes: Uint8Array): void }[];

const NO_BYTES = new Uint8Array();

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
  private bytesPerSecond = Infinity;
  /** When each lane last delivered something. A frame starts to take up bandwidth no earlier. */
  private readonly deliveredAtMs = new WeakMap<Lane, number>();
  /** Cancels the timer for the packet that each lane waits for. */
  private readonly wakeUps = new WeakMap<Lane, () => void>();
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
    this.drainSoon();
  }

  delay(ms: number, jitterMs = 0): void {
    this.delayMs = ms;
    this.jitterMs = jitterMs;
  }

  bandwidth(bytesPerSecond: number): void {
    if (!(bytesPerSecond > 0)) throw invalidValue("A link's bandwidth", "above 0 bytes per second", bytesPerSecond);
    this.bytesPerSecond = bytesPerSecond;
    this.drainSoon();
  }

  onFrame(listener: (bytes: Uint8Array) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Runs something with the next packets, with no time passing. */
  soon(run: () => void): void {
    this.scheduler.at(0, PACKET, run);
  }

  push(lane: Lane, deliver: (bytes: Uint8Array) => void, bytes: Uint8Array = NO_BYTES, meteredBytes = 0): void {
    const wantedMs = this.scheduler.nowMs + this.delayMs + (this.jitterMs > 0 ? this.jitterMs * this.random() : 0);
    const dueMs = Math.max(wantedMs, lane.length > 0 ? lane[lane.length - 1].dueMs : 0);
    // Whatever is behind the first is waited for once that has gone.
    if (lane.push({ dueMs, meteredBytes, bytes, deliver }) > 1) return;
    this.lanes.add(lane);
    this.scheduler.at(dueMs, PACKET, () => this.drain(lane));
  }

  carryUp(lane: Lane, bytes: Uint8Array, deliver: (bytes: Uint8Array) => void): void {
    this.tamperWith(bytes, this.tamperUp, (copy) => this.push(lane, deliver, copy));
  }

  /** A frame arrives when its last byte does, behind the frames before it. */
  carryDown(lane: Lane, bytes: Uint8Array, deliver: (bytes: Uint8Array) => void): void {
    this.bytesSent += bytes.length;
    if (this.tamperDown) this.tamperWith(bytes, this.tamperDown, (copy) => this.push(lane, deliver, copy, copy.length));
    else this.push(lane, deliver, bytes, bytes.length);
  }

  private tamperWith(bytes: Uint8Array, tamper: Tamper | undefined, send: (bytes: Uint8Array) => void): void {
    for (const copy of tamper?.(bytes) ?? [{ bytes }]) {
      if (copy.laterMs) this.scheduler.at(this.scheduler.nowMs + copy.laterMs, PACKET, () => send(copy.bytes));
      else send(copy.bytes);
    }
  }

  private drainSoon(): void {
    for (const lane of this.lanes) this.soon(() => this.drain(lane));
  }

  private drain(lane: Lane): void {
    const nowMs = this.scheduler.nowMs + 1e-5;
    while (this.state !== "stalled" && lane.length > 0) {
      const { dueMs, meteredBytes, bytes, deliver } = lane[0];
      const takesMs = (1000 * meteredBytes) / this.bytesPerSecond;
      const arrivesAtMs = Math.max(dueMs, this.deliveredAtMs.get(lane) ?? 0) + takesMs;
      if (arrivesAtMs > nowMs) {
        this.wakeUps.get(lane)?.();
        this.wakeUps.set(
          lane,
          this.scheduler.at(arrivesAtMs, PACKET, () => this.drain(lane)),
        );
        return;
      }
      this.deliveredAtMs.set(lane, this.scheduler.nowMs);
      lane.shift();
      deliver(bytes);
    }
    if (lane.length === 0) this.lanes.delete(lane);
  }
}
