// Colyseus's own serializer and decoder, as its Room and its SDK drive them, with no sockets between.
import { ClientState, SchemaSerializer } from "@colyseus/core";
import { Reflection } from "@colyseus/schema";
import { ColyseusGame } from "./colyseus-game.js";
import { Wire } from "./side.ts";

export class ColyseusSide {
  wires = [];
  #clients = [];
  #decoders = [];
  #serializer = new SchemaSerializer();
  #game;

  constructor(workload) {
    this.#game = new ColyseusGame(workload);
    this.#serializer.reset(this.#game.state);
    this.#serializer.applyPatches([]);
    for (let i = 0; i < workload.clients; i++) {
      const wire = new Wire();
      const client = { state: ClientState.JOINED, view: this.#game.viewFor(i), raw: (bytes) => wire.send(bytes) };
      const decoder = Reflection.decode(this.#serializer.handshake());
      decoder.decode(this.#serializer.getFullState(client), { offset: 1 });
      this.wires.push(wire);
      this.#clients.push(client);
      this.#decoders.push(decoder);
    }
  }

  tick() {
    this.#game.step();
    this.#serializer.applyPatches(this.#clients);
  }

  receive(client, frames) {
    for (const frame of frames) this.#decoders[client].decode(frame, { offset: 1 });
  }

  check() {
    for (const [client, { state }] of this.#decoders.entries()) {
      this.#game.plane.check("Colyseus", client, state.units.values());
    }
  }
}
