// Seats as they are stored. Of a seat's profile, results and events, a patch holds only what storage does not have yet.
import * as v from "valibot";
import { RoomError } from "../../base/errors.ts";
import { packBriefly } from "../../base/msgpack.ts";
import { carryOrDefault } from "../../schema/compatibility.ts";
import type { NamedSpec, Ref } from "../../schema/spec.ts";
import { isRef } from "../../schema/values.ts";
import { countShape, finiteShape, valuesShape } from "../../storage/shapes.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { RoomEvent } from "./backlog.ts";
import { resultsAfter, type Seat, type SeatProfile, SeatState } from "./seat.ts";

const refShape = v.custom<Ref>(isRef);
const pointShape = v.pipe(v.strictTuple([finiteShape, finiteShape, finiteShape]), v.readonly());

const seatShape = v.strictTuple([
  /* id */ v.string(),
  /* profile, unless it is unchanged */
  v.nullable(v.object({ name: v.string(), claims: valuesShape, args: valuesShape, firstClient: countShape })),
  /* client */ countShape,
  /* connectionEpoch */ countShape,
  /* expiresAtMs */ v.nullable(finiteShape),
  /* team */ v.nullable(v.string()),
  /* avatar */ v.nullable(refShape),
  /* viewAt */ v.nullable(v.union([refShape, pointShape])),
  /* pressed */ countShape,
  /* sequence */ countShape,
  /* the last result acknowledged */ countShape,
  /* new results */ v.array(v.strictTuple([countShape, v.nullable(v.string()), v.unknown()])),
  /* the last event acknowledged */ countShape,
  /* new events, as places in the patch's list */ v.array(countShape),
]);
type StoredSeat = v.InferOutput<typeof seatShape>;

export const seatsPatchShape = v.object({
  /** The ids of the seats that have ended. They apply first, since a player may have taken a new seat since. */
  ended: v.array(v.string()),
  seats: v.array(seatShape),
  /** Each event once, for all of its recipients: its name, its payload and the ids of the entities that it names. */
  events: v.array(v.strictTuple([v.string(), valuesShape, v.array(countShape)])),
});
export type SeatsPatch = v.InferOutput<typeof seatsPatchShape>;

/** How much of a seat storage has. */
interface Cursor {
  profile: SeatProfile;
  client: number;
  sequence: number;
  event: number;
}

/** Turns seats into patches and back, and remembers what the last patch left storage with. */
export class SeatPatches {
  private readonly cursors = new WeakMap<Seat, Cursor>();
  private readonly joinArgs: readonly NamedSpec[];
  private readonly slots: ReadonlySlots;

  constructor(joinArgs: readonly NamedSpec[], slots: ReadonlySlots) {
    this.joinArgs = joinArgs;
    this.slots = slots;
  }

  /** With `whole`, it assumes that storage has nothing. */
  make(ended: string[], changed: Iterable<Seat>, whole: boolean): SeatsPatch {
    const places = new Map<RoomEvent, number>();
    const placeOf = (event: RoomEvent) => places.get(event) ?? places.set(event, places.size).size - 1;
    const seats = Array.from(changed, (seat) => {
      const stored = storeSeat(seat, whole ? undefined : this.cursors.get(seat), placeOf);
      this.moveCursor(seat);
      return stored;
    });
    return { ended, seats, events: Array.from(places.keys(), ({ name, payload, names }) => [name, payload, names]) };
  }

  apply(patch: SeatsPatch, seats: Map<string, SeatState>): void {
    const events = patch.events.map(([name, payload, names]) => {
      return { name, payload, bytes: packBriefly(payload).length, names };
    });
    for (const id of patch.ended) seats.delete(id);
    for (const stored of patch.seats) {
      const [id, storedProfile] = stored;
      // A deploy may have changed the join arguments.
      const profile = storedProfile && { ...storedProfile, args: carryOrDefault(this.joinArgs, storedProfile.args) };
      const seat = seats.get(id) ?? (profile && new SeatState(id, profile, this.slots));
      if (!seat) throw new RoomError("corrupt", "A stored entry changes a seat that was never taken.");
      seats.set(id, seat);
      seat.profile = profile ?? seat.profile;
      loadSeat(seat, stored, events);
      this.moveCursor(seat);
    }
  }

  private moveCursor(seat: Seat): void {
    const { profile, client, sequence, events } = seat;
    this.cursors.set(seat, { profile, client, sequence, event: events.last });
  }
}

function storeSeat(seat: Seat, known: Cursor | undefined, placeOf: (event: RoomEvent) => number): StoredSeat {
  const { profile, sequence, results, events } = seat;
  const { name, claims, args, firstClient } = profile;
  return [
    seat.id,
    known?.profile === profile ? null : { name, claims, args, firstClient },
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

function loadSeat(seat: SeatState, stored: StoredSeat, events: RoomEvent[]): void {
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
  for (const place of places) seat.events.push(events[place]);
}
