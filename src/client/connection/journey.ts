import { MOST_HOPS, type TravelNotice } from "../../protocol/frames.ts";
import type { Hello } from "../../protocol/messages.ts";

/** After these, a join that was sent onward has found no seat there. */
const NO_SEAT = ["seat_expired", "room_closed", "not_found"];

/** Which room a client's next socket goes to, and why (XR3). */
export class Journey {
  /** Undefined for the room of the URL. */
  room: string | undefined;
  private forwarded: Hello["forwarded"];
  /** Of the first forward that a join was given. */
  private ticket: string | undefined;
  private staleTicket: string | undefined;
  private hops = 0;

  /** Whether it has left one room and is not yet in the next. */
  get isUnderway(): boolean {
    return this.forwarded !== undefined;
  }

  /** What the next hello says of it. */
  get greeting(): Pick<Hello, "forwarded" | "staleTicket"> {
    const { forwarded, staleTicket } = this;
    return forwarded ? { forwarded } : staleTicket ? { staleTicket } : {};
  }

  /** `playing` is whether the client has had a seat. Returns false if it has been sent on too often. */
  goOn({ room, ticket }: TravelNotice, playing: boolean): boolean {
    if (!this.forwarded) this.ticket = ticket;
    this.room = room;
    this.forwarded = playing ? "follow" : "join";
    return ++this.hops <= MOST_HOPS;
  }

  /** Returns whether a lost socket means that a new client goes back, to join the room of its URL after all. */
  turnBack(code: string): boolean {
    if (this.forwarded !== "join" || !NO_SEAT.includes(code) || this.ticket === this.staleTicket) return false;
    this.staleTicket = this.ticket;
    this.room = this.forwarded = undefined;
    this.hops = 0;
    return true;
  }

  arrive(): void {
    this.forwarded = this.staleTicket = undefined;
    this.hops = 0;
  }
}
