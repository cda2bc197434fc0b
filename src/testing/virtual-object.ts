import type { Rules } from "../room/api/define-room.ts";
import { NO_RULES, type RulesFor } from "../room/api/rules-for.ts";
import type { Platform } from "../room/core/platform.ts";
import { restarting } from "../room/core/refusals.ts";
import { Lifecycle } from "../room/host/lifecycle.ts";
import type { WiredRoom } from "../room/host/wiring.ts";
import type { EntryPoints, ObjectControls, RoomEnd, RoomProbe } from "./internals.ts";
import { probeOf } from "./probe.ts";
import { ProductionClock } from "./production-clock.ts";
import type { RealWork } from "./real-work.ts";
import { ROOM, type Scheduler } from "./scheduler.ts";
import { MemorySql } from "./sqlite.ts";

/** The virtual clock's zero, as a Unix time. */
const START_MS = Date.UTC(2030, 0, 1);

interface Needs {
  scheduler: Scheduler;
  realWork: RealWork;
  random(): number;
  env: unknown;
  /** The rules of the other rooms, and the way to them. */
  rulesFor?: RulesFor;
  post?(to: string, batch: unknown): Promise<unknown>;
}

/** A Durable Object, simulated: storage, an alarm and sockets that last, around a `Lifecycle` that does not. */
export class VirtualObject implements ObjectControls {
  /** What the clocks of objects made from now on behave as. */
  static clock: ObjectControls["clock"] = "steady";
  clock = VirtualObject.clock;
  readonly name: string;
  rules: Rules | undefined;
  hasClosed = false;
  readonly sql = new MemorySql();
  readonly sockets = new Set<RoomEnd>();
  onLog: ObjectControls["onLog"] = ({ level, ...entry }) => (level === "info" ? undefined : console[level](entry));
  turn: ObjectControls["turn"] = (_turn, run) => run();
  onError: ObjectControls["onError"] = () => {};
  allows: ObjectControls["allows"] = () => true;
  #lifecycle: Lifecycle | undefined;
  #productionClock: ProductionClock | undefined;
  #alarm: { atMs: number; cancel(): void } | undefined;
  readonly #probes = new WeakMap<WiredRoom, RoomProbe>();
  readonly #timers = new Set<() => void>();
  readonly #firstRules: Rules | undefined;
  readonly #scheduler: Scheduler;
  readonly #needs: Needs;

  constructor(name: string, rules: Rules | undefined, needs: Needs) {
    this.name = name;
    this.rules = this.#firstRules = rules;
    this.#scheduler = needs.scheduler;
    this.#needs = needs;
  }

  get lifecycle(): EntryPoints {
    return this.#constructed();
  }

  get loaded(): RoomProbe | undefined {
    const wired = this.#lifecycle?.loaded;
    return wired && this.#probe(wired);
  }

  get tickMs(): number {
    return (this.rules ?? NO_RULES).$.tickMs;
  }

  get nowMs(): number {
    return START_MS + this.#scheduler.nowMs;
  }

  get alarmAtMs(): number | undefined {
    return this.#alarm?.atMs;
  }

  get timerCount(): number {
    return this.#timers.size;
  }

  load(): RoomProbe {
    return this.#probe(this.#constructed().open());
  }

  evict(): void {
    this.#lifecycle?.forget(restarting());
    this.#lifecycle = undefined;
    for (const cancel of this.#timers) cancel();
  }

  crash(): void {
    this.evict();
    for (const socket of this.sockets) socket.sever();
  }

  bootRival(): void {
    const nothing = () => {};
    const platform = this.#platform(
      () => false,
      () => true,
    );
    new Lifecycle(this.rules, { ...platform, sockets: () => [], setTimer: () => nothing }).open();
  }

  #probe(wired: WiredRoom): RoomProbe {
    const probe = this.#probes.get(wired) ?? probeOf(wired);
    this.#probes.set(wired, probe);
    return probe;
  }

  #constructed(): Lifecycle {
    if (this.#lifecycle) {
      this.#productionClock?.hearEvent();
      return this.#lifecycle;
    }
    const current = (): boolean => this.#lifecycle === lifecycle;
    const platform = { ...this.#platform(current), ...this.#newClock(current) };
    const lifecycle = new Lifecycle(this.rules && this.#needs.realWork.watch(this.rules), platform);
    this.#lifecycle = lifecycle;
    return lifecycle;
  }

  #newClock(current: () => boolean): Partial<Platform> {
    this.#productionClock = undefined;
    if (this.clock === "steady") return {};
    const clock = new ProductionClock({
      nowMs: () => this.nowMs,
      at: (atMs, run, atOnce) => {
        // A timer is set for a whole millisecond, and a step may end a fraction before that.
        const delayMs = atMs - 1 - this.nowMs;
        const overdue = delayMs < -this.tickMs - 1;
        return this.#setTimer(() => current() && this.turn("timer", run), delayMs, atOnce || overdue);
      },
    });
    this.#productionClock = clock;
    return { now: () => clock.now(), setTimer: (run, delayMs) => clock.timekeeper.setTimer(run, delayMs) };
  }

  stall(ms: number): void {
    this.#scheduler.nowMs += ms;
  }

  /** JavaScript cannot be halted, so the platform of an object that is no longer `current` does nothing for it. */
  #platform(current: () => boolean, isAlive = current): Platform {
    return {
      name: this.name,
      sql: this.sql.while(isAlive),
      env: this.#needs.env,
      now: () => this.nowMs,
      random: this.#needs.random,
      setTimer: (run, delayMs) => this.#setTimer(() => current() && this.turn("timer", run), delayMs),
      setAlarm: (atMs) => current() && this.allows("alarm") && this.#setAlarm(atMs),
      sockets: () => [...this.sockets],
      reset: () => current() && this.allows("reset") && this.crash(),
      freeStorage: () => current() && this.allows("free") && this.#free(),
      post: (to, batch) =>
        (current() && this.allows("post") && this.#needs.post?.(to, batch)) || Promise.reject(new Error("No way out.")),
      rulesOf: (name) => this.#rulesOf(name)?.$,
      log: (entry, error) => {
        if (!isAlive()) return;
        this.hasClosed ||= entry.event === "closed";
        this.onLog(entry);
        if (entry.level === "error") this.onError(entry, error);
      },
    };
  }

  /** After this object alone has been redeployed, its own rules stand for those that the new code has for others. */
  #rulesOf(name: string): Rules | undefined {
    const rules = this.#needs.rulesFor?.(name);
    return rules === this.#firstRules || rules?.game !== this.rules?.game ? this.rules : rules;
  }

  #free(): void {
    for (const { name } of this.sql.exec("SELECT name FROM sqlite_master WHERE type = 'table'")) {
      this.sql.exec(`DROP TABLE "${name}"`);
    }
    this.#setAlarm(undefined);
  }

  #setTimer(run: () => void, delayMs: number, inThisStep = false): () => void {
    const cancel = () => {
      this.#timers.delete(cancel);
      unschedule();
    };
    const unschedule = this.#onStep(
      this.#scheduler.nowMs + delayMs,
      () => {
        this.#timers.delete(cancel);
        run();
      },
      inThisStep,
    );
    this.#timers.add(cancel);
    return cancel;
  }

  #setAlarm(atMs: number | undefined): void {
    this.#alarm?.cancel();
    if (atMs !== undefined || this.#alarm) this.sql.rowsWritten++;
    this.#alarm = undefined;
    if (atMs === undefined) return;
    const cancel = this.#onStep(atMs - START_MS, () => {
      this.#alarm = undefined;
      this.turn("alarm", () => this.lifecycle.alarm());
    });
    this.#alarm = { atMs, cancel };
  }

  /** The room's timers go off only at the end of a step, so that each step has exactly one tick. */
  #onStep(atMs: number, run: () => void, inThisStep = false): () => void {
    const { tickMs } = this;
    const steps = this.#scheduler.nowMs / tickMs;
    const step = Math.max(Math.ceil(atMs / tickMs - 1e-3), inThisStep ? 0 : Math.floor(steps + 1e-3) + 1);
    return this.#scheduler.at(step * tickMs, ROOM, run);
  }
}
