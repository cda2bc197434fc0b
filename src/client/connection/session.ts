// One call of `join`: a seat that is kept across sockets. Each socket starts with a hello and gets a snapshot, after
// which the client sends again its input and all of its unanswered calls, so a reconnect needs no other recovery.

import { deferred } from "../../base/deferred.ts";
import { RoomError, show } from "../../base/errors.ts";
import type { Frame, TravelNotice, Welcome } from "../../protocol/frames.ts";
import type { Hello } from "../../protocol/messages.ts";
import type { Game } from "../../schema/infer.ts";
import { type AnyMove, checkFunctions, checkMotion } from "../../schema/prediction.ts";
import { byName, publicSchema, type Schema } from "../../schema/spec.ts";
import type { SharedHandler } from "../prediction/guess.ts";
import { InputHistory } from "../prediction/input-history.ts";
import { PlaybackClock } from "../prediction/playback-clock.ts";
import { Presenter } from "../prediction/presenter.ts";
import { stepAt } from "../prediction/steps.ts";
import { Replica } from "../replica/replica.ts";
import type { Status } from "../replica/signals.ts";
import { afterAbandoned, noteAbandoned } from "./abandoned-joins.ts";
import { limitsOnlyTheJoin, onAbort } from "./abort.ts";
import { Calls } from "./calls.ts";
import { ClockKeeper } from "./clock-keeper.ts";
import { EventQueue } from "./event-queue.ts";
import { Greeter, type Introduction } from "./greeter.ts";
import type { Host } from "./host.ts";
import { Journey } from "./journey.ts";
import { onlyRising } from "./progress.ts";
import { RetryPolicy } from "./retry-policy.ts";
import { Transport } from "./transport.ts";
import { UpdateSender } from "./update-sender.ts";

/** How long `leave` waits for the room. */
const LEAVE_MS = 5000;
/** A room takes no hello from a socket older than this, so by then an abandoned one can do no harm. */
const HELLO_MS = 10_000;

/** `JoinOptions`, without a game's types. */
interface SessionOptions extends Introduction {
  move?: AnyMove;
  motion?: unknown;
  predict?: unknown;
  signal?: AbortSignal;
  onProgress?(share: number): void;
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
  private connectionEpoch = 0;
  private departed = Promise.resolve();
  private lastLoss = "";
  private cancelExpiry: (() => void) | undefined;
  /** Whether `travel` has to be announced once the snapshot is whole. */
  private hasTravelled = false;
  private readonly journey = new Journey();
  private readonly playback = new PlaybackClock();
  private readonly inputs: InputHistory;
  private readonly calls: Calls;
  private readonly events: EventQueue;
  private readonly greeter: Greeter;
  private readonly retries: RetryPolicy;
  private readonly transport: Transport;
  private readonly sender: UpdateSender;
  private readonly clockKeeper: ClockKeeper;
  private readonly firstSnapshot = deferred();
  private readonly host: Host;
  private readonly schema: Schema;
  private readonly predicted: Pick<Hello, "predicts" | "ahead">;
  private readonly onProgress: (share: number) => void;
  private readonly clockMs: () => number;
  private readonly stopWatching: ((() => void) | undefined)[];

  constructor({ $: game }: Game, host: Host, options: SessionOptions) {
    const startedAtMs = host.now();
    const { move } = options;
    const motion = checkMotion(game, options.motion ?? {});
    const commands = checkFunctions<SharedHandler>(options.predict ?? {}, game.schema.commands, "predict");
    this.host = host;
    this.predicted = { predicts: !!move, ...(motion.size > 0 && { ahead: [...motion.keys()] }) };
    this.onProgress = onlyRising(options.onProgress);
    this.clockMs = () => host.now() - startedAtMs;
    this.schema = publicSchema(game.schema);
    this.inputs = new InputHistory(this.schema.input);
    this.calls = new Calls(this.schema);
    this.replica = new Replica(this.schema, game.materials, {
      applying: (frame) => this.applying(frame),
      applied: (frame) => this.applied(frame),
      resync: () => this.transport.send({ kind: "resync", held: this.greeter.heldChunks() }),
      drawnTick: () => this.playback.drawnTick,
    });
    this.events = new EventQueue(
      (error) => this.replica.announcer.report(error),
      () => this.replica.count("unhandled_event"),
    );
    this.greeter = new Greeter(this.schema, options, this.replica);
    this.retries = new RetryPolicy(typeof options.token === "function");
    const credentials = () => this.greeter.credentials(this.journey.room ?? host.roomName ?? "");
    this.transport = new Transport(host, credentials, {
      room: () => this.journey.room,
      open: (tags) => {
        this.connectionEpoch = this.replica.connect(tags);
        this.clockKeeper.socketOpened();
        this.sayHello();
      },
      message: (bytes) => this.receive(bytes),
      lost: (error) => this.lost(error),
      roundTrip: (rttMs) => this.playback.hearRoundTrip(rttMs),
      survived: () => this.clockKeeper.socketSurvived(this.current === "connected"),
    });
    const { replica, playback, inputs, calls, events, transport, clockMs } = this;
    const shared = { schema: game.schema, move, motion, commands };
    const renumber = (ratio: number) => {
      inputs.renumber(ratio);
      calls.renumber(ratio);
    };
    const localMs = () => host.now();
    this.presenter = new Presenter({ ...shared, replica, playback, inputs, localMs, clockMs, renumber });
    this.sender = new UpdateSender({ host, clockMs, replica, playback, inputs, calls, events, transport });
    this.clockKeeper = new ClockKeeper({ playback, sender: this.sender, replica, predicts: !!move || motion.size > 0 });
    this.stopWatching = [
      onAbort(options.signal, (reason) => this.abort(reason)),
      host.onHidden?.(() => this.setInput(inputs.defaults)),
      host.onWake?.((clockSlipped) => {
        this.clockKeeper.woke(clockSlipped);
        transport.wake();
      }),
    ];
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
    const corrections = presenter.prediction?.corrections ?? 0;
    return { bytesIn, bytesOut, rttMs: playback.rttMs, snapshots, corrections, rejected: { ...replica.rejected } };
  }

  /** Throws if the call cannot be made. */
  call(name: string, args: unknown): Promise<unknown> {
    const { welcome } = this.replica;
    if (this.closeReason || !welcome) throw this.closeReason;
    if (this.journey.isUnderway) return this.calls.refuseOnArrival(welcome.limits);
    if (this.replica.entities.isLeftBehind(args)) {
      throw new RoomError("stale_entity", `The arguments of ${show(name)} have an entity of a room that was left.`);
    }
    const { prediction } = this.presenter;
    const viewTick = this.playback.viewTick(this.host.now());
    const isGuessed = (id: number) => prediction?.hasSpawned(id) === true;
    const { command, answer } = this.calls.add(
      name,
      args,
      { viewTick, step: prediction?.predicts(name) ? this.nextStep : undefined, isGuessed },
      welcome.limits,
    );
    this.sender.flush();
    prediction?.guess(command);
    this.replica.announcer.flushUnlessBusy();
    return answer;
  }

  setInput(values: unknown): void {
    const { playback, inputs } = this;
    const { welcome } = this.replica;
    if (!welcome || this.current === "closed") return;
    if (this.replica.entities.isLeftBehind(values)) {
      throw new RoomError("stale_entity", "The input has an entity of a room that was left.");
    }
    inputs.set(values, this.nextStep, playback.viewTick(this.host.now()), welcome.limits.messageBytes);
    if (inputs.hasUnsent) this.sender.inputChanged();
  }

  onEvent(name: string, handler: (payload: never) => void): () => void {
    const { events } = this;
    if (!byName(this.schema.events, name)) throw new RoomError("unknown_event", `The game has no event ${show(name)}.`);
    const before = events.handled(this.clockMs());
    const unsubscribe = events.on(name, handler);
    if (events.handled(this.clockMs()) > before) this.sender.acknowledge();
    return unsubscribe;
  }

  /** Resolves once the seat is gone, or the room cannot be told. The commands that can still be sent go first. */
  leave(error?: RoomError, withinMs = LEAVE_MS): Promise<void> {
    if (this.current === "closed") return this.departed;
    this.sender.flush();
    this.departed = this.transport.leave(withinMs);
    this.close(error);
    return this.departed;
  }

  private abort(reason: unknown): void {
    const joining = this.current === "joining";
    if (!joining && limitsOnlyTheJoin(reason)) return;
    this.firstSnapshot.reject(reason);
    noteAbandoned(this.address, this.leave(undefined, joining ? HELLO_MS : LEAVE_MS));
  }

  /** Input and predicted calls take effect in the step after the one being drawn, so what is on the screen never jumps. */
  private get nextStep(): number {
    return stepAt(this.clockMs(), this.playback.tickMs) + 1;
  }

  private get address(): unknown {
    return this.host.address ?? this.host;
  }

  private sayHello(): void {
    const { connectionEpoch, greeter, transport } = this;
    const send = () => {
      if (connectionEpoch === this.connectionEpoch)
        transport.send(greeter.hello(this.journey, this.predicted, this.clockMs()));
    };
    if (this.replica.welcome) send();
    else afterAbandoned(this.address, send);
  }

  private receive(bytes: Uint8Array): void {
    const { replica, host } = this;
    try {
      const frame = this.transport.decodeFrame(bytes);
      if (!frame) return;
      if (frame.kind === "travel") this.travel(frame);
      else if (frame.kind !== "schema") replica.receive(frame, this.connectionEpoch, host.now());
      else if (this.greeter.accept(frame)) this.sayHello();
    } catch (error) {
      if (error instanceof RoomError && error.code === "schema_mismatch") void this.leave(error);
      else if (error instanceof RoomError && error.code === "room_outdated") this.transport.lose(error);
      else replica.resync("bad_frame");
    }
    this.watchExpiry();
  }

  /** The seat is in another room, or further on. All that is numbered for a seat starts again there (XR3). */
  private travel(notice: TravelNotice): void {
    const { journey, replica } = this;
    const { welcome } = replica;
    this.sender.close();
    if (welcome && !journey.isUnderway) {
      this.calls.leaveRoom(notice.results, welcome.schema);
      replica.entities.tieToRoom(this.events.leaveRoom());
      this.inputs.leaveRoom();
      this.presenter.prediction?.abandon("travelled");
      this.hasTravelled = true;
    }
    if (welcome) replica.expect(notice.room);
    if (journey.goOn(notice, welcome !== undefined)) this.transport.redial();
    else this.transport.lose(new RoomError("seat_expired", "The rooms keep sending this player on to each other."));
    replica.announcer.flush();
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

  private applying(frame: Frame): void {
    const { welcome } = this.replica;
    const keys = this.presenter.prediction?.beforeFrame(frame);
    if (!welcome || !keys?.size) return;
    this.calls.renameGuesses(keys, this.nextStep, welcome.limits);
  }

  /** The replica shows the frame by now, so callbacks, events and results all find its entities (CM3, CM5). */
  private applied(frame: Frame): void {
    const { welcome, announcer, streaming } = this.replica;
    if (!welcome || this.current === "closed") return;
    const { kind, results, events, notes } = frame;
    const joining = this.current === "joining" && (streaming || kind === "changes");
    const first = this.current === "joining";
    if (kind === "snapshot" && this.journey.isUnderway) this.inputs.dropReferences();
    this.presenter.follow(frame, welcome.tickRate);
    if (results) this.calls.settle(results, welcome.schema, kind === "snapshot" && streaming);
    if (kind === "snapshot") this.snapshotBegan(welcome);
    if (kind === "snapshot" ? !streaming : notes?.remaining === 0) this.snapshotEnded(welcome);
    announcer.flush();
    if (events) this.events.receive(events, welcome.schema, this.schema, this.clockMs(), joining);
    if (first) this.reportProgress(notes?.remaining);
    if (this.status !== "closed") announcer.queue("frame");
    announcer.flush();
    this.clockKeeper.frameApplied();
    this.sender.acknowledge(frame);
  }

  private reportProgress(remaining: number | undefined): void {
    const { entities, announcer } = this.replica;
    try {
      if (this.current === "connected") this.onProgress(1);
      else if (remaining) this.onProgress(entities.confirmed / (entities.confirmed + remaining));
    } catch (error) {
      announcer.report(error);
    }
  }

  /** From here on the room takes input and commands. */
  private snapshotBegan({ limits }: Welcome): void {
    this.snapshots++;
    this.journey.arrive();
    this.retries.admitted();
    this.transport.established();
    this.inputs.sendAgain();
    this.calls.sendAgain(limits);
    this.sender.open(limits);
  }

  private snapshotEnded({ room }: Welcome): void {
    this.calls.releaseWithheld();
    if (this.hasTravelled) this.replica.announcer.queue("travel", room);
    this.hasTravelled = false;
    if (this.current === "reconnecting") this.replica.announcer.queue("status", "connected");
    this.current = "connected";
    this.firstSnapshot.resolve();
  }

  private lost(error: RoomError): void {
    if (this.journey.turnBack(error.code)) {
      this.transport.redial();
      return;
    }
    const stage = this.current !== "joining" ? "joined" : this.replica.welcome ? "streaming" : "knocking";
    const longestWaitMs = this.retries.longestWaitMs(error.code, stage, this.clockMs());
    if (longestWaitMs === undefined) {
      this.close(error);
      return;
    }
    const { announcer } = this.replica;
    this.sender.close();
    // The next socket brings a snapshot anyway, and has to begin with its hello.
    this.cancelExpiry?.();
    this.cancelExpiry = undefined;
    this.transport.retry(longestWaitMs);
    if (this.current === "joining") return;
    // A room that refuses to open may be mended by a deploy, so the client keeps trying, and says why it has to.
    const news = this.current === "connected" || (error.code !== "unreachable" && error.code !== this.lastLoss);
    if (news) announcer.queue("status", "reconnecting", error);
    this.lastLoss = error.code;
    this.current = "reconnecting";
    announcer.flush();
  }

  private close(error: RoomError | undefined): void {
    const { announcer, entities } = this.replica;
    this.current = "closed";
    this.closeReason = error ?? new RoomError("left", "This client has left the room.");
    this.sender.close();
    this.transport.abandon();
    this.cancelExpiry?.();
    for (const stop of this.stopWatching) stop?.();
    this.calls.abandon(this.closeReason);
    this.firstSnapshot.reject(this.closeReason);
    this.presenter.prediction?.abandon("mispredicted");
    if (error?.code === "room_closed") entities.despawnAll("room_closed");
    announcer.queue("status", "closed", error);
    announcer.flush();
  }
}
