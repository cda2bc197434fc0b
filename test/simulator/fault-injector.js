// Stops the room at a chosen point. From there to the end of the turn, nothing that it does reaches the world.
import { decodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import { Store } from "../../src/storage/store.ts";
import { INJECTED } from "./rules.js";

export const STATES = ["absent", "ticking", "resting", "parked", "hibernated", "closing", "fenced"];
export const ENTRIES = ["join", "message", "close", "alarm", "rpc", "http"];
/** The game's code, the kinds of statement, and the effects on sockets and the alarm. */
export const STEPS = [
  ...["onCreate", "onBoot", "onJoin", "onReconnect", "onDisconnect", "command", "action", "timer", "task", "move"],
  ...["motion", "onTick", "onLeave", "onClose", "visible", "generate", "send", "close", "attach", "alarm", "free"],
  ...["read", "fence", "create", "journal", "pages", "regions", "meta", "holds", "rows", "indexes", "history", "drop"],
];

export class FaultInjector {
  /** How the turn in hand ends, once it has been stopped: "crash" drops the sockets, and "evict" leaves them open. */
  stopped;
  /** The cells of the lifecycle table and the steps at which the room was stopped, and the other faults that happened. */
  reached = new Set();
  alarmsOwed = 0;
  /** How many turns have been stopped. */
  stops = 0;
  /** Called after each turn. */
  afterTurn;
  /** `{ entry }` or `{ step }`, with `skip`, the points to pass first, and `how`, which may also be "fail". */
  #aim;
  #cell;
  #inTurn = false;
  #fenced;

  constructor(object, setTimer, trace) {
    this.object = object;
    this.setTimer = setTimer;
    this.trace = trace;
    object.turn = (turn, run, data) =>
      this.turn(data && decodeWire2Message(data).kind === "hello" ? "join" : turn, run);
    object.allows = (effect) => this.#allows(effect);
    object.sql.beforeExec = (query) => this.#beforeStatement(query);
  }

  get state() {
    const { loaded, sql } = this.object;
    if (!loaded) return new Store(sql).boot ? "hibernated" : "absent";
    if (loaded === this.#fenced) return "fenced";
    return loaded.closing ? "closing" : loaded.phase;
  }

  get armed() {
    return this.#aim !== undefined;
  }

  arm(aim) {
    this.#aim = aim;
  }

  /** A fault that is aimed at an entry point and outlasts its turn strikes at the end of it. */
  turn(entry, run) {
    const { object } = this;
    const { rowsWritten } = object.sql;
    this.#cell = this.#aim?.entry === entry ? `${this.state} × ${entry}` : undefined;
    this.#inTurn = true;
    try {
      return run();
    } catch (error) {
      // The platform has nobody to tell of an alarm that died.
      if (entry !== "alarm" || !error.injected) throw error;
    } finally {
      this.afterTurn?.();
      if (this.#cell && this.#aim) this.#strike("end");
      const { stopped } = this;
      this.#inTurn = false;
      this.stopped = undefined;
      if (stopped) this.#stop(stopped, entry, object.sql.rowsWritten !== rowsWritten);
    }
  }

  /** Keeps to what the platform promises of a turn that dies. */
  #stop(how, entry, wrote) {
    const { object } = this;
    this.stops++;
    // No socket loses a message and lives on. After an unclean stop a snapshot mends that, but a parked room sends none.
    const traceless = entry === "message" && new Store(object.sql).boot?.parked;
    object[traceless ? "crash" : how]();
    // An alarm whose handler died is retried, and a turn's alarm is stored together with its writes.
    if (entry !== "alarm" && !wrote) return;
    this.alarmsOwed++;
    this.setTimer(() => {
      this.alarmsOwed--;
      this.ringAlarm();
    }, 2000);
  }

  ringAlarm() {
    this.turn("alarm", () => this.object.lifecycle.alarm());
  }

  step(name) {
    if (this.#aim?.how !== "fail" && this.#isDue(name)) this.#strike(name);
  }

  /** The handler in hand takes the room with it, as one that runs out of memory does. */
  kill() {
    this.stopped ??= "crash";
    this.trace?.("killed by a handler");
  }

  #isDue(step) {
    const aim = this.#aim;
    return aim && this.#inTurn && !this.stopped && (this.#cell || aim.step === step) && aim.skip-- <= 0;
  }

  #strike(step) {
    this.stopped ??= this.#aim.how === "evict" ? "evict" : "crash";
    this.trace?.(`${this.stopped} at ${step}`, this.#cell ?? "");
    this.reached.add(step).add(this.#cell ?? step);
    this.#aim = undefined;
  }

  #allows(effect) {
    if (effect === "reset") this.stopped ??= "crash";
    this.step(effect);
    return !this.stopped;
  }

  #beforeStatement(query) {
    if (!this.#inTurn || !(this.#aim || this.stopped)) return;
    const inCommit = this.object.sql.depth > 0;
    const step = stepOf(query, inCommit);
    this.step(step);
    const failing = this.#aim?.how === "fail" && inCommit && this.#isDue(step);
    if (failing) {
      this.trace?.(`failed commit at ${step}`);
      this.#aim = undefined;
      this.reached.add("failed commit");
    }
    if (failing || this.stopped) throw Object.assign(new Error(INJECTED), { injected: true });
  }

  /** A second copy boots from the same storage, while the first goes on in the belief that the room is its own. */
  fence() {
    const { object } = this;
    if (!object.loaded) return;
    object.bootRival();
    this.#fenced = object.loaded;
  }
}

function stepOf(query, inCommit) {
  if (query.startsWith("SELECT")) return inCommit ? "fence" : "read";
  return (
    /^(CREATE|DROP)/.exec(query)?.[1].toLowerCase() ??
    /journal|pages|regions|meta|holds|rows|indexes|receipts|forwards|history/.exec(query)[0]
  );
}
