// The plane as a Colyseus server on loopback, in a process of its own. It ends with its parent.
import type { AddressInfo } from "node:net";
import { type Client, Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { trusted } from "../../src/base/data.ts";
import { ColyseusGame } from "../rooms/colyseus-game.ts";
import { TICK_MS, type Workload } from "../rooms/plane.ts";

const workload: Workload = JSON.parse(process.argv[2]);
const game = new ColyseusGame(workload);
let frozen = false;

class PlaneRoom extends Room {
  override onCreate() {
    this.state = game.state;
    this.setSimulationInterval(() => {
      if (!frozen && this.clients.length === workload.clients) game.step();
      this.broadcastPatch();
    }, TICK_MS);
    // One patch straight after each step, in place of a second timer.
    this.patchRate = null;
  }

  override onJoin(client: Client, { follows }: { follows: number }) {
    client.view = game.viewFor(follows);
  }
}

const transport = new WebSocketTransport({ perMessageDeflate: false });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("plane", PlaneRoom);
await server.listen(0, "127.0.0.1");
process.on("disconnect", () => process.exit());
process.on("message", (order) => {
  frozen ||= order === "freeze";
  process.send?.(game.steps);
});
process.send?.(trusted<AddressInfo>(transport.server?.address()).port);
