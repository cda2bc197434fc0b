// The real room, its SQLite and real clients, wired so that the room's CPU can be timed apart from theirs.
import { trusted } from "../../src/base/data.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import type { Host, LinkEvents } from "../../src/client/connection/host.ts";
import type { ClientRoom } from "../../src/client/index.ts";
import { PONG, SUBPROTOCOLS } from "../../src/protocol/handshake.ts";
import type { RoomEnd } from "../../src/testing/internals.ts";
import { RealWork } from "../../src/testing/real-work.ts";
import { CLIENT, ROOM, Scheduler } from "../../src/testing/scheduler.ts";
import { VirtualObject } from "../../src/testing/virtual-object.ts";
import { LightClient } from "../light-client.ts";
import { seeded } from "../measure.ts";
import { type game, gameFor, type PlaneOptions, planeRules } from "./edgeroom-game.ts";
import { type Plane, TICK_MS, type Workload } from "./plane.ts";
import { ROUND_TICKS, type Side, Wire } from "./side.ts";

/** A client's host. It has a clock of its own, since it lives through each batch of ticks after the room has. */
class Seat implements Host {
  readonly wire = new Wire();
  readonly clock = new Scheduler();
  readonly random = Math.random;
  readonly socket: RoomEnd;
  /** What the client has sent, and how many ticks into its batch. */
  readonly said: { tick: number; bytes: Uint8Array }[] = [];
  private events: LinkEvents | undefined;
  private tick = 0;

  constructor(nowMs: () => number) {
    let attachment: unknown = null;
    const fail = (code?: number, reason?: string) => {
      throw new Error(`The room closed a socket: ${code} ${reason}`);
    };
    this.socket = {
      send: (bytes) => this.wire.send(bytes),
      close: fail,
      sever: fail,
      readAttachment: () => attachment,
      writeAttachment: (value) => {
        attachment = structuredClone(value);
      },
      heartbeatAt: nowMs,
    };
  }

  now(): number {
    return this.clock.nowMs;
  }

  setTimer(run: () => void, delayMs: number): () => void {
    return this.clock.at(this.clock.nowMs + delayMs, CLIENT, run);
  }

  connect(_protocols: string[], events: LinkEvents) {
    this.events = events;
    this.setTimer(() => events.open(SUBPROTOCOLS[0]), 0);
    const send = (data: Uint8Array | string) => {
      // The platform answers a heartbeat without the room.
      if (typeof data === "string") this.setTimer(() => events.message(PONG), 0);
      else this.said.push({ tick: this.tick, bytes: data.slice() });
    };
    return { send, close() {} };
  }

  live(frames: Uint8Array[], ticks: number): void {
    // A long frame comes as several messages.
    const each = Math.ceil(frames.length / ticks);
    for (this.tick = 0; this.tick < ticks; this.tick++) {
      const end = Math.min(frames.length, (this.tick + 1) * each);
      for (let i = this.tick * each; i < end; i++) this.events?.message(frames[i]);
      const untilMs = this.clock.nowMs + TICK_MS;
      while (this.clock.runNext(untilMs, CLIENTS) !== undefined);
    }
  }
}

const CLIENTS = [CLIENT];
const ROOMS = [ROOM];
const JOINS_AT_ONCE = 100;

export class EdgeroomSide implements Side {
  readonly object: VirtualObject;
  readonly wires: Wire[] = [];
  readonly decoders: number;
  readonly clients: ClientRoom<typeof game>[] = [];
  private readonly lightClients: LightClient[] = [];
  private readonly game: typeof game;
  private readonly clock = new Scheduler();
  /** Since all the clients joined. */
  private ticks = 0;
  private readonly seats: Seat[] = [];
  /** The messages that reach the room before each of the next ticks: its clients' acknowledgements. */
  private readonly arrivals: { socket: RoomEnd; bytes: Uint8Array }[][] = [];

  private constructor(workload: Workload, options?: PlaneOptions) {
    this.decoders = workload.decoders ?? workload.clients;
    this.game = gameFor(workload);
    const needs = { scheduler: this.clock, realWork: new RealWork(), random: seeded(1), env: {} };
    this.object = new VirtualObject("test", trusted(planeRules(workload, options)), needs);
    // The warning that `hp` costs a row a tick is expected.
    this.object.onLog = ({ level, ...entry }) => (level === "error" ? console.error(entry) : undefined);
  }

  static async start(workload: Workload, options?: PlaneOptions): Promise<EdgeroomSide> {
    const side = new EdgeroomSide(workload, options);
    for (let from = 0; from < workload.clients; from += JOINS_AT_ONCE) {
      const to = Math.min(workload.clients, from + JOINS_AT_ONCE);
      for (let i = from; i < to; i++) side.join(i);
      for (let ticks = 0; side.clients.filter(Boolean).length + side.lightClients.length < to; ticks++) {
        if (ticks > ROUND_TICKS) throw new Error("The clients did not join.");
        await new Promise(setImmediate);
        side.step();
      }
    }
    for (const light of side.lightClients) light.frames = 0;
    side.ticks = 0;
    return side;
  }

  private join(client: number): void {
    const seat = new Seat(() => this.object.nowMs);
    this.seats.push(seat);
    this.wires.push(seat.wire);
    this.object.sockets.add(seat.socket);
    this.object.lifecycle.accept(seat.socket, { playerId: `player ${client}` }, SUBPROTOCOLS[0]);
    const options = { name: String(client) };
    if (client >= this.decoders) {
      void LightClient.join(this.game, seat, options).then((light) => this.lightClients.push(light));
      return;
    }
    void joinThrough(this.game, seat, options).then((room) => {
      this.clients[client] = room;
    });
  }

  /** One tick of the room and of every client. */
  step(): void {
    this.tick();
    for (const [client, wire] of this.wires.entries()) this.receive(client, wire.take(), 1);
  }

  tick(): void {
    this.ticks++;
    for (const { socket, bytes } of this.arrivals.shift() ?? []) this.object.lifecycle.message(socket, bytes);
    const untilMs = this.clock.nowMs + TICK_MS;
    while (this.clock.runNext(untilMs, ROOMS) !== undefined);
  }

  receive(client: number, frames: Uint8Array[], ticks: number): void {
    const seat = this.seats[client];
    seat.live(frames, ticks);
    for (const { tick, bytes } of seat.said.splice(0)) {
      while (this.arrivals.length <= tick) this.arrivals.push([]);
      this.arrivals[tick].push({ socket: seat.socket, bytes });
    }
  }

  async act(name: string, args: object): Promise<void> {
    const done = this.object.lifecycle.act(name, args);
    this.step();
    await done;
  }

  check(): void {
    const { plane } = trusted<{ plane: Plane }>(this.object.load().room.memory);
    for (const [client, room] of this.clients.entries()) {
      plane.check("Edgeroom", client, room.all("unit"));
      const rejected = Object.keys(room.stats.rejected);
      if (rejected.length > 0) throw new Error(`Edgeroom: client ${client} rejected frames: ${rejected}`);
    }
    // A room saves work by skipping a client that is behind, which would flatter it here.
    const fewest = Math.min(...this.lightClients.map(({ frames }) => frames));
    if (fewest < this.ticks) throw new Error(`Edgeroom: a light client got ${fewest} frames in ${this.ticks} ticks.`);
  }
}
