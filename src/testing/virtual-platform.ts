import { RoomError, show } from "../base/errors.ts";
import type { Identity } from "../protocol/handshake.ts";
import type { Rules } from "../room/api/define-room.ts";
import { NO_RULES, type RulesFor } from "../room/api/rules-for.ts";
import type { ObjectControls } from "./internals.ts";
import { VirtualNetwork } from "./network.ts";
import { seededRandom } from "./random.ts";
import { RealWork } from "./real-work.ts";
import { RoomLink } from "./room-link.ts";
import { CLIENT, PACKET, ROOM, Scheduler } from "./scheduler.ts";
import { VirtualObject } from "./virtual-object.ts";

/** Cloudflare in one process: any number of rooms, and their clients' networks, on one clock. A seed fixes the whole run. */
export class VirtualPlatform {
  /** Is shown each object before anything reaches it. */
  onObject: (object: ObjectControls) => void = () => {};
  readonly #scheduler = new Scheduler();
  readonly #objects = new Map<string, VirtualObject>();
  readonly #realWork = new RealWork();
  readonly #seed: number;
  readonly #networkRandom: () => number;
  readonly #env: unknown;
  readonly #rulesFor: RulesFor;
  readonly #links = new Map<string, RoomLink>();

  /** `env` is what tasks get, and `rulesFor` gives the rules of the rooms that letters and travellers go to. */
  constructor(seed = 1, env: unknown = {}, rulesFor: RulesFor = () => undefined) {
    this.#rulesFor = rulesFor;
    this.#seed = seed;
    this.#networkRandom = seededRandom(seed);
    this.#env = env;
  }

  /** The virtual time since the platform was made. */
  get elapsedMs(): number {
    return this.#scheduler.nowMs;
  }

  /** Adds the object for a room's name. It has no room until something creates one. */
  addObject(name: string, rules: Rules | undefined): ObjectControls {
    if (this.#objects.has(name)) throw new RoomError("invalid_value", `There is a room ${show(name)} already.`);
    // Each room has randomness of its own, so that what one draws does not change what another does.
    const random = seededRandom(~this.#seed - this.#objects.size * 0x10001);
    const object = new VirtualObject(name, rules, {
      scheduler: this.#scheduler,
      random,
      env: this.#env,
      realWork: this.#realWork,
      rulesFor: this.#rulesFor,
      post: (to, batch) => this.link(name, to).call(() => this.object(to), batch),
    });
    this.#objects.set(name, object);
    this.onObject(object);
    return object;
  }

  /** The object for a name, which is made on first use, as it is on Cloudflare. */
  object(name: string): ObjectControls {
    return this.#objects.get(name) ?? this.addObject(name, this.#rulesFor(name));
  }

  /** The shortest of its rooms' ticks. */
  get tickMs(): number {
    const lengths = Array.from(this.#objects.values(), ({ rules }) => rules?.$.tickMs ?? []).flat();
    return lengths.length > 0 ? Math.min(...lengths) : NO_RULES.$.tickMs;
  }

  link(a: string, b: string): RoomLink {
    const key = JSON.stringify([a, b].sort());
    const link = this.#links.get(key) ?? new RoomLink(this.#scheduler, this.#networkRandom);
    this.#links.set(key, link);
    return link;
  }

  addNetwork(object: ObjectControls, identity: Identity): VirtualNetwork {
    return new VirtualNetwork(this.#scheduler, object, identity, this.#networkRandom, (name) => this.object(name));
  }

  /** Lets time pass, with everything running. `check` can end that by throwing. */
  async advance(ms: number, check?: () => void): Promise<void> {
    const untilMs = this.elapsedMs + ms;
    let first = true;
    do {
      // A promise that an event settled has its consequences before the clock moves on.
      if (first || !this.#scheduler.hasMoreNow) await microtasks();
      if (this.#realWork.isPending) await this.#realWork.settled().then(microtasks);
      check?.();
      first = false;
    } while (this.#scheduler.runNext(untilMs, [PACKET, CLIENT, ROOM]) !== undefined);
  }

  /** Lets time pass for rooms and clients, with nothing moving on the links. */
  runTimers(ms: number): void {
    const untilMs = this.elapsedMs + ms;
    while (this.#scheduler.runNext(untilMs, [CLIENT, ROOM]) !== undefined);
  }

  /** Has what is due on the links arrive, with no time passing. */
  deliver(): void {
    while (this.#scheduler.runNext(this.elapsedMs, [PACKET, CLIENT]) !== undefined);
  }
}

/** Lets chains of already settled promises run to their ends. */
export function microtasks(): Promise<void> {
  // Node runs a tick callback that was queued from a microtask only once the microtask queue is empty.
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}
