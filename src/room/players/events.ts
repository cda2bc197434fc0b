import type { Values } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import { packBriefly } from "../../base/msgpack.ts";
import { byName } from "../../schema/spec.ts";
import { checkFields, replaceRefs } from "../../schema/values.ts";
import { Handle } from "../entities/handle.ts";
import { checkHandlerBytes } from "../handlers.ts";
import type { EmitOptions } from "../options.ts";
import type { RoomState } from "../state.ts";
import { playerIdOf } from "./player.ts";
import type { Seat } from "./seats.ts";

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

  after(sequence: number): RoomEvent[] {
    return this.events.slice(Math.max(0, sequence - this.acknowledged));
  }

  acknowledge(sequence: number): void {
    if (sequence <= this.acknowledged) return;
    for (const event of this.events.splice(0, sequence - this.acknowledged)) this.bytes -= event.bytes;
    this.acknowledged = sequence;
  }
}

export function emit(state: RoomState, name: string, given: unknown, options: EmitOptions = {}): void {
  const { changes, config, seats } = state;
  const spec = byName(config.schema.events, name);
  if (!spec) throw new RoomError("unknown_event", `The game has no event ${show(name)}.`);
  const payload = checkFields(spec.fields, given ?? {}, name);
  const names = options.about ? [options.about.id] : [];
  replaceRefs(spec.fields, payload, name, (ref) => ref && names.push(ref.id));
  const event = { name, payload, bytes: packBriefly(payload).length, names };
  changes.check();
  const recipients = recipientsOf(state, options);
  if (options.volatile) {
    const queues = recipients.flatMap(({ connection }) => (connection ? [connection.volatileEvents] : []));
    for (const queue of queues) queue.push(event);
    changes.onRollback(() => queues.map((queue) => queue.pop()));
  } else if (recipients.length > 0) {
    checkHandlerBytes(state, changes.bytes + event.bytes);
    changes.record(() => recipients.map((seat) => seat.events.pop()));
    changes.bytes += event.bytes;
    for (const seat of recipients) {
      seat.events.push(event);
      seats.changed.add(seat);
    }
  }
}

/** An option that is present but undefined selects nobody: a secret for a missing player must not go to everyone. */
function recipientsOf(state: RoomState, options: EmitOptions): Seat[] {
  const { seats, interest, registry } = state;
  const { to, team, about } = options;
  const ids = "to" in options ? new Set([to ?? []].flat().map(playerIdOf)) : seats.keys();
  let recipients = [...ids].flatMap((id) => seats.get(id) ?? []);
  if ("team" in options) recipients = recipients.filter((seat) => seat.team !== null && seat.team === team);
  if (!("about" in options)) return recipients;
  const subject = about instanceof Handle && !about.alive ? about : about && registry.get(about);
  return subject ? recipients.filter((seat) => interest.discloses(seat, subject)) : [];
}
