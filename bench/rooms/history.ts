// What history costs: in a tick of the swarm, and over a day of a room of 50 players.
import { trusted } from "../../src/base/data.ts";
import { defineGame, defineRoom, t } from "../../src/index.ts";
import { type Simulation, testRoom } from "../../src/testing/simulation.ts";
import { cpuNs, median, memoryInUse, type Options, type Row, row, seeded } from "../measure.ts";
import { EdgeroomSide } from "./edgeroom.ts";
import { WORKLOADS } from "./plane.ts";
import { ROUND_TICKS } from "./side.ts";

const PLAYERS = 50;
const DAY_MS = 86_400_000;
/** Less than the day's history, so that retention has work to do. */
const MAX_BYTES = 16 * 2 ** 20;

/** The rooms take turns tick by tick, so that a change in the machine's speed falls on all alike. */
async function ticks(quick: boolean): Promise<Row[]> {
  const workload = quick ? { ...WORKLOADS.swarm, entities: 200, clients: 4 } : { ...WORKLOADS.swarm, decoders: 4 };
  const sides: EdgeroomSide[] = [];
  for (const history of [undefined, {}, { motion: true }]) sides.push(await EdgeroomSide.start(workload, { history }));
  const rounds = Array.from({ length: quick ? 1 : 16 }, () => {
    const usedNs = sides.map(() => 0);
    for (let tick = 0; tick < ROUND_TICKS; tick++) {
      for (const [place, side] of sides.entries()) {
        usedNs[place] += cpuNs(() => side.tick());
        for (const [client, wire] of side.wires.entries()) side.receive(client, wire.take(), 1);
      }
    }
    return usedNs.map((ns) => ns / ROUND_TICKS / 1e6);
  }).slice(quick ? 0 : 6);
  for (const side of sides) side.check();
  const [off, on, withMotion] = sides.map((_, place) => median(rounds.map((round) => round[place])));
  return [
    row("swarm: room CPU per tick", "ms", on, off, "Edgeroom without history"),
    row("the same, with motion", "ms", withMotion, off, "Edgeroom without history"),
  ];
}

const game = defineGame({ name: "day", entities: { hero: { ...t.body(), gold: t.int() } } });

/** Every hero walks all day, and one earns gold in each second. It ticks once a second, which changes no row or byte without `motion`. */
function dayRules(history: { maxBytes: number } | undefined) {
  const random = seeded(1);
  return defineRoom(game, {
    tickRate: 1,
    history,
    onCreate(room) {
      for (let i = 0; i < PLAYERS; i++) room.spawn("hero", {}, { owner: `guest:${String(i).padStart(32, "0")}` });
      room.schedule(0, "live");
    },
    actions: {
      live: {
        args: {},
        run(room) {
          room.all("hero")[Math.floor(random() * PLAYERS)].gold += 1;
          room.schedule(1000, "live");
        },
      },
    },
    onTick(room) {
      for (const hero of room.all("hero")) {
        hero.yaw += random() - 0.5;
        hero.x += 5 * Math.sin(hero.yaw);
        hero.z += 5 * Math.cos(hero.yaw);
      }
    },
  });
}

async function day(history: { maxBytes: number } | undefined, lengthMs: number) {
  const sim = trusted<Simulation>(testRoom(dayRules(history)));
  await sim.advance(lengthMs / 24);
  const heapBefore = memoryInUse().bytes;
  await sim.advance(lengthMs - lengthMs / 24);
  return { sim, grownKb: (memoryInUse().bytes - heapBefore) / 1000, ...sim.stats };
}

export async function history({ quick }: Options): Promise<Row[]> {
  const lengthMs = quick ? 120_000 : DAY_MS;
  const [on, off] = [await day({ maxBytes: MAX_BYTES }, lengthMs), await day(undefined, lengthMs)];
  const { history } = on.sim.object.load();
  const [{ atMs: keptFromMs }] = history.page({}, 0, 1).entries;
  const nowMs = on.sim.run((room) => room.now);
  const msFor = (work: () => unknown) => cpuNs(work) / 1e6;
  const peer = "Edgeroom without history";
  return [
    ...(await ticks(quick)),
    row("a day of 50 players: rows written", "", on.rowsWritten, off.rowsWritten, peer),
    row(
      "the same day: stored at its end, with a maxBytes of 16.8 MB",
      "MB",
      on.bytesStored / 1e6,
      off.bytesStored / 1e6,
      peer,
    ),
    row("the same day: hours that are kept", "", (nowMs - keptFromMs) / 3_600_000),
    row("the same day: growth of the heap after the first hour", "kB", on.grownKb),
    row(
      "a page of history that matches nothing",
      "ms",
      msFor(() => history.page({ playerId: "nobody" }, 0, 100)),
    ),
    row(
      "a replay of the last ten minutes",
      "ms",
      msFor(() => history.replayNow({ sinceMs: nowMs - 600_000 })),
    ),
    row(
      "a replay of the oldest ten minutes",
      "ms",
      msFor(() => history.replayNow({ untilMs: keptFromMs + 600_000 })),
    ),
  ];
}
