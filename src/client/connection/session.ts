// One call of `join`: a seat that is kept across sockets. Each socket starts with a hello and gets a snapshot, after
// which the client sends again its input and all of its unanswered calls, so a reconnect needs no other recovery.
import { RoomError, show } from "../../base/errors.ts";
import { type Frame, fingerprintOf, type SchemaOffer, type Welcome } from "../../protocol/frames.ts";
import type { Credentials } from "../../protocol/handshake.ts";
import { encodeHeld } from "../../protocol/held-chunks.ts";
import { checkCompatible } from "../../schema/compatibility.ts";
import type { AnyMove } from "../../schema/game.ts";
import type { Game } from "../../schema/infer.ts";
import { byName, publicSchema, type Schema } from "../../schema/spec.ts";
import { checkSomeFields } from "../../schema/values.ts";
import { InputHistory } from "../prediction/input-history.ts";
import { PlaybackClock } from "../prediction/playback-clock.ts";
import { stepAt } from "../prediction/prediction.ts";
import { Presenter } from "../prediction/presenter.ts";
import { Replica } from "../replica/replica.ts";
import type { Status } from "../replica/signals.ts";
import { Calls } from "./calls.ts";
import { EventQueue } from "./event-queue.ts";
import type { Host } from "./host.ts";
import { Outbox } from "./outbox.ts";
import { Transport } from "./transport.ts";

/** After these, trying again cannot help. */
const FINAL = [
  "replaced",
  "kicked",
  "seat_expired",
  "room_closed",
  "schema_mismatch",
  "unsupported_protocol",
  "forbidden_origin",
];
/** A token function gets this many tries at giving a token that is accepted. */
const TOKEN_TRIES = 3;
/** A join whose snapshot has begun to stream goes on through this many lost sockets and failed attempts. */
const JOIN_LOSSES = 8;

/** `JoinOptions`, without a game's types. */
interface SessionOptions {
  name?: string;
  token?: string | (() => string | Promise<string>);
  guestKey?: string;
  args?: unknown;
  settings?: unknown;
  move?: AnyMove;
}

export interface Stats {
  bytesIn: number;
  bytesOut: number;
  rttMs: number;
  snapshots: number;
  /** How often the room disagreed with the prediction. */
  corrections: number;
  /** Frames, records and events that were not applied, by reason. */
  rejected: Record<string, number>;
}

export class Session {
  readonly replica: Replica;
  readonly presenter: Presenter;
  private current: Status | "joining" = "joining";
  /** Why it is closed. */
  private closeReason: RoomError | undefined;
  private snapshots = 0;
  private fingerprint: number;
  private connectionEpoch = 0;
  private refusals = 0;
  private joinLosses = 0;
  private lastLoss = "";
  private cancelExpiry: (() => void) | undefined;
  private readonly playback = new PlaybackClock();
  private readonly inputs: InputHistory;
  private readonly calls: Calls;
  private readonly events: EventQueue;
  private readonly transport: Transport;
  private readonly outbox: Outbox;
  private readonly firstSnapshot = Promise.withResolvers<void>();
  private readonly host: Host;
  private readonly schema: Schema;
  private readonly options: SessionOptions;
  private readonly clockMs: () => number;
  private readonly stopWatching: (() => void) | undefined;

  constructor({ $: game }: Game, host: Host, options: SessionOptions) {
    checkSomeFields(game.joinArgs, options.args, "args");
    checkSomeFields(game.settings, options.settings, "settings");
    const startedAtMs = host.now();
    this.host = host;
    this.options = options;
    this.clockMs = () => host.now() - startedAtMs;
    this.schema = publicSchema(game.schema);
    this.fingerprint = fingerprintOf(this.schema);
    this.inputs = new InputHistory(this.schema.input);
    this.calls = new Calls(this.schema);
    this.replica = new Replica(this.schema, game.materials, {
      applied: (frame) => this.applied(frame),
      resync: () => this.transport.send({ kind: "resync", held: this.heldChunks() }),
      drawnTick: () => this.playback.drawnTick,
    });
    this.events = new EventQueue(
      (error) => this.replica.announcer.report(error),
      () => this.replica.count("unhandled_event"),
    );
    this.transport = new Transport(host, () => this.credentials(), {
      open: () => {
        this.connectionEpoch = this.replica.connect();
        this.sayHello();
      },
      message: (bytes) => this.receive(bytes),
      lost: (error) => this.lost(error),
      roundTrip: (rttMs) => this.playback.hearRoundTrip(rttMs),
    });
    const { replica, playback, inputs, calls, events, transport, clockMs } = this;
    this.presenter = new Presenter({
      replica,
      playback,
      inputs,
      move: options.move,
      localMs: () => host.now(),
      clockMs,
    });
    this.outbox = new Outbox({ host, clockMs, replica, playback, inputs, calls, events, transport });
    this.stopWatching = host.onHidden?.(() => this.setInput(inputs.defaults));
    void transport.connect();
  }

  /** Resolves when the first snapshot is whole. */
  get joined(): Promise<void> {
    return this.firstSnapshot.promise;
  }

  get status(): Status | "joining" {
    return this.current;
  }

  get stats(): Stats {
    const { transport, playback, snapshots, presenter, replica } = this;
    const { bytesIn, bytesOut } = transport;
    const { corrections } = presenter;
    return { bytesIn, bytesOut, rttMs: playback.rttMs, snapshots, corrections, rejected: { ...replica.rejected } };
  }

  /** Throws if the call cannot be made. */
  call(name: string, args: unknown): Promise<unknown> {
    const { welcome } = this.replica;
    if (this.closeReason || !welcome) throw this.closeReason;
    const answer = this.calls.add(name, args, this.playback.viewTick(this.host.now()), welcome.limits);
    this.outbox.flush();
    return answer;
  }

  /** Input holds from the step after the one being drawn, so what is on the screen never jumps. */
  setInput(values: unknown): void {
    const { playback, inputs } = this;
    const { welcome } = this.replica;
    if (!welcome || this.current === "closed") return;
    const step = stepAt(this.clockMs(), playback.tickMs) + 1;
    inputs.set(values, step, playback.viewTick(this.host.now()), welcome.limits.messageBytes);
    if (inputs.hasUnsent) this.outbox.inputChanged();
  }

  onEvent(name: string, handler: (payload: never) => void): () => void {
    const { events } = this;
    if (!byName(this.schema.events, name)) throw new RoomError("unknown_event", `The game has no event ${show(name)}.`);
    const before = events.handled(this.clockMs());
    const unsubscribe = events.on(name, handler);
    if (events.handled(this.clockMs()) > before) this.outbox.acknowledge();
    return unsubscribe;
  }

  /** Resolves once the room has been told, or after a short wait. */
  leave(): Promise<void> {
    this.giveUpSeat();
    return this.transport.drained();
  }

  private credentials(): Credentials | Promise<Credentials> {
    const { token, guestKey } = this.options;
    if (typeof token !== "function") return { token, guestKey };
    return Promise.resolve(token()).then((fresh) => ({ token: fresh }));
  }

  private heldChunks(): Uint8Array {
    const { terrain, welcome } = this.replica;
    return encodeHeld(terrain.versions, (welcome?.limits.messageBytes ?? 0) / 2);
  }

  private sayHello(): void {
    const { welcome } = this.replica;
    const { name, args, settings, move } = this.options;
    const who = welcome
      ? { resume: { instance: welcome.instance, client: welcome.client }, held: this.heldChunks() }
      : { args, settings };
    const { fingerprint } = this;
    const clockMs = Math.floor(this.clockMs());
    this.transport.send({ kind: "hello", fingerprint, name, ...who, predicts: !!move, clockMs });
  }

  private receive(bytes: Uint8Array): void {
    const { replica, host } = this;
    try {
      const frame = this.transport.decodeFrame(bytes);
      if (frame?.kind === "schema") this.considerSchema(frame);
      else if (frame) replica.receive(frame, this.connectionEpoch, host.now());
    } catch (error) {
      if (error instanceof RoomError && error.code === "schema_mismatch") this.giveUpSeat(error);
      else replica.resync("bad_frame");
    }
    this.watchExpiry();
  }

  private watchExpiry(): void {
    const { replica, host } = this;
    if (replica.deadlineMs === Infinity || this.cancelExpiry || this.current === "closed") return;
    this.cancelExpiry = host.setTimer(() => {
      this.cancelExpiry = undefined;
      replica.expire(host.now());
      this.watchExpiry();
    }, replica.deadlineMs - host.now());
  }

  private considerSchema({ schema, fingerprint }: SchemaOffer): void {
    if (fingerprint === this.fingerprint) return;
    checkCompatible(this.schema, schema);
    this.fingerprint = fingerprint;
    this.sayHello();
  }

  /** The replica shows the frame by now, so callbacks, events and results all find its entities (CM3, CM5). */
  private applied(frame: Frame): void {
    const { welcome, announcer, streaming } = this.replica;
    if (!welcome || this.current === "closed") return;
    const { kind, results, events, notes } = frame;
    const joining = this.current === "joining" && (streaming || kind === "changes");
    this.presenter.follow(frame, welcome.tickRate);
    if (results) this.calls.settle(results, welcome.schema, kind === "snapshot" && streaming);
    if (kind === "snapshot") this.snapshotBegan(welcome);
    if (kind === "snapshot" ? !streaming : notes?.remaining === 0) this.snapshotEnded();
    announcer.flush();
    if (events) this.events.receive(events, welcome.schema, this.schema, this.clockMs(), joining);
    this.outbox.acknowledge();
  }

  /** From here on the room takes input and commands. */
  private snapshotBegan({ limits }: Welcome): void {
    this.snapshots++;
    this.refusals = 0;
    this.transport.established();
    this.inputs.sendAgain();
    this.calls.sendAgain(limits);
    this.outbox.open(limits);
  }

  private snapshotEnded(): void {
    this.calls.releaseWithheld();
    if (this.current === "reconnecting") this.replica.announcer.queue("status", "connected");
    this.current = "connected";
    this.firstSnapshot.resolve();
  }

  private lost(error: RoomError): void {
    const tries = typeof this.options.token === "function" ? TOKEN_TRIES : 1;
    const refused = error.code === "unauthorized" && ++this.refusals >= tries;
    const joinFailed = this.current === "joining" && (!this.replica.welcome || ++this.joinLosses > JOIN_LOSSES);
    if (joinFailed || refused || FINAL.includes(error.code)) {
      this.close(error);
      return;
    }
    const { announcer } = this.replica;
    this.outbox.close();
    // The next socket brings a snapshot anyway, and has to begin with its hello.
    this.cancelExpiry?.();
    this.cancelExpiry = undefined;
    this.transport.retry();
    if (this.current === "joining") return;
    // A room that refuses to open may be mended by a deploy, so the client keeps trying, and says why it has to.
    const news = this.current === "connected" || (error.code !== "unreachable" && error.code !== this.lastLoss);
    if (news) announcer.queue("status", "reconnecting", error);
    this.lastLoss = error.code;
    this.current = "reconnecting";
    announcer.flush();
  }

  /** The commands that can still be sent go first. */
  private giveUpSeat(error?: RoomError): void {
    if (this.current === "closed") return;
    this.outbox.flush();
    this.transport.send({ kind: "leave" });
    this.close(error);
  }

  private close(error: RoomError | undefined): void {
    const { announcer, entities } = this.replica;
    this.current = "closed";
    this.closeReason = error ?? new RoomError("left", "This client has left the room.");
    this.outbox.close();
    this.transport.abandon();
    this.cancelExpiry?.();
    this.stopWatching?.();
    this.calls.abandon(this.closeReason);
    this.firstSnapshot.reject(this.closeReason);
    if (error?.code === "room_closed") entities.despawnAll("room_closed");
    announcer.queue("status", "closed", error);
    announcer.flush();
  }
}
