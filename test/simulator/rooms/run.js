// One seed's rooms, links, pages and books. story.js decides what is done to them when.
import assert from "node:assert/strict";
import { VirtualPlatform } from "../../../src/testing/virtual-platform.ts";
import { diceOf } from "../dice.js";
import { auditNoDoubles, auditRoom, auditTotals } from "./audit.js";
import { Books } from "./books.js";
import { NAMES } from "./game.js";
import { Page } from "./page.js";
import { Roads } from "./roads.js";
import { Site } from "./site.js";

/** Longer than a vanished player's seat lasts, and than a queue of letters takes that each kill their receiver. */
const SETTLE_MS = 900_000;

export class Run {
  pages = [];
  sites = new Map();
  /** The steps at which a room was stopped, and the faults and outcomes that happened. */
  reached = new Set();
  books = new Books((point) => this.reached.add(point));
  callsDone = 0;
  #serial = 0;
  #failure;

  /** `log` is given a line for each thing that happens. */
  constructor(seed, log) {
    this.dice = diceOf(seed);
    /** The player, if any, whose pages speak `edgeroom.1` and so cannot travel. */
    this.stayer = this.dice.chance(0.25) ? "cy" : undefined;
    this.trace = log && ((...words) => log(Math.round(this.platform.elapsedMs), ...words));
    this.platform = new VirtualPlatform(seed, {}, (name) => this.sites.get(name).firstRules);
    for (const name of NAMES) this.sites.set(name, new Site(this, name));
    this.clock = this.platform.addNetwork(this.sites.get("town").object, { playerId: "outsider" });
    this.roads = new Roads(this);
    for (const { trace, options } of this.sites.values()) trace?.(JSON.stringify(options));
  }

  get playing() {
    return this.pages.filter((page) => page.playing);
  }

  get newestDeploy() {
    return Math.max(...this.sites.values().map(({ deploy }) => deploy));
  }

  nextSerial() {
    return ++this.#serial;
  }

  /** For a check inside a room or a client, which would take its exception for the game's. */
  check(run) {
    try {
      run();
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error) {
    this.#failure ??= error;
  }

  async pass(ms) {
    await this.platform.advance(ms, () => this.#raise());
  }

  #raise() {
    if (this.#failure) throw this.#failure;
  }

  open(playerId, url) {
    const page = new Page(this, playerId, url);
    this.trace?.(page.label, "opens", url);
    for (const other of this.pages) {
      if (other.playerId === playerId && !other.ended) other.contested = page.contested = true;
    }
    this.pages.push(page);
    return page;
  }

  /** Of the rooms that are in memory. It wakes none. */
  auditAwake() {
    const rooms = [...this.sites.values()].flatMap(({ object }) => object.loaded?.room ?? []);
    for (const room of rooms) auditRoom(room, this.books);
    auditNoDoubles(rooms);
  }

  /** Ends the faults, apart from those that are armed, and waits for every room to come to rest by itself. */
  async settle() {
    const { dice, sites, newestDeploy } = this;
    this.trace?.("settling");
    this.roads.mend();
    for (const { link } of this.pages.filter(({ ended }) => !ended)) link.restore();
    for (const { client } of this.playing) client.setInput({ dx: 0 });
    for (let ms = 0; ms === 0 || this.#unrest(); ms += 1000) {
      assert(ms < SETTLE_MS, `The rooms never settled: ${this.#unrest()}`);
      for (const site of sites.values()) {
        if (dice.chance(0.1)) site.hibernate();
        if (site.deploy < newestDeploy && dice.chance(0.4)) site.redeploy(newestDeploy);
      }
      await this.pass(1000);
    }
    for (const { faults } of sites.values()) faults.arm(undefined);
  }

  #unrest() {
    const { books, pages } = this;
    const [letter] = books.unanswered;
    if (letter) return `XR1: letter ${letter.id} from ${letter.from} to ${letter.to} is still in the mail`;
    if (this.clock.now() < this.roads.clearAtMs) return "a late copy is on its way";
    for (const { label, playerId, waiting, ended, client } of pages) {
      if (waiting > 0) return `XR3: a call of ${label} has no answer`;
      if (ended) continue;
      if (client?.status !== "connected") return `XR3: ${label} is cut off`;
      if (!books.rooms.get(client.name).seats.has(playerId)) return `XR3: ${label} has not followed its seat`;
    }
    for (const [name, { seats }] of books.rooms) {
      for (const [id, { departure }] of seats) {
        const attended = this.playing.some(({ playerId, client }) => playerId === id && client.name === name);
        if (departure || !attended) return `XR3: ${name} keeps a seat for ${id}, who is not there`;
      }
    }
    return [...this.sites.values()].map(({ unrest }) => unrest).find(Boolean);
  }

  /** Once all has settled. */
  audit() {
    this.trace?.("auditing");
    const rooms = new Map();
    for (const { name, object, boot } of this.sites.values()) {
      if (!boot) continue;
      const probe = object.load();
      rooms.set(name, probe.room);
      this.check(() => assert.equal(probe.status().mail.letters, 0, `XR4: ${name} sleeps on a letter`));
    }
    this.#raise();
    this.auditAwake();
    auditTotals([...rooms.values()], this.books);
    for (const page of this.pages) page.audit(rooms);
    const seats = this.playing.map(({ playerId, client }) => `${playerId} in ${client.name}`);
    assert.equal(new Set(seats).size, seats.length, "EP3: two pages share a seat");
  }
}
