import { DurableObject } from "cloudflare:workers";
import type { DurableObjectState } from "@cloudflare/workers-types/index.ts";
import { LIMITS } from "../base/limits.ts";
import type { ListedRoom } from "../protocol/listing.ts";
import type { Listing } from "../room/core/platform.ts";
import type { Env } from "./bindings.ts";
import { CoalescingSender } from "./coalescing-sender.ts";
import { Reservations } from "./reservations.ts";
import {
  type HeldSeats,
  type Offer,
  ROOT,
  type RoomSearch,
  type ShardStub,
  Shards,
  shardKeys,
  type Wish,
} from "./shards.ts";

/** How long a listing is believed. After that its room is asked again before the listing is shown. */
const LISTING_MS = 5 * 60_000;
/** How long a room that did not answer, or is outdated, is offered to nobody new. */
const UNAVAILABLE_MS = 10_000;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS rooms (
    name TEXT PRIMARY KEY, tags TEXT, shards TEXT, home INTEGER, open INTEGER,
    players INTEGER, maxPlayers INTEGER, playerIds TEXT, expiresAt INTEGER
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS homes (shard TEXT PRIMARY KEY) WITHOUT ROWID`;

/** True of a room that is in every shard of the bound list, and so has every one of those tags. */
const HAS_TAGS = "NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(rooms.shards))";

type Row = { name: string; tags: string; open: number; players: number; maxPlayers: number; expiresAt: number };

/** One shard of the directory. Its rows are hints that only their rooms write, and it calls nothing but the root. */
export class DirectoryShard extends DurableObject<Env> implements ShardStub {
  readonly #shards: Shards;
  readonly #key: string;
  readonly #root: CoalescingSender;
  #markedHome: boolean | undefined;
  readonly #reservations = new Reservations();
  readonly #unavailableUntil = new Map<string, number>();

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    const { shards, key } = Shards.ofShard(env, ctx.id.name ?? "");
    this.#shards = shards;
    this.#key = key;
    this.#root = new CoalescingSender(() => this.#tellRoot(), { shard: key });
  }

  /** A shard that is only ever searched stores nothing, so made-up tags leave nothing behind. */
  #select<T extends Record<string, string | number>>(query: string, ...bindings: (string | number)[]): T[] {
    const { sql } = this.ctx.storage;
    const exists = sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'rooms'").toArray().length > 0;
    return exists ? sql.exec<T>(query, ...bindings).toArray() : [];
  }

  async put(room: string, listing: Listing | undefined, held: HeldSeats = []): Promise<void> {
    this.#reservations.hear(room, listing?.playerIds ?? [], listing ? held : [], Date.now());
    if (listing) this.#store(room, listing);
    else this.#select("DELETE FROM rooms WHERE name = ?", room);
    await this.#root.dispatch();
    // Tags that no room has any more leave nothing behind.
    const isEmpty = !listing && this.#select("SELECT 1 FROM rooms LIMIT 1").length === 0;
    if (isEmpty && this.#key !== ROOT) await this.ctx.storage.deleteAll();
  }

  #store(room: string, { tags, open, players, maxPlayers, playerIds }: Listing): void {
    const keys = shardKeys(tags);
    const about = [room, JSON.stringify(tags), JSON.stringify(keys), Number(keys[0] === this.#key), Number(open)];
    const seats = [players, maxPlayers, JSON.stringify(playerIds)];
    const { sql } = this.ctx.storage;
    sql.exec(SCHEMA);
    sql.exec(
      "INSERT OR REPLACE INTO rooms VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...about,
      ...seats,
      Date.now() + LISTING_MS,
    );
  }

  async #tellRoot(): Promise<void> {
    const isHome = this.#select("SELECT 1 FROM rooms WHERE home LIMIT 1").length > 0;
    if (isHome === this.#markedHome) return;
    this.#markedHome = undefined;
    await (this.#key === ROOT ? this : this.#shards.stub(ROOT)).markHome(this.#key, isHome);
    this.#markedHome = isHome;
  }

  async markHome(shard: string, isHome: boolean): Promise<void> {
    const { sql } = this.ctx.storage;
    sql.exec(SCHEMA);
    sql.exec(isHome ? "INSERT OR IGNORE INTO homes VALUES (?)" : "DELETE FROM homes WHERE shard = ?", shard);
  }

  async homes(from: string, limit: number): Promise<string[]> {
    const query = "SELECT shard FROM homes WHERE shard >= ? ORDER BY shard LIMIT ?";
    return this.#select<{ shard: string }>(query, from, limit).map(({ shard }) => shard);
  }

  async page({ tags, openOnly, limit }: RoomSearch, after: string): Promise<{ rooms: ListedRoom[]; stale: string[] }> {
    const tagged = Object.keys(tags).length > 0;
    const query = `SELECT name, tags, open, players, maxPlayers, expiresAt FROM rooms
      WHERE name > ? AND open >= ? AND home >= ? AND ${HAS_TAGS} ORDER BY name LIMIT ?`;
    const wanted = JSON.stringify(tagged ? shardKeys(tags) : []);
    const rows = this.#select<Row>(query, after, Number(openOnly), Number(!tagged), wanted, limit);
    const expired = rows.filter((row) => row.expiresAt <= Date.now()).slice(0, LIMITS.rechecksPerPage);
    const rooms = rows.map(({ name, tags, open, players, maxPlayers }) => {
      return { name, tags: JSON.parse(tags), open: open === 1, players, maxPlayers };
    });
    return { rooms, stale: expired.map(({ name }) => name) };
  }

  /** Picks a room for a player, and counts the seat as taken until that room has answered. It awaits nothing. */
  async reserve(wish: Wish): Promise<Offer> {
    const { playerId, passedOver, unavailable } = wish;
    const reservations = this.#reservations;
    const wanted = JSON.stringify(shardKeys(wish.tags));
    const nowMs = Date.now();
    reservations.expire(nowMs);
    for (const [room, untilMs] of this.#unavailableUntil) if (untilMs <= nowMs) this.#unavailableUntil.delete(room);
    if (unavailable !== undefined) this.#unavailableUntil.set(unavailable, nowMs + UNAVAILABLE_MS);
    const earlier = reservations.offerTo(playerId, wanted);
    if (earlier && !passedOver.includes(earlier.room)) return earlier;
    reservations.release(playerId);
    const found = passedOver.length < LIMITS.matchCandidates ? this.#find(wish, wanted) : undefined;
    const offer = found ?? { room: crypto.randomUUID(), isNew: true };
    reservations.add(playerId, wanted, offer, nowMs);
    return offer;
  }

  async release(playerId: string): Promise<void> {
    this.#reservations.release(playerId);
  }

  /** The room where the player has a seat already, or else the fullest, so that games fill and start. */
  #find({ playerId, passedOver }: Wish, wanted: string): Offer | undefined {
    const spokenFor = this.#reservations.seatsSpokenFor();
    const candidates = this.#select<{ name: string; free: number; own: number }>(
      `SELECT name, maxPlayers - players AS free,
         instr(playerIds, ?) > 0 OR name IN (SELECT value FROM json_each(?)) AS own
       FROM rooms WHERE name NOT IN (SELECT value FROM json_each(?))
       AND (own OR (open AND free > 0 AND name NOT IN (SELECT value FROM json_each(?))))
       AND ${HAS_TAGS} ORDER BY own DESC, players DESC, name LIMIT ?`,
      JSON.stringify(playerId),
      JSON.stringify(this.#reservations.roomsHolding(playerId)),
      JSON.stringify(passedOver),
      JSON.stringify([...this.#unavailableUntil.keys()]),
      wanted,
      spokenFor.size + 1,
    );
    const listed = candidates.find(({ name, free, own }) => own || free > (spokenFor.get(name) ?? 0));
    if (listed) return { room: listed.name, isNew: false };
    // A room that is being made is taken to be as large as the others. The first has to turn away those who do not fit.
    const [{ maxPlayers = Infinity } = {}] = this.#select<{ maxPlayers: number }>(
      "SELECT maxPlayers FROM rooms LIMIT 1",
    );
    const hasSeat = (room: string) => !passedOver.includes(room) && (spokenFor.get(room) ?? 0) < maxPlayers;
    const room = this.#reservations.roomsOpening(wanted).find(hasSeat);
    return room === undefined ? undefined : { room, isNew: true };
  }
}
