import type { ByteWriter } from "../../base/bytes.ts";
import { deferred } from "../../base/deferred.ts";
import { messageOf, RoomError } from "../../base/errors.ts";
import { decodeClose } from "../../protocol/close.ts";
import { clientCodecFor } from "../../protocol/codecs.ts";
import type { Frame, Piece, SchemaOffer, TravelNotice } from "../../protocol/frames.ts";
import { type Credentials, offerProtocols, PING, PONG } from "../../protocol/handshake.ts";
import type { Message } from "../../protocol/messages.ts";
import { decodeFrame } from "../../protocol/wire-1/frames.ts";
import { PieceJoiner } from "../../protocol/wire-2/frames.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { Heartbeat } from "./heartbeat.ts";
import type { Host, Link } from "./host.ts";

/** How long a socket may take to seat its player, and after that how long it may be silent. */
const CONNECT_MS = 15_000;
const SILENCE_MS = 20_000;
const FIRST_RETRY_MS = 250;
/** How often the room is told that a long frame is still being read. */
const RECEIPT_MS = 500;

interface TransportEvents {
  /** `tags` are those of the wire that the room has chosen. */
  open(tags: NamedSpec): void;
  message(bytes: Uint8Array): void;
  /** The socket is gone. Nothing more comes from it. */
  lost(error: RoomError): void;
  roundTrip(rttMs: number): void;
  /** The socket has outlived a `wake`, and what had piled up on it has been read. */
  survived?(): void;
  /** The room for the next socket, if it is not the host's own. */
  room?(): string | undefined;
}

/** One socket at a time, with its heartbeat and its deadlines, and the wait before the next. */
export class Transport {
  bytesIn = 0;
  bytesOut = 0;
  /** `dialling` has a socket that is not open yet, and `waiting` is between two tries. */
  private state: "idle" | "dialling" | "open" | "waiting" = "idle";
  private link: Link | undefined;
  private codec = clientCodecFor();
  private joiner = new PieceJoiner();
  /** When the next receipt is due. A socket's first goes at once, and tells the room how long a round trip takes. */
  private receiptAtMs = -Infinity;
  private whenClosed: Promise<void> = Promise.resolve();
  /** Goes up when a socket is given up, which silences whatever was started for it. */
  private attempt = 0;
  private seatedAttempt = -1;
  private failures = 0;
  private heardAtMs = 0;
  private cancelDeadline = () => {};
  private readonly heartbeat: Heartbeat;
  private readonly host: Host;
  private readonly credentials: () => Credentials | Promise<Credentials>;
  private readonly events: TransportEvents;

  constructor(host: Host, credentials: () => Credentials | Promise<Credentials>, events: TransportEvents) {
    this.host = host;
    this.credentials = credentials;
    this.events = events;
    this.heartbeat = new Heartbeat(host, {
      ping: () => this.write(PING),
      roundTrip: (rttMs) => events.roundTrip(rttMs),
      alive: () => events.survived?.(),
      // A first join gives up on a lost socket, so one that has yet to seat its player is only dialled again.
      dead: () => (this.seatedAttempt === this.attempt ? this.lose(silent()) : this.redial()),
    });
  }

  async connect(): Promise<void> {
    const { attempt } = this;
    this.cancelDeadline = this.host.setTimer(
      () => this.lose(unreachable("The room did not answer in time.")),
      CONNECT_MS,
    );
    try {
      const asked = this.credentials();
      const credentials = asked instanceof Promise ? await asked : asked;
      if (attempt === this.attempt) this.open(credentials);
    } catch (cause) {
      if (attempt === this.attempt) this.lose(unreachable(`Could not connect: ${messageOf(cause)}`, cause));
    }
  }

  private open(credentials: Credentials): void {
    const { attempt, events } = this;
    const closed = deferred();
    this.state = "dialling";
    this.link = this.host.connect(
      offerProtocols(credentials),
      {
        open: (protocol) => {
          if (attempt !== this.attempt) return;
          this.codec = clientCodecFor(protocol);
          this.joiner = new PieceJoiner();
          this.receiptAtMs = -Infinity;
          this.state = "open";
          this.heartbeat.start();
          events.open(this.codec.tags);
        },
        message: (data) => attempt === this.attempt && this.hear(data),
        close: (code, reason) => {
          closed.resolve();
          if (attempt === this.attempt) this.lose(decodeClose(code, reason));
        },
      },
      events.room?.(),
    );
    this.whenClosed = closed.promise;
  }

  private hear(data: Uint8Array | string): void {
    const { heartbeat } = this;
    const nowMs = this.host.now();
    if (this.joiner.pieces > 0) heartbeat.hearPiece(nowMs - this.heardAtMs);
    this.heardAtMs = nowMs;
    this.bytesIn += data.length;
    heartbeat.hearAnything();
    if (typeof data !== "string") this.events.message(data);
    else if (data === PONG) heartbeat.hearPong();
  }

  /** The network may have changed: a socket has to show that it works, and a wait is no longer worth finishing (CL2). */
  wake(): void {
    this.failures = 0;
    if (this.state === "waiting") this.redial();
    else if (this.state !== "idle") this.heartbeat.probe();
  }

  redial(): void {
    this.abandon();
    void this.connect();
  }

  /** The player has a seat: from here on only silence ends the socket, and the next retry is a quick one. */
  established(): void {
    this.seatedAttempt = this.attempt;
    this.failures = 0;
    this.watchSilence();
  }

  private watchSilence(): void {
    const leftMs = this.heardAtMs + SILENCE_MS - this.host.now();
    this.cancelDeadline();
    if (leftMs > 0) this.cancelDeadline = this.host.setTimer(() => this.watchSilence(), leftMs);
    else this.lose(silent());
  }

  send(message: Message, writer?: ByteWriter): void {
    this.write(this.codec.encodeMessage(message, writer));
  }

  /** Reads what `message` was given, in the socket's version of the wire. Undefined while a frame lacks pieces. */
  decodeFrame(bytes: Uint8Array): Frame | SchemaOffer | TravelNotice | undefined {
    const frame = this.codec.decodeFrame(bytes);
    return frame.kind === "piece" ? this.takePiece(frame) : frame;
  }

  private takePiece(piece: Piece): Frame | SchemaOffer | undefined {
    const { joiner, heardAtMs } = this;
    const whole = joiner.add(piece);
    if (whole) return decodeFrame(whole);
    if (joiner.pieces === 1 && this.receiptAtMs > -Infinity) this.receiptAtMs = heardAtMs + RECEIPT_MS;
    // A snapshot that has begun to arrive may take longer than a socket has to connect.
    this.watchSilence();
    if (heardAtMs < this.receiptAtMs) return undefined;
    this.receiptAtMs = heardAtMs + RECEIPT_MS;
    this.send({ kind: "receipt", frame: piece.number, pieces: joiner.pieces });
    return undefined;
  }

  private write(data: Uint8Array | string): void {
    if (this.state !== "open") return;
    this.bytesOut += data.length;
    this.link?.send(data);
  }

  /** Ends the socket as if it had been closed with this error. */
  lose(error: RoomError): void {
    this.abandon();
    this.events.lost(error);
  }

  /** Tries again after a wait that doubles, and is jittered so that a room's players do not all return at once. */
  retry(longestWaitMs: number): void {
    this.state = "waiting";
    const ceilingMs = Math.min(longestWaitMs, FIRST_RETRY_MS * 2 ** this.failures++);
    this.cancelDeadline = this.host.setTimer(() => this.redial(), ceilingMs * (0.5 + this.host.random() / 2));
  }

  abandon(): void {
    const { link } = this;
    this.attempt++;
    this.state = "idle";
    this.link = undefined;
    this.cancelDeadline();
    this.heartbeat.stop();
    link?.close();
  }

  /**
   * Says `leave`, and hears nothing more. The room closes the socket once the seat's end is committed, so this resolves
   * then (MM1), or after `withinMs`, or at once if there is no open socket.
   */
  async leave(withinMs: number): Promise<void> {
    if (this.state !== "open") return this.abandon();
    this.send({ kind: "leave" });
    const { link, whenClosed } = this;
    this.link = undefined;
    this.abandon();
    const overdue = deferred();
    const cancel = this.host.setTimer(overdue.resolve, withinMs);
    await Promise.race([whenClosed, overdue.promise]);
    cancel();
    link?.close();
  }
}

function silent(): RoomError {
  return unreachable("The room has gone silent.");
}

function unreachable(message: string, cause?: unknown): RoomError {
  return new RoomError("unreachable", message, { cause });
}
