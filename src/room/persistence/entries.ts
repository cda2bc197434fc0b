// A journal entry: what one tick changed. A checkpoint's head holds the same thing, as the changes from an empty room.
import { ByteWriter } from "../../base/bytes.ts";
import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { packBriefly } from "../../base/msgpack.ts";
import type { Result } from "../../protocol/frames.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Material, Point } from "../../voxel/types.ts";
import { DURABLE, TOUCHED, UNJOURNALLED } from "../changes.ts";
import type { LedgerPatch } from "../ledger.ts";
import type { RoomEvent } from "../players/events.ts";
import { type Profile, Seat, type Seats } from "../players/seats.ts";
import type { RoomState } from "../state.ts";
import type { Task } from "../tasks.ts";
import type { Timer } from "../timers.ts";
import { writeSlot } from "./slots.ts";

/** A seat's results and events are those that are new. Events are given by their places in the entry's list. */
type SeatRecord = [
  id: string,
  profile: Profile | null,
  client: number,
  connectionEpoch: number,
  expiresAtMs: number | null,
  team: string | null,
  avatar: Ref | null,
  viewAt: Point | Ref | null,
  pressed: number,
  sequence: number,
  answered: number,
  results: Result[],
  eventsAcknowledged: number,
  events: number[],
];

/** The parts that seldom change, and are replaced whole when they do. */
interface Seldom {
  materials?: readonly Material[];
  listing?: RoomState["listing"];
  kicks?: Seats["kicks"];
  closing?: RoomState["closing"];
}

export interface Entry extends Seldom {
  tick: number;
  serial: number;
  slots?: Uint8Array | null;
  chunks?: Uint8Array | null;
  ended: string[];
  seats: SeatRecord[];
  events: [name: string, payload: Values, names: number[]][];
  timers: LedgerPatch<Timer>;
  tasks: LedgerPatch<Task>;
}

/** Makes entries, and remembers what the last one left storage holding. */
export class EntryWriter {
  private readonly slots = new ByteWriter();
  private stored: Seldom = {};
  private readonly state: RoomState;

  constructor(state: RoomState) {
    this.state = state;
  }

  /** This tick's changes. Its bytes are good until the next call. */
  changes(): Entry {
    return { ...this.describe(false), slots: this.changedSlots(), chunks: this.state.terrain.takeEdits() };
  }

  /** Everything but slots and chunks. */
  whole(): Entry {
    return this.describe(true);
  }

  private describe(whole: boolean): Entry {
    const { tick, serial, seats, timers, tasks, terrain, listing, closing } = this.state;
    const seldom: Seldom = { materials: terrain.world.materials, listing, kicks: seats.kicks, closing };
    const news = Object.entries(seldom).filter(
      ([key, value]) => value && (whole || value !== Reflect.get(this.stored, key)),
    );
    const changed = whole ? [...seats.values()] : [...seats.changed].filter((seat) => seats.get(seat.id) === seat);
    const ended = seats.ended.splice(0);
    const events = new Map<RoomEvent, number>();
    this.stored = seldom;
    seats.changed.clear();
    return {
      tick,
      serial,
      ...Object.fromEntries(news),
      ended,
      seats: changed.map((seat) => describeSeat(seat, whole, events)),
      events: Array.from(events.keys(), ({ name, payload, names }) => [name, payload, names]),
      timers: timers.takePatch(whole),
      tasks: tasks.takePatch(whole),
    };
  }

  /** Avatars that have moved ride along, so that nobody wakes inside a wall built since (ST2). */
  private changedSlots(): Uint8Array {
    const { registry, changes, destroyed, seats } = this.state;
    const { slots } = this;
    slots.clear();
    for (const { avatar } of seats.values()) {
      if (!avatar) continue;
      const { marks } = avatar.$table;
      if (marks[avatar.$row] & TOUCHED) marks[avatar.$row] |= DURABLE;
      else if (marks[avatar.$row] & UNJOURNALLED) writeSlot(slots, registry, avatar.id);
      marks[avatar.$row] &= ~UNJOURNALLED;
    }
    for (const { $table, $row, id } of changes.touched)
      if ($row >= 0 && $table.marks[$row] & DURABLE) writeSlot(slots, registry, id);
    for (const { id } of destroyed) writeSlot(slots, registry, id);
    return slots.view();
  }
}

function describeSeat(seat: Seat, whole: boolean, places: Map<RoomEvent, number>): SeatRecord {
  const { profile, sequence, results, events } = seat;
  const known: Seat["journalled"] = whole ? { sequence: 0, event: 0 } : seat.journalled;
  const placeOf = (event: RoomEvent) => places.get(event) ?? places.set(event, places.size).size - 1;
  seat.journalled = { profile, sequence, event: events.last };
  return [
    seat.id,
    known.profile === profile ? null : profile,
    seat.client,
    seat.connectionEpoch,
    seat.expiresAtMs ?? null,
    seat.team,
    seat.avatarRef,
    seat.viewAt,
    seat.pressed,
    sequence,
    results.length > 0 ? results[0][0] - 1 : sequence,
    results.filter((result) => result[0] > known.sequence),
    events.acknowledged,
    events.after(known.event).map(placeOf),
  ];
}

/** Applies all of an entry but its slots. */
export function applyEntry(state: RoomState, entry: Entry): void {
  const { seats, terrain } = state;
  state.tick = entry.tick;
  state.serial = entry.serial;
  state.listing = entry.listing ?? state.listing;
  state.closing = entry.closing ?? state.closing;
  seats.kicks = entry.kicks ?? seats.kicks;
  if (entry.materials)
    terrain.world.setMaterials(Object.freeze(entry.materials.map((material) => Object.freeze(material))));
  if (entry.chunks) terrain.replay(entry.chunks);
  state.timers.apply(entry.timers);
  state.tasks.apply(entry.tasks);
  for (const id of entry.ended) seats.delete(id);
  const events = entry.events.map(([name, payload, names]) => ({
    name,
    payload,
    bytes: packBriefly(payload).length,
    names,
  }));
  for (const record of entry.seats) applySeat(state, record, events);
}

function applySeat(state: RoomState, record: SeatRecord, events: RoomEvent[]): void {
  const [id, profile, client, connectionEpoch, expiresAtMs, team, avatarRef, viewAt, pressed, ...channels] = record;
  const [sequence, answered, results, acknowledged, places] = channels;
  const seat = state.seats.get(id) ?? (profile && new Seat(state, id, profile));
  if (!seat) throw new RoomError("corrupt", "A stored entry changes a seat that was never taken.");
  state.seats.set(id, seat);
  if (seat.client !== client) seat.results = [];
  Object.assign(seat, { client, connectionEpoch, team, avatarRef, viewAt, pressed, sequence });
  seat.profile = profile ?? seat.profile;
  seat.expiresAtMs = expiresAtMs ?? undefined;
  seat.forgetResults(answered);
  seat.results.push(...results);
  seat.events.acknowledge(acknowledged);
  for (const place of places) seat.events.push(events[place]);
  seat.journalled = { profile: seat.profile, sequence, event: seat.events.last };
}
