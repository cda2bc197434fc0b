// One room's object: its rules, its faults, its log, and the passing of its deeds to the books as they are committed.
import assert from "node:assert/strict";
import { Fault } from "../../../src/base/errors.ts";
import { readSummary } from "../../../src/room/persistence/parking.ts";
import { Store } from "../../../src/storage/store.ts";
import { FaultInjector } from "../fault-injector.js";
import { INJECTED } from "../rules.js";
import { auditAttachments, auditRoom } from "./audit.js";
import { DEPLOYS, NOWHERE } from "./game.js";
import { defineRules, drawOptions } from "./rules.js";

/** One more could be the second death under a job's marker, after which the room skips that job's hooks (FL6). */
const MOST_CRASHES = 4;
/** An alarm that is further off is for an expiry, and not for work. */
const WAKE_MS = 3_600_000;
const ORDINARY_REFUSALS = ["restarted", "not_found", "room_closed", "too_many_entities", "unsupported_protocol"];
const AWAITS_DEPLOY = /^The letter is for version|^A carried \w+ does not fit the rules: .*polish/;

export class Site {
  deploy = 0;
  /** Until then its handlers of mail fail, as they do when they read an index that is being built. */
  indexReadyAtMs = 0;
  /** The deeds of the turn in hand that no commit has stored yet. */
  #deeds = [];
  #run;

  constructor(run, name) {
    this.#run = run;
    this.name = name;
    this.options = drawOptions(run.dice, name);
    this.trace = run.trace && ((...words) => run.trace(name, ...words));
    this.firstRules = this.#rules();
    this.object = run.platform.addObject(name, this.firstRules);
    this.object.clock = run.dice.pick(["steady", "production"]);
    this.object.onLog = (entry) => this.#logged(entry);
    this.faults = new FaultInjector(this.object, (ring, ms) => run.clock.setTimer(ring, ms), this.trace);
    this.faults.reached = run.reached;
    this.faults.afterTurn = () => this.#endTurn();
    this.#watchCommits();
  }

  #rules() {
    return this.name === NOWHERE ? undefined : defineRules(DEPLOYS[this.deploy], this.options, this);
  }

  get boot() {
    return new Store(this.object.sql).boot;
  }

  get mayBeStopped() {
    return (this.boot?.crashes ?? 0) < MOST_CRASHES;
  }

  nextSerial() {
    return this.#run.nextSerial();
  }

  note(deed) {
    this.#deeds.push(deed);
  }

  readIndex() {
    if (this.#run.clock.now() < this.indexReadyAtMs) throw new Fault("index_building", INJECTED);
  }

  created() {
    if (!this.faults.stopped) this.#run.check(() => this.#run.books.create(this.name));
  }

  booted(room) {
    if (!this.faults.stopped) this.#run.check(() => auditRoom(room, this.#run.books));
  }

  #watchCommits() {
    const { sql } = this.object;
    const { beforeExec } = sql;
    const transaction = sql.transaction.bind(sql);
    const written = new Set();
    sql.beforeExec = (query) => {
      beforeExec(query);
      if (query.startsWith("INSERT")) written.add(/journal|receipts|forwards/.exec(query)?.[0]);
    };
    sql.transaction = (work) => {
      if (sql.depth > 0) return transaction(work);
      written.clear();
      const result = transaction(work);
      if (written.has("journal")) this.#enterDeeds();
      if (written.has("receipts")) this.faults.step("reply");
      if (written.has("forwards")) this.faults.step("notice");
      return result;
    };
  }

  #enterDeeds() {
    for (const deed of this.#deeds.splice(0)) {
      this.trace?.("commits", JSON.stringify(deed));
      this.#run.check(() => this.#run.books.enter(this.name, deed));
    }
  }

  #endTurn() {
    const lost = this.#deeds.splice(0);
    if (this.faults.stopped) return;
    this.#run.check(() => assert.deepEqual(lost, [], `ST1: ${this.name} skipped a commit`));
    if (this.object.loaded) this.#run.check(() => auditAttachments(this.object.loaded.room));
  }

  #logged({ stack, ...entry }) {
    const { books, reached } = this.#run;
    const { event, level, message } = entry;
    this.trace?.(JSON.stringify(entry));
    reached.add(event);
    if (event === "crash_loop" && entry.crashes >= MOST_CRASHES) this.faults.arm(undefined);
    if (level !== "error" || message === INJECTED || this.faults.stopped) return;
    if (event === "job_refused" && this.faults.stops >= 2 && (entry.from || entry.job.startsWith("letter"))) {
      books.blaming.add(this.name);
    } else if (AWAITS_DEPLOY.test(message) && this.deploy < this.#run.newestDeploy) {
      reached.add(message.includes("polish") ? "awaited a field" : "awaited a version");
    } else if (message?.includes("needs a table") && this.#run.clock.now() < this.indexReadyAtMs) {
      reached.add(message.startsWith("onUndelivered") ? "refund awaited an index" : "message awaited an index");
    } else if (entry.where === "actions.order" && message.endsWith("given to transfer is ending.")) {
      reached.add("banished too late");
    } else if (entry.code !== "too_many_entities" || this.name !== "cave") {
      this.#run.fail(new Error(`${this.name} logged ${JSON.stringify(entry)}\n${stack ?? ""}`));
    }
  }

  stop(how) {
    if (!this.mayBeStopped) return;
    this.faults.stops++;
    this.object[how]();
  }

  /** As the platform does, only to an object that holds no timer. */
  hibernate() {
    if (this.object.loaded?.phase !== "parked") return;
    this.object.evict();
    this.#run.reached.add("hibernation");
  }

  redeploy(deploy) {
    if (deploy <= this.deploy || !(this.mayBeStopped || this.boot.parked)) return;
    this.trace?.("gets deploy", deploy);
    this.faults.stops++;
    this.object.evict();
    this.deploy = deploy;
    this.object.rules = this.#rules();
  }

  /** As a Worker calls the object. */
  request(call) {
    const { faults } = this;
    const { stops } = faults;
    faults
      .turn("rpc", async () => call(this.object.lifecycle))
      .catch((error) => {
        if (!error.injected && faults.stops === stops && !ORDINARY_REFUSALS.includes(error.code)) this.#run.fail(error);
      });
  }

  /** Why it is not at rest, if it is not. */
  get unrest() {
    const { object, boot, name } = this;
    if (object.loaded && object.loaded.phase !== "parked") return `${name} is ${object.loaded.phase}`;
    if (this.faults.alarmsOwed > 0) return `${name} is owed an alarm`;
    if (!boot) return undefined;
    if (this.#run.books.rooms.get(name).closing) return `XR4: ${name} has not finished closing`;
    if (readSummary(new Store(object.sql))?.dueAtMs < Infinity) return `XR4: ${name} has parked with work to do`;
    const wakesSoon = object.alarmAtMs < object.nowMs + WAKE_MS;
    return !boot.parked && wakesSoon ? `${name} has not woken since a crash` : undefined;
  }
}
