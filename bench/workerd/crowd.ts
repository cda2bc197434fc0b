// The players of one arena on workerd, who all keep walking.
import { guestKeyFor } from "../../src/client/api/guest.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import type { ClientRoom } from "../../src/client/index.ts";
import { type Server, startWorker, until } from "../../test/workerd/harness.js";
import { LightClient } from "../light-client.ts";
import { game, type Input, type Mode, move } from "./arena.ts";
import { joinInTurn, Traffic } from "./traffic.ts";

export const TURN_MS = 500;

/** With a radius of 0, every player sees everything. */
export function startArena(radius: number): Promise<Server> {
  return startWorker({ entry: new URL("arena-worker.ts", import.meta.url), define: { RADIUS: String(radius) } });
}

/** Picks a new direction twice a second, from a moment of its own. Returns the function that stops it. */
export function wander(steer: (input: Input) => void): () => void {
  const turn = () => {
    const heading = 2 * Math.PI * Math.random();
    steer({ dx: Math.cos(heading), dz: Math.sin(heading) });
    timer = setTimeout(turn, TURN_MS);
  };
  let timer = setTimeout(turn, TURN_MS * Math.random());
  return () => clearTimeout(timer);
}

interface Makeup {
  creatures: boolean;
  /** One player in so many is a real client with prediction. The others are light. */
  realEvery: number;
}

export class Crowd {
  readonly clients: ClientRoom<typeof game>[] = [];
  readonly lightClients: LightClient[] = [];
  readonly server: Server;
  readonly traffic: Traffic;
  private readonly name: string;
  private readonly makeup: Makeup;
  private readonly stops: (() => void)[] = [];

  constructor(server: Server, name: string, makeup: Makeup) {
    this.server = server;
    this.name = name;
    this.makeup = makeup;
    this.traffic = new Traffic(server.roomUrl(name));
  }

  private get everyone(): { setInput(input: Input): void; leave(): Promise<void> }[] {
    return [...this.clients, ...this.lightClients];
  }

  growTo(size: number): Promise<void> {
    const { host } = this.traffic;
    const settings = { creatures: this.makeup.creatures };
    return joinInTurn(this.everyone.length, size, async (player) => {
      const client =
        player % this.makeup.realEvery === 0
          ? await joinThrough(game, host, { move, settings, guestKey: guestKeyFor() })
          : await LightClient.join(game, host, { settings, predicts: true });
      if (client instanceof LightClient) this.lightClients.push(client);
      else this.clients.push(client);
      this.stops.push(wander((input) => client.setInput(input)));
    });
  }

  status() {
    return this.server.admin(this.name);
  }

  async mode(mode: Mode): Promise<void> {
    await this.server.admin(this.name, "/actions/mode", { mode });
  }

  halt(): void {
    for (const stop of this.stops.splice(0)) stop();
    for (const client of this.everyone) client.setInput({ dx: 0, dz: 0 });
  }

  /** Once all stand still, each real client has to have every hero that it sees where the room has it, but for rounding. */
  async check(): Promise<void> {
    const agree = async () => {
      const { result } = await this.server.admin<number[]>(this.name, "/actions/places", {});
      const places = new Map<number, number[]>();
      for (let i = 0; i < result.length; i += 3) places.set(result[i], result.slice(i + 1, i + 3));
      const isInPlace = ({ id, x, z }: { id: number; x: number; z: number }) => {
        const [roomX, roomZ] = places.get(id) ?? [];
        return Math.hypot(roomX - x, roomZ - z) < 1 / 64;
      };
      return this.clients.every((client) => client.all("hero").every(isInPlace));
    };
    await until(agree, 15_000);
  }

  async leave(): Promise<void> {
    this.halt();
    await Promise.all(this.everyone.map((client) => client.leave()));
  }
}
