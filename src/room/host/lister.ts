import type { RoomMetadata } from "../core/metadata.ts";
import type { Listing, Platform } from "../core/platform.ts";
import type { Holds } from "../players/holds.ts";
import type { Seats } from "../players/seats.ts";

interface Needs {
  platform: Pick<Platform, "list">;
  instance: string;
  maxPlayers: number;
  metadata: RoomMetadata;
  seats: Seats;
  holds: Holds;
}

/** Tells the directory about a room, once for each boot and then when something that it lists has changed. */
export class Lister {
  private listed = "";
  /** What that was worked out from. */
  private sources: unknown[] = [];
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  get hasListed(): boolean {
    return this.listed !== "";
  }

  get listing(): Listing {
    const { instance, maxPlayers, metadata, seats } = this.needs;
    const { open, tags } = metadata.listing;
    const playerIds = Array.from(seats.all(), ({ id }) => id);
    const closed = metadata.closing !== undefined;
    return { instance, open: open === true, tags, players: seats.size, maxPlayers, playerIds, closed };
  }

  update(): void {
    const { platform, metadata, seats, holds } = this.needs;
    // Most durable ticks come here, and a full room's list of players is long.
    const sources = [metadata.listing, metadata.closing, seats.version, holds.version];
    if (sources.every((source, place) => source === this.sources[place])) return;
    this.sources = sources;
    const listing = platform.list && this.listing;
    const listed = JSON.stringify([metadata.listing, listing, holds.version]);
    if (listing && listed !== this.listed) platform.list?.(listing);
    this.listed = listed;
  }

  /** Comes before the room is erased. */
  withdraw(): void {
    this.needs.platform.list?.({ ...this.listing, closed: true });
  }
}
