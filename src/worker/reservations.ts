import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { HeldSeats, Offer } from "./shards.ts";

/** How long the Worker has to turn a reservation into a hold. */
const RESERVATION_MS = 5000;

interface Reservation extends Offer {
  /** The tags that were asked for, as one text. */
  readonly wanted: string;
  readonly endsAtMs: number;
}

/**
 * The seats that a shard counts as spoken for: those that it has offered, and those that rooms hold. They keep racing
 * players from all being sent to one seat, or each to a new room. They last seconds, so they need no storage.
 */
export class Reservations {
  private readonly byPlayer = new Map<string, Reservation>();
  /** By room and player, when each hold ends. */
  private readonly holds = new Map<string, Map<string, number>>();

  /** Forgets what has lapsed. It has to be called before the other methods are asked anything. */
  expire(nowMs: number): void {
    for (const [playerId, { endsAtMs }] of this.byPlayer) if (endsAtMs <= nowMs) this.byPlayer.delete(playerId);
    for (const [room, held] of this.holds) {
      for (const [playerId, endsAtMs] of held) if (endsAtMs <= nowMs) held.delete(playerId);
      if (held.size === 0) this.holds.delete(room);
    }
  }

  /** What was offered to this player for the same tags, and has not been settled. */
  offerTo(playerId: string, wanted: string): Offer | undefined {
    const reservation = this.byPlayer.get(playerId);
    return reservation?.wanted === wanted ? { room: reservation.room, isNew: reservation.isNew } : undefined;
  }

  roomsHolding(playerId: string): string[] {
    return [...this.holds].filter(([, held]) => held.has(playerId)).map(([room]) => room);
  }

  /** By room. */
  seatsSpokenFor(): Map<string, number> {
    const counts = new Map(Array.from(this.holds, ([room, held]) => [room, held.size]));
    for (const { room } of this.byPlayer.values()) counts.set(room, (counts.get(room) ?? 0) + 1);
    return counts;
  }

  /** The rooms that are being made for exactly these tags. */
  roomsOpening(wanted: string): string[] {
    return [...this.byPlayer.values()].filter((each) => each.isNew && each.wanted === wanted).map(({ room }) => room);
  }

  add(playerId: string, wanted: string, offer: Offer, nowMs: number): void {
    if (this.byPlayer.size >= LIMITS.waitingMatches)
      throw new RoomError("overloaded", "Too many players await a match.");
    this.byPlayer.set(playerId, { ...offer, wanted, endsAtMs: nowMs + RESERVATION_MS });
  }

  release(playerId: string): void {
    this.byPlayer.delete(playerId);
  }

  /** A room has told how it stands. From here on it counts those whom it has seated or holds. */
  hear(room: string, seated: readonly string[], held: HeldSeats, nowMs: number): void {
    if (held.length > 0) this.holds.set(room, new Map(held.map(([playerId, leftMs]) => [playerId, nowMs + leftMs])));
    else this.holds.delete(room);
    for (const [playerId, reservation] of this.byPlayer) {
      if (reservation.room !== room) continue;
      if (seated.includes(playerId) || this.holds.get(room)?.has(playerId)) this.byPlayer.delete(playerId);
      else reservation.isNew = false;
    }
  }
}
