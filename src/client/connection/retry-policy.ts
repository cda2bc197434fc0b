/** After these, trying again cannot help. */
const FINAL = [
  "replaced",
  "kicked",
  "seat_expired",
  "room_closed",
  "schema_mismatch",
  "unsupported_protocol",
  "forbidden_origin",
];
/** A room that gives a first join one of these is there, and will be ready soon. */
const PASSING = ["restarted", "timed_out", "travelled"];
/** A token function gets this many tries at giving a token that is accepted. */
const TOKEN_TRIES = 3;
/** A join that has reached its room goes on through this many lost sockets and failed attempts. */
const JOIN_LOSSES = 8;
/** How often a first join that is told to come back does so. */
const JOIN_RETURNS = 4;
/** A deploy takes up to five minutes to reach a room. A first join waits twice that (DP1). */
const OUTDATED_MS = 600_000;
const LONGEST_WAIT_MS = 5000;
/** An object takes its new code once it has been left alone for 10 s, which quicker tries would prevent. */
const LONGEST_OUTDATED_WAIT_MS = 24_000;

/** How far a client had come: no snapshot yet, some of its first, or all of it. */
type Stage = "knocking" | "streaming" | "joined";

/** Decides which lost sockets a client tries again after. A first join gives up soon, since a player is waiting for it. */
export class RetryPolicy {
  private refusals = 0;
  private joinLosses = 0;
  private joinReturns = 0;
  private outdatedSinceMs: number | undefined;
  private readonly tokenTries: number;

  constructor(tokenIsFunction: boolean) {
    this.tokenTries = tokenIsFunction ? TOKEN_TRIES : 1;
  }

  /** The room has accepted the client's credentials. */
  admitted(): void {
    this.refusals = 0;
  }

  /** The most to wait before the next try, or undefined to give up. */
  longestWaitMs(code: string, stage: Stage, nowMs: number): number | undefined {
    if (FINAL.includes(code) || (code === "unauthorized" && ++this.refusals >= this.tokenTries)) return undefined;
    if (stage !== "joined" && !this.keepsJoining(code, stage, nowMs)) return undefined;
    // A client with a seat has to be back within its grace period.
    return code === "room_outdated" && stage === "knocking" ? LONGEST_OUTDATED_WAIT_MS : LONGEST_WAIT_MS;
  }

  private keepsJoining(code: string, stage: Stage, nowMs: number): boolean {
    if (code === "room_outdated") {
      this.outdatedSinceMs ??= nowMs;
      this.joinLosses = 0;
      return nowMs - this.outdatedSinceMs < OUTDATED_MS;
    }
    if (stage === "streaming") return ++this.joinLosses <= JOIN_LOSSES;
    if (PASSING.includes(code)) return ++this.joinReturns <= JOIN_RETURNS;
    // A room that restarts, as it does for a deploy, may drop a socket without a word.
    const restarting = this.joinReturns > 0 || this.outdatedSinceMs !== undefined;
    return restarting && code === "unreachable" && ++this.joinLosses <= JOIN_LOSSES;
  }
}
