import { trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { encodeHeld } from "../protocol/chunks.ts";
import { decodeFrame, type Frame, fingerprintOf, type SchemaOffer } from "../protocol/frames.ts";
import type { Credentials } from "../protocol/handshake.ts";
import { encodeMessage } from "../protocol/messages.ts";
import { checkCompatible } from "../schema/compatibility.ts";
import type { Game } from "../schema/infer.ts";
import { publicSchema, type Schema } from "../schema/spec.ts";
import { checkSomeFields } from "../schema/values.ts";
import { Calls } from "./calls.ts";
import { Clock } from "./clock.ts";
import { Controls } from "./controls.ts";
import { Events } from "./events.ts";
import type { Host } from "./host.ts";
import type { Mirror } from "./mirror.ts";
import { Outbox } from "./outbox.ts";
import { Prediction, stepAt, type Timeline } from "./prediction.ts";
import { Replica } from "./replica.ts";
import { Transport } from "./transport.ts";
import type { JoinOptions, Status } from "./types.ts";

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

/** One call of `join`: a seat, held across sockets, and the parts that each frame is handed to. */
export class Session {
  status: Status | "joining" = "joining";
  /** Why it is closed. */
  ending: RoomError | undefined;
  snapshots = 0;
  avatar: Mirror | undefined;
  readonly host: Host;
  readonly schema: Schema;
  readonly replica: Replica;
  readonly transport: Transport;
  readonly clock = new Clock();
  readonly controls: Controls;
  readonly calls: Calls;
  readonly events: Events;
  readonly prediction: Prediction | undefined;
  readonly outbox = new Outbox(this);
  readonly joined = Promise.withResolvers<void>();
  private readonly options: JoinOptions;
  private readonly startedAtMs: number;
  private fingerprint: number;
  private connectionEpoch = 0;
  private refusals = 0;
  private lastLoss = "";
  private cancelExpiry: (() => void) | undefined;
  private readonly stopWatching: (() => void) | undefined;

  constructor({ $: game }: Game, host: Host, options: JoinOptions) {
    const report = (error: unknown) => this.replica.announcer.report(error);
    checkSomeFields(game.joinArgs, options.args, "args");
    checkSomeFields(game.settings, options.settings, "settings");
    this.host = host;
    this.options = options;
    this.startedAtMs = host.now();
    this.schema = publicSchema(game.schema);
    this.fingerprint = fingerprintOf(this.schema);
    this.controls = new Controls(this.schema.input);
    this.calls = new Calls(this.schema);
    this.events = new Events(report, () => this.replica.count("unhandled_event"));
    this.prediction = options.move && new Prediction(trusted(options.move), this.controls, report);
    this.replica = new Replica(this.schema, game.materials, {
      applied: (frame) => this.applied(frame),
      resync: () => this.transport.send(encodeMessage({ kind: "resync", held: this.heldChunks() })),
    });
    this.transport = new Transport(host, () => this.credentials(), {
      open: () => {
        this.connectionEpoch = this.replica.connect();
        this.sayHello();
      },
      message: (bytes) => this.receive(bytes),
      lost: (error) => this.lost(error),
      roundTrip: (rttMs) => Object.assign(this.clock, { rttMs }),
    });
    this.stopWatching = host.onHidden?.(() => this.setInput(this.controls.defaults));
    void this.transport.connect();
  }

  clockMs(): number {
    return this.host.now() - this.startedAtMs;
  }

  timeline(): Timeline {
    const { tickMs, rttMs } = this.clock;
    const { welcome, terrain } = this.replica;
    return { clockMs: this.clockMs(), tickRate: welcome?.tickRate ?? 1, tickMs, rttMs, world: terrain.world };
  }

  /** Input holds from the step after the one being drawn, so what is on the screen never jumps. */
  setInput(values: unknown): void {
    const { clock, controls } = this;
    const { welcome } = this.replica;
    if (!welcome || this.status === "closed") return;
    const step = stepAt(this.clockMs(), clock.tickMs) + 1;
    controls.set(values, step, clock.viewTick(this.host.now()), welcome.limits.messageBytes);
    if (controls.hasUnsent) this.outbox.inputChanged();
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
    const { name, args, settings } = this.options;
    const who = welcome
      ? { resume: { instance: welcome.instance, client: welcome.client }, held: this.heldChunks() }
      : { args, settings };
    const { fingerprint } = this;
    const clockMs = Math.floor(this.clockMs());
    this.transport.send(
      encodeMessage({ kind: "hello", fingerprint, name, ...who, predicts: !!this.prediction, clockMs }),
    );
  }

  private receive(bytes: Uint8Array): void {
    const { replica, host } = this;
    try {
      const frame = decodeFrame(bytes);
      if (frame.kind === "schema") this.considerSchema(frame);
      else replica.receive(frame, this.connectionEpoch, host.now());
    } catch (error) {
      if (error instanceof RoomError && error.code === "schema_mismatch") this.leave(error);
      else replica.resync("bad_frame");
    }
    this.watchExpiry();
  }

  private watchExpiry(): void {
    const { replica, host } = this;
    if (replica.deadlineMs === Infinity || this.cancelExpiry || this.status === "closed") return;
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
    const { replica, clock, controls, host } = this;
    const { welcome, registry, announcer } = replica;
    const { notes, own, tick } = frame;
    if (!welcome || this.status === "closed") return;
    const snapshot = frame.kind === "snapshot";
    if (snapshot) clock.tickMs = 1000 / welcome.tickRate;
    clock.hear(tick, notes?.originMs, host.now(), snapshot);
    if (notes?.avatar !== undefined) this.avatar = notes.avatar ? registry.mirrors.get(notes.avatar[0]) : undefined;
    if (own && this.avatar) this.prediction?.reconcile(this.avatar, own, tick, this.timeline());
    if (notes?.pressed !== undefined) controls.confirm(notes.pressed);
    if (frame.results) this.calls.settle(frame.results, welcome.schema);
    if (snapshot) this.installed();
    announcer.flush();
    if (frame.events) this.events.receive(frame.events, welcome.schema, this.schema, this.clockMs());
    this.outbox.acknowledge();
  }

  private installed(): void {
    const { welcome, registry, announcer } = this.replica;
    if (!welcome) return;
    this.snapshots++;
    this.refusals = 0;
    registry.trail.keptTicks = welcome.tickRate;
    this.transport.established();
    this.controls.sendAgain();
    this.calls.sendAgain(welcome.limits);
    this.outbox.open(welcome.limits);
    if (this.status === "reconnecting") announcer.queue("status", "connected");
    this.status = "connected";
    this.joined.resolve();
  }

  private lost(error: RoomError): void {
    const tries = typeof this.options.token === "function" ? TOKEN_TRIES : 1;
    const refused = error.code === "unauthorized" && ++this.refusals >= tries;
    if (this.status === "joining" || refused || FINAL.includes(error.code)) {
      this.close(error);
      return;
    }
    const { announcer } = this.replica;
    this.outbox.close();
    // The next socket brings a snapshot anyway, and has to begin with its hello.
    this.cancelExpiry?.();
    this.cancelExpiry = undefined;
    this.transport.retry();
    // A room that refuses to open may be mended by a deploy, so the client keeps trying, and says why it has to.
    const news = this.status === "connected" || (error.code !== "unreachable" && error.code !== this.lastLoss);
    if (news) announcer.queue("status", "reconnecting", error);
    this.lastLoss = error.code;
    this.status = "reconnecting";
    announcer.flush();
  }

  /** Gives up the seat, after the commands that can still be sent. */
  leave(error?: RoomError): void {
    if (this.status === "closed") return;
    this.outbox.flush();
    this.transport.send(encodeMessage({ kind: "leave" }));
    this.close(error);
  }

  private close(error: RoomError | undefined): void {
    const { announcer, registry } = this.replica;
    this.status = "closed";
    this.ending = error ?? new RoomError("left", "This client has left the room.");
    this.outbox.close();
    this.transport.abandon();
    this.cancelExpiry?.();
    this.stopWatching?.();
    this.calls.abandon(this.ending);
    this.joined.reject(this.ending);
    if (error?.code === "room_closed") registry.despawnAll("room_closed");
    announcer.queue("status", "closed", error);
    announcer.flush();
  }
}
