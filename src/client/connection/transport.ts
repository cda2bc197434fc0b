import type { ByteWriter } from "../../base/bytes.ts";
import { messageOf, RoomError } from "../../base/errors.ts";
import { decodeClose } from "../../protocol/close.ts";
import { clientCodecFor } from "../../protocol/codecs.ts";
import type { Frame, Piece, SchemaOffer } from "../../protocol/frames.ts";
import { type Credentials, offerProtocols, PING, PONG } from "../../protocol/handshake.ts";
import type { Message } from "../../protocol/messages.ts";
import { decodeFrame } from "../../protocol/wire-1/frames.ts";
import { PieceJoiner } from "../../protocol/wire-2/frames.ts";
import type { Host, Link } from "./host.ts";

const HEARTBEAT_MS = 5000;
/** How long a socket may take to seat its player, and after that how long it may be silent. */
const CONNECT_MS = 15_000;
const SILENCE_MS = 20_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const CLOSE_MS = 2000;
/** How often the room is told that a long frame is still being read. */
const RECEIPT_MS = 500;

export interface TransportEvents {
  open(): void;
  message(bytes: Uint8Array): void;
  /** The socket is gone. Nothing more comes from it. */
  lost(error: RoomError): void;
  roundTrip(rttMs: number): void;
}

/** One socket at a time, with its heartbeat and its deadlines, and the wait before the next. */
export class Transport {
  bytesIn = 0;
  bytesOut = 0;
  private link: Link | undefined;
  private codec = clientCodecFor();
  private joiner = new PieceJoiner();
  /** When the next receipt is due. A socket's first goes at once, and tells the room how long a round trip takes. */
  private receiptAtMs = -Infinity;
  private whenClosed: Promise<void> = Promise.resolve();
  /** Goes up when a socket is given up, which silences whatever was started for it. */
  private attempt = 0;
  private failures = 0;
  private pingedAtMs = 0;
  private heardAtMs = 0;
  private cancelDeadline = () => {};
  private cancelHeartbeat = () => {};
  private readonly host: Host;
  private readonly credentials: () => Credentials | Promise<Credentials>;
  private readonly events: TransportEvents;

  constructor(host: Host, credentials: () => Credentials | Promise<Credentials>, events: TransportEvents) {
    this.host = host;
    this.credentials = credentials;
    this.events = events;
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
    const closed = Promise.withResolvers<void>();
    this.link = this.host.connect(offerProtocols(credentials), {
      open: (protocol) => {
        if (attempt !== this.attempt) return;
        this.codec = clientCodecFor(protocol);
        this.joiner = new PieceJoiner();
        this.receiptAtMs = -Infinity;
        this.ping();
        events.open();
      },
      message: (data) => attempt === this.attempt && this.hear(data),
      close: (code, reason) => {
        closed.resolve();
        if (attempt === this.attempt) this.lose(decodeClose(code, reason));
      },
    });
    this.whenClosed = closed.promise;
  }

  private hear(data: Uint8Array | string): void {
    this.heardAtMs = this.host.now();
    this.bytesIn += data.length;
    if (typeof data !== "string") {
      this.events.message(data);
    } else if (data === PONG) {
      this.events.roundTrip(this.heardAtMs - this.pingedAtMs);
      // A timer set from a message, unlike one in a chain of timers, is not slowed to once a minute in a hidden tab.
      this.cancelHeartbeat();
      this.cancelHeartbeat = this.host.setTimer(() => this.ping(), HEARTBEAT_MS);
    }
  }

  private ping(): void {
    this.pingedAtMs = this.host.now();
    this.write(PING);
  }

  /** The player has a seat: from here on only silence ends the socket, and the next retry is a quick one. */
  established(): void {
    this.failures = 0;
    this.watchSilence();
  }

  private watchSilence(): void {
    const leftMs = this.heardAtMs + SILENCE_MS - this.host.now();
    this.cancelDeadline();
    if (leftMs > 0) this.cancelDeadline = this.host.setTimer(() => this.watchSilence(), leftMs);
    else this.lose(unreachable("The room has gone silent."));
  }

  send(message: Message, writer?: ByteWriter): void {
    this.write(this.codec.encodeMessage(message, writer));
  }

  /** Reads what `message` was given, in the socket's version of the wire. Undefined while a frame lacks pieces. */
  decodeFrame(bytes: Uint8Array): Frame | SchemaOffer | undefined {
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
    this.bytesOut += data.length;
    this.link?.send(data);
  }

  private lose(error: RoomError): void {
    this.abandon();
    this.events.lost(error);
  }

  /** Tries again after a wait that doubles, and is jittered so that a room's players do not all return at once. */
  retry(): void {
    const ceilingMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    this.cancelDeadline = this.host.setTimer(() => void this.connect(), ceilingMs * (0.5 + this.host.random() / 2));
  }

  abandon(): void {
    const { link } = this;
    this.attempt++;
    this.link = undefined;
    this.cancelDeadline();
    this.cancelHeartbeat();
    link?.close();
  }

  /** Resolves once the last socket has closed, so that what was sent on it has left, or after a short wait. */
  async drained(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = this.host.setTimer(resolve, CLOSE_MS);
    await Promise.race([this.whenClosed, promise]);
    cancel();
  }
}

function unreachable(message: string, cause?: unknown): RoomError {
  return new RoomError("unreachable", message, { cause });
}
