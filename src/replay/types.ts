// The type of what `openReplay` gives. Nothing here exists at run time.
import type { ClientRoom } from "../client/api/types.ts";
import type { Game } from "../schema/infer.ts";

/** A span of a room's past. It reads as a client's room does, so the same code can draw it. */
export interface Replay<G extends Game = Game>
  extends Pick<ClientRoom<G>, "all" | "first" | "get" | "pose" | "world" | "on"> {
  /** Its first moment, in Unix milliseconds. */
  readonly startMs: number;
  /** Its last moment. */
  readonly endMs: number;
  /** The moment that it shows. */
  readonly now: number;
  /** Goes to a moment, forwards or back. A time outside the span goes to its nearer end. */
  seek(ms: number): Promise<void>;
  /** Runs on from `now`, at this many times real speed, and pauses at the end. A negative speed runs backwards. */
  play(speed?: number): void;
  /** Stops at the moment that it shows. */
  pause(): void;
}
