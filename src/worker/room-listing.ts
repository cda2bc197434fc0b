import type { Listing } from "../room/core/platform.ts";
import type { Holds } from "../room/players/holds.ts";
import { CoalescingSender } from "./coalescing-sender.ts";
import { type HeldSeats, type Shards, shardKeys } from "./shards.ts";

/** A room's side of the directory: it tells the shards its listing, and the seats that it holds. */
export class RoomListing {
  private readonly name: string;
  private readonly shards: Shards;
  private readonly holds: Pick<Holds, "live">;
  private readonly sender: CoalescingSender;
  private listing: Listing | undefined;
  /** The shards that may have a row for this room. */
  private readonly listedIn = new Set<string>();

  constructor(name: string, shards: Shards, holds: Pick<Holds, "live">) {
    this.name = name;
    this.holds = holds;
    this.shards = shards;
    this.sender = new CoalescingSender(() => this.send(), { room: name });
  }

  /** `alsoTo` is a shard that asked, which may have a row that this room no longer knows of. */
  publish(listing: Listing | undefined, alsoTo?: string): Promise<void> {
    this.listing = listing?.closed ? undefined : listing;
    for (const key of listing ? shardKeys(listing.tags) : []) this.listedIn.add(key);
    if (alsoTo !== undefined) this.listedIn.add(alsoTo);
    return this.sender.dispatch();
  }

  private async send(): Promise<void> {
    const { listing } = this;
    const current = listing ? shardKeys(listing.tags) : [];
    const held: HeldSeats = this.holds.live.map(({ playerId, endsAtMs }) => [playerId, endsAtMs - Date.now()]);
    const sends = [...new Set([...this.listedIn, ...current])].map(async (key) => {
      const belongs = current.includes(key);
      if (belongs) this.listedIn.add(key);
      await this.shards.stub(key).put(this.name, belongs ? listing : undefined, held);
      if (!belongs) this.listedIn.delete(key);
    });
    for (const sent of await Promise.allSettled(sends)) if (sent.status === "rejected") throw sent.reason;
  }
}
