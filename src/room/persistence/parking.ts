// A clean stop (HB2). Beside a checkpoint, a parked room stores where each connection had got to, and marks its boot
// record. A boot that finds the mark goes on with the same sockets and no snapshots (EP5). The mark is cleared before
// anything new is sent, so a boot that finds none knows that clients may have seen more than storage has.

import { carryOrDefault } from "../../schema/compatibility.ts";
import { flattenMaps } from "../../schema/maps.ts";
import { CONNECTIONS, type Store, SUMMARY } from "../../storage/store.ts";
import type { Config } from "../core/config.ts";
import type { Connection } from "../players/connection.ts";
import type { Replicator } from "../replication/replicator.ts";
import type { Viewer } from "../replication/viewer.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import { encodeConnections, encodeSummary } from "./format-1/parked.ts";
import type { Persister } from "./persister.ts";
import { readerOf } from "./readers.ts";
import type { ParkedConnection, Summary } from "./stored.ts";

/** Undefined unless the room is parked. */
export function readSummary(store: Store): Summary | undefined {
  const blob = store.boot?.parked ? store.meta.require(SUMMARY) : undefined;
  return blob && readerOf(blob).summary(blob.bytes);
}

interface Needs {
  config: Config;
  store: Store;
  slots: ReadonlySlots;
  persister: Persister;
  replicator: Replicator;
}

/** Stores what a clean stop needs, and gives it back to the connections at the next boot. */
export class Parking {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** A connection that is owed anything, or has commands waiting, is left out, and gets a snapshot when the room wakes. */
  park(summary: Summary): void {
    const { store, persister, replicator } = this.needs;
    const settled = replicator
      .allViewers()
      .filter(({ settled, connection }) => settled && connection.waiting.size === 0);
    store.commit(() => {
      if (persister.behind) persister.writeCheckpoint();
      store.meta.write(SUMMARY, encodeSummary(summary));
      if (summary.connected > 0) store.meta.write(CONNECTIONS, encodeConnections(Array.from(settled, describe)));
      this.mark(true);
    });
  }

  unpark(): void {
    this.needs.store.commit(() => this.mark(false));
  }

  private mark(parked: boolean): void {
    const { store } = this.needs;
    if (store.boot) store.writeBoot({ ...store.boot, parked });
  }

  /** By connection epoch. One whose view does not fit the entities is left out, and gets a snapshot. */
  readConnections({ connected }: Summary): Map<number, ParkedConnection> {
    const { store, slots } = this.needs;
    const blob = connected > 0 ? store.meta.require(CONNECTIONS) : undefined;
    const fitting = (blob ? readerOf(blob).connections(blob.bytes) : []).filter(({ view }) => {
      // Every entry is decoded now, while a refusal still leaves storage as it was.
      let fits = true;
      for (const { id } of view) fits &&= slots.contents[id] >= LIVE;
      return fits;
    });
    return new Map(fitting.map((parked) => [parked.connectionEpoch, parked]));
  }

  resume(connection: Connection, parked: ParkedConnection, intactSince: number): void {
    const { config, replicator } = this.needs;
    connection.input.resume(carryOrDefault(config.schema.input, parked.input), parked.transits);
    replicator.viewerOf(connection).resume(parked, intactSince);
  }
}

function describe(viewer: Viewer): ParkedConnection {
  const { seat, input } = viewer.connection;
  return {
    connectionEpoch: seat.connectionEpoch,
    input: flattenMaps(input.latest),
    transits: input.transits,
    ...viewer.park(),
  };
}
