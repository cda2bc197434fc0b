import type { Link, LinkEvents } from "../client/connection/host.ts";
import type { Identity } from "../protocol/handshake.ts";
import type { JoinTerms } from "../room/players/sockets.ts";
import type { LinkControls, ObjectControls, RoomEnd } from "./internals.ts";
import { CLIENT, RESOLUTION_MS, type Scheduler } from "./scheduler.ts";
import { VirtualSocket } from "./socket.ts";
import { Wire } from "./wire.ts";

/** One client's network, for a test to interfere with. */
export interface TestLink {
  /** Drops the socket and all that is on its way. Both ends notice, and reconnecting fails until `restore`. */
  cut(): void;
  /** Holds everything back in both directions, with neither end noticing, until `restore`. */
  stall(): void;
  /** Ends a `cut` or a `stall`. */
  restore(): void;
  /** Delays each direction by `ms`, and by up to `jitterMs` more. Order is kept, as on a real socket. */
  delay(ms: number, jitterMs?: number): void;
  /** Limits the direction towards the client. `Infinity` lifts the limit. */
  bandwidth(bytesPerSecond: number): void;
  /** Shows the bytes of each frame as it reaches the client. Returns the unsubscriber. */
  onFrame(listener: (bytes: Uint8Array) => void): () => void;
}

/** All that one client has of the world outside: a clock, timers, and sockets to its rooms. */
export class VirtualNetwork extends Wire implements TestLink, LinkControls {
  socket: RoomEnd | undefined;
  terms: JoinTerms = {};
  private sockets: VirtualSocket[] = [];
  private readonly object: ObjectControls;
  private readonly identity: Identity;
  private readonly objectOf: (name: string) => ObjectControls;

  constructor(
    scheduler: Scheduler,
    object: ObjectControls,
    identity: Identity,
    random: () => number,
    objectOf: (name: string) => ObjectControls,
  ) {
    super(scheduler, random);
    this.object = object;
    this.identity = identity;
    this.objectOf = objectOf;
  }

  get address(): unknown {
    return this.object;
  }

  get roomName(): string {
    return this.object.name;
  }

  now(): number {
    return this.scheduler.nowMs;
  }

  setTimer(run: () => void, delayMs: number): () => void {
    // A wait that rounded to nothing would have a client that re-arms for the rest of a deadline spin for ever.
    const waitMs = delayMs > 0 ? Math.max(delayMs, RESOLUTION_MS) : 0;
    return this.scheduler.at(this.scheduler.nowMs + waitMs, CLIENT, run);
  }

  cut(): void {
    this.state = "cut";
    for (const socket of this.sockets) socket.cut();
  }

  connect(protocols: string[], events: LinkEvents, room?: string): Link {
    const socket = new VirtualSocket(this, room === undefined ? this.object : this.objectOf(room), events);
    this.sockets = [...this.sockets.filter(({ open }) => open), socket];
    socket.dial(protocols, this.identity, room === undefined ? this.terms : {}, () => {
      this.socket = socket;
    });
    return socket.link;
  }
}
