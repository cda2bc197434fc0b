import { isValues } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";
import { encodeSchemaOffer } from "../protocol/frames.ts";
import type { Identity } from "../protocol/handshake.ts";
import type { Tags } from "../protocol/listing.ts";
import type { Message } from "../protocol/messages.ts";
import { refTo } from "../schema/values.ts";
import { Store } from "../storage/store.ts";
import { Authority } from "./authority.ts";
import { type Booted, createRoom, loadRoom } from "./boot.ts";
import { Handle } from "./entities/handle.ts";
import { Gate } from "./gate.ts";
import { readSummary } from "./persistence/parking.ts";
import type { Listing, Platform, Socket } from "./platform.ts";
import { receive } from "./players/receiving.ts";
import { admit, hangUp, startGrace } from "./players/seating.ts";
import { attach, attachmentOf, dismiss, dismissStray } from "./players/sockets.ts";
import type { Config, Rules } from "./rules.ts";
import type { RoomState } from "./state.ts";
import { runAction } from "./timers.ts";
import { alarmTime, heardAtMs, retryTime, silence } from "./watchdog.ts";

/** A room's entry points, in whatever state it is. It is the lifecycle table of docs/architecture.md, column by column. */
export class Lifecycle {
  /** Undefined while the room is absent or hibernated. */
  authority: Authority | undefined;
  private readonly config: Config;
  private readonly platform: Platform;
  private readonly gate: Gate;

  constructor(rules: Rules, platform: Platform) {
    this.config = rules.$;
    this.platform = platform;
    this.gate = new Gate(platform, rules.$.limits, rules.$.maxPlayers);
  }

  /** A new socket loads nothing until it says hello, so one that was closed meanwhile leaves no seat. */
  accept(socket: Socket, identity: Identity): void {
    attach(socket, { stage: "waiting", openedAtMs: this.platform.now(), identity });
    this.gate.expectHello(socket);
  }

  message(socket: Socket, data: Uint8Array | string): void {
    const stage = this.authority?.state.connections.has(socket) ? "seated" : attachmentOf(socket)?.stage;
    if (!stage) {
      dismissStray(socket);
      return;
    }
    try {
      const message = this.gate.read(socket, data);
      if (stage === "waiting") {
        this.greet(socket, message);
        return;
      }
      const { state } = this.open();
      const connection = state.connections.get(socket);
      state.counters.messagesReceived++;
      if (connection) receive(state, connection, message);
    } catch (error) {
      this.drop(socket, this.explain(error));
    }
  }

  private greet(socket: Socket, hello: Message): void {
    const { schema, fingerprint, autoCreate } = this.config;
    if (hello.kind === "leave") throw new RoomError("left");
    if (hello.kind !== "hello") throw new RoomError("bad_message", "The first message has to be a hello.");
    if ((hello.fingerprint ?? fingerprint) !== fingerprint) {
      // The client judges whether it can play, before it has a seat or has displaced one that can.
      socket.send(encodeSchemaOffer(schema, fingerprint));
      return;
    }
    this.gate.release(socket);
    if (hello.resume && !this.exists()) throw new RoomError("room_closed", "The room has closed.");
    if (autoCreate && !hello.resume) this.create(hello.settings);
    const { state } = this.open();
    const arrivedAtMs = this.platform.now();
    state.post(() => admit(state, socket, hello, arrivedAtMs));
  }

  /** The socket has closed or failed. What it sent before that still takes effect. */
  closed(socket: Socket): void {
    this.drop(socket);
  }

  private drop(socket: Socket, error?: RoomError): void {
    const seated = attachmentOf(socket)?.stage === "seated";
    this.gate.release(socket);
    if (error) dismiss(socket, error);
    else socket.writeAttachment(null);
    const state = seated ? this.tryOpen()?.state : this.authority?.state;
    if (error) state?.reject(error.code);
    const connection = state?.connections.get(socket);
    if (!state || !connection) return;
    if (error) hangUp(state, connection);
    state.post(() => {
      hangUp(state, connection);
      if (state.seats.get(connection.seat.id) === connection.seat) startGrace(state, connection.seat);
    });
  }

  /** Drops the silent, and loads the room only if that, a deadline or a crash has left it something to do. */
  alarm(): void {
    const { platform, config } = this;
    const nowMs = platform.now();
    let connected = 0;
    for (const socket of platform.sockets()) {
      const heardMs = heardAtMs(socket);
      if (heardMs === undefined) continue;
      if (nowMs - Math.max(heardMs, this.gate.heardAtMs(socket)) < config.limits.silenceMs) connected++;
      else this.drop(socket, silence());
    }
    const summary = this.authority ? undefined : this.attempt(() => this.summary());
    if (summary && summary.dueAtMs > nowMs && summary.connected === connected) {
      const atMs = alarmTime(platform, summary.dueAtMs, connected);
      if (atMs < Infinity) platform.setAlarm(atMs);
    } else {
      // The alarm is spent, and without another the room's deadlines would wait for a visitor.
      const retry = (refused: RoomError) => platform.setAlarm(retryTime(refused, nowMs));
      this.attempt(() => this.open(), retry)?.alarm();
    }
  }

  /** Returns false, and changes nothing, if there is a room already. */
  create(settings?: unknown, tags?: Tags): boolean {
    if (this.authority) return false;
    const store = new Store(this.platform.sql);
    if (store.boot) return false;
    this.start(createRoom(this.config, this.platform, store, settings, tags));
    return true;
  }

  act(name: string, args: unknown): Promise<unknown> {
    return this.perform((state) => plain(runAction(state, name, args)));
  }

  /** As an action in the next tick. It settles after that tick's commit. */
  async perform<T>(run: (state: RoomState) => T): Promise<T> {
    return this.open().perform(run);
  }

  /** Loads the room if need be. Throws `not_found` when there is none, or why what is stored cannot be opened. */
  open(): Authority {
    return this.authority ?? this.start(loadRoom(this.config, this.platform, new Store(this.platform.sql)));
  }

  /** A parked room answers without being loaded. */
  listing(): Listing | undefined {
    return this.authority?.listing() ?? this.attempt(() => this.summary()?.listing ?? this.open().listing());
  }

  /** Forgets the loaded room without writing, and closes every socket. */
  unload(error: RoomError): void {
    this.authority?.stop(error);
    this.authority = undefined;
    for (const socket of this.platform.sockets()) {
      this.gate.release(socket);
      if (attachmentOf(socket)) dismiss(socket, error);
    }
  }

  private exists(): boolean {
    return this.authority !== undefined || new Store(this.platform.sql).boot !== undefined;
  }

  private summary() {
    const store = new Store(this.platform.sql);
    return store.boot?.parked ? readSummary(store) : undefined;
  }

  private start(booted: Booted): Authority {
    this.authority = new Authority(booted, (cause) => (cause === undefined ? this.free() : this.fail(cause)));
    return this.authority;
  }

  private free(): void {
    this.authority?.stop(new RoomError("room_closed", "The room has closed."));
    this.authority = undefined;
    this.platform.freeStorage();
  }

  private fail(cause: unknown): void {
    const fenced = cause instanceof RoomError && cause.code === "fenced";
    this.log(fenced ? "fenced" : "reset", cause);
    this.unload(new RoomError("restarted", "The room is restarting."));
    this.platform.reset(messageOf(cause));
  }

  private tryOpen(): Authority | undefined {
    return this.attempt(() => this.open());
  }

  /** For the entry points that have nobody to tell. */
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
    this.platform.log({
      event,
      level: "error",
      code,
      message: messageOf(error),
      stack: code ? undefined : Object(error).stack,
    });
  }
}

const OPERATOR_FAULTS = ["corrupt", "newer_format", "newer_version", "needs_migration", "migration_failed"];

/** An action's result as it can leave the room: an entity goes as its reference. */
function plain(value: unknown): unknown {
  if (value instanceof Handle) return refTo(value);
  if (Array.isArray(value)) return value.map(plain);
  const simple = isValues(value) && Object.getPrototypeOf(value) === Object.prototype;
  return simple ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)])) : value;
}
