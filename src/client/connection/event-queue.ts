import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import type { SentEvent } from "../../protocol/frames.ts";
import { byName, type Schema } from "../../schema/spec.ts";
import { Listeners } from "../replica/signals.ts";
import { received } from "./calls.ts";

/** An event that waits for a handler is left unacknowledged this long, so that a page which reloads meanwhile gets it. */
const UNACKNOWLEDGED_MS = 10_000;

interface Waiting {
  sequence: number;
  name: string;
  payload: unknown;
  atMs: number;
}

/** Gives each event to its handlers once and in order, and holds it if there are none yet (CM5). */
export class EventQueue {
  private last = 0;
  private waiting: Waiting[] = [];
  private readonly handlers: Listeners;
  private readonly onDropped: () => void;

  constructor(onError: (error: unknown) => void, onDropped: () => void) {
    this.handlers = new Listeners(onError);
    this.onDropped = onDropped;
  }

  /** The last event that the room may forget. */
  handled(nowMs: number): number {
    const recent = ({ sequence, atMs }: Waiting) =>
      sequence > Math.max(0, this.last - CLIENT_LIMITS.waitingEvents) && nowMs - atMs < UNACKNOWLEDGED_MS;
    return (this.waiting.find(recent)?.sequence ?? this.last + 1) - 1;
  }

  /** While it is `joining` the game cannot add handlers yet, so many more events may wait. */
  receive(events: SentEvent[], room: Schema, own: Schema, nowMs: number, joining: boolean): void {
    const most = joining ? CLIENT_LIMITS.joiningEvents : CLIENT_LIMITS.waitingEvents;
    for (const [sequence, name, raw] of events) {
      if (sequence > 0 && sequence <= this.last) continue;
      this.last = Math.max(this.last, sequence);
      const fields = byName(own.events, name) && byName(room.events, name)?.fields;
      if (!fields) continue;
      const payload = received({ kind: "struct", fields }, raw);
      if (this.handlers.has(name)) this.handlers.call(name, [payload]);
      else if (this.waiting.push({ sequence, name, payload, atMs: nowMs }) > most) this.dropOne();
    }
  }

  /** The next room numbers its events afresh. Gives the payloads that still wait for a handler, which need no acknowledgement. */
  leaveRoom(): unknown[] {
    this.last = 0;
    for (const event of this.waiting) event.atMs = -Infinity;
    return this.waiting.map(({ payload }) => payload);
  }

  /** A volatile event goes before any durable one does. */
  private dropOne(): void {
    const oldestVolatile = this.waiting.findIndex(({ sequence }) => sequence === 0);
    this.waiting.splice(Math.max(0, oldestVolatile), 1);
    this.onDropped();
  }

  on(name: string, handler: (payload: never) => void): () => void {
    const unsubscribe = this.handlers.add(name, handler);
    const waited = this.waiting.filter((event) => event.name === name);
    this.waiting = this.waiting.filter((event) => event.name !== name);
    for (const { payload } of waited) this.handlers.callOne(handler, [payload]);
    return unsubscribe;
  }
}
