import type { Values } from "../../base/data.ts";
import type { RoomError } from "../../base/errors.ts";
import type { Result } from "../../protocol/frames.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Point } from "../../voxel/types.ts";
import type { Handle } from "../world/handle.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import { Backlog, type ReadonlyBacklog } from "./backlog.ts";
import type { EventLog } from "./event-log.ts";

/** Who sits in a seat. It is replaced whole, so the journal can tell when it needs it again. */
export interface SeatProfile {
  readonly name: string;
  readonly claims: Values;
  readonly args: Values;
  /** The seat's first client. A lower number belongs to a seat that has ended. */
  readonly firstClient: number;
  /** Whether its last client speaks a wire that can follow a transfer. */
  readonly follows?: boolean;
  /** Of a seat that came by a transfer: whether its client has yet to come, or has. Any other client removes it. */
  readonly arrival?: "awaited" | "followed";
  /** The rooms that send this player's joins onward to here, each with the ticket of its forward. */
  readonly trail?: readonly Hop[];
  readonly departure?: Departure;
}

export type Hop = [room: string, ticket: string];

/** A transfer that has no answer yet. */
export interface Departure {
  readonly to: string;
  /** Whether the view was pinned to where the avatar stood. */
  readonly pinned: boolean;
  /** The code and the message of an end that has to wait for the answer. */
  readonly ending?: [code: string, message: string];
}

/** A player's place in the room, which outlasts connections. Only `Seats` changes one. */
export type Seat = Readonly<Omit<SeatState, "events"> & { events: ReadonlyBacklog }>;

export class SeatState {
  readonly id: string;
  profile: SeatProfile;
  /** The client that has the seat, and the connection epoch of its newest socket. */
  client: number;
  connectionEpoch = 0;
  /** When the grace period ends. Undefined while the player is connected. */
  expiresAtMs: number | undefined;
  team: string | null = null;
  avatarRef: Ref | null = null;
  viewAt: Point | Ref | null = null;
  /** The client's last command and last press that have taken effect. */
  sequence = 0;
  pressed = 0;
  /** The results that the client has not acknowledged, up to `sequence`. */
  results: readonly Result[] = [];
  readonly events: Backlog;
  /** Why the seat ends in this tick, if it does. */
  ending: RoomError | undefined;
  /** The last reference looked up, and its entity. Every tick asks for each avatar several times. */
  private foundRef: Ref | null = null;
  private found: Handle | undefined;
  private readonly slots: ReadonlySlots;

  constructor(id: string, profile: SeatProfile, slots: ReadonlySlots, eventLog: EventLog) {
    this.id = id;
    this.events = new Backlog(eventLog);
    this.profile = profile;
    this.client = profile.firstClient;
    this.slots = slots;
  }

  get avatar(): Handle | undefined {
    const { avatarRef } = this;
    if (avatarRef !== this.foundRef || !this.found?.alive) {
      this.found = avatarRef ? this.slots.get(avatarRef) : undefined;
      this.foundRef = avatarRef;
    }
    return this.found;
  }
}

export function resultsAfter({ results }: Seat, sequence: number): Result[] {
  return results.filter((result) => result[0] > sequence);
}
