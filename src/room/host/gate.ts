import { RoomError } from "../../base/errors.ts";
import { LIMITS, type Limits } from "../../base/limits.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import type { Subprotocol } from "../../protocol/handshake.ts";
import { messageTooLarge, type ReceivedMessage } from "../../protocol/messages.ts";
import type { Platform, Socket } from "../core/platform.ts";
import { dismiss } from "../players/sockets.ts";

const HELLO_WITHIN_MS = 10_000;

/** What every socket passes before it may cost the room anything: a deadline for its hello, a rate and a size (FL3). */
export class Gate {
  private readonly platform: Platform;
  private readonly limits: Limits;
  private readonly mostWaiting: number;
  /** The sockets that have not said hello, oldest first, each with the way to cancel its deadline. */
  private readonly waiting = new Map<Socket, () => void>();
  private readonly senders = new WeakMap<Socket, { bucket: TokenBucket; heardAtMs: number }>();

  constructor(platform: Platform, limits: Limits, maxPlayers: number) {
    this.platform = platform;
    this.limits = limits;
    this.mostWaiting = maxPlayers + LIMITS.waitingSockets;
  }

  expectHello(socket: Socket): void {
    const timeOut = (late: Socket) => {
      this.release(late);
      dismiss(late, new RoomError("timed_out", "The client did not say hello in time."));
    };
    for (const oldest of this.waiting.keys()) if (this.waiting.size >= this.mostWaiting) timeOut(oldest);
    this.waiting.set(
      socket,
      this.platform.setTimer(() => timeOut(socket), HELLO_WITHIN_MS),
    );
  }

  release(socket: Socket): void {
    this.waiting.get(socket)?.();
    this.waiting.delete(socket);
  }

  /** Throws the error that the socket has to be closed with. */
  read(socket: Socket, protocol: Subprotocol, data: Uint8Array | string): ReceivedMessage {
    const { messagesPerSecond, messageBurst, messageBytes, unansweredCommands } = this.limits;
    const sender = this.senders.get(socket) ?? {
      bucket: new TokenBucket(messagesPerSecond, messageBurst),
      heardAtMs: 0,
    };
    this.senders.set(socket, sender);
    sender.heardAtMs = this.platform.now();
    if (sender.bucket.take(sender.heardAtMs) > 0) {
      throw new RoomError("rate_limited", `A client may send ${messagesPerSecond} messages a second.`);
    }
    if (data.length > messageBytes) throw messageTooLarge(messageBytes);
    if (typeof data === "string") throw new RoomError("bad_message", "Apart from the heartbeat, messages are binary.");
    return ROOM_CODECS[protocol].decodeMessage(data, unansweredCommands);
  }

  heardAtMs(socket: Socket): number {
    return this.senders.get(socket)?.heardAtMs ?? 0;
  }
}
