// The Worker's side of the directory. Cloudflare stops a chain of calls at 16, and counts an object's call as part of
// its newest request, so objects that call each other in a circle soon get there. Here calls go one way only: from the
// Worker to a room, from a room to its shards, and from a shard to the root (MM3). A shard never calls a room. It names
// one, and the Worker asks that room, which has the last word on a seat.
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ListedRoom, RoomPage, Tags } from "../protocol/listing.ts";
import type { HoldAnswer, KnownGames, RoomStub } from "./bindings.ts";
import type { Rooms } from "./rooms.ts";
import { type Offer, ROOT, type RoomSearch, type Shards, shardKeys } from "./shards.ts";

export class Matchmaker {
  private readonly rooms: Rooms;
  private readonly shards: Shards;
  private readonly gamesFor: (room: string) => KnownGames;

  constructor(rooms: Rooms, shards: Shards, gamesFor: (room: string) => KnownGames) {
    this.rooms = rooms;
    this.shards = shards;
    this.gamesFor = gamesFor;
  }

  /** Gives the name of a room that holds a seat for the player. */
  async match(playerId: string, tags: Tags, settings: unknown): Promise<string> {
    const [key] = shardKeys(tags);
    const hold = ({ room, isNew }: Offer): Promise<HoldAnswer | undefined> => {
      const match = { playerId, tags, create: isNew ? { settings } : undefined };
      const question = (stub: RoomStub) => stub.hold(match, this.gamesFor(room), key);
      // A new room's errors, such as `onCreate`'s, are for the player to hear.
      return isNew ? this.rooms.call(room, question) : this.rooms.ask(room, question);
    };
    const passedOver: string[] = [];
    let unavailable: string | undefined;
    try {
      while (passedOver.length <= LIMITS.matchCandidates) {
        const wish = { playerId, tags, passedOver, unavailable };
        const offer = await this.shards.call(key, (shard) => shard.reserve(wish));
        const answer = await hold(offer);
        if (answer === "held") return offer.room;
        passedOver.push(offer.room);
        unavailable = answer === "declined" ? undefined : offer.room;
      }
      throw new RoomError("room_closed", "The room that was made for this match closed at once.");
    } catch (error) {
      // Should this fail too, the reservation lapses in a few seconds.
      await this.shards.call(key, (shard) => shard.release(playerId)).catch(() => {});
      throw error;
    }
  }

  async list(search: RoomSearch, cursor: string | null): Promise<RoomPage> {
    const [from, after] = cursor ? readCursor(cursor) : [ROOT, ""];
    const [first] = shardKeys(search.tags);
    const keys =
      first === ROOT ? await this.shards.call(ROOT, (root) => root.homes(from, LIMITS.shardsPerPage + 1)) : [first];
    const rooms: ListedRoom[] = [];
    for (const [index, key] of keys.entries()) {
      if (index === LIMITS.shardsPerPage) return { rooms, cursor: JSON.stringify([key, ""]) };
      const start = key === from ? after : "";
      const wanted = search.limit - rooms.length;
      // One room more than fits tells whether there is a next page.
      const found = await this.listShard(key, { ...search, limit: wanted + 1 }, start);
      rooms.push(...found.slice(0, wanted));
      if (found.length > wanted) return { rooms, cursor: JSON.stringify([key, found[wanted - 1]?.name ?? start]) };
    }
    return { rooms };
  }

  /** A listing that is too old to be believed is checked with its room first. */
  private async listShard(key: string, search: RoomSearch, after: string): Promise<ListedRoom[]> {
    const read = () => this.shards.call(key, (shard) => shard.page(search, after));
    const { rooms, stale } = await read();
    if (stale.length === 0) return rooms;
    await Promise.all(stale.map((name) => this.rooms.ask(name, (room) => room.relist(key))));
    return (await read()).rooms;
  }
}

function readCursor(cursor: string): [shard: string, afterRoom: string] {
  try {
    const [shard, room]: unknown[] = JSON.parse(cursor);
    if (typeof shard === "string" && typeof room === "string") return [shard, room];
  } catch {
    // Refused below, like any other cursor that no page gave.
  }
  throw new RoomError("invalid_value", "cursor must be the cursor of an earlier page.");
}
