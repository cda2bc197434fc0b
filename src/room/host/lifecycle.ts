import { messageOf, RoomError } from "../../base/errors.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import type { TravelNotice } from "../../protocol/frames.ts";
import type { Identity, Subprotocol } from "../../protocol/handshake.ts";
import { suits, type Tags } from "../../protocol/listing.ts";
import type { Hello, Message } from "../../protocol/messages.ts";
import { encodeSchemaOffer } from "../../protocol/wire-1/frames.ts";
import { Store } from "../../storage/store.ts";
import { holdsUpload } from "../../storage/upload-parts.ts";
import type { Rules } from "../api/define-room.ts";
import type { RoomFacade } from "../api/room.ts";
import { NO_RULES } from "../api/rules-for.ts";
import type { Config } from "../core/config.ts";
import type { Listing, Platform, Socket } from "../core/platform.ts";
import { restarting } from "../core/refusals.ts";
import { readSummary } from "../persistence/parking.ts";
import { readStoredRoom } from "../persistence/recovery.ts";
import type { Summary } from "../persistence/stored.ts";
import { Holds } from "../players/holds.ts";
import {
  attach,
  attachmentOf,
  dismiss,
  dismissStray,
  type JoinTerms,
  Travelled,
  type Waiting,
} from "../players/sockets.ts";
import type { Inspector } from "./admin/inspector.ts";
import { alarmTime, heardAtMs, retryTime, silence } from "./alarm.ts";
import { type Creation, createRoom, loadRoom } from "./boot.ts";
import { Gate } from "./gate.ts";
import { PostOffice } from "./post-office.ts";
import type { Surroundings, WiredRoom } from "./wiring.ts";

/** A request for a seat. With `create`, the room is made if there is none. */
export interface Match {
  playerId: string;
  tags: Tags;
  create?: { settings: unknown };
}

/** A room's entry points, in whatever state it is. It is the lifecycle table of docs/architecture.md, column by column. */
export class Lifecycle {
  readonly holds: Holds;
  readonly post: PostOffice;
  private current: WiredRoom | undefined;
  /** Whether the last try at opening the room was refused, as it will be until someone deploys, restores or resets. */
  private refused = false;
  private readonly config: Config;
  /** False for a name that the Worker has no rules for. */
  private readonly hasRules: boolean;
  private readonly platform: Platform;
  private readonly gate: Gate;
  private readonly disputing = new WeakSet<Socket>();

  constructor(rules: Rules | undefined, platform: Platform) {
    this.config = (rules ?? NO_RULES).$;
    this.hasRules = rules !== undefined;
    this.platform = platform;
    this.holds = new Holds(platform);
    this.post = new PostOffice(platform);
    this.gate = new Gate(platform, this.config.limits, this.config.maxPlayers);
  }

  /** Undefined while the room is absent or hibernated. */
  get loaded(): WiredRoom | undefined {
    return this.current;
  }

  /** A new socket loads nothing until it says hello, so one that was closed meanwhile leaves no seat. */
  accept(socket: Socket, identity: Identity, protocol: Subprotocol, terms: JoinTerms = {}): void {
    attach(socket, { stage: "waiting", openedAtMs: this.platform.now(), identity, protocol, ...terms });
    this.gate.expectHello(socket);
  }

  message(socket: Socket, data: Uint8Array | string): void {
    // Reading an attachment is slow, and a connection has all that is needed of it.
    const connection = this.current?.connections.on(socket);
    const known = connection ? ({ stage: "seated", protocol: connection.protocol } as const) : attachmentOf(socket);
    if (!known) {
      dismissStray(socket);
      return;
    }
    try {
      const message = this.gate.read(socket, known.protocol, data);
      if (known.stage === "waiting") this.greet(socket, known, message);
      else this.open().receiver.message(socket, message);
    } catch (error) {
      this.drop(socket, this.explain(error));
    }
  }

  private greet(socket: Socket, waiting: Waiting, hello: Message, isSettled = false): void {
    const { identity, protocol, matched, outdated = false } = waiting;
    const { autoCreate, wires } = this.config;
    const { schema, fingerprint } = wires[protocol];
    if (hello.kind === "leave") throw new RoomError("left");
    if (hello.kind !== "hello") throw new RoomError("bad_message", "The first message has to be a hello.");
    if (this.disputing.has(socket)) throw new RoomError("bad_message", "The hello has not been answered yet.");
    const notice = this.post.forwards.noticeFor(identity.playerId, hello);
    // A client that cannot follow would never find out that a forward leads nowhere.
    const doubts = ROOM_CODECS[protocol].travels ? notice?.ticket === hello.staleTicket : !hello.resume;
    if (notice && (isSettled || !doubts)) throw new Travelled(notice);
    if (notice) {
      this.dispute(socket, waiting, hello, notice);
      return;
    }
    this.checkRules();
    if ((hello.fingerprint ?? fingerprint) !== fingerprint) {
      // The client judges whether it can play, before it has a seat or has displaced one that can.
      socket.send(encodeSchemaOffer(schema, fingerprint, outdated));
      return;
    }
    this.gate.release(socket);
    if ((hello.resume || hello.forwarded) && !this.exists()) throw new RoomError("room_closed", "The room has closed.");
    // A match's room that has been erased meanwhile would come back without its tags, and nobody else would find it.
    if (autoCreate && !hello.resume && !matched) this.createIfAbsent({ settings: hello.settings, provisional: true });
    this.open().receiver.hello(socket, hello);
  }

  /** The forward may lead to no seat. The hello waits, within its deadline, while the room finds out. */
  private dispute(socket: Socket, waiting: Waiting, hello: Hello, notice: TravelNotice): void {
    const goOn = (settle: () => void) => {
      this.disputing.delete(socket);
      if (attachmentOf(socket)?.stage !== "waiting") return;
      try {
        settle();
        this.greet(socket, waiting, hello, true);
      } catch (error) {
        this.drop(socket, this.explain(error));
      }
    };
    this.disputing.add(socket);
    void this.post
      .checkForward(waiting.identity.playerId, notice)
      .then((settle) => this.platform.setTimer(() => goOn(settle), 0));
  }

  /** The socket has closed or failed. What it sent before that still takes effect. */
  closed(socket: Socket): void {
    this.drop(socket);
  }

  private drop(socket: Socket, error?: RoomError): void {
    const attachment = attachmentOf(socket);
    const seated = attachment?.stage === "seated";
    this.gate.release(socket);
    if (error) dismiss(socket, error);
    else socket.writeAttachment(null);
    (seated ? this.attempt(() => this.open()) : this.current)?.receiver.closed(socket, error);
    if (attachment?.stage === "waiting") this.attempt(() => this.releaseHold(attachment.identity.playerId));
  }

  /** Holds a seat for a matched player, if the room has one and suits the match (MM1). A parked room stays unloaded. */
  hold({ playerId, tags, create }: Match): boolean {
    const made = create !== undefined && this.createIfAbsent({ settings: create.settings, tags, provisional: true });
    // Only opening it tells whether a room that an earlier deploy stored can be played in.
    if (!this.current && !this.refused) this.attempt(() => this.awaitsUpgrade() && this.open());
    const listing = this.listing();
    if (!listing || listing.closed || !(made || suits(listing.tags, tags))) return false;
    const hold = made && !listing.open ? "maker" : "held";
    return listing.playerIds.includes(playerId) || this.holds.grant(playerId, listing, hold);
  }

  private releaseHold(playerId: string): void {
    if (!this.holds.take(playerId)) return;
    const listing = this.listing();
    if (listing) this.platform.list?.(listing);
    if (this.current?.metadata.isProvisional) this.current.pacer.wake();
  }

  /** Drops the silent, and loads the room only if that, a deadline or a crash has left it something to do. */
  alarm(): void {
    const { platform, config } = this;
    const nowMs = platform.now();
    let connected = 0;
    this.post.depth.hear(0);
    if (this.attempt(() => this.exists()) === false) this.post.sweep();
    for (const socket of platform.sockets()) {
      const heardMs = heardAtMs(socket);
      if (heardMs === undefined) continue;
      if (nowMs - Math.max(heardMs, this.gate.heardAtMs(socket)) < config.limits.silenceMs) connected++;
      else this.drop(socket, silence());
    }
    const summary = this.current ? undefined : this.attempt(() => this.summary());
    if (summary && summary.dueAtMs > nowMs && summary.connected === connected) {
      const atMs = alarmTime(platform, summary.dueAtMs, connected);
      if (atMs < Infinity) platform.setAlarm(atMs);
    } else {
      // The alarm is spent, and without another the room's deadlines would wait for a visitor.
      const retry = (refused: RoomError) => platform.setAlarm(retryTime(refused, nowMs));
      this.attempt(() => this.open(), retry)?.pacer.alarmWentOff();
    }
  }

  /** Returns false, and changes nothing, if there is a room already. */
  create(settings?: unknown, tags?: Tags): boolean {
    return this.createIfAbsent({ settings, tags });
  }

  /** Resolves once it is stored that the room is not provisional. Only one that may be is loaded for that. */
  async keep(): Promise<void> {
    const room = this.current ?? this.attempt(() => (this.summary()?.provisional === false ? undefined : this.open()));
    if (room?.metadata.isProvisional) await room.actions.perform(() => {});
  }

  private createIfAbsent(creation: Creation): boolean {
    if (this.current) return false;
    this.checkRules();
    const store = new Store(this.platform.sql);
    if (store.boot) return false;
    this.start(createRoom(this.surroundings(store), creation));
    return true;
  }

  /** Runs one of the rules' actions in the next tick, and settles after that tick's commit. */
  async act(name: string, args: unknown, by: "action" | "admin" = "action"): Promise<unknown> {
    return this.open().actions.act(name, args, by);
  }

  /** The same, for the admin API's own handlers. */
  async perform<T>(name: string, handler: (room: RoomFacade) => T): Promise<T> {
    const { actions, room } = this.open();
    return actions.perform(() => handler(room), name);
  }

  /** Takes a batch of letters from another room, and replies once the answers are stored (XR1). Or tells it where a player is. */
  deliver(call: unknown): Promise<unknown> {
    return this.post.receive(call, {
      config: this.hasRules ? this.config : undefined,
      exists: () => this.exists(),
      listing: () => this.listing(),
      create: (settings) => void this.createIfAbsent({ settings, provisional: true }),
      open: () => this.open(),
    });
  }

  inspect(): Inspector {
    return this.open().inspector;
  }

  /** Has a room that is in memory store its volatile fields. One that is not stays unloaded, so even a refused one works. */
  async storeEverything(): Promise<void> {
    const { current } = this;
    if (current?.persister.behind) await current.actions.perform(() => current.persister.demandCheckpoint());
  }

  /** Takes the room out of memory for work that needs the space. If that throws, the room comes back, with snapshots. */
  async whileUnloaded(work: () => void): Promise<void> {
    // A room that is closing takes no action, and has nothing left to store.
    await this.storeEverything().catch(() => {});
    this.forget(restarting());
    try {
      work();
    } catch (error) {
      this.attempt(() => this.open());
      throw error;
    }
  }

  /** Loads the room if need be. Throws `not_found` when there is none, or why what is stored cannot be opened. */
  open(): WiredRoom {
    this.checkRules();
    try {
      return this.current ?? this.start(loadRoom(this.surroundings(new Store(this.platform.sql))));
    } catch (error) {
      this.refused = error instanceof RoomError && OPERATOR_FAULTS.includes(error.code);
      throw error;
    }
  }

  /** A parked room answers without being loaded. One that does not open takes no matches. */
  listing(): Listing | undefined {
    if (this.current) return this.current.lister.listing;
    const listing = this.attempt(() => this.summary()?.listing ?? this.open().lister.listing);
    return listing && this.refused ? { ...listing, open: false } : listing;
  }

  /** Stops the loaded room for good, without writing. Those who wait for an action are given `error`. */
  forget(error: RoomError): void {
    this.current?.pacer.stop();
    this.current?.transaction.retire();
    this.current?.actions.abandon(error);
    this.current?.tasks.abandon();
    this.current?.mailbox.abandon(error);
    this.current?.courier.abandon();
    this.current?.caches.forget();
    this.current = undefined;
  }

  /** Forgets the loaded room, and closes every socket. */
  unload(error: RoomError): void {
    this.forget(error);
    for (const socket of this.platform.sockets()) {
      this.gate.release(socket);
      if (attachmentOf(socket)) dismiss(socket, error);
    }
  }

  checkRules(): void {
    if (!this.hasRules) throw new RoomError("not_found", "This game has no room of that name.");
  }

  private exists(): boolean {
    return this.current !== undefined || new Store(this.platform.sql).boot !== undefined;
  }

  private awaitsUpgrade(): boolean {
    const store = new Store(this.platform.sql);
    return store.boot !== undefined && readStoredRoom(store, this.config).definition !== undefined;
  }

  private summary(): Summary | undefined {
    return readSummary(new Store(this.platform.sql));
  }

  private surroundings(store: Store): Surroundings {
    const endings = { finished: () => this.erase(store), failed: (cause: unknown) => this.fail(cause) };
    return { config: this.config, platform: this.platform, store, holds: this.holds, post: this.post, endings };
  }

  private start(wired: WiredRoom): WiredRoom {
    wired.pacer.start();
    this.current = wired;
    this.refused = false;
    return wired;
  }

  private erase(store: Store): void {
    // `onPark` may still read the tables.
    this.current?.pacer.stop();
    store.erase();
    this.holds.clear();
    const unused = this.current?.metadata.isProvisional;
    this.current?.log.write("info", unused ? "abandoned" : "closed");
    this.forget(new RoomError("room_closed", "The room has closed."));
    // A stranger's join must not undo a restore that is on its way.
    if (unused && holdsUpload(this.platform.sql)) this.post.awaitExpiry();
    else this.post.freeStorage();
  }

  private fail(cause: unknown): void {
    const fenced = cause instanceof RoomError && cause.code === "fenced";
    this.log(fenced ? "fenced" : "reset", cause);
    this.unload(restarting());
    this.platform.reset(messageOf(cause));
  }

  /**
   * Runs work for an entry point that has no caller to tell. If it fails, the room is unloaded and its sockets are told
   * why.
   */
  private attempt<T>(work: () => T, onRefused?: (refused: RoomError) => void): T | undefined {
    try {
      return work();
    } catch (error) {
      const refused = this.explain(error);
      if (refused.code === "not_found") return undefined;
      this.unload(refused);
      onRefused?.(refused);
      return undefined;
    }
  }

  /** What a client is told of an exception. One that is the operator's to mend is logged too. */
  private explain(error: unknown): RoomError {
    if (!(error instanceof RoomError) || OPERATOR_FAULTS.includes(error.code)) this.log("refused", error);
    return error instanceof RoomError ? error : new RoomError("internal", "The room failed. Its log has the cause.");
  }

  private log(event: string, error: unknown): void {
    const code = error instanceof RoomError ? error.code : undefined;
    // A `migrate` that threw is the cause of its `RoomError`.
    const thrown = code ? Object(error).cause : error;
    this.platform.log({ event, level: "error", code, message: messageOf(error), stack: Object(thrown).stack }, thrown);
  }
}

const OPERATOR_FAULTS = ["corrupt", "newer_format", "newer_version", "needs_migration", "migration_failed"];
