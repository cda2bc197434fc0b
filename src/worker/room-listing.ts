import type { Tags } from "../protocol/listing.ts";
import type { Listing } from "../room/core/platform.ts";
import { CoalescingSender } from "./coalescing-sender.ts";
import { type Shards, shardKeys, suits } from "./shards.ts";

/** How long a matched player has to connect. An object stays in memory that long, so holds need no storage. */
export const HOLD_MS = 10_000;

/** A room's side of the directory: it tells the shards its listing, and holds seats for matched players. */
export class RoomListing {
  private readonly name: string;
  private readonly shards: Shards;
  private readonly sender: CoalescingSender;
  private listing: Listing | undefined;
  /** The shards that may have a row for this room. */
  private readonly listedIn = new Set<string>();
  /** When each hold ends, by player id. */
  private readonly holds = new Map<string, number>();

  constructor(name: string, shards: Shards) {
    this.name = name;
    this.shards = shards;
    this.sender = new CoalescingSender(() => this.send(), { room: name });
  }

  /** `alsoTo` is a shard that asked, which may have a row that this room no longer knows of. */
  publish(listing: Listing | undefined, alsoTo?: string): Promise<void> {
    this.listing = listing?.closed ? undefined : listing;
    for (const playerId of listing?.playerIds ?? []) this.holds.delete(playerId);
    for (const key of listing ? shardKeys(listing.tags) : []) this.listedIn.add(key);
    if (alsoTo !== undefined) this.listedIn.add(alsoTo);
    return this.sender.dispatch();
  }

  private async send(): Promise<void> {
    const { listing } = this;
    const current = listing ? shardKeys(listing.tags) : [];
    const sends = [...new Set([...this.listedIn, ...current])].map(async (key) => {
      const belongs = current.includes(key);
      if (belongs) this.listedIn.add(key);
      await this.shards.stub(key).put(this.name, belongs ? listing : undefined);
      if (!belongs) this.listedIn.delete(key);
    });
    for (const sent of await Promise.allSettled(sends)) if (sent.status === "rejected") throw sent.reason;
  }

  /** Promises a seat if the room has one and suits `wanted`. The player who had it made passes no tags, and always may. */
  hold(listing: Listing | undefined, playerId: string, wanted: Tags | undefined): boolean {
    if (!listing || listing.closed || (wanted && !suits(listing.tags, wanted))) return false;
    if (listing.playerIds.includes(playerId)) return true;
    if (wanted && !listing.open) return false;
    const now = Date.now();
    for (const [holder, endsAt] of this.holds) if (endsAt <= now) this.holds.delete(holder);
    if (!this.holds.has(playerId) && listing.players + this.holds.size >= listing.maxPlayers) return false;
    this.holds.set(playerId, now + HOLD_MS);
    return true;
  }
}
