import type { Host } from "./host.ts";

const HEARTBEAT_MS = 5000;
/** How long a probed socket may be silent, unless its link is known to be slow. */
const PROBE_MS = 2000;
/** After a page has been busy, an overdue timer can run before the messages that came meanwhile. They get this long. */
const LAST_CHANCE_MS = 200;

interface HeartbeatEvents {
  ping(): void;
  roundTrip(rttMs: number): void;
  /** A probe has been answered, so all that the room sent before it has been read. */
  alive(): void;
  /** A probe has met only silence. */
  dead(): void;
}

/** Pings a socket to measure its round trip, and on demand probes it to learn quickly whether it still works (CL2). */
export class Heartbeat {
  private open = false;
  private probing = false;
  private unanswered = 0;
  private pingedAtMs = 0;
  /** The last two, since a sleep may have stretched one of them. */
  private roundTripsMs: number[] = [];
  private pieceMs = 0;
  private cancelPing = () => {};
  private cancelProbe = () => {};
  private readonly host: Host;
  private readonly events: HeartbeatEvents;

  constructor(host: Host, events: HeartbeatEvents) {
    this.host = host;
    this.events = events;
  }

  /** The socket has opened. */
  start(): void {
    this.open = true;
    this.ping();
    this.hearAnything();
  }

  stop(): void {
    this.open = this.probing = false;
    this.unanswered = 0;
    this.cancelPing();
    this.cancelProbe();
  }

  /** A socket that is still opening has to open in the same time. */
  probe(): void {
    if (!this.probing) this.awaitAnswer();
    this.probing = true;
    if (this.open) this.ping();
  }

  /** On a slow link the answer queues behind frames, and each of those shows that it is worth waiting. */
  hearAnything(): void {
    if (this.probing) this.awaitAnswer();
  }

  /** Answers come in order. Only the last ping is timed, since an earlier one may be from before a sleep. */
  hearPong(): void {
    if (this.unanswered === 0 || --this.unanswered > 0) return;
    const rttMs = this.host.now() - this.pingedAtMs;
    const { probing } = this;
    this.probing = false;
    this.cancelProbe();
    this.roundTripsMs = [...this.roundTripsMs.slice(-1), rttMs];
    this.pieceMs = Math.min(this.pieceMs, rttMs);
    // A timer set from a message, unlike one in a chain of timers, is not slowed to once a minute in a hidden tab.
    this.cancelPing = this.host.setTimer(() => this.ping(), HEARTBEAT_MS);
    this.events.roundTrip(rttMs);
    if (probing) this.events.alive();
  }

  /** A browser shows nothing of a message until it is whole, so a slow link is silent for as long as one piece takes. */
  hearPiece(tookMs: number): void {
    this.pieceMs = tookMs;
  }

  private ping(): void {
    this.cancelPing();
    this.unanswered++;
    this.pingedAtMs = this.host.now();
    this.events.ping();
  }

  private awaitAnswer(): void {
    const { host, roundTripsMs, pieceMs } = this;
    const rttMs = roundTripsMs.length > 0 ? Math.min(...roundTripsMs) : 0;
    const giveLastChance = () => {
      this.cancelProbe = host.setTimer(() => this.events.dead(), LAST_CHANCE_MS);
    };
    this.cancelProbe();
    this.cancelProbe = host.setTimer(giveLastChance, Math.max(PROBE_MS, 2 * rttMs, 2 * pieceMs));
  }
}
