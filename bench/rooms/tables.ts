// A room with many rows on disk, beside the same room with none.
import { trusted } from "../../src/base/data.ts";
import { defineGame, defineRoom, type RoomOf, t } from "../../src/index.ts";
import { type Simulation, testRoom } from "../../src/testing/simulation.ts";
import { cpuNs, memoryInUse, type Options, percentile, type Row, race } from "../measure.ts";

const game = defineGame({ name: "ledger", entities: { hero: { ...t.position(), gold: t.int() } } });
const rules = defineRoom(game, {
  interest: { radius: 48 },
  tables: { profile: { kills: t.int({ index: true }), name: t.string(), bag: t.map(t.int()) } },
  onCreate(room) {
    for (let i = 0; i < 1000; i++) room.spawn("hero", { x: i % 250, z: i / 4 });
  },
  onJoin(room, player) {
    player.viewAt = [room.players.length * 5, 0, room.players.length * 5];
  },
  onTick(room) {
    for (const hero of room.all("hero")) hero.y = room.tick % 2;
  },
});

function useTable<T>(sim: Simulation, use: (table: RoomOf<typeof rules>["tables"]["profile"]) => T): T {
  return sim.run((room) => use(trusted<RoomOf<typeof rules>>(room).tables.profile));
}

async function roomWith(rows: number, players: number): Promise<Simulation> {
  const sim = trusted<Simulation>(testRoom(rules));
  for (let from = 0; from < rows; from += 5000) {
    useTable(sim, (table) => {
      for (let i = from; i < Math.min(rows, from + 5000); i++) {
        table.set(`player ${i}`, { kills: (i * 7919) % 10_007, name: `Hero ${i}`, bag: { torch: 1, bread: i % 9 } });
      }
    });
    await sim.step();
  }
  for (let i = 0; i < players; i++) await sim.join(`player ${i}`);
  return sim;
}

/**
 * What a woken room keeps alive. SQLite's own cache is not on the heap. The heap's size moves in steps of about 160 kB,
 * so this is the mean of several boots that are all kept.
 */
async function heapOf(sim: Simulation, boots: number): Promise<number> {
  const kept = [];
  const before = memoryInUse().bytes;
  while (kept.length < boots) {
    await sim.hibernate();
    kept.push(sim.object.load());
    await sim.step(2);
  }
  return (memoryInUse().bytes - before) / kept.length;
}

export async function tables({ quick }: Options): Promise<Row[]> {
  const [rows, players, rounds] = quick ? [1000, 2, 1] : [100_000, 50, 60];
  const sims = [await roomWith(rows, players), await roomWith(0, players)];
  const samples = sims.map(() => ({ tick: [] as number[], wake: [] as number[], heap: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const side of round % 2 ? [0, 1] : [1, 0]) {
      const sim = sims[side];
      await sim.step(2);
      for (let i = 0; i < 5; i++) {
        samples[side].tick.push(cpuNs(() => sim.tick()) / 1e6);
        await sim.step(0);
      }
      if (round % 15 === 0) samples[side].heap.push((await heapOf(sim, quick ? 2 : 16)) / 1000);
      await sim.hibernate();
      samples[side].wake.push(cpuNs(() => sim.object.load() && sim.tick()) / 1e6);
    }
  }
  const beside = (name: string, unit: string, figure: "tick" | "wake" | "heap"): Row => {
    const [ours, peer] = samples.map((sample) => percentile(sample[figure], 0.5));
    return { name, unit, ours, peer, peerName: "Edgeroom with no rows" };
  };
  const [full] = sims;
  const { sql } = full.object;
  const topTen = () => useTable(full, (table) => table.list({ by: "kills", descending: true, limit: 10 }).length);
  const [topTenNs] = race("top ten", rounds, [{ run: topTen }]);
  const readBefore = sql.rowsRead;
  topTen();
  const topTenRows = sql.rowsRead - readBefore;
  const change = (round: number) => {
    useTable(full, (table) => {
      for (let i = 0; i < 100; i++) table.set(`player ${(i * 997 + round) % rows}`, { kills: round });
    });
    full.tick();
    return 0;
  };
  const [changeNs, idleNs] = race("writes", rounds, [{ run: change }, { run: () => full.tick() ?? 0 }]);
  return [
    beside("100,000 rows: CPU per tick", "ms", "tick"),
    beside("100,000 rows: a wake", "ms", "wake"),
    beside("100,000 rows: the room's heap", "kB", "heap"),
    { name: "a top ten", unit: "µs", ours: topTenNs / 1000 },
    { name: "a top ten: rows and index entries read", unit: "", ours: topTenRows },
    {
      name: "changing a row's indexed field, with its commit",
      unit: "µs",
      ours: (changeNs - idleNs) / 1e5,
    },
  ];
}
