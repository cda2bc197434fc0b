import { RoomError } from "../base/errors.ts";
import { LoggedErrors } from "./logged-errors.ts";
import type { VirtualNetwork } from "./network.ts";
import { microtasks, type VirtualPlatform } from "./virtual-platform.ts";

/** How long `settle` waits, on the virtual clock. */
const SETTLE_MS = 120_000;

/** What the rooms of one test share: the platform, the errors that they log, and their clients' links. */
export class TestBed {
  readonly platform: VirtualPlatform;
  readonly errors: LoggedErrors;
  readonly links = new WeakMap<object, VirtualNetwork>();

  constructor(platform: VirtualPlatform, strict = false) {
    this.platform = platform;
    this.errors = new LoggedErrors(strict);
    platform.onObject = (object) => {
      object.onError = (entry, thrown) => this.errors.add({ ...entry, room: object.name }, thrown);
    };
  }

  advance(ms: number): Promise<void> {
    return this.platform.advance(ms, () => this.errors.check());
  }

  async settle<T>(promise: Promise<T>, step: () => Promise<void>): Promise<T> {
    const untilMs = this.platform.elapsedMs + SETTLE_MS;
    let done = false;
    const finish = () => {
      done = true;
    };
    promise.then(finish, finish);
    for (await microtasks(); !done; await new Promise(setImmediate)) {
      if (this.platform.elapsedMs >= untilMs) {
        throw new RoomError("timed_out", `The promise is still pending after ${SETTLE_MS} ms.`);
      }
      await step();
    }
    return promise;
  }

  linkOf(client: object): VirtualNetwork {
    const network = this.links.get(client);
    if (!network) throw new RoomError("invalid_value", "link needs a client that came from this test's join.");
    return network;
  }
}
