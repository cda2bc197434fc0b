import type { EventLog, RoomEvent } from "./event-log.ts";

/** A seat's unacknowledged durable events. They are numbered per seat, so a gap never tells of another's event. */
export class Backlog {
  acknowledged = 0;
  bytes = 0;
  private readonly events: RoomEvent[] = [];
  /** Undefined once the seat has ended. */
  private log: EventLog | undefined;

  constructor(log: EventLog) {
    this.log = log;
  }

  get size(): number {
    return this.events.length;
  }

  get last(): number {
    return this.acknowledged + this.events.length;
  }

  push(event: RoomEvent): void {
    this.events.push(event);
    this.bytes += event.bytes;
    this.log?.retain(event);
  }

  pop(): void {
    this.forget(this.events.splice(-1));
  }

  after(sequence: number): readonly RoomEvent[] {
    return this.events.slice(Math.max(0, sequence - this.acknowledged));
  }

  acknowledge(sequence: number): void {
    if (sequence <= this.acknowledged) return;
    this.forget(this.events.splice(0, sequence - this.acknowledged));
    this.acknowledged = sequence;
  }

  /** The seat has ended. Its events stay here for its last frame, but no longer have to be stored. */
  close(): void {
    for (const event of this.events) this.log?.release(event);
    this.log = undefined;
  }

  private forget(events: readonly RoomEvent[]): void {
    for (const event of events) {
      this.bytes -= event.bytes;
      this.log?.release(event);
    }
  }
}

export type ReadonlyBacklog = Readonly<Omit<Backlog, "push" | "pop" | "acknowledge" | "close">>;
