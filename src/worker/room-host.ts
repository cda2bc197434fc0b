import { DurableObject } from "cloudflare:workers";
import type { DurableObjectState, WebSocket } from "@cloudflare/workers-types/index.ts";
import { RoomError, show } from "../base/errors.ts";
import { canonicalRoomName } from "../base/room-name.ts";
import { negotiate, PING, PONG, unsupportedProtocol } from "../protocol/handshake.ts";
import { checkTags, type Tags } from "../protocol/listing.ts";
import type { Rules } from "../room/api/define-room.ts";
import { NO_RULES } from "../room/api/rules-for.ts";
import { Lifecycle, type Match } from "../room/host/lifecycle.ts";
import { type Env, type HoldAnswer, type KnownGames, ROOM_ORIGIN, type RoomStub, readJoinRequest } from "./bindings.ts";
import { errorResponse, refuseUpgrade } from "./http.ts";
import { ObjectPlatform } from "./platform.ts";
import type { RoomSetup } from "./registry.ts";
import { RoomAdmin } from "./room-admin.ts";
import { RoomListing } from "./room-listing.ts";

/** One room's Durable Object. It is constructed at every wake, so it loads nothing until an event needs it. */
export class RoomHost extends DurableObject<Env> implements RoomStub {
  readonly #rules: Rules | undefined;
  readonly #platform: ObjectPlatform;
  readonly #lifecycle: Lifecycle;
  readonly #listing: RoomListing | undefined;
  readonly #admin: RoomAdmin;

  constructor(ctx: DurableObjectState, env: Env, { rules, rulesFor, shards, peers }: RoomSetup) {
    super(ctx, env);
    const name = ctx.id.name ?? "";
    this.#rules = rules;
    this.#platform = new ObjectPlatform(ctx, env, name);
    this.#lifecycle = new Lifecycle(rules, this.#platform);
    const listing = shards && new RoomListing(name, shards, this.#lifecycle.holds);
    this.#listing = listing;
    if (listing) this.#platform.list = (current) => void listing.publish(current);
    this.#admin = new RoomAdmin(rules ?? NO_RULES, this.#platform, this.#lifecycle, this);
    this.#platform.onErased = () => this.#admin.endTransfers();
    this.#platform.rulesOf = (room) => rulesFor(room)?.$;
    // A stub that has failed stays broken, so each batch gets a new one.
    this.#platform.post = (to, batch) => peers().getByName(to).deliver(batch);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
  }

  async fetch(request: Request): Promise<Response> {
    this.#hearRequest();
    if (new URL(request.url).origin !== ROOM_ORIGIN) {
      return errorResponse(new RoomError("unauthorized", "A room takes requests only through createApp's routes."));
    }
    const join = readJoinRequest(request);
    if (!join) return this.#admin.answer(request);
    const { identity, offered, matched, games = [] } = join;
    const protocol = negotiate(offered);
    if (!protocol) return refuseUpgrade(offered, unsupportedProtocol());
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server);
    this.#lifecycle.accept(this.#platform.wrap(server), identity, protocol, {
      matched,
      outdated: this.#differsFrom(games),
    });
    return new Response(null, { status: 101, webSocket: client, headers: { "Sec-WebSocket-Protocol": protocol } });
  }

  webSocketMessage(socket: WebSocket, data: ArrayBuffer | string): void {
    this.#platform.timekeeper.catchUp();
    this.#lifecycle.message(this.#platform.wrap(socket), typeof data === "string" ? data : new Uint8Array(data));
  }

  webSocketClose(socket: WebSocket): void {
    this.#platform.timekeeper.catchUp();
    const wrapped = this.#platform.wrap(socket);
    // Unanswered, the client would wait 10 s. Its own code cannot be echoed, since 1005 and 1006 may not be sent.
    wrapped.close(1000, "");
    this.#lifecycle.closed(wrapped);
  }

  webSocketError(socket: WebSocket): void {
    this.webSocketClose(socket);
  }

  alarm(): void {
    this.#platform.timekeeper.catchUp();
    this.#lifecycle.alarm();
  }

  async create(settings?: unknown, tags?: Tags): Promise<boolean> {
    this.#hearRequest();
    this.#checkName();
    const created = this.#lifecycle.create(settings, tags === undefined ? tags : checkTags(tags));
    if (!created) await this.#lifecycle.keep();
    await this.relist();
    return created;
  }

  async act(name: string, args?: unknown): Promise<unknown> {
    this.#hearRequest();
    this.#checkName();
    return this.#lifecycle.act(name, args ?? {});
  }

  /** The directory hears of the hold before the player does, so whatever the player does next finds it up to date. */
  async hold(match: Match, games: KnownGames, shard: string): Promise<HoldAnswer> {
    this.#hearRequest();
    const before = this.#differsFrom(games) ? this.#lifecycle.listing() : undefined;
    if (before && !before.playerIds.includes(match.playerId)) return "outdated";
    const held = this.#lifecycle.hold(match);
    await this.relist(shard);
    return held ? "held" : "declined";
  }

  async deliver(batch: unknown): Promise<unknown> {
    this.#platform.timekeeper.catchUp();
    return this.#lifecycle.deliver(batch);
  }

  #hearRequest(): void {
    this.#platform.timekeeper.catchUp();
    this.#lifecycle.post.depth.hear();
  }

  /** After a deploy, a busy object goes on with its old code for a while (DP1). */
  #differsFrom(games: KnownGames): boolean {
    const { game, $: config } = this.#rules ?? NO_RULES;
    const versions = games.filter(([name]) => name === game.name);
    return versions.length > 0 && !versions.some(([, fingerprint]) => fingerprint === config.fingerprint);
  }

  async relist(shard?: string): Promise<void> {
    this.#lifecycle.post.depth.hearUnlessDeeper();
    await this.#listing?.publish(this.#lifecycle.listing(), shard);
  }

  /** A stub can be had for any name or id, but no URL leads to a room under one that is not canonical. */
  #checkName(): void {
    const { name } = this.#platform;
    if (name !== "" && canonicalRoomName(name) === name) return;
    throw new RoomError(
      "invalid_room_name",
      `Get a room's stub with getByName(name.normalize()), not by ${show(name)}.`,
    );
  }
}
