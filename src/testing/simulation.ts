import { trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { joinThrough } from "../client/room.ts";
import type { ClientRoom, JoinOptions } from "../client/types.ts";
import type { Room } from "../room/options.ts";
import type { Rules } from "../room/rules.ts";
import type { Game, PartOf, ReadAll } from "../schema/infer.ts";
import { type TestLink, VirtualNetwork } from "./network.ts";
import { VirtualObject } from "./object.ts";
import { seededRandom } from "./random.ts";
import { CLIENT, PACKET, ROOM, Scheduler } from "./scheduler.ts";

/** How long `settle` waits, on the virtual clock. */
const SETTLE_MS = 120_000;
/** How long `hibernate` lets the room finish sending. */
const QUIET_MS = 2000;

export interface TestOptions<G extends Game = Game> {
  /** The same seed gives the same run. */
  seed?: number;
  /** With these the room is created at once. Otherwise the first `join`, `run` or step creates it. */
  settings?: Partial<ReadAll<PartOf<G, "settings">>>;
  /** What tasks get as `env`. */
  env?: unknown;
}

/** The real room, its storage and its clients in one process, on a virtual clock. `R` is the room that its rules see. */
export interface TestRoom<G extends Game = Game, R = Room<G>> {
  /** A real client, once it has its first snapshot. Time passes meanwhile. `claims` stands in for a token's. */
  join(playerId: string, options?: JoinOptions<G> & { claims?: Record<string, unknown> }): Promise<ClientRoom<G>>;
  /** Lets some ticks' worth of time pass, with frames and messages moving. */
  step(ticks?: number): Promise<void>;
  advance(ms: number): Promise<void>;
  /** Steps until a promise is done, and gives its value. */
  settle<T>(promise: Promise<T>): Promise<T>;
  /** One half of a step: the room's tick, with nothing moving on the links. */
  tick(): void;
  /** The other half: what is due on the links arrives, with no time passing. */
  deliver(): void;
  /** Runs code as an action, at once. Its changes go out with the next tick. */
  run<T>(action: (room: R) => T): T;
  /** Parks the room and drops it from memory. Its sockets stay. */
  hibernate(): Promise<void>;
  /** Drops the room's memory and its sockets, with no warning. Clients reconnect as time passes. */
  crash(): Promise<void>;
  /** Hibernates, and has the next wake run other rules. */
  redeploy(rules: Rules): Promise<void>;
  link(client: object): TestLink;
  readonly stats: { rowsWritten: number; bytesSent: number; parked: boolean };
}

export class Simulation implements TestRoom {
  readonly scheduler = new Scheduler();
  readonly object: VirtualObject;
  private readonly random: () => number;
  private readonly networks: VirtualNetwork[] = [];
  private readonly links = new WeakMap<object, VirtualNetwork>();
  private begun = false;

  constructor(rules: Rules, { seed = 1, settings, env = {} }: TestOptions = {}) {
    this.random = seededRandom(seed);
    this.object = new VirtualObject(rules, this.scheduler, seededRandom(~seed), env);
    if (settings) this.begin(settings);
  }

  get stats(): TestRoom["stats"] {
    const { sql, authority } = this.object;
    const bytesSent = this.networks.reduce((sum, network) => sum + network.bytesSent, 0);
    return { rowsWritten: sql.rowsWritten, bytesSent, parked: (authority?.phase ?? "parked") === "parked" };
  }

  /** Only the first use creates the room, so one that has closed stays closed. */
  private begin(settings?: unknown): void {
    if (!this.begun) this.object.lifecycle.create(settings);
    this.begun = true;
  }

  /** A network for one client, whom the room will know by this id. */
  network(playerId: string, claims?: Record<string, unknown>): VirtualNetwork {
    const network = new VirtualNetwork(this.scheduler, this.object, { playerId, claims }, this.random);
    this.networks.push(network);
    return network;
  }

  async join(playerId: string, { claims, ...options }: Parameters<TestRoom["join"]>[1] = {}): Promise<ClientRoom> {
    const network = this.network(playerId, claims);
    const { begun } = this;
    this.begun = true;
    try {
      const client = await this.settle(joinThrough(this.object.rules.game, network, options));
      this.links.set(client, network);
      return client;
    } finally {
      this.begun = begun || this.object.authority !== undefined;
    }
  }

  link(client: object): VirtualNetwork {
    const network = this.links.get(client);
    if (!network) throw new RoomError("invalid_value", "link needs a client that came from this testRoom's join.");
    return network;
  }

  step(ticks = 1): Promise<void> {
    return this.advance(ticks * this.object.rules.$.tickMs);
  }

  async advance(ms: number): Promise<void> {
    const untilMs = this.scheduler.nowMs + ms;
    if (this.object.rules.$.autoCreate) this.begin();
    await microtasks();
    for (let rank = this.runNext(untilMs); rank !== undefined; rank = this.runNext(untilMs)) {
      // A promise that an event settled has its consequences before the clock moves on.
      if (!this.scheduler.hasMoreNow) await microtasks();
    }
  }

  private runNext(untilMs: number): number | undefined {
    return this.scheduler.runNext(untilMs, [PACKET, CLIENT, ROOM]);
  }

  async settle<T>(promise: Promise<T>): Promise<T> {
    const untilMs = this.scheduler.nowMs + SETTLE_MS;
    let done = false;
    const finish = () => {
      done = true;
    };
    promise.then(finish, finish);
    for (await microtasks(); !done; await new Promise(setImmediate)) {
      if (this.scheduler.nowMs >= untilMs)
        throw new RoomError("timed_out", `The promise is still pending after ${SETTLE_MS} ms.`);
      await this.step();
    }
    return promise;
  }

  tick(): void {
    const untilMs = this.scheduler.nowMs + this.object.rules.$.tickMs;
    if (this.object.rules.$.autoCreate) this.begin();
    while (this.scheduler.runNext(untilMs, [CLIENT, ROOM]) !== undefined);
  }

  deliver(): void {
    while (this.scheduler.runNext(this.scheduler.nowMs, [PACKET, CLIENT]) !== undefined);
  }

  run<T>(action: (room: Room) => T): T {
    this.begin();
    return this.object.lifecycle.open().runNow((state) => action(trusted(state.room)));
  }

  async hibernate(): Promise<void> {
    const { object, scheduler } = this;
    const untilMs = scheduler.nowMs + QUIET_MS;
    this.deliver();
    while (scheduler.nowMs < untilMs && this.isBusy(true)) await this.step();
    while (this.isBusy(false)) this.tick();
    if (object.authority && object.authority.phase !== "parked") object.authority.park();
    object.evict();
  }

  /** Whether the room has changes to commit, or with `owing` also anything left to send. */
  private isBusy(owing: boolean): boolean {
    const state = this.object.authority?.state;
    if (!state) return false;
    const { changes, inbox, connections } = state;
    if (changes.durable || changes.touched.length > 0 || inbox.length > 0) return true;
    return owing && connections.values().some((connection) => !connection.settled);
  }

  async crash(): Promise<void> {
    this.object.crash();
    this.deliver();
    await microtasks();
  }

  async redeploy(rules: Rules): Promise<void> {
    await this.hibernate();
    this.object.rules = rules;
  }
}

/** Lets chains of already settled promises run to their ends. */
function microtasks(): Promise<void> {
  // Node runs a tick callback that was queued from a microtask only once the microtask queue is empty.
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}

/** Runs a game's rules under test, with no network, no Worker and no waiting. */
export function testRoom<G extends Game, M, A, T>(
  rules: Rules<G, M, A, T>,
  options?: TestOptions<NoInfer<G>>,
): TestRoom<G, Room<G, M, A, T>> {
  return trusted(new Simulation(rules, trusted(options)));
}
