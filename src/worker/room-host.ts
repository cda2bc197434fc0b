import { DurableObject } from "cloudflare:workers";
import type { DurableObjectState, WebSocket } from "@cloudflare/workers-types/index.ts";
import { RoomError, show } from "../base/errors.ts";
import { canonicalRoomName } from "../base/room-name.ts";
import { negotiate, PING, PONG, unsupportedProtocol } from "../protocol/handshake.ts";
import { checkTags, type Tags } from "../protocol/listing.ts";
import { Lifecycle } from "../room/host/lifecycle.ts";
import { type Env, ROOM_ORIGIN, type RoomStub, readJoinRequest } from "./bindings.ts";
import { errorResponse, refuseUpgrade } from "./http.ts";
import { ObjectPlatform } from "./platform.ts";
import type { RoomSetup } from "./registry.ts";
import { RoomAdmin } from "./room-admin.ts";
import { RoomListing } from "./room-listing.ts";

/** One room's Durable Object. It is constructed at every wake, so it loads nothing until an event needs it. */
export class RoomHost extends DurableObject<Env> implements RoomStub {
  readonly #platform: ObjectPlatform;
  readonly #lifecycle: Lifecycle;
  readonly #listing: RoomListing | undefined;
  readonly #admin: RoomAdmin;

  constructor(ctx: DurableObjectState, env: Env, { rules, shards }: RoomSetup) {
    super(ctx, env);
    const name = ctx.id.name ?? "";
    const listing = shards && new RoomListing(name, shards);
    this.#listing = listing;
    this.#platform = new ObjectPlatform(ctx, env, name);
    if (listing) this.#platform.list = (current) => void listing.publish(current);
    this.#lifecycle = new Lifecycle(rules, this.#platform);
    this.#admin = new RoomAdmin(rules, this.#platform, this.#lifecycle, this);
    this.#platform.onFree = () => this.#admin.endTransfers();
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
  }

  async fetch(request: Request): Promise<Response> {
    if (new URL(request.url).origin !== ROOM_ORIGIN) {
      return errorResponse(new RoomError("unauthorized", "A room takes requests only through createApp's routes."));
    }
    const join = readJoinRequest(request);
    if (!join) return this.#admin.answer(request);
    const { identity, offered } = join;
    const protocol = negotiate(offered);
    if (!protocol) return refuseUpgrade(offered, unsupportedProtocol());
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server);
    this.#lifecycle.accept(this.#platform.wrap(server), identity, protocol);
    return new Response(null, { status: 101, webSocket: client, headers: { "Sec-WebSocket-Protocol": protocol } });
  }

  webSocketMessage(socket: WebSocket, data: ArrayBuffer | string): void {
    this.#lifecycle.message(this.#platform.wrap(socket), typeof data === "string" ? data : new Uint8Array(data));
  }

  webSocketClose(socket: WebSocket): void {
    const wrapped = this.#platform.wrap(socket);
    // Unanswered, the client would wait 10 s. Its own code cannot be echoed, since 1005 and 1006 may not be sent.
    wrapped.close(1000, "");
    this.#lifecycle.closed(wrapped);
  }

  webSocketError(socket: WebSocket): void {
    this.webSocketClose(socket);
  }

  alarm(): void {
    this.#lifecycle.alarm();
  }

  async create(settings?: unknown, tags?: Tags): Promise<boolean> {
    this.#checkName();
    const created = this.#lifecycle.create(settings, tags === undefined ? tags : checkTags(tags));
    await this.relist();
    return created;
  }

  async act(name: string, args?: unknown): Promise<unknown> {
    this.#checkName();
    return this.#lifecycle.act(name, args ?? {});
  }

  async holdSeat(playerId: string, tags?: Tags): Promise<boolean> {
    return this.#listing?.hold(this.#lifecycle.listing(), playerId, tags) ?? false;
  }

  async relist(shard?: string): Promise<void> {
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
