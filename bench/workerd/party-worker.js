// The arena as a Durable Object room is usually written: JSON messages, and a row for each entity that changed.
import { routePartykitRequest, Server } from "partyserver";
import { Plane, TICK_MS } from "../rooms/plane.ts";
import { CREATURES, move, SIDE } from "./arena.js";

export class Room extends Server {
  static options = { hibernate: true };
  plane = new Plane(CREATURES);
  heroes = new Map();
  counts = { tick: 0, rowsWritten: 0, messagesReceived: 0 };

  onStart() {
    this.ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS entities (id INTEGER PRIMARY KEY, x, z, yaw)");
  }

  onConnect({ id }) {
    const hero = {
      id: CREATURES.entities + this.heroes.size,
      x: Math.random() * SIDE,
      z: Math.random() * SIDE,
      yaw: 0,
    };
    this.heroes.set(id, { hero, input: { dx: 0, dz: 0 } });
    this.timer ??= setInterval(() => this.tick(), TICK_MS);
  }

  onMessage({ id }, message) {
    this.counts.messagesReceived++;
    this.heroes.get(id).input = JSON.parse(message);
  }

  onRequest() {
    return Response.json({ ...this.counts, now: Date.now() });
  }

  tick() {
    const { plane, counts } = this;
    plane.step();
    const changed = Array.from({ length: plane.movers }, (_, i) => [i, plane.x[i], plane.z[i], plane.yaw[i]]);
    for (const { hero, input } of this.heroes.values()) {
      move(hero, input, { dt: TICK_MS / 1000 });
      changed.push([hero.id, hero.x, hero.z, hero.yaw]);
    }
    for (const row of changed) {
      counts.rowsWritten += this.ctx.storage.sql.exec(
        "INSERT OR REPLACE INTO entities VALUES (?, ?, ?, ?)",
        ...row,
      ).rowsWritten;
    }
    counts.tick++;
    this.broadcast(JSON.stringify(changed.map((row) => row.map((value) => Math.round(value * 64)))));
  }
}

export default { fetch: (request, env) => routePartykitRequest(request, env) };
