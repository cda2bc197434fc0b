// Seats as they are stored. Of a seat's profile, results and events, a patch holds only what storage does not have yet.
// A page holds whole seats, each under the number of its first client, and refers to the event log's pages.

import * as v from "valibot";
import { trusted } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import type { Result } from "../../protocol/frames.ts";
import { carryOrDefault } from "../../schema/compatibility.ts";
import { flattenMaps } from "../../schema/maps.ts";
import type { NamedSpec, Ref } from "../../schema/spec.ts";
import { isRef } from "../../schema/values.ts";
import { countShape, finiteShape, valuesShape } from "../../storage/shapes.ts";
import { drain, type PagedCollection } from "../core/durable.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import { type EventLog, eventShape, loadEvent, type RoomEvent, storeEvent } from "./event-log.ts";
import { resultsAfter, type Seat, type SeatProfile, SeatState } from "./seat.ts";

const refShape = v.custom<Ref>(isRef);
const pointShape = v.pipe(v.strictTuple([finiteShape, finiteShape, finiteShape]), v.readonly());

/** Nil where there is none. */
const absent = <T>(shape: v.GenericSchema<unknown, T>) =>
  v.optional(
    v.pipe(
      v.nullable(shape),
      v.transform((value) => value ?? undefined),
    ),
  );
const pairShape = v.strictTuple([v.string(), v.string()]);
export const trailShape = v.array(pairShape);

const profileShape = v.object({
  name: v.string(),
  claims: valuesShape,
  args: valuesShape,
  firstClient: countShape,
  follows: absent(v.boolean()),
  arrival: absent(v.picklist(["awaited", "followed"])),
  trail: absent(trailShape),
  departure: absent(v.object({ to: v.string(), pinned: v.boolean(), ending: absent(pairShape) })),
});

const resultParts = [countShape, v.nullable(v.string()), v.unknown()] as const;
const spawnedShape = v.array(v.strictTuple([v.string(), countShape, countShape]));
export const resultShape: v.GenericSchema<unknown, Result> = v.union([
  v.strictTuple(resultParts),
  v.strictTuple([...resultParts, spawnedShape]),
]);

const seatShape = v.strictTuple([
  /* id */ v.string(),
  /* profile, unless it is unchanged */
  v.nullable(profileShape),
  /* client */ countShape,
  /* connectionEpoch */ countShape,
  /* expiresAtMs */ v.nullable(finiteShape),
  /* team */ v.nullable(v.string()),
  /* avatar */ v.nullable(refShape),
  /* viewAt */ v.nullable(v.union([refShape, pointShape])),
  /* pressed */ countShape,
  /* sequence */ countShape,
  /* the last result acknowledged */ countShape,
  /* new results */ v.array(resultShape),
  /* the last event acknowledged */ countShape,
  /* new events: in a patch their places in its list, and in a page each one's key less the one before */
  v.array(v.pipe(v.number(), v.safeInteger())),
]);
type StoredSeat = v.InferOutput<typeof seatShape>;

export const seatsPatchShape = v.object({
  /** The ids of the seats that have ended. They apply first, since a player may have taken a new seat since. */
  ended: v.array(v.string()),
  seats: v.array(seatShape),
  /** Each event once, for all of its recipients: its name, its payload and the ids of the entities that it names. */
  events: v.array(eventShape),
});
export type SeatsPatch = v.InferOutput<typeof seatsPatchShape>;

/** How much of a seat storage has. */
interface Cursor {
  profile: SeatProfile;
  client: number;
  sequence: number;
  event: number;
}

interface Needs {
  seats: Map<string, SeatState>;
  joinArgs: readonly NamedSpec[];
  slots: ReadonlySlots;
  eventLog: EventLog;
}

/** Turns seats into patches and pages and back, and remembers what storage has of each. */
export class SeatPatches implements PagedCollection<StoredSeat> {
  readonly shape = seatShape;
  private readonly cursors = new WeakMap<Seat, Cursor>();
  /** The seats that storage has, by key. */
  private readonly stored = new Map<number, Seat>();
  private readonly unsaved = new Set<number>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  make(ended: readonly Seat[], changed: readonly Seat[]): SeatsPatch {
    const places = new Map<RoomEvent, number>();
    const placeOf = (event: RoomEvent) => places.get(event) ?? places.set(event, places.size).size - 1;
    for (const seat of ended) this.forget(seat);
    const seats = changed.map((seat) => {
      const stored = storeSeat(seat, this.cursors.get(seat), placeOf);
      this.moveCursor(seat);
      this.unsaved.add(seat.profile.firstClient);
      return stored;
    });
    return { ended: ended.map(({ id }) => id), seats, events: Array.from(places.keys(), storeEvent) };
  }

  apply(patch: SeatsPatch): void {
    const { seats } = this.needs;
    const events = patch.events.map(loadEvent);
    for (const seat of patch.ended.flatMap((id) => seats.get(id) ?? [])) {
      seats.delete(seat.id);
      seat.events.close();
      this.forget(seat);
    }
    for (const stored of patch.seats) this.unsaved.add(this.put(stored, (place) => events[place]).profile.firstClient);
  }

  keys(): Iterable<number> {
    return this.stored.keys();
  }

  takeUnsavedKeys(): number[] {
    return drain(this.unsaved);
  }

  store(key: number): StoredSeat {
    let previous = 0;
    return storeSeat(trusted(this.stored.get(key)), undefined, (event) => {
      const gap = this.needs.eventLog.keyOf(event) - previous;
      previous += gap;
      return gap;
    });
  }

  load(items: Iterable<[number, StoredSeat]>): void {
    for (const [, stored] of items) {
      let key = 0;
      this.put(stored, (gap) => {
        key += gap;
        return this.needs.eventLog.at(key);
      });
    }
  }

  private put(stored: StoredSeat, eventAt: (place: number) => RoomEvent): Seat {
    const { seats, joinArgs, slots, eventLog } = this.needs;
    const [id, storedProfile] = stored;
    // A deploy may have changed the join arguments.
    const profile = storedProfile && { ...storedProfile, args: carryOrDefault(joinArgs, storedProfile.args) };
    const seat = seats.get(id) ?? (profile && new SeatState(id, profile, slots, eventLog));
    if (!seat) throw new RoomError("corrupt", "A stored entry changes a seat that was never taken.");
    seats.set(id, seat);
    seat.profile = profile ?? seat.profile;
    loadSeat(seat, stored, eventAt);
    this.moveCursor(seat);
    return seat;
  }

  private forget({ profile }: Seat): void {
    this.stored.delete(profile.firstClient);
    this.unsaved.add(profile.firstClient);
  }

  private moveCursor(seat: Seat): void {
    const { profile, client, sequence, events } = seat;
    this.cursors.set(seat, { profile, client, sequence, event: events.last });
    this.stored.set(profile.firstClient, seat);
  }
}

function storeSeat(seat: Seat, known: Cursor | undefined, placeOf: (event: RoomEvent) => number): StoredSeat {
  const { profile, sequence, results, events } = seat;
  const { name, claims, args, firstClient, follows, arrival, trail, departure } = profile;
  const journey = (arrival ?? trail ?? departure) && { arrival, trail: trail && [...trail], departure };
  return [
    seat.id,
    known?.profile === profile ? null : { name, claims, args: flattenMaps(args), firstClient, follows, ...journey },
    seat.client,
    seat.connectionEpoch,
    seat.expiresAtMs ?? null,
    seat.team,
    seat.avatarRef,
    seat.viewAt,
    seat.pressed,
    sequence,
    results.length > 0 ? results[0][0] - 1 : sequence,
    // A new client numbers its commands afresh.
    resultsAfter(seat, known?.client === seat.client ? known.sequence : 0),
    events.acknowledged,
    events.after(known?.event ?? 0).map(placeOf),
  ];
}

function loadSeat(seat: SeatState, stored: StoredSeat, eventAt: (place: number) => RoomEvent): void {
  const [, , client, connectionEpoch, expiresAtMs, team, avatarRef, viewAt, pressed, ...channels] = stored;
  const [sequence, answered, results, acknowledged, places] = channels;
  seat.results = [...(seat.client === client ? resultsAfter(seat, answered) : []), ...results];
  seat.client = client;
  seat.connectionEpoch = connectionEpoch;
  seat.expiresAtMs = expiresAtMs ?? undefined;
  seat.team = team;
  seat.avatarRef = avatarRef;
  seat.viewAt = viewAt;
  seat.pressed = pressed;
  seat.sequence = sequence;
  seat.events.acknowledge(acknowledged);
  for (const place of places) seat.events.push(eventAt(place));
}
