import { log } from "./log.ts";

const RETRY_DELAYS_MS = [100, 1000, 4000];

/**
 * Keeps another object up to date. `send` reads the current state itself and never runs twice at once, so an older
 * state cannot overtake a newer one, and changes that come during a send share the next.
 */
export class CoalescingSender {
  private readonly send: () => Promise<void>;
  private readonly about: Record<string, unknown>;
  private last = Promise.resolve();
  private waiting = false;
  private failures = 0;

  constructor(send: () => Promise<void>, about: Record<string, unknown>) {
    this.send = send;
    this.about = about;
  }

  /** Resolves once the state as of now has been sent, or has failed to be and is left to a few retries. */
  dispatch(): Promise<void> {
    if (!this.waiting) this.last = this.last.then(() => this.attempt());
    this.waiting = true;
    return this.last;
  }

  private async attempt(): Promise<void> {
    this.waiting = false;
    try {
      await this.send();
      this.failures = 0;
    } catch (error) {
      log({ event: "listing_failed", level: "warn", ...this.about, error });
      const delayMs = RETRY_DELAYS_MS.at(this.failures++);
      if (delayMs !== undefined) setTimeout(() => this.dispatch(), delayMs);
    }
  }
}
