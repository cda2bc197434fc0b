import { ByteWriter } from "../../base/bytes.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { ACKNOWLEDGE_MS, type Frame, type Welcome } from "../../protocol/frames.ts";
import type { InputHistory } from "../prediction/input-history.ts";
import type { PlaybackClock } from "../prediction/playback-clock.ts";
import { stepAt } from "../prediction/steps.ts";
import type { Replica } from "../replica/replica.ts";
import type { Calls } from "./calls.ts";
import type { EventQueue } from "./event-queue.ts";
import type { Host } from "./host.ts";
import type { Transport } from "./transport.ts";

/** A room places input in time by the clocks of this many of a client's latest messages. */
const CLOCK_SAMPLES = 8;

interface Needs {
  host: Host;
  /** The session's own clock. */
  clockMs(): number;
  replica: Pick<Replica, "epoch" | "frame" | "streaming">;
  playback: PlaybackClock;
  inputs: InputHistory;
  calls: Calls;
  events: EventQueue;
  transport: Transport;
}

/** Decides when the client speaks: commands at once, input at most once a step, and acknowledgements when they must. */
export class UpdateSender {
  private bucket: TokenBucket | undefined;
  private messageBytes = 0;
  private acknowledgeAtMs = Infinity;
  /** What the room has asked for, and in which epoch. */
  private interval = { ms: ACKNOWLEDGE_MS, epoch: 0 };
  private clocksOwed = 0;
  private inputAtMs = Infinity;
  private inputSentAtMs = -Infinity;
  private timerAtMs = Infinity;
  private cancelTimer = () => {};
  private readonly writer = new ByteWriter();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** It keeps to half of the room's rate, so that messages bunched by the network still pass. */
  open({ messagesPerSecond, messageBurst, messageBytes }: Welcome["limits"]): void {
    this.bucket ??= new TokenBucket(messagesPerSecond / 2, Math.max(1, messageBurst / 4));
    this.messageBytes = messageBytes;
    this.inputAtMs = this.needs.clockMs();
  }

  close(): void {
    this.bucket = undefined;
    this.clocksOwed = 0;
    this.acknowledgeAtMs = this.timerAtMs = Infinity;
    this.cancelTimer();
  }

  /** A snapshot streams as fast as it is acknowledged, so its frames do not wait. */
  acknowledge(frame?: Frame): void {
    const waitMs = this.needs.replica.streaming ? 0 : frame ? this.waitAfter(frame) : ACKNOWLEDGE_MS;
    this.acknowledgeAtMs = Math.min(this.acknowledgeAtMs, this.needs.clockMs() + waitMs);
    this.flush();
  }

  /** The room keeps results and events until they are acknowledged, so those never wait longer than usual. */
  private waitAfter({ kind, epoch, notes, results, events }: Frame): number {
    const ms =
      notes?.acknowledgeMs ?? (kind === "snapshot" || epoch !== this.interval.epoch ? ACKNOWLEDGE_MS : undefined);
    if (ms !== undefined) this.interval = { ms, epoch };
    return results || events?.some(([sequence]) => sequence > 0) ? ACKNOWLEDGE_MS : this.interval.ms;
  }

  /** Replaces all that the room has measured of this client's clock (CL2). */
  repeatClock(): void {
    this.clocksOwed = CLOCK_SAMPLES;
    this.flush();
  }

  /** Input that keeps changing, as a mouse's does, goes at the last moment that is in time for its step. */
  inputChanged(): void {
    const nowMs = this.needs.clockMs();
    const { tickMs } = this.needs.playback;
    const quiet = nowMs - this.inputSentAtMs >= tickMs;
    this.inputAtMs = Math.min(this.inputAtMs, quiet ? nowMs : stepAt(nowMs, tickMs) * tickMs);
    this.flush();
  }

  /** Sends what is due, and sets the timer for what is not. */
  flush(): void {
    const { needs, bucket } = this;
    const nowMs = needs.clockMs();
    if (!bucket) return;
    for (let dueMs = this.dueMs(); dueMs < Infinity; dueMs = this.dueMs()) {
      const waitMs = dueMs - nowMs > 1e-3 ? dueMs - nowMs : bucket.take(nowMs);
      if (waitMs > 0) {
        this.wait(nowMs, waitMs);
        return;
      }
      this.send(nowMs);
    }
  }

  private dueMs(): number {
    const { calls, inputs } = this.needs;
    if (calls.hasUnsent || this.clocksOwed > 0) return 0;
    return Math.min(this.acknowledgeAtMs, inputs.hasUnsent ? this.inputAtMs : Infinity);
  }

  private wait(nowMs: number, waitMs: number): void {
    if (this.timerAtMs <= nowMs + waitMs + 1e-3) return;
    this.cancelTimer();
    this.timerAtMs = nowMs + waitMs;
    this.cancelTimer = this.needs.host.setTimer(() => {
      this.timerAtMs = Infinity;
      this.flush();
    }, waitMs);
  }

  private send(nowMs: number): void {
    const { replica, calls, inputs: history, events, playback, transport, host } = this.needs;
    const { inputs, presses } = history.takeUnsent(this.messageBytes);
    const hasInput = inputs.length + presses.length > 0;
    const update = {
      kind: "update" as const,
      epoch: replica.epoch,
      frame: replica.frame,
      answered: calls.answered,
      event: events.handled(nowMs),
      // Stamping a late timer's message with when it was due has the room count that lateness as jitter.
      clockMs: Math.floor(hasInput ? Math.max(Math.min(nowMs, this.inputAtMs), nowMs - playback.tickMs, 0) : nowMs),
      viewTick: playback.viewTick(host.now()),
      inputs,
      presses,
      commands: hasInput ? [] : calls.takeUnsent(this.messageBytes),
    };
    transport.send(update, this.writer);
    this.acknowledgeAtMs = Infinity;
    if (this.clocksOwed > 0) this.clocksOwed--;
    if (!history.hasUnsent) this.inputAtMs = Infinity;
    if (hasInput) this.inputSentAtMs = nowMs;
  }
}
