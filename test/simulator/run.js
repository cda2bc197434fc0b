// One seed's room, pages and checks, and the things that can be done to them. story.js decides what is done when.
import assert from "node:assert/strict";
import { RoomError } from "../../src/index.ts";
import { Store } from "../../src/storage/store.ts";
import { VirtualPlatform } from "../../src/testing/virtual-platform.ts";
import { auditReplica, auditRoom, auditRoomWorld, auditTable } from "./audit.js";
import { BudgetWatch } from "./budget-watch.js";
import { Calls } from "./calls.js";
import { diceOf } from "./dice.js";
import { FaultInjector } from "./fault-injector.js";
import { game, laterGame } from "./game.js";
import { History } from "./history.js";
import { Page } from "./page.js";
import { historyOf, Recording } from "./recording.js";
import { defineRules, drawOptions, INJECTED } from "./rules.js";

/** Longer than the watchdog, the silence that it looks for and a grace period together. */
const SETTLE_MS = 150_000;

export class Run {
  pages = [];
  /** How many of each seat's events some page has heard. */
  eventsHeard = new Map();
  replicasAudited = 0;
  crashesInARow = 0;
  /** The jobs that the room has refused for stopping it. A timer among them never rings (FL6). */
  #blamed = new Set();

  /** `log` is given a line for each thing that happens. */
  constructor(seed, log) {
    this.dice = diceOf(seed);
    this.options = { ...drawOptions(this.dice), history: historyOf(seed) };
    this.recording = this.options.history && new Recording(this);
    this.history = new History(this.options, () => this.faults.stopped !== undefined);
    const reached = (point) => this.faults.reached.add(point);
    this.calls = new Calls(this.dice, this.history, this.options, reached);
    this.budget = new BudgetWatch(this.options.limits, reached);
    this.platform = new VirtualPlatform(seed);
    this.object = this.platform.addObject("test", this.#rulesFor(game));
    this.object.clock = this.dice.pick(["steady", "production"]);
    this.clock = this.network("outsider");
    this.trace = log && ((...words) => log(Math.round(this.clock.now()), ...words));
    this.faults = new FaultInjector(this.object, (run, ms) => this.clock.setTimer(run, ms), this.trace);
    this.faults.afterTurn = () => this.#turned(this.object.loaded);
    this.object.onLog = (entry) => this.#logged(entry);
    this.trace?.(JSON.stringify(this.options));
  }

  #turned(probe) {
    this.history.check(() => this.budget.check(probe));
    if (probe) this.history.turned(probe.room);
    if (probe && !this.faults.stopped && this.faults.state !== "fenced") this.recording?.turned(probe);
  }

  #rulesFor(version) {
    const sleep = (ms) => new Promise((resolve) => this.clock.setTimer(resolve, ms));
    const { history } = this;
    const watch = (handler) => this.budget.job(this.object.loaded, handler);
    const [step, kill] = [(name) => this.faults.step(name), () => this.faults.kill()];
    return defineRules(version, this.options, { history, step, kill, watch, sleep });
  }

  #logged({ stack, ...entry }) {
    this.trace?.(JSON.stringify(entry));
    if (["fenced", "job_refused", "abandoned"].includes(entry.event)) this.faults.reached.add(entry.event);
    // The room cannot tell a job that kills it from one under which it was stopped twice.
    if (entry.event === "crash_loop") this.crashesInARow = entry.crashes;
    if (entry.event === "job_refused" && (this.options.poisonous || this.crashesInARow >= 5)) {
      this.calls.mayBeBlamed = true;
      this.#blamed.add(entry.job);
      return;
    }
    const expected = entry.message === INJECTED || ["fenced", "timed_out"].includes(entry.code) || this.faults.stopped;
    if (entry.code === "too_large" && this.options.limits.stateBytes < 1 << 26) return;
    if (entry.level !== "error" || expected) return;
    this.history.failures.push(new Error(`The room logged ${JSON.stringify(entry)}\n${stack ?? ""}`));
  }

  get playing() {
    return this.pages.filter((page) => page.playing);
  }

  network(playerId) {
    return this.platform.addNetwork(this.object, { playerId });
  }

  async pass(ms) {
    await this.platform.advance(ms);
    this.#raise();
  }

  #raise() {
    if (this.history.failures.length > 0) throw this.history.failures[0];
  }

  /** Whether the condition came true in time. */
  async until(condition, withinMs, strideMs = 100) {
    for (let ms = 0; ms < withinMs && !condition(); ms += strideMs) await this.pass(strideMs);
    return condition();
  }

  /** As the Worker asks for a seat. Whether the player then comes is the caller's to say. */
  match(playerId) {
    return this.faults.turn("rpc", () => {
      const { lifecycle } = this.object;
      try {
        const held = lifecycle.hold({ playerId, tags: {}, create: {} });
        this.trace?.("match for", playerId, held);
        this.faults.reached.add(held ? "held" : "declined");
        return held;
      } catch (error) {
        if (!error.injected && !this.faults.stopped) throw error;
      }
    });
  }

  open(playerId, matched = false) {
    const page = new Page(this, playerId, matched);
    this.trace?.("page", page.number, "opens for", playerId);
    this.pages.push(page);
    return page;
  }

  /** An action from the Worker. Each is a caller of its own, since they promise no order. */
  act(overrides) {
    const operation = { ...this.calls.draw(this.history.nextSerial()), ...overrides };
    const { faults } = this;
    const { stops } = faults;
    // A stopped room's code runs on without storage, and no real caller would hear what it made of that.
    const explain = (error) => {
      const unheard = faults.stops > stops && ["corrupt", "internal"].includes(error.code);
      throw unheard ? new RoomError("restarted") : error;
    };
    const send = (args) => faults.turn("rpc", () => this.object.lifecycle.act("plain", args)).catch(explain);
    this.calls.send(operation, send);
  }

  /** What the admin API and the directory read. */
  inspect() {
    this.faults.turn("http", () => {
      const { lifecycle } = this.object;
      try {
        lifecycle.listing();
        lifecycle.inspect().status();
        lifecycle.inspect().entities({ cursor: 0, limit: 5 });
      } catch (error) {
        if (!error.injected && error.code !== "not_found") throw error;
      }
    });
  }

  /** A second deploy rolls the first back. */
  redeploy() {
    this.object.evict();
    this.object.rules = this.#rulesFor(this.object.rules.game === game ? laterGame : game);
  }

  /** Ends the faults and the play, and waits for the room to come to rest by itself. `aim` is one last fault, on the way. */
  async settle(aim) {
    this.trace?.("settling");
    this.faults.arm(aim);
    for (const page of this.pages.filter(({ ended }) => !ended)) page.mend();
    // A fenced room learns of it only when it writes.
    if (this.faults.state === "fenced") this.act({ kind: "list", spoil: "no" });
    await this.pass(400);
    for (const { client } of this.playing) client.setInput({ dx: 0, dz: 0 });
    const settled = await this.until(() => !this.#unsettled(), SETTLE_MS, 1000);
    this.faults.arm(undefined);
    if (!settled) assert.fail(`The room never settled: ${this.#unsettled()}`);
  }

  #unsettled() {
    const { object, history, calls } = this;
    const { timers, tasks, closing } = history.state;
    if (object.loaded && object.loaded.phase !== "parked") return `it is ${object.loaded.phase}`;
    if (calls.waiting) return "CM2: a call has no answer";
    if (this.pages.some(({ ended, client }) => !ended && client?.status !== "connected")) return "a page is cut off";
    const { boot } = new Store(object.sql);
    if (!boot) return history.unused || history.finished ? undefined : "ST1: it has vanished";
    if (history.unused && boot.parked) return "MM2: it has not been used, and is still there";
    // An empty room's only alarm may be the one for its history, days from now.
    const isAwaited = !this.recording || Object.keys(history.state.seats).length > 0;
    if (!boot.parked && object.alarmAtMs !== undefined && isAwaited) return "it has not woken since a crash";
    if (!boot.parked && this.playing.length > 0) return "CM6: it has players and no watchdog";
    // After a crash the history is ahead of storage until the next boot, so only a boot can say what is still owed.
    if (!boot.parked) return this.#overdue();
    if (closing) return "HB4: it has not finished closing";
    const isOwed = (serial) => !this.#blamed.has(`timer ${history.entries.get(Number(serial)).operation.timer}`);
    return Object.keys(timers).some(isOwed) || Object.keys(tasks).length > 0
      ? "CM7: a timer or a task is left"
      : undefined;
  }

  #overdue() {
    this.inspect();
    return "it has only just woken";
  }

  async audit() {
    const { history, calls, options } = this;
    this.trace?.("auditing");
    calls.audit();
    if (this.faults.state === "absent") return assert.equal(this.playing.length, 0, "HB4: a page outlived its room");
    const probe = this.object.load();
    const { room } = probe;
    const { state } = history;
    this.#raise();
    auditRoom(room, state);
    for (const { field } of this.object.lifecycle.inspect().tables()[0].indexes) auditTable(room, state, field);
    assert.equal(this.object.lifecycle.listing().open, state.open, "ST1: the listing is wrong");
    for (const page of this.playing) {
      auditReplica(page.client, room, state, options, calls.sites);
      page.audit(state);
      this.replicasAudited++;
    }
    for (const [id, seat] of Object.entries(state.seats)) assert(!seat.kicked, `${id} was kicked, and is still seated`);
    if (this.dice.chance(0.3)) auditRoomWorld(room, state, calls.sites);
    await this.recording?.audit(probe);
  }
}
