// The swarm as a Colyseus server on loopback, in a process of its own. It ends with its parent.
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { ColyseusGame } from "../rooms/colyseus-game.js";
import { TICK_MS, WORKLOADS } from "../rooms/plane.ts";

const game = new ColyseusGame(WORKLOADS.swarm);
let frozen = false;

class SwarmRoom extends Room {
  onCreate() {
    this.state = game.state;
    this.setSimulationInterval(() => {
      if (!frozen && this.clients.length === WORKLOADS.swarm.clients) game.step();
      this.broadcastPatch();
    }, TICK_MS);
    // One patch straight after each step, in place of a second timer.
    this.patchRate = null;
  }

  onJoin(client, { follows }) {
    client.view = game.viewFor(follows);
  }
}

const transport = new WebSocketTransport({ perMessageDeflate: false });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("swarm", SwarmRoom);
await server.listen(0, "127.0.0.1");
process.on("disconnect", () => process.exit());
process.on("message", (order) => {
  frozen ||= order === "freeze";
  process.send(game.steps);
});
process.send(transport.server.address().port);
