import * as v from "valibot";
import { readPacked } from "../../storage/shapes.ts";
import type { Letter, LetterKind } from "../jobs/mail/letters.ts";
import type { Outbox } from "../jobs/mail/outbox.ts";
import type { Forwards } from "./forwards.ts";
import type { Seat } from "./seat.ts";

export const SEAT_ENDED = "seat_ended";
const bodyShape = v.object({ playerId: v.string(), ticket: v.string() });

/** The letter that tells a room to stop sending a player onward. It needs no room, and is never refused. */
export class SeatEndings implements LetterKind {
  private readonly forwards: Forwards;

  constructor(forwards: Forwards) {
    this.forwards = forwards;
  }

  /** A seat that came by a transfer has ended here for good. */
  report({ id: playerId, profile: { trail } }: Seat, outbox: Outbox): void {
    if (!trail) return;
    this.forwards.clear(playerId);
    try {
      for (const [room, ticket] of trail) outbox.add(room, SEAT_ENDED, { playerId, ticket });
    } catch {
      // The outbox is full. A forward that stays costs the player's next join a detour, which clears it.
    }
  }

  receive({ body }: Letter): void {
    const { playerId, ticket } = readPacked(bodyShape, body, "letter");
    this.forwards.clear(playerId, ticket);
  }

  conclude(): void {}
}
