import type { Values } from "../../base/data.ts";

/** One object serves all of an event's recipients. */
export interface RoomEvent {
  name: string;
  payload: Values;
  bytes: number;
  /** The ids of the entities that it names, which have to be sent before it (CM5). */
  names: number[];
}

/** A seat's unacknowledged durable events. They are numbered per seat, so a gap never tells of another's event. */
export class Backlog {
  acknowledged = 0;
  bytes = 0;
  private readonly events: RoomEvent[] = [];

  get size(): number {
    return this.events.length;
  }

  get last(): number {
    return this.acknowledged + this.events.length;
  }

  push(event: RoomEvent): void {
    this.events.push(event);
    this.bytes += event.bytes;
  }

  pop(): void {
    this.bytes -= this.events.pop()?.bytes ?? 0;
  }

  after(sequence: number): readonly RoomEvent[] {
    return this.events.slice(Math.max(0, sequence - this.acknowledged));
  }

  acknowledge(sequence: number): void {
    if (sequence <= this.acknowledged) return;
    for (const event of this.events.splice(0, sequence - this.acknowledged)) this.bytes -= event.bytes;
    this.acknowledged = sequence;
  }
}

export type ReadonlyBacklog = Readonly<Omit<Backlog, "push" | "pop" | "acknowledge">>;
