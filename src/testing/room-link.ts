import type { ObjectControls, RoomLinkControls } from "./internals.ts";
import { PACKET, type Scheduler } from "./scheduler.ts";

/** The way between two rooms, in both directions, for a test to interfere with. */
export interface TestRoomLink {
  /** Calls fail, and what is on its way is lost, until `restore`. */
  cut(): void;
  /** Letters arrive and take effect, but their answers are lost, until `restore`. */
  loseReplies(): void;
  /** Ends a `cut` or a `loseReplies`. */
  restore(): void;
  /** Delays each direction by `ms`, and by up to `jitterMs` more. Calls may overtake each other. */
  delay(ms: number, jitterMs?: number): void;
}

export class RoomLink implements TestRoomLink, RoomLinkControls {
  tamper: RoomLinkControls["tamper"];
  onArrival: RoomLinkControls["onArrival"];
  #state: "up" | "cut" | "deaf" = "up";
  #delayMs = 0;
  #jitterMs = 0;
  readonly #scheduler: Scheduler;
  readonly #random: () => number;

  constructor(scheduler: Scheduler, random: () => number) {
    this.#scheduler = scheduler;
    this.#random = random;
  }

  cut(): void {
    this.#state = "cut";
  }

  loseReplies(): void {
    this.#state = "deaf";
  }

  restore(): void {
    this.#state = "up";
  }

  delay(ms: number, jitterMs = 0): void {
    this.#delayMs = ms;
    this.#jitterMs = jitterMs;
  }

  /** As a call on a stub: both ways are copied, and the first reply counts. */
  call(receiver: () => ObjectControls, batch: unknown): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const lost = () => reject(new Error("The network connection was lost."));
    const answer = (settle: () => void) =>
      this.#carry("reply", batch, () => (this.#state === "up" ? settle() : lost()));
    const arrive = async (copy: unknown) => {
      const object = receiver();
      let reply: Promise<unknown> | undefined;
      this.onArrival?.(copy);
      object.turn("mail", () => {
        reply = object.lifecycle.deliver(copy);
      });
      return structuredClone(await reply);
    };
    const sent = structuredClone(batch);
    this.#carry("batch", batch, () => {
      if (this.#state === "cut") return lost();
      arrive(structuredClone(sent)).then(
        (reply) => answer(() => resolve(reply)),
        (error) => answer(() => reject(error)),
      );
    });
    return promise;
  }

  #carry(what: "batch" | "reply", batch: unknown, arrive: () => void): void {
    const scheduler = this.#scheduler;
    for (const laterMs of this.tamper?.(what, batch) ?? [0]) {
      const jitterMs = this.#jitterMs > 0 ? this.#jitterMs * this.#random() : 0;
      scheduler.at(scheduler.nowMs + this.#delayMs + jitterMs + laterMs, PACKET, arrive);
    }
  }
}
