// What an hour of a room of 50 walking players costs, from what workerd counts.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { RoomStatus } from "../../src/protocol/inspection.ts";
import { startWorker } from "../../test/workerd/harness.js";
import { type Row, row } from "../measure.ts";
import { Crowd, startArena, TURN_MS, wander } from "./crowd.ts";

/** Cloudflare's list prices in dollars: a second awake at 128 MB, an incoming message, and a row written. */
const PRICES = { second: (12.5 / 1e6) * 0.128, message: 0.15 / 1e6 / 20, row: 1 / 1e6 };

type Counts = Pick<RoomStatus, "now" | "tick" | "rowsWritten" | "messagesReceived">;

/** The billed rates over ten seconds, and their price. A room that falls behind 20 Hz is priced as it ran. */
async function meter(status: () => Promise<Counts>) {
  const before = await status();
  await sleep(10_000);
  const after = await status();
  const rate = (count: keyof Counts) => (1000 * (after[count] - before[count])) / (after.now - before.now);
  const [rows, messages] = [rate("rowsWritten"), rate("messagesReceived")];
  const dollars = 3600 * (PRICES.second + messages * PRICES.message + rows * PRICES.row);
  return { rows, messages, dollars, rowsPerTick: rows / rate("tick") };
}

async function meterParty() {
  const server = await startWorker({ entry: new URL("party-worker.ts", import.meta.url) });
  const path = "/parties/rooms/arena";
  const sockets = Array.from({ length: 50 }, () => new WebSocket(server.url.replace("http", "ws") + path));
  const stops: (() => void)[] = [];
  try {
    await Promise.all(sockets.map((socket) => once(socket, "open")));
    stops.push(...sockets.map((socket) => wander((input) => socket.send(JSON.stringify(input)))));
    await sleep(TURN_MS);
    return await meter(async () => (await server.fetch(path)).json());
  } finally {
    for (const stop of stops) stop();
    for (const socket of sockets) socket.close();
    await server.stop();
  }
}

/** Asking a room keeps it awake, so each crowd's room is asked once, after its own wait. A new epoch shows that it slept. */
async function sleepers(crowds: Crowd[], waits: number[]): Promise<boolean[]> {
  return await Promise.all(
    crowds.map(async (crowd, i) => {
      const { epoch } = await crowd.status();
      await crowd.mode("rest");
      crowd.halt();
      await sleep(1000 * waits[i]);
      const after = await crowd.status();
      return after.epoch > epoch && after.connected === crowd.clients.length;
    }),
  );
}

export async function cost(): Promise<Row[]> {
  const party = await meterParty();
  const server = await startArena(48);
  // The watchdog's alarm, which falls at another moment for each room, can start the platform's 10 s again.
  const waits = [15, 16, 17, 18, 27, 27, 27, 27, 27];
  const crowds = waits.map((_, i) => new Crowd(server, `arena ${i}`, { creatures: true, realEvery: 1 }));
  try {
    const [crowd] = crowds;
    await crowd.growTo(50);
    await crowd.mode("move");
    await sleep(2000);
    const moving = await meter(() => crowd.status());
    await crowd.mode("fight");
    const fighting = await meter(() => crowd.status());
    for (const other of crowds.slice(1)) await other.growTo(50).then(() => other.halt());
    for (const other of crowds) await other.mode("move");
    const slept = await sleepers(crowds, waits);
    const sleptWithin = waits.filter((_, i) => slept[i]);
    for (const each of crowds) await each.check();
    return [
      row("movement only: rows written per second", "", moving.rows, party.rows, "partyserver"),
      row("movement only: incoming messages per second", "", moving.messages, party.messages, "partyserver"),
      row("movement only: one room-hour", "$", moving.dollars, party.dollars, "partyserver"),
      row("a durable change in every tick: rows per tick", "", fighting.rowsPerTick),
      row("a durable change in every tick: one room-hour", "$", fighting.dollars),
      row("everyone idle: the soonest that a room had hibernated", "s", Math.min(...sleptWithin)),
      row("everyone idle: rooms that had hibernated after 27 s", "of 5", sleptWithin.filter((s) => s === 27).length),
    ];
  } finally {
    for (const crowd of crowds) await crowd.leave();
    await server.stop();
  }
}
