// What a room holds, and what it costs to give a client all of it again or to load it again.
import { cpuNs, memoryInUse, type Options, percentile, type Row, retainedBytes, row } from "../measure.ts";
import { EdgeroomSide } from "./edgeroom.ts";
import { Plane, TICK_MS, WORKLOADS, type Workload } from "./plane.ts";
import { shrunk } from "./replication.ts";
import { bytesSent, play, playRound, ROUND_TICKS, type Side } from "./side.ts";

/** Enough ticks to fill the history that `rewind` reads. */
const FILLING_TICKS = 12;

function atDensity(entities: number): Workload {
  return { entities, side: 8 * Math.sqrt(entities), clients: 1, radius: 48 };
}

/** What each entity adds to a running room. A small room is taken off, and so are the game's own arrays. */
async function bytesPerEntity<S extends Side>(entities: number, start: (workload: Workload) => S | Promise<S>) {
  const few = 200;
  const measure = async (count: number) => {
    const game = retainedBytes(() => new Plane(atDensity(count)));
    const before = memoryInUse().bytes;
    const side = await start(atDensity(count));
    for (let i = 0; i < FILLING_TICKS; i++) {
      side.tick();
      side.receive(0, side.wires[0].take(), 1);
    }
    side.check();
    return { side, bytes: memoryInUse().bytes - before - game };
  };
  const rooms = [await measure(few), await measure(few), await measure(entities)];
  const { side, bytes } = rooms[2];
  return { side, each: (bytes - rooms[1].bytes) / (entities - few) };
}

export async function memory({ quick }: Options): Promise<Row[]> {
  const [some, many] = quick ? [1000, 5000] : [10_000, 100_000];
  const peer = quick ? undefined : await import("./colyseus.ts");
  // The first room would be charged for the code that is compiled while it runs.
  if (!quick) await bytesPerEntity(some, EdgeroomSide.start);
  if (peer) await bytesPerEntity(some, (workload) => new peer.ColyseusSide(workload));
  const ours = await bytesPerEntity(some, EdgeroomSide.start);
  const theirs = peer && (await bytesPerEntity(some, (workload) => new peer.ColyseusSide(workload)));
  const { side, each } = await bytesPerEntity(many, EdgeroomSide.start);
  await side.act("freeze", {});
  const renew = () => side.act("renew", { count: many / 200 });
  for (let i = 0; i < 2 * FILLING_TICKS; i++) await renew();
  const before = memoryInUse().bytes;
  for (let i = 0; i < 100; i++) await renew();
  const buried = memoryInUse().bytes - before;
  side.check();
  return [
    row("one live entity, of 10,000", "B", ours.each, theirs?.each, "Colyseus"),
    row("one live entity, of 100,000", "B", each),
    row("one tombstone, of 50,000", "B", buried / (many / 2)),
  ];
}

/** A room that was collected while the next is measured would be taken off that one's figure. */
const measuredRooms: Side[] = [];

/** Plays until as many tombstones expire as are made. */
async function retaining(workload: Workload, seconds: number): Promise<Row[]> {
  const before = memoryInUse().bufferBytes;
  const side = await EdgeroomSide.start(workload, { graceMs: 1000 * seconds });
  measuredRooms.push(side);
  const [{ bytes }] = play([side], 1, Math.ceil((1000 * seconds) / TICK_MS / ROUND_TICKS));
  const [{ stored }] = side.object.sql.exec("SELECT sum(length(data)) AS stored FROM room_pages");
  const held = memoryInUse().bufferBytes - before;
  return [
    row(`${seconds} s window: tombstones standing`, "", side.object.load().status().tombstones),
    row(`${seconds} s window: typed arrays, room and clients`, "kB", held / 1000),
    row(`${seconds} s window: a checkpoint`, "kB", Number(stored) / 1000),
    row(`${seconds} s window: bytes per client per tick`, "B", bytes),
  ];
}

async function resyncing(workload: Workload, rounds: number): Promise<Row[]> {
  const side = await EdgeroomSide.start(workload);
  const samples = Array.from({ length: rounds }, () => {
    const { roomMs } = playRound(side);
    side.object.load().resyncAll();
    const before = bytesSent(side);
    const roomNs = cpuNs(() => side.tick()) - roomMs * 1e6;
    const bytes = bytesSent(side) - before;
    const clientNs = cpuNs(() => {
      for (const [client, wire] of side.wires.entries()) side.receive(client, wire.take(), 1);
    });
    return [bytes, roomNs / 1000, clientNs / 1000].map((total) => total / workload.clients);
  });
  side.check();
  if (side.clients.some(({ stats }) => stats.snapshots !== rounds + 1)) throw new Error("A resync did not happen.");
  const median = (figure: number) =>
    percentile(
      samples.map((sample) => sample[figure]),
      0.5,
    );
  return [
    row("a resync in swarm: its snapshot", "B", median(0)),
    row("a resync in swarm: room CPU, beyond the tick's", "µs", median(1)),
    row("a resync in swarm: client CPU", "µs", median(2)),
  ];
}

export async function retention({ quick }: Options): Promise<Row[]> {
  const swarm = quick ? shrunk(WORKLOADS.swarm) : WORKLOADS.swarm;
  const rows = await resyncing(swarm, quick ? 1 : 9);
  for (const seconds of quick ? [10] : [10, 30, 120])
    rows.push(...(await retaining({ ...swarm, clients: 10 }, seconds)));
  return rows;
}

/** From a parked room with nothing in memory to the end of its first tick, with its clients' sockets carried over. */
export async function waking({ quick }: Options): Promise<Row[]> {
  const workload = quick ? shrunk(WORKLOADS.large) : WORKLOADS.large;
  const side = await EdgeroomSide.start(workload);
  playRound(side);
  await side.act("freeze", {});
  const times = Array.from({ length: quick ? 2 : 10 }, () => {
    for (let i = 0; i < 30; i++) side.step();
    side.object.load().park();
    side.object.evict();
    const time = cpuNs(() => {
      side.object.load();
      side.tick();
    });
    const { entities, connected } = side.object.load().status();
    if (entities !== workload.entities || connected !== workload.clients) throw new Error("The wake lost some.");
    return time / 1e6;
  });
  return [
    row("10,000 entities and 100 sockets: the first wake in a process", "ms", times[0]),
    row("10,000 entities and 100 sockets: later wakes", "ms", percentile(times.slice(1), 0.5)),
  ];
}
