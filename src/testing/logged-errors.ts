import type { LogEntry } from "../room/core/platform.ts";

/** A line that the room logged as an error. It has the stack of the exception behind it, which is also its `cause`. */
export interface LoggedError extends Error {
  /** What kind of line it is. An exception in the rules is `error`. */
  readonly event: string;
  /** The room's name. */
  readonly room: string;
  /** Which of the game's functions failed, such as `commands.buy`. */
  readonly where?: string;
  /** The player whom it ran for. */
  readonly playerId?: string;
  /** The code, if the exception was a `RoomError`. */
  readonly code?: string;
}

/** What a room under test has logged as errors. When it is strict, each is also thrown, once. */
export class LoggedErrors {
  readonly all: LoggedError[] = [];
  #thrown = 0;
  readonly #strict: boolean;

  constructor(strict: boolean) {
    this.#strict = strict;
  }

  add(entry: LogEntry & { room: string }, thrown: unknown): void {
    const error = new Error();
    const message = String(entry.message ?? entry.event);
    Object.defineProperty(error, "stack", { value: entry.stack ?? error.stack, enumerable: true, writable: true });
    this.all.push(Object.assign(error, entry, { message, stack: error.stack, cause: thrown }));
  }

  check(): void {
    if (this.#strict && this.#thrown < this.all.length) throw this.all[this.#thrown++];
  }

  /** Runs a request, and gives its refusal the exception that a real client is never told of. */
  async explain<T>(request: () => Promise<T>, concerns: (error: LoggedError) => boolean): Promise<T> {
    const before = this.all.length;
    try {
      return await request();
    } catch (refusal) {
      const logged = this.all
        .slice(before)
        .find((error) => (error.code ?? "internal") === Object(refusal).code && concerns(error));
      if (logged && refusal instanceof Error) refusal.cause ??= logged;
      throw refusal;
    }
  }
}
