import type { RoomError } from "../../base/errors.ts";
import type { Subprotocol } from "../../protocol/handshake.ts";
import type { Socket } from "../core/platform.ts";
import type { Handle } from "../world/handle.ts";
import type { InputQueue } from "./input-queue.ts";
import type { Seat } from "./seat.ts";
import { WaitingCommands } from "./waiting-commands.ts";

/** What a client and the room agreed on when the socket was seated. */
export interface ConnectionTerms {
  readonly protocol: Subprotocol;
  /** Whether the client predicts its avatar. */
  readonly predicts: boolean;
  /** The types whose `motion` the client runs. */
  readonly ahead?: readonly string[];
}

/** The entities other than the avatar that a player's `move` has written, and those that it has only been given. */
export interface Steered {
  readonly written: ReadonlySet<Handle>;
  readonly read: ReadonlySet<Handle>;
}

/** One socket of a seated player, and what its client has said. What the client has been sent is in its `Viewer`. */
export class Connection implements ConnectionTerms {
  readonly socket: Socket;
  readonly seat: Seat;
  readonly protocol: Subprotocol;
  readonly predicts: boolean;
  readonly ahead: readonly string[];
  readonly input: InputQueue;
  readonly waiting = new WaitingCommands();
  /** As of the last `move`. Undefined if that looked at no other entity. */
  steered: Steered | undefined;
  private exiting: "leave" | "disconnect" | undefined;
  private reasonToClose: RoomError | undefined;
  /** How many ticks behind the client draws other entities, and the tick that it drew for the command that is running. */
  private lagTicks = 0;
  private commandTick: number | undefined;

  constructor(socket: Socket, seat: Seat, { protocol, predicts, ahead = [] }: ConnectionTerms, input: InputQueue) {
    this.socket = socket;
    this.seat = seat;
    this.protocol = protocol;
    this.predicts = predicts;
    this.ahead = ahead;
    this.input = input;
  }

  /** The line in which its commands and its exit wait, behind those of the seat's earlier connections. */
  get line(): string {
    return `commands ${this.seat.id}`;
  }

  /** Whether the client draws an entity in the present, and not in the past (PR2). */
  drawsAhead(entity: Handle): boolean {
    const moved = entity === this.seat.avatar || this.steered?.written.has(entity) === true;
    return (this.predicts && moved) || this.ahead.includes(entity.type);
  }

  /** Set while its exit waits behind its commands. The client is no longer reading. */
  get exit(): "leave" | "disconnect" | undefined {
    return this.exiting;
  }

  markExiting(how: "leave" | "disconnect"): void {
    this.exiting ??= how;
  }

  /** When there is one, this tick's frame is the last. */
  get closeReason(): RoomError | undefined {
    return this.reasonToClose;
  }

  closeAfterFrame(reason: RoomError): void {
    this.reasonToClose ??= reason;
  }

  hearDrawnTick(drawnTick: number, nextTick: number): void {
    this.lagTicks = nextTick - drawnTick;
  }

  /** Runs a command, during which `drawnTick` is the one that the client sent with it. */
  asOfTick<T>(drawnTick: number, run: () => T): T {
    this.commandTick = drawnTick;
    try {
      return run();
    } finally {
      this.commandTick = undefined;
    }
  }

  /** The tick that the client claims to have been drawing when it sent the command, press or input in hand. */
  drawnTick(tick: number): number {
    return this.commandTick ?? this.input.press?.[3] ?? tick - this.lagTicks;
  }
}
