import { DurableObject } from "cloudflare:workers";
import type { DurableObjectState } from "@cloudflare/workers-types/index.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ListedRoom, Tags } from "../protocol/listing.ts";
import type { Listing } from "../room/core/platform.ts";
import { type Env, type RoomStub, roomStub } from "./bindings.ts";
import { CoalescingSender } from "./coalescing-sender.ts";
import { log } from "./log.ts";
import { HOLD_MS } from "./room-listing.ts";
import { ROOT, type RoomSearch, type ShardStub, Shards, shardKeys } from "./shards.ts";

/** How long a listing is believed. After that its room is asked again before the listing is shown. */
const LISTING_MS = 5 * 60_000;
/** How long a room may take to answer before the shard goes on without it. */
const ANSWER_MS = 3000;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS rooms (
    name TEXT PRIMARY KEY, tags TEXT, shards TEXT, home INTEGER, open INTEGER,
    players INTEGER, maxPlayers INTEGER, playerIds TEXT, expiresAt INTEGER
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS homes (shard TEXT PRIMARY KEY) WITHOUT ROWID`;

/** True of a room that is in every shard of the bound list, and so has every one of those tags. */
const HAS_TAGS = "NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(rooms.shards))";

type Row = { name: string; tags: string; open: number; players: number; maxPlayers: number; expiresAt: number };

/** One shard of the directory. Its rows are hints that only their rooms write; a room has the last word on a seat. */
export class DirectoryShard extends DurableObject<Env> implements ShardStub {
  readonly #shards: Shards;
  readonly #key: string;
  readonly #root: CoalescingSender;
  #markedHome: boolean | undefined;
  /** The last match in line for each set of tags. They take turns, or each racing player would open a room. */
  readonly #lines = new Map<string, Promise<unknown>>();
  #waiting = 0;
  /** Until when each room that had no seat to hold is passed over, unless it sends news first. */
  readonly #passedOver = new Map<string, number>();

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

  async put(room: string, listing: Listing | undefined): Promise<void> {
    this.#passedOver.delete(room);
    if (listing) this.#store(room, listing);
    else this.#select("DELETE FROM rooms WHERE name = ?", room);
    await this.#root.dispatch();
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

  async list({ tags, openOnly, limit }: RoomSearch, after: string): Promise<ListedRoom[]> {
    const tagged = Object.keys(tags).length > 0;
    const query = `SELECT name, tags, open, players, maxPlayers, expiresAt FROM rooms
      WHERE name > ? AND open >= ? AND home >= ? AND ${HAS_TAGS} ORDER BY name LIMIT ?`;
    const wanted = JSON.stringify(tagged ? shardKeys(tags) : []);
    const read = () => this.#select<Row>(query, after, Number(openOnly), Number(!tagged), wanted, limit);
    let rows = read();
    const expired = rows.filter((row) => row.expiresAt <= Date.now()).slice(0, LIMITS.rechecksPerPage);
    if (expired.length > 0) {
      await Promise.all(expired.map(({ name }) => this.#ask(name, (room) => room.relist(this.#key))));
      rows = read();
    }
    return rows.map(({ name, tags, open, players, maxPlayers }) => {
      return { name, tags: JSON.parse(tags), open: open === 1, players, maxPlayers };
    });
  }

  async match(playerId: string, tags: Tags, settings: unknown): Promise<string> {
    if (this.#waiting >= LIMITS.waitingMatches) throw new RoomError("overloaded", "Too many players await a match.");
    const line = JSON.stringify(shardKeys(tags));
    const run = async () => (await this.#findSeat(playerId, tags)) ?? this.#openRoom(playerId, tags, settings);
    const turn = (this.#lines.get(line) ?? Promise.resolve()).then(run, run);
    this.#lines.set(line, turn);
    this.#waiting++;
    try {
      return await turn;
    } finally {
      this.#waiting--;
      if (this.#lines.get(line) === turn) this.#lines.delete(line);
    }
  }

  /** Tries the room where the player is seated, then the fullest, so that games fill and start. */
  async #findSeat(playerId: string, tags: Tags): Promise<string | undefined> {
    for (const [room, endsAt] of this.#passedOver) if (endsAt <= Date.now()) this.#passedOver.delete(room);
    const candidates = this.#select<{ name: string; expiresAt: number }>(
      `SELECT name, expiresAt, instr(playerIds, ?) > 0 AS seated FROM rooms
       WHERE (seated OR (open AND players < maxPlayers AND name NOT IN (SELECT value FROM json_each(?))))
       AND ${HAS_TAGS} ORDER BY seated DESC, players DESC, name LIMIT ?`,
      JSON.stringify(playerId),
      JSON.stringify([...this.#passedOver.keys()]),
      JSON.stringify(shardKeys(tags)),
      LIMITS.matchCandidates,
    );
    for (const { name, expiresAt } of candidates) {
      if (await this.#ask(name, (room) => room.holdSeat(playerId, tags))) return name;
      if (expiresAt <= Date.now()) await this.#ask(name, (room) => room.relist(this.#key));
      this.#passedOver.set(name, Date.now() + HOLD_MS);
    }
    return undefined;
  }

  async #openRoom(playerId: string, tags: Tags, settings: unknown): Promise<string> {
    const name = crypto.randomUUID();
    const room = roomStub(this.env, this.#shards.rooms, name);
    await room.create(settings, tags);
    await room.holdSeat(playerId);
    return name;
  }

  /** Gives undefined when the room fails or is slow: one sick room must not stop the others from being found. */
  async #ask<T>(name: string, question: (room: RoomStub) => Promise<T>): Promise<T | undefined> {
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => late.reject(new Error(`No answer in ${ANSWER_MS} ms.`)), ANSWER_MS);
    try {
      return await Promise.race([question(roomStub(this.env, this.#shards.rooms, name)), late.promise]);
    } catch (error) {
      log({ event: "room_unanswered", level: "warn", room: name, error });
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
