import { Fault, show } from "../../base/errors.ts";
import { packBriefly } from "../../base/msgpack.ts";
import { WORK, type WorkMeter } from "../../base/work.ts";
import { flattenMaps } from "../../schema/maps.ts";
import { byName, type Ref } from "../../schema/spec.ts";
import { checkFields, replaceRefs } from "../../schema/values.ts";
import type { Config } from "../core/config.ts";
import type { TickBudget } from "../core/tick-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import { Handle } from "../world/handle.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { Connection } from "./connection.ts";
import type { Connections } from "./connections.ts";
import type { RoomEvent } from "./event-log.ts";
import type { ReplicationPort } from "./replication-port.ts";
import type { Seat } from "./seat.ts";
import type { Seats } from "./seats.ts";

/** Who gets an event. A key that is present but undefined selects nobody: a secret for a missing player must not go to all. */
export interface Recipients {
  playerIds?: readonly string[];
  team?: string;
  about?: Ref;
}

export type VolatileEvents = ReadonlyMap<Connection, readonly RoomEvent[]>;

interface Needs {
  config: Config;
  transaction: Transaction;
  work: WorkMeter;
  budget: TickBudget;
  slots: ReadonlySlots;
  seats: Seats;
  connections: Connections;
  replicator: ReplicationPort;
}

/** Addresses events. A durable one joins its seats' backlogs (CM5), and a volatile one waits here for the tick's frames. */
export class Events {
  private volatile = new Map<Connection, RoomEvent[]>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  emit(name: string, given: unknown, recipients: Recipients, volatile: boolean): void {
    const { config, transaction, work, budget, seats } = this.needs;
    const spec = byName(config.schema.events, name);
    if (!spec) throw new Fault("unknown_event", `The game has no event ${show(name)}.`);
    const checked = checkFields(spec.fields, given ?? {}, name);
    const payload = flattenMaps(checked);
    const names = recipients.about ? [recipients.about.id] : [];
    replaceRefs(spec.fields, checked, name, (ref) => ref && names.push(ref.id));
    const event = { name, payload, bytes: packBriefly(payload).length, names };
    transaction.checkWritable();
    const chosen = this.choose(recipients);
    work.units += chosen.length * (WORK.eventRecipient + event.bytes * WORK.eventByte);
    if (volatile) {
      this.addVolatile(chosen, event);
    } else if (chosen.length > 0) {
      transaction.handler?.budget.spendBytes(event.bytes);
      budget.chargeEvent(chosen, event.bytes);
      seats.addEvent(chosen, event);
    }
  }

  /** The volatile events since the last call, for each connection. */
  takeVolatile(): VolatileEvents {
    const { volatile } = this;
    this.volatile = new Map();
    return volatile;
  }

  private addVolatile(recipients: Seat[], event: RoomEvent): void {
    const { transaction, connections } = this.needs;
    const queues = recipients
      .flatMap((seat) => connections.of(seat) ?? [])
      .map((connection) => {
        const queue = this.volatile.get(connection) ?? [];
        this.volatile.set(connection, queue);
        return queue;
      });
    for (const queue of queues) queue.push(event);
    transaction.onRollback(() => {
      for (const queue of queues) queue.pop();
    });
  }

  private choose(recipients: Recipients): Seat[] {
    const { slots, seats, replicator } = this.needs;
    const { playerIds, team, about } = recipients;
    let chosen =
      "playerIds" in recipients ? [...new Set(playerIds)].flatMap((id) => seats.get(id) ?? []) : [...seats.all()];
    if ("team" in recipients) chosen = chosen.filter((seat) => seat.team !== null && seat.team === team);
    if (!("about" in recipients)) return chosen;
    const subject = about instanceof Handle && !about.alive ? about : about && slots.get(about);
    return subject ? chosen.filter((seat) => replicator.discloses(seat, subject)) : [];
  }
}
