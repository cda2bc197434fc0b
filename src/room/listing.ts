import type { Listing } from "./platform.ts";
import type { RoomState } from "./state.ts";

export function listingOf({ instance, listing, seats, config, closing }: RoomState): Listing {
  const playerIds = [...seats.keys()];
  const [open, tags] = [listing.open === true, listing.tags];
  return { instance, open, tags, players: seats.size, maxPlayers: config.maxPlayers, playerIds, closed: !!closing };
}

/** Tells the directory about a room, once for each boot and then when something that it lists has changed. */
export class Lister {
  private listed = "";

  get hasListed(): boolean {
    return this.listed !== "";
  }

  update(state: RoomState): void {
    const { platform, seats, listing, closing } = state;
    const listed = JSON.stringify([listing, !closing, platform.list && [...seats.keys()]]);
    if (listed !== this.listed) platform.list?.(listingOf(state));
    this.listed = listed;
  }
}
