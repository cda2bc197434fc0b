import { RoomError } from "../base/errors.ts";
import type { Link, LinkEvents } from "../client/connection/host.ts";
import { encodeClose } from "../protocol/close.ts";
import { type Identity, negotiate, PING, PONG, readCredentials, unsupportedProtocol } from "../protocol/handshake.ts";
import type { JoinTerms } from "../room/players/sockets.ts";
import type { ObjectControls, RoomEnd } from "./internals.ts";
import { wholeFrames } from "./whole-frames.ts";
import type { Lane, Wire } from "./wire.ts";

/** One WebSocket. It is itself the room's end, and `link` is the client's. */
export class VirtualSocket implements RoomEnd {
  readonly link: Link = {
    send: (data) => {
      if (typeof data === "string") this.wire.push(this.up, () => this.reachRoom(data));
      else this.wire.carryUp(this.up, data, (bytes) => this.reachRoom(bytes));
    },
    close: () => {
      this.wire.push(this.up, () => this.closeRoomEnd());
      this.closeClientEnd(1000);
    },
  };
  private readonly up: Lane = [];
  private readonly down: Lane = [];
  private attachment: unknown = null;
  private heartbeatAtMs = 0;
  private clientOpen = true;
  private readonly wholeFrame = wholeFrames();
  private readonly wire: Wire;
  private readonly object: ObjectControls;
  private readonly events: LinkEvents;

  constructor(wire: Wire, object: ObjectControls, events: LinkEvents) {
    this.wire = wire;
    this.object = object;
    this.events = events;
  }

  /** Whether either end has yet to learn that it is closed. */
  get open(): boolean {
    return this.clientOpen || this.roomOpen;
  }

  private get roomOpen(): boolean {
    return this.object.sockets.has(this);
  }

  /** Stands in for the Worker, which here takes the test's word for who the player is. */
  dial(protocols: string[], identity: Identity, terms: JoinTerms, onArrival: () => void): void {
    const { wire, object } = this;
    wire.push(this.up, () => {
      if (wire.state === "cut") return this.closeClientEnd(1006);
      object.sockets.add(this);
      onArrival();
      const protocol = negotiate(protocols);
      wire.push(this.down, () => this.clientOpen && this.events.open(protocol ?? ""));
      if (!protocol) return this.refuse(unsupportedProtocol());
      if (readCredentials(protocols.join()).guestKey === "") {
        return this.refuse(new RoomError("unauthorized", "The guest key is empty."));
      }
      object.turn("accept", () => object.lifecycle.accept(this, identity, protocol, terms));
    });
  }

  send(bytes: Uint8Array): void {
    if (!this.roomOpen || !this.object.allows("send")) return;
    this.wire.carryDown(this.down, copyOf(bytes), this.reachClient);
  }

  close(code: number, reason: string): void {
    if (this.object.allows("close")) this.hangUp(code, reason);
  }

  /** A crash takes with it what the room had sent and the network had not yet delivered. */
  sever(): void {
    this.down.length = 0;
    this.hangUp(1006, "");
  }

  /** The network fails, and both ends notice. */
  cut(): void {
    this.up.length = this.down.length = 0;
    this.wire.soon(() => this.closeClientEnd(1006));
    this.wire.soon(() => this.closeRoomEnd());
  }

  readAttachment(): unknown {
    return this.attachment;
  }

  writeAttachment(value: unknown): void {
    if (this.object.allows("attach")) this.attachment = structuredClone(value);
  }

  heartbeatAt(): number {
    return this.heartbeatAtMs;
  }

  private refuse(error: RoomError): void {
    const { code, reason } = encodeClose(error);
    this.hangUp(code, reason);
  }

  private hangUp(code: number, reason: string): void {
    if (this.object.sockets.delete(this)) this.wire.push(this.down, () => this.closeClientEnd(code, reason));
  }

  private readonly reachClient = (bytes: Uint8Array): void => {
    if (!this.clientOpen || this.wire.state === "cut") return;
    const frame = this.wire.listeners.size > 0 ? this.wholeFrame(bytes) : undefined;
    if (frame) for (const listener of this.wire.listeners) listener(frame);
    this.events.message(bytes);
  };

  private reachRoom(data: Uint8Array | string): void {
    const { object, wire } = this;
    if (!this.roomOpen || wire.state === "cut") return;
    if (data === PING) {
      this.heartbeatAtMs = object.nowMs;
      wire.push(this.down, () => this.clientOpen && this.events.message(PONG));
    } else {
      object.turn("message", () => object.lifecycle.message(this, data), data);
    }
  }

  private closeClientEnd(code: number, reason = ""): void {
    if (!this.clientOpen) return;
    this.clientOpen = false;
    this.events.close(code, reason);
  }

  private closeRoomEnd(): void {
    const { object } = this;
    if (object.sockets.delete(this)) object.turn("close", () => object.lifecycle.closed(this));
  }
}

const SLAB_BYTES = 256 * 1024;
let slab = new Uint8Array(0);
let slabUsed = 0;

/** Small frames share their buffers, since making one for each would cost more than the room spends on the frame. */
function copyOf(bytes: Uint8Array): Uint8Array {
  if (bytes.length > SLAB_BYTES / 16) return new Uint8Array(bytes);
  if (slabUsed + bytes.length > slab.length) [slab, slabUsed] = [new Uint8Array(SLAB_BYTES), 0];
  slab.set(bytes, slabUsed);
  slabUsed += bytes.length;
  return slab.subarray(slabUsed - bytes.length, slabUsed);
}
