// Colyseus's own serializer and decoder, as its Room and its SDK drive them, with no sockets between.
import { type Client, ClientState, SchemaSerializer } from "@colyseus/core";
import { type Decoder, Reflection } from "@colyseus/schema";
import { trusted } from "../../src/base/data.ts";
import { ColyseusGame, type State } from "./colyseus-game.ts";
import type { Workload } from "./plane.ts";
import { type Side, Wire } from "./side.ts";

export class ColyseusSide implements Side {
  readonly wires: Wire[] = [];
  readonly decoders: number;
  readonly #clients: Client[] = [];
  readonly #decoders: Decoder<State>[] = [];
  readonly #serializer = new SchemaSerializer<State>();
  readonly #game: ColyseusGame;

  constructor(workload: Workload) {
    this.decoders = workload.decoders ?? workload.clients;
    this.#game = new ColyseusGame(workload);
    this.#serializer.reset(this.#game.state);
    this.#serializer.applyPatches([]);
    for (let i = 0; i < workload.clients; i++) this.#join(i);
  }

  /** Colyseus wants no answer from a client, so what it sends to one that does not decode is counted and not copied. */
  #join(i: number): void {
    const wire = new Wire();
    const decodes = i < this.decoders;
    const raw = (bytes: Uint8Array) => (decodes ? wire.send(bytes) : wire.count(bytes));
    const client = trusted<Client>({ state: ClientState.JOINED, view: this.#game.viewFor(i), raw });
    const fullState = this.#serializer.getFullState(client);
    this.wires.push(wire);
    this.#clients.push(client);
    if (!decodes) return;
    const decoder = Reflection.decode<State>(this.#serializer.handshake());
    decoder.decode(fullState, { offset: 1 });
    this.#decoders.push(decoder);
  }

  tick(): void {
    this.#game.step();
    this.#serializer.applyPatches(this.#clients);
  }

  receive(client: number, frames: Uint8Array[]): void {
    for (const frame of frames) this.#decoders[client].decode(frame, { offset: 1 });
  }

  check(): void {
    for (const [client, { state }] of this.#decoders.entries()) {
      this.#game.plane.check("Colyseus", client, state.units.values());
    }
  }
}
