// The arena as a Durable Object room is usually written: JSON messages, and a row for each entity that changed.
import { type Connection, routePartykitRequest, Server } from "partyserver";
import { Plane, TICK_MS } from "../rooms/plane.ts";
import { CREATURES, type Input, SIDE, walk } from "./arena.ts";

interface Walker {
  hero: { id: number; x: number; z: number; yaw: number };
  input: Input;
}

export class Room extends Server {
  static override options = { hibernate: true };
  plane = new Plane(CREATURES);
  heroes = new Map<string, Walker>();
  timer: ReturnType<typeof setInterval> | undefined;
  counts = { tick: 0, rowsWritten: 0, messagesReceived: 0 };

  override onStart() {
    this.ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS entities (id INTEGER PRIMARY KEY, x, z, yaw)");
  }

  override onConnect({ id }: Connection) {
    const hero = {
      id: CREATURES.entities + this.heroes.size,
      x: Math.random() * SIDE,
      z: Math.random() * SIDE,
      yaw: 0,
    };
    this.heroes.set(id, { hero, input: { dx: 0, dz: 0 } });
    this.timer ??= setInterval(() => this.tick(), TICK_MS);
  }

  override onMessage({ id }: Connection, message: string) {
    this.counts.messagesReceived++;
    const walker = this.heroes.get(id);
    if (walker) walker.input = JSON.parse(message);
  }

  override onRequest() {
    return Response.json({ ...this.counts, now: Date.now() });
  }

  tick() {
    const { plane, counts } = this;
    plane.step();
    const changed = Array.from({ length: plane.movers }, (_, i) => [i, plane.x[i], plane.z[i], plane.yaw[i]]);
    for (const { hero, input } of this.heroes.values()) {
      walk(hero, input, TICK_MS / 1000);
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

export default { fetch: (request: Request, env: Record<string, unknown>) => routePartykitRequest(request, env) };
