import { LIMITS } from "../../../base/limits.ts";
import type { SentLetter } from "./letters.ts";
import { bytesOfLetter } from "./outbox.ts";

/** How long a batch may go without a reply. */
const REPLY_MS = 15_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15 * 60_000;
/** A confirmation is a call of its own, so it waits for a letter to take its place. */
const CONFIRM_MS = 2000;

/** The committed letters to one room, in order, and when to post them. None of it is stored. */
export class Route {
  readonly to: string;
  /** When to post; or while a batch is on its way, when to give up on it. */
  dueAtMs = 0;
  /** The batch that is on its way. */
  call: object | undefined;
  /** Why the last batch did not get through. */
  problem: string | undefined;
  /** The latest letter that has been concluded. */
  concluded: SentLetter | undefined;
  /** The letters whose answers are lined up as jobs that have yet to run. */
  readonly linedUp = new Set<SentLetter>();
  private readonly waiting = new Set<SentLetter>();
  private stuckSinceMs: number | undefined;
  /** The letters in a batch. It is 1 after silence, so that one which stops the receiver is found alone, and doubles. */
  private window: number = LIMITS.batchLetters;

  constructor(to: string) {
    this.to = to;
  }

  get letters(): ReadonlySet<SentLetter> {
    return this.waiting;
  }

  get first(): SentLetter | undefined {
    return this.waiting.values().next().value;
  }

  get isSuspect(): boolean {
    return this.window === 1;
  }

  /** `inherited` is for one that an earlier boot may have tried. Its age then stands for the failures that are forgotten. */
  add(letter: SentLetter, inherited: boolean): void {
    if (this.waiting.size === 0 && !this.call) this.dueAtMs = 0;
    if (this.waiting.size === 0 && inherited) {
      this.stuckSinceMs = letter.sentAtMs;
      this.window = 1;
    }
    this.waiting.add(letter);
  }

  remove(letter: SentLetter): void {
    const { concluded } = this;
    if (letter === this.first) this.stuckSinceMs = this.problem = undefined;
    if (concluded?.instance !== letter.instance || concluded.number < letter.number) this.concluded = letter;
    this.waiting.delete(letter);
  }

  /** The next batch's letters, which are of one instance. */
  begin(call: object, nowMs: number): SentLetter[] {
    const letters: SentLetter[] = [];
    let bytes = 0;
    for (const letter of this.waiting) {
      bytes += bytesOfLetter(letter.body);
      const full = letters.length === this.window || bytes > LIMITS.batchBytes;
      if (letters.length > 0 && (full || letter.instance !== letters[0].instance)) break;
      letters.push(letter);
    }
    this.call = call;
    this.dueAtMs = nowMs + REPLY_MS;
    return letters;
  }

  succeed(nowMs: number): void {
    this.call = undefined;
    this.window = Math.min(2 * this.window, LIMITS.batchLetters);
    this.dueAtMs = this.waiting.size > 0 ? nowMs : nowMs + CONFIRM_MS;
  }

  /** Backs off: each wait is half the time for which the route has been stuck. Returns that time. */
  fail(problem: string, silent: boolean, nowMs: number): number {
    this.call = undefined;
    this.problem = problem;
    this.window = silent ? 1 : 2;
    this.stuckSinceMs ??= nowMs;
    const stuckMs = nowMs - this.stuckSinceMs;
    this.dueAtMs = nowMs + Math.min(Math.max(FIRST_RETRY_MS, stuckMs / 2), LONGEST_RETRY_MS);
    return stuckMs;
  }
}
