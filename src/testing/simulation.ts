import { trusted } from "../base/data.ts";
import { joinThrough } from "../client/api/room.ts";
import type { ClientRoom, JoinOptions } from "../client/api/types.ts";
import type { HistoryEntry, HistoryFilter, ReplayOptions } from "../protocol/history.ts";
import type { Rules } from "../room/api/define-room.ts";
import { NO_RULES } from "../room/api/rules-for.ts";
import type { ArgsFor, Names, Room } from "../room/api/types.ts";
import type { AcceptedAll, Game, PartOf } from "../schema/infer.ts";
import type { ObjectControls, RoomControls } from "./internals.ts";
import type { LoggedError, LoggedErrors } from "./logged-errors.ts";
import type { TestLink, VirtualNetwork } from "./network.ts";
import { TestBed } from "./test-bed.ts";
import { microtasks, VirtualPlatform } from "./virtual-platform.ts";

/** How long `hibernate` lets the room finish sending. */
const QUIET_MS = 2000;

/** How a room under test is set up. */
export interface TestOptions<G extends Game = Game> {
  /** The same seed gives the same run. */
  seed?: number;
  /** With these the room is created at once. Otherwise the first `join`, `run` or step creates it. */
  settings?: Partial<AcceptedAll<PartOf<G, "settings">>>;
  /** What tasks get as `env`. */
  env?: unknown;
  /** When true, the step that logs an error throws it. */
  strict?: boolean;
}

/** The real room, its storage and its clients in one process, on a virtual clock. `R` is the room that its rules see, and `A` their actions. */
export interface TestRoom<G extends Game = Game, R = Room<G>, A = unknown> {
  /** A real client, once it has its first snapshot. Time passes meanwhile. `claims` stands in for a token's. */
  join(playerId: string, options?: JoinOptions<G> & { claims?: Record<string, unknown> }): Promise<ClientRoom<G>>;
  /** Lets some ticks' worth of time pass, with frames and messages moving. */
  step(ticks?: number): Promise<void>;
  /** Lets this many milliseconds pass, with frames and messages moving. */
  advance(ms: number): Promise<void>;
  /** Steps until a promise is done, and gives its value. */
  settle<T>(promise: Promise<T>): Promise<T>;
  /** One half of a step: the room's tick, with nothing moving on the links. */
  tick(): void;
  /** The other half: what is due on the links arrives, with no time passing. */
  deliver(): void;
  /** Runs code as an action, at once. Its changes go out with the next tick. */
  run<T>(action: (room: R) => T): T;
  /** Runs one of the rules' actions as a Worker would, and gives its result. Time passes meanwhile. */
  act<K extends Names<A>>(name: K, ...args: ArgsFor<A, K>): Promise<unknown>;
  /** Parks the room and drops it from memory. Its sockets stay. */
  hibernate(): Promise<void>;
  /** Drops the room's memory and its sockets, with no warning. Clients reconnect as time passes. */
  crash(): Promise<void>;
  /** Hibernates, and has the next wake run other rules. */
  redeploy(rules: Rules): Promise<void>;
  /** A client's network, to cut, delay or watch. */
  link(client: object): TestLink;
  /** What has been committed, oldest first. The rules need `history`. */
  history(filter?: HistoryFilter): HistoryEntry[];
  /** The bytes that `openReplay` takes. */
  replay(options?: ReplayOptions): Uint8Array;
  /** What the room has logged as errors, oldest first. */
  readonly errors: readonly LoggedError[];
  /** What the room has cost so far. */
  readonly stats: {
    /** SQLite rows, as Cloudflare would bill them. */
    rowsWritten: number;
    /** The bytes of data that were handed to SQLite. */
    bytesWritten: number;
    /** The bytes of data that SQLite holds now. */
    bytesStored: number;
    /** The bytes that were sent to the clients that joined here. */
    bytesSent: number;
    /** Whether the room is parked or out of memory now. */
    parked: boolean;
  };
}

/** One room of a virtual platform. Time that passes here passes for all of that platform's rooms. */
export class Simulation implements TestRoom, RoomControls {
  readonly object: ObjectControls;
  readonly #platform: VirtualPlatform;
  readonly #networks: VirtualNetwork[] = [];
  readonly #errors: LoggedErrors;
  readonly #bed: TestBed;
  /** Whether letting time pass creates the room, as it does when the test has no other. */
  readonly #alone: boolean;
  #begun = false;

  constructor(
    bed: TestBed,
    object: ObjectControls,
    { settings, alone = true }: { settings?: unknown; alone?: boolean } = {},
  ) {
    this.#bed = bed;
    this.#platform = bed.platform;
    this.#errors = bed.errors;
    this.#alone = alone;
    this.object = object;
    if (settings) this.#begin(settings);
  }

  get errors(): readonly LoggedError[] {
    return this.#errors.all;
  }

  get elapsedMs(): number {
    return this.#platform.elapsedMs;
  }

  get stats(): TestRoom["stats"] {
    const { sql, loaded } = this.object;
    const bytesSent = this.#networks.reduce((sum, network) => sum + network.bytesSent, 0);
    const { rowsWritten, bytesWritten, bytesStored } = sql;
    return { rowsWritten, bytesWritten, bytesStored, bytesSent, parked: (loaded?.phase ?? "parked") === "parked" };
  }

  /** Only the first use creates the room, so one that has closed stays closed. */
  #begin(settings?: unknown): void {
    if (!this.#begun && (this.#alone || !this.object.hasClosed)) this.object.lifecycle.create(settings);
    this.#begun = true;
  }

  #beginByItself(): void {
    if (this.#alone && this.object.rules?.$.autoCreate) this.#begin();
  }

  network(playerId: string, claims?: Record<string, unknown>): VirtualNetwork {
    const network = this.#platform.addNetwork(this.object, { playerId, claims });
    this.#networks.push(network);
    return network;
  }

  async join(playerId: string, { claims, ...options }: Parameters<TestRoom["join"]>[1] = {}): Promise<ClientRoom> {
    const network = this.network(playerId, claims);
    const begun = this.#begun;
    this.#begun = true;
    try {
      const join = () => this.settle(joinThrough((this.object.rules ?? NO_RULES).game, network, options));
      const client = await this.#errors.explain(join, ({ where }) => where === "onJoin" || where === "onCreate");
      this.#explainCalls(client, playerId);
      this.#bed.links.set(client, network);
      return client;
    } finally {
      this.#begun = begun || this.object.loaded !== undefined;
    }
  }

  #explainCalls(client: ClientRoom, caller: string): void {
    const call: (name: string, args: unknown) => Promise<unknown> = trusted(client.call.bind(client));
    const explained = (name: string, args: unknown) =>
      this.#errors.explain(
        () => call(name, args),
        ({ where, playerId }) => where === `commands.${name}` && playerId === caller,
      );
    Object.defineProperty(client, "call", { value: explained, writable: true, configurable: true });
  }

  act(name: string, args?: unknown): Promise<unknown> {
    const act = () => {
      this.#begin();
      return this.settle(this.object.lifecycle.act(name, args ?? {}));
    };
    return this.#errors.explain(act, ({ where }) => where === `actions.${name}`);
  }

  history(filter?: HistoryFilter): HistoryEntry[] {
    const { history } = this.#open();
    let page = history.page(filter, 0, Infinity);
    let { entries } = page;
    while (page.cursor) {
      page = history.page(filter, Number(page.cursor), Infinity);
      entries = entries.concat(page.entries);
    }
    return entries;
  }

  replay(options?: ReplayOptions): Uint8Array {
    return this.#open().history.replayNow(options);
  }

  #open() {
    this.#beginByItself();
    return this.object.load();
  }

  link(client: object): VirtualNetwork {
    return this.#bed.linkOf(client);
  }

  step(ticks = 1): Promise<void> {
    return this.advance(ticks * this.object.tickMs);
  }

  async advance(ms: number): Promise<void> {
    this.#beginByItself();
    await this.#bed.advance(ms);
  }

  settle<T>(promise: Promise<T>): Promise<T> {
    return this.#bed.settle(promise, () => this.step());
  }

  tick(): void {
    this.#beginByItself();
    this.#platform.runTimers(this.object.tickMs);
    this.#errors.check();
  }

  deliver(): void {
    this.#platform.deliver();
    this.#errors.check();
  }

  run<T>(action: (room: Room) => T): T {
    this.#begin();
    return this.object.load().run((room) => action(trusted(room)));
  }

  async hibernate(): Promise<void> {
    const { object } = this;
    const untilMs = this.elapsedMs + QUIET_MS;
    this.deliver();
    while (this.elapsedMs < untilMs && (object.loaded?.hasUncommitted || object.loaded?.owesFrames)) await this.step();
    while (object.loaded?.hasUncommitted) this.tick();
    object.loaded?.park();
    object.evict();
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

/**
 * Runs a game's rules under test, with no network, no Worker and no waiting.
 *
 * @example
 * const sim = testRoom(rules);
 * const ann = await sim.join("ann");
 * await sim.settle(ann.call("take", { coin: ann.all("coin")[0] }));
 */
export function testRoom<G extends Game, M, A, T, B>(
  rules: Rules<G, M, A, T, B>,
  options?: TestOptions<NoInfer<G>>,
): TestRoom<G, Room<G, M, A, T, B>, A> {
  const { seed, env, settings, strict } = options ?? {};
  const bed = new TestBed(new VirtualPlatform(seed, env, () => rules), strict);
  return trusted(new Simulation(bed, bed.platform.object("test"), { settings }));
}
