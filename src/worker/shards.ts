// How the directory is spread over objects. A room is listed in one shard for each of its tags, or in the root when it
// has none, so a search by tags asks one shard. The shard of its first tag is its home. The root also knows which
// shards are homes, which lets a search without tags meet every room once.
import type { ListedRoom, Tags } from "../protocol/listing.ts";
import type { Listing } from "../room/core/platform.ts";
import { type Env, namespace } from "./bindings.ts";
import { withRetries } from "./retries.ts";

export interface RoomSearch {
  tags: Tags;
  openOnly: boolean;
  limit: number;
}

export interface Wish {
  playerId: string;
  tags: Tags;
  /** The rooms that this match has tried, and the last of them if it would take nobody else either. */
  passedOver: string[];
  unavailable: string | undefined;
}

/** A room to try. A new one is made by the first player who gets there. */
export interface Offer {
  room: string;
  isNew: boolean;
}

/** The seats that a room holds. The times are what is left of each, since two objects' clocks may differ. */
export type HeldSeats = [playerId: string, leftMs: number][];

export interface ShardStub {
  put(room: string, listing: Listing | undefined, held?: HeldSeats): Promise<void>;
  page(search: RoomSearch, after: string): Promise<{ rooms: ListedRoom[]; stale: string[] }>;
  reserve(wish: Wish): Promise<Offer>;
  release(playerId: string): Promise<void>;
  markHome(shard: string, isHome: boolean): Promise<void>;
  homes(from: string, limit: number): Promise<string[]>;
}

/** Which directory it is: the names of its binding and of its rooms', and where both may keep their data. */
export interface DirectoryAddress {
  directory: string;
  rooms: string;
  jurisdiction: string | undefined;
}

/** The root's key, which sorts before every other. */
export const ROOT = "";

/** The keys of the shards that list a room with these tags, its home first. */
export function shardKeys(tags: Tags): string[] {
  const keys = Object.entries(tags).map((tag) => JSON.stringify(tag));
  return keys.length > 0 ? keys.sort() : [ROOT];
}

export class Shards {
  private readonly env: Env;
  private readonly address: DirectoryAddress;

  constructor(env: Env, address: DirectoryAddress) {
    this.env = env;
    this.address = address;
  }

  /** Reads back the name that `stub` gave a shard's object. */
  static ofShard(env: Env, objectName: string): { shards: Shards; key: string } {
    const [directory, rooms, key, jurisdiction]: string[] = JSON.parse(objectName);
    return { shards: new Shards(env, { directory, rooms, jurisdiction }), key };
  }

  stub(key: string): ShardStub {
    const { directory, rooms, jurisdiction } = this.address;
    const name = jurisdiction === undefined ? [directory, rooms, key] : [directory, rooms, key, jurisdiction];
    return namespace<ShardStub>(this.env, directory, jurisdiction).getByName(JSON.stringify(name));
  }

  /** Every method of a shard is safe to repeat. */
  call<T>(key: string, call: (shard: ShardStub) => Promise<T>): Promise<T> {
    return withRetries(() => call(this.stub(key)));
  }
}
