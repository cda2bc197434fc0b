// How the directory is spread over objects. A room is listed in one shard for each of its tags, or in the root when it
// has none, so a search by tags asks one shard. The shard of its first tag is its home. The root also knows which
// shards are homes, which lets a search without tags meet every room once.
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ListedRoom, RoomPage, Tags } from "../protocol/listing.ts";
import type { Listing } from "../room/core/platform.ts";
import { binding, type Env, type Namespace } from "./bindings.ts";

export interface RoomSearch {
  tags: Tags;
  openOnly: boolean;
  limit: number;
}

export interface ShardStub {
  put(room: string, listing: Listing | undefined): Promise<void>;
  list(search: RoomSearch, after: string): Promise<ListedRoom[]>;
  match(playerId: string, tags: Tags, settings: unknown): Promise<string>;
  markHome(shard: string, isHome: boolean): Promise<void>;
  homes(from: string, limit: number): Promise<string[]>;
}

/** The root's key, which sorts before every other. */
export const ROOT = "";

/** The keys of the shards that list a room with these tags, its home first. */
export function shardKeys(tags: Tags): string[] {
  const keys = Object.entries(tags).map((tag) => JSON.stringify(tag));
  return keys.length > 0 ? keys.sort() : [ROOT];
}

/** Whether a room has every wanted tag. No tags ask for a room without any, not for a seat in some other mode's room. */
export function suits(tags: Tags, wanted: Tags): boolean {
  const keys = shardKeys(tags);
  return shardKeys(wanted).every((key) => keys.includes(key));
}

export class Shards {
  readonly rooms: string;
  private readonly env: Env;
  private readonly directory: string;

  constructor(env: Env, directory: string, rooms: string) {
    this.env = env;
    this.directory = directory;
    this.rooms = rooms;
  }

  /** Reads back the name that `stub` gave a shard's object. */
  static ofShard(env: Env, objectName: string): { shards: Shards; key: string } {
    const [directory, rooms, key]: string[] = JSON.parse(objectName);
    return { shards: new Shards(env, directory, rooms), key };
  }

  stub(key: string): ShardStub {
    const namespace = binding<Namespace<ShardStub>>(this.env, this.directory, "getByName");
    return namespace.getByName(JSON.stringify([this.directory, this.rooms, key]));
  }

  match(playerId: string, tags: Tags, settings: unknown): Promise<string> {
    return this.stub(shardKeys(tags)[0]).match(playerId, tags, settings);
  }

  async list(search: RoomSearch, cursor: string | null): Promise<RoomPage> {
    const [from, after] = cursor ? readCursor(cursor) : [ROOT, ""];
    const [first] = shardKeys(search.tags);
    const keys = first === ROOT ? await this.stub(ROOT).homes(from, LIMITS.shardsPerPage + 1) : [first];
    const rooms: ListedRoom[] = [];
    for (const [index, key] of keys.entries()) {
      if (index === LIMITS.shardsPerPage) return { rooms, cursor: JSON.stringify([key, ""]) };
      const start = key === from ? after : "";
      const wanted = search.limit - rooms.length;
      // One room more than fits tells whether there is a next page.
      const found = await this.stub(key).list({ ...search, limit: wanted + 1 }, start);
      rooms.push(...found.slice(0, wanted));
      if (found.length > wanted) return { rooms, cursor: JSON.stringify([key, found[wanted - 1]?.name ?? start]) };
    }
    return { rooms };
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
