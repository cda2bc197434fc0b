// A clean stop (HB2), and picking its connections up again without a snapshot (EP5).
import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import type { Values } from "../../base/data.ts";
import { packBriefly } from "../../base/msgpack.ts";
import { decodeHeld, encodeHeld } from "../../protocol/chunks.ts";
import { CONNECTIONS, readPacked, type Store, SUMMARY } from "../../storage/store.ts";
import type { Listing } from "../platform.ts";
import { Connection } from "../players/connection.ts";
import { attachmentOf, dismissStray } from "../players/sockets.ts";
import { AUDIENCE, BASELINE, ENTRY, type View } from "../replication/view.ts";
import type { RoomState } from "../state.ts";
import { CONNECTIONS_SHAPE, SUMMARY_SHAPE } from "./shapes.ts";
import { carryOrDefault } from "./upgrade.ts";

/** What the watchdog and the directory need to know of a parked room, so that they can leave it unloaded. */
export interface Summary {
  tick: number;
  /** When it next has work of its own. */
  dueAtMs: number;
  connected: number;
  listing: Listing;
}

interface ParkedConnection {
  connectionEpoch: number;
  frame: number;
  oldestEpoch: number;
  snapshotEpoch: number;
  input: Values;
  transits: number[];
  exact: number[];
  /** For each entity: the gap from the previous id, the baseline and the audience. */
  view: Uint8Array;
  held: Uint8Array;
}

export function readSummary(store: Store): Summary {
  return readPacked(store.meta.require(SUMMARY), "summary", SUMMARY_SHAPE);
}

/** Inside a commit. A connection that is owed anything is left out, and gets a snapshot when the room wakes. */
export function writeParked({ store, connections }: RoomState, summary: Summary): void {
  const parked = [...connections.values()].filter((connection) => connection.settled).map(describe);
  store.meta.write(SUMMARY, packBriefly(summary));
  if (summary.connected > 0) store.meta.write(CONNECTIONS, packBriefly(parked));
}

function describe({ seat, flow, oldestEpoch, told, input, exact, view, chunks }: Connection): ParkedConnection {
  return {
    connectionEpoch: seat.connectionEpoch,
    frame: flow.sent,
    oldestEpoch,
    snapshotEpoch: told.snapshotEpoch,
    input: input.held,
    transits: input.transits,
    exact,
    view: encodeView(view),
    held: encodeHeld(chunks.current()),
  };
}

/** Decodes them now, while a refusal still leaves storage as it was. One whose view does not fit gets a snapshot. */
export function readParked({ store, registry }: RoomState, { connected }: Summary): ParkedConnection[] {
  if (connected === 0) return [];
  const parked = readPacked<ParkedConnection[]>(store.meta.require(CONNECTIONS), "connection list", CONNECTIONS_SHAPE);
  return parked.filter(({ view, held }) => {
    let fits = true;
    decodeHeld(held, "corrupt");
    forEachViewed(view, (id) => {
      fits &&= registry.at(id) !== undefined;
    });
    return fits;
  });
}

/** Gives each surviving socket back to its seat. One that was not parked starts with a snapshot (EP4). */
export function adoptSockets(state: RoomState, parked: ParkedConnection[], intactSince: number): void {
  const byEpoch = new Map(parked.map((connection) => [connection.connectionEpoch, connection]));
  for (const socket of state.platform.sockets()) {
    const attachment = attachmentOf(socket);
    if (attachment?.stage === "waiting") continue;
    const seat = attachment?.instance === state.instance ? state.seats.get(attachment.playerId) : undefined;
    if (!attachment || seat?.connectionEpoch !== attachment.connectionEpoch || seat.expiresAtMs !== undefined) {
      dismissStray(socket);
      continue;
    }
    seat.connection = new Connection(state, socket, seat, attachment.predicts);
    state.connections.set(socket, seat.connection);
    const stored = byEpoch.get(seat.connectionEpoch);
    if (stored) carry(state, seat.connection, stored, intactSince);
  }
}

function carry(state: RoomState, connection: Connection, stored: ParkedConnection, intactSince: number): void {
  const { seat, input, told, view } = connection;
  const { avatar } = seat;
  connection.needsSnapshot = false;
  connection.oldestEpoch = Math.max(intactSince, stored.oldestEpoch);
  connection.flow.sent = stored.frame;
  connection.exact = stored.exact;
  connection.chunks.assume(decodeHeld(stored.held, "corrupt"));
  input.current = input.held = carryOrDefault(state.config.schema.input, stored.input);
  input.transits = stored.transits;
  decodeView(stored.view, view);
  told.epoch = told.snapshotEpoch = stored.snapshotEpoch;
  told.result = seat.sequence;
  told.event = seat.events.last;
  told.pressed = seat.pressed;
  told.avatar = avatar && view.has(avatar.id) ? avatar : undefined;
  told.materials = state.terrain.world.materials;
}

function encodeView({ entries, end }: View): Uint8Array {
  const writer = new ByteWriter();
  for (let place = 0; place < end; place += ENTRY) {
    writer.varint(entries[place] - (place > 0 ? entries[place - ENTRY] : 0));
    writer.varint(entries[place + BASELINE]);
    writer.u8(entries[place + AUDIENCE]);
  }
  return writer.finish();
}

function forEachViewed(bytes: Uint8Array, visit: (id: number, baseline: number, audience: number) => void): void {
  const reader = new ByteReader(bytes);
  for (let id = 0; reader.remaining > 0; ) {
    id += reader.varint();
    visit(id, reader.varint(), reader.u8());
  }
}

function decodeView(bytes: Uint8Array, view: View): void {
  const entries: number[] = [];
  forEachViewed(bytes, (id, baseline, audience) => entries.push(id, baseline, audience * 0x101, 0));
  view.entries = Uint32Array.from(entries);
  view.end = entries.length;
}
