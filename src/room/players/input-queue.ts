import type { Values } from "../../base/data.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Press } from "../../protocol/messages.ts";

/** The most that the room holds input back to ride out jitter. */
const CUSHION_MS = 150;
/** However it is stamped, input takes effect within this time. */
export const PATIENCE_MS = 1000;
const TRANSIT_SAMPLES = 8;
/** How much longer a `steady` connection's input is held, so that jitter seldom makes the room repeat a step. */
const MARGIN_MS = 50;

/**
 * When input takes effect. Without prediction there is nothing to agree with, so it is `prompt`: in the next tick.
 * Otherwise it is `stamped` with its step. It is `steady` too where a repeated step would jolt all that has a `motion`.
 */
type Timing = "prompt" | "stamped" | "steady";

interface Waiting<T> {
  step: number;
  dueByMs: number;
  item: T;
}

/**
 * One connection's input. A client stamps input in steps of its own clock, which runs on while the room rests. Each
 * tick runs one of those steps, far enough behind for its input to have arrived, and the frame says which. The client
 * replays from there, so prediction needs no agreement about the time, and a faster clock buys no speed.
 */
export class InputQueue {
  /** What `move` is given in this tick. */
  current: Values;
  /** The latest values, without presses. */
  latest: Values;
  /** The client's step that this tick runs. */
  step = 0;
  /** Whether anything took effect in this tick, and the last press that did. */
  applied = false;
  press: Press | undefined;
  /** The room's time minus the client's, on the latest messages. */
  transits: number[] = [];
  private readonly inputs: Waiting<Values>[] = [];
  private readonly presses: Waiting<Press>[] = [];
  private readonly defaults: Values;
  private readonly tickMs: number;
  private readonly stamped: boolean;
  private readonly marginMs: number;
  /** The step of the oldest predicted command that has come since the last tick. */
  private commandStep = Infinity;

  constructor(defaults: Values, tickMs: number, timing: Timing) {
    this.current = this.latest = this.defaults = defaults;
    this.tickMs = tickMs;
    this.stamped = timing !== "prompt";
    this.marginMs = timing === "steady" ? MARGIN_MS : 0;
  }

  get waiting(): boolean {
    return this.inputs.length > 0 || this.presses.length > 0;
  }

  /** Whether the next tick's input would differ from this one's. */
  get unsettled(): boolean {
    return this.waiting || this.current !== this.latest;
  }

  /** Goes on from a parked room's values. */
  resume(latest: Values, transits: readonly number[]): void {
    this.current = this.latest = latest;
    this.transits = [...transits];
  }

  hearClock(clockMs: number, nowMs: number): void {
    if (this.transits.push(nowMs - clockMs) > TRANSIT_SAMPLES) this.transits.shift();
  }

  addInput(step: number, item: Values, nowMs: number): void {
    if (this.inputs.length === LIMITS.waitingInputs) this.latest = this.inputs.shift()?.item ?? this.latest;
    this.inputs.push({ step, item, dueByMs: this.stamped ? nowMs + PATIENCE_MS : 0 });
  }

  hearCommandStep(step: number): void {
    if (this.marginMs > 0) this.commandStep = Math.min(this.commandStep, step);
  }

  /** Whether a step is one that the room has yet to run. */
  isAhead(step: number): boolean {
    return this.stamped && step > this.step;
  }

  /** Returns false when too many are waiting. */
  addPress(item: Press, pressed: number, nowMs: number): boolean {
    if (item[0] <= (this.presses.at(-1)?.item[0] ?? pressed)) return true;
    if (this.presses.length === LIMITS.waitingPresses) return false;
    this.presses.push({ step: item[2], item, dueByMs: this.stamped ? nowMs + PATIENCE_MS : 0 });
    return true;
  }

  /** Moves on to the next tick. `still` says that the avatar did not change in the last, and `lapsed` that acks stopped. */
  advance(tickAtMs: number, still: boolean, lapsed: boolean): void {
    if (this.stamped && this.transits.length > 0) this.step = this.nextStep(tickAtMs, still);
    this.commandStep = Infinity;
    this.applied = false;
    this.press = undefined;
    while (this.isDue(this.inputs[0], tickAtMs)) {
      this.latest = this.inputs[0].item;
      this.applied = true;
      this.inputs.shift();
    }
    this.current = lapsed ? this.defaults : this.latest;
    while (this.isDue(this.presses[0], tickAtMs) && this.current[this.presses[0].item[1]] !== true) {
      this.press = this.presses[0].item;
      this.current = Object.freeze({ ...this.current, [this.press[1]]: true });
      this.applied = true;
      this.presses.shift();
    }
  }

  private isDue(next: Waiting<unknown> | undefined, tickAtMs: number): boolean {
    return next !== undefined && (next.step <= this.step || next.dueByMs <= tickAtMs);
  }

  /** Skipping or repeating a step costs a moving avatar a correction, so it is done freely only while it is still. */
  private nextStep(tickAtMs: number, still: boolean): number {
    const transitMs = Math.min(Math.max(...this.transits), Math.min(...this.transits) + CUSHION_MS);
    const arrived = Math.ceil((tickAtMs - transitMs - this.marginMs) / this.tickMs - 1e-3);
    const slack = Math.ceil(CUSHION_MS / this.tickMs);
    const next = this.step + 1;
    const step = still || next < arrived - slack || next > arrived + 2 * slack ? arrived : next;
    // Going back to an input that came a little late keeps the length of what follows it.
    const oldest = Math.min(this.inputs[0]?.step ?? step, this.presses[0]?.step ?? step, this.commandStep);
    return oldest < step && oldest >= step - slack ? oldest : step;
  }
}
