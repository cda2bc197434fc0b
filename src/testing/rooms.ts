import { trusted } from "../base/data.ts";
import { canonicalRoomName } from "../base/room-name.ts";
import type { RoomOf, Rules } from "../room/api/define-room.ts";
import { checkRulesFor } from "../room/api/rules-for.ts";
import type { LoggedError } from "./logged-errors.ts";
import type { TestLink } from "./network.ts";
import type { TestRoomLink } from "./room-link.ts";
import { Simulation, type TestOptions, type TestRoom } from "./simulation.ts";
import { TestBed } from "./test-bed.ts";
import { VirtualPlatform } from "./virtual-platform.ts";

/** A game's rooms on one virtual clock, with mail and travel between them. */
export interface TestRooms<R extends Rules = Rules> {
  /** The room of this name. It exists once something creates it: a join, a letter, `run` or `act`. */
  room(name: string): TestRoom<R["game"], RoomOf<R>>;
  /** Lets some ticks' worth of time pass, in the room whose ticks are shortest. */
  step(ticks?: number): Promise<void>;
  /** Lets this many milliseconds pass in every room. */
  advance(ms: number): Promise<void>;
  /** Steps until a promise is done, and gives its value. */
  settle<T>(promise: Promise<T>): Promise<T>;
  /** The way between two rooms. */
  link(a: string, b: string): TestRoomLink;
  /** A client's own link, whichever room it is in. */
  link(client: object): TestLink;
  /** What the rooms have logged as errors, oldest first. */
  readonly errors: readonly LoggedError[];
}

class Rooms {
  readonly #bed: TestBed;
  readonly #rooms = new Map<string, Simulation>();

  constructor(bed: TestBed) {
    this.#bed = bed;
  }

  get errors(): readonly LoggedError[] {
    return this.#bed.errors.all;
  }

  room(given: string): Simulation {
    const name = canonicalRoomName(given);
    const bed = this.#bed;
    const room = this.#rooms.get(name) ?? new Simulation(bed, bed.platform.object(name), { alone: false });
    this.#rooms.set(name, room);
    return room;
  }

  step(ticks = 1): Promise<void> {
    return this.advance(ticks * this.#bed.platform.tickMs);
  }

  advance(ms: number): Promise<void> {
    return this.#bed.advance(ms);
  }

  settle<T>(promise: Promise<T>): Promise<T> {
    return this.#bed.settle(promise, () => this.step());
  }

  link(a: string | object, b = ""): TestLink | TestRoomLink {
    if (typeof a !== "string") return this.#bed.linkOf(a);
    return this.#bed.platform.link(canonicalRoomName(a), canonicalRoomName(b));
  }
}

/**
 * Runs several rooms of a game under test. It takes what `roomObject` takes.
 *
 * @example
 * const sim = testRooms(rulesFor);
 * const ann = await sim.room("town").join("ann");
 * sim.link("town", "dungeon-7").delay(200);
 */
export function testRooms<R extends Rules>(
  rulesFor: R | ((roomName: string) => R | undefined),
  options?: Omit<TestOptions, "settings">,
): TestRooms<R> {
  const { seed, env, strict } = options ?? {};
  return trusted(new Rooms(new TestBed(new VirtualPlatform(seed, env, checkRulesFor(rulesFor, "testRooms")), strict)));
}
