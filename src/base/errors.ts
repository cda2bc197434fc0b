/**
 * An error with a stable `code`. Thrown from a command or `onJoin`, it reaches the caller with that code.
 *
 * @example throw new RoomError("too_poor", "That costs 10 gold.");
 */
export class RoomError extends Error {
  override readonly name = "RoomError";
  /** A short name to test for, such as `room_full`. Unlike the message, it does not change between releases. */
  readonly code: string;
  /** Set by the option `final`. A task that throws such an error is not tried again. */
  declare readonly final?: true;

  constructor(code: string, message: string = code, options?: ErrorOptions & { final?: boolean }) {
    super(message, options);
    this.code = code;
    if (options?.final) this.final = true;
  }
}

/** What Edgeroom throws at a game's code for a mistake or a limit. Unlike a game's own refusal, it is logged (CM8). */
export class Fault extends RoomError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shows a value that came from outside in an error message: quoted, and short. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === "function") return "a function";
  return typeof value === "object" && value !== null ? "an object" : String(value);
}
