import { RoomError } from "../base/errors.ts";
import type { Host, Link, LinkEvents } from "../client/host.ts";
import { encodeClose } from "../protocol/close.ts";
import { type Identity, PING, PONG, readProtocols } from "../protocol/handshake.ts";
import { type HeldSocket, START_MS, type VirtualObject } from "./object.ts";
import { CLIENT, PACKET, type Scheduler } from "./scheduler.ts";

/** One client's network, for a test to interfere with. */
export interface TestLink {
  /** Drops the socket and all that is on its way. Both ends notice, and reconnecting fails until `restore`. */
  cut(): void;
  /** Holds everything back in both directions, with neither end noticing, until `restore`. */
  stall(): void;
  restore(): void;
  /** Delays each direction by `ms`, and by up to `jitterMs` more. Order is kept, as on a real socket. */
  delay(ms: number, jitterMs?: number): void;
  /** Shows the bytes of each frame as it reaches the client. Returns the unsubscriber. */
  onFrame(listener: (bytes: Uint8Array) => void): () => void;
}

/** What a real socket never does: turns one binary message into none or several, each after a further delay in ms. */
export type Tamper = (bytes: Uint8Array) => { bytes: Uint8Array; laterMs?: number }[];

/** One direction of one socket. */
interface Lane {
  queue: { dueMs: number; deliver(): void }[];
}

export class VirtualNetwork implements TestLink, Host {
  bytesSent = 0;
  tamperDown: Tamper | undefined;
  tamperUp: Tamper | undefined;
  /** The room's end of the newest socket. */
  socket: HeldSocket | undefined;
  private state: "up" | "cut" | "stalled" = "up";
  private delayMs = 0;
  private jitterMs = 0;
  private readonly lanes = new Set<Lane>();
  private readonly cutters = new Set<() => void>();
  private readonly listeners = new Set<(bytes: Uint8Array) => void>();
  private readonly scheduler: Scheduler;
  private readonly object: VirtualObject;
  private readonly identity: Identity;
  readonly random: () => number;

  constructor(scheduler: Scheduler, object: VirtualObject, identity: Identity, random: () => number) {
    this.scheduler = scheduler;
    this.object = object;
    this.identity = identity;
    this.random = random;
  }

  now(): number {
    return this.scheduler.nowMs;
  }

  setTimer(run: () => void, delayMs: number): () => void {
    return this.scheduler.at(this.scheduler.nowMs + delayMs, CLIENT, run);
  }

  cut(): void {
    this.state = "cut";
    for (const cut of this.cutters) cut();
  }

  stall(): void {
    this.state = "stalled";
  }

  restore(): void {
    this.state = "up";
    for (const lane of this.lanes) this.scheduler.at(0, PACKET, () => this.drain(lane));
  }

  delay(ms: number, jitterMs = 0): void {
    this.delayMs = ms;
    this.jitterMs = jitterMs;
  }

  onFrame(listener: (bytes: Uint8Array) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private push(lane: Lane, deliver: () => void): void {
    const wantedMs = this.scheduler.nowMs + this.delayMs + (this.jitterMs > 0 ? this.jitterMs * this.random() : 0);
    const dueMs = Math.max(wantedMs, lane.queue.at(-1)?.dueMs ?? 0);
    lane.queue.push({ dueMs, deliver });
    this.lanes.add(lane);
    this.scheduler.at(dueMs, PACKET, () => this.drain(lane));
  }

  private drain(lane: Lane): void {
    while (this.state !== "stalled" && lane.queue[0]?.dueMs <= this.scheduler.nowMs + 1e-5)
      lane.queue.shift()?.deliver();
    if (lane.queue.length === 0) this.lanes.delete(lane);
  }

  private carry(lane: Lane, bytes: Uint8Array, tamper: Tamper | undefined, deliver: (bytes: Uint8Array) => void): void {
    for (const copy of tamper?.(bytes) ?? [{ bytes }]) {
      const send = () => this.push(lane, () => deliver(copy.bytes));
      if (copy.laterMs) this.scheduler.at(this.scheduler.nowMs + copy.laterMs, PACKET, send);
      else send();
    }
  }

  connect(protocols: string[], events: LinkEvents): Link {
    const { object, scheduler } = this;
    const [up, down]: Lane[] = [{ queue: [] }, { queue: [] }];
    let attachment: unknown = null;
    let heartbeatAt = 0;
    let clientOpen = true;
    const closeClient = (code: number, reason = "") => {
      if (!clientOpen) return;
      clientOpen = false;
      if (!object.sockets.has(socket)) this.cutters.delete(cut);
      events.close(code, reason);
    };
    const closeRoom = () => {
      this.cutters.delete(cut);
      if (object.sockets.delete(socket)) object.lifecycle.closed(socket);
    };
    const cut = () => {
      up.queue.length = down.queue.length = 0;
      scheduler.at(0, PACKET, () => closeClient(1006));
      scheduler.at(0, PACKET, closeRoom);
    };
    const toClient = (bytes: Uint8Array) => {
      if (!clientOpen || this.state === "cut") return;
      for (const listener of this.listeners) listener(bytes);
      events.message(bytes);
    };
    const toRoom = (data: Uint8Array | string) => {
      if (!object.sockets.has(socket) || this.state === "cut") return;
      if (data !== PING) return object.lifecycle.message(socket, data);
      heartbeatAt = START_MS + scheduler.nowMs;
      this.push(down, () => clientOpen && events.message(PONG));
    };
    const socket: HeldSocket = {
      send: (bytes) => {
        if (!object.sockets.has(socket)) return;
        this.bytesSent += bytes.length;
        this.carry(down, new Uint8Array(bytes), this.tamperDown, toClient);
      },
      close: (code, reason) => object.sockets.delete(socket) && this.push(down, () => closeClient(code, reason)),
      sever: () => {
        // A crash takes with it what the room had sent and the network had not yet delivered.
        down.queue.length = 0;
        socket.close(1006, "");
      },
      readAttachment: () => attachment,
      writeAttachment: (value) => {
        attachment = structuredClone(value);
      },
      heartbeatAt: () => heartbeatAt,
    };
    this.cutters.add(cut);
    this.push(up, () => {
      if (this.state === "cut") return closeClient(1006);
      object.sockets.add(socket);
      this.socket = socket;
      this.push(down, () => clientOpen && events.open());
      this.admit(socket, protocols);
    });
    return {
      send: (data) =>
        typeof data === "string" ? this.push(up, () => toRoom(data)) : this.carry(up, data, this.tamperUp, toRoom),
      close: () => {
        this.push(up, closeRoom);
        closeClient(1000);
      },
    };
  }

  /** Stands in for the Worker, which here takes the test's word for who the player is. */
  private admit(socket: HeldSocket, protocols: string[]): void {
    if (readProtocols(protocols.join()).guestKey === "") {
      const { code, reason } = encodeClose(new RoomError("unauthorized", "The guest key is empty."));
      socket.close(code, reason);
    } else {
      this.object.lifecycle.accept(socket, this.identity);
    }
  }
}
